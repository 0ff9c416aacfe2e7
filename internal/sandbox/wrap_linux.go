package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/pier/pier/internal/util/socketpair"
)

// become replaces this process with a confined program. Where that needs a supervisor, which must stay
// for as long as the program's jobs do, this process starts one and stands in for the program.
func become(o orders, program string, args []string) error {
	switch {
	case !o.Means.supervised():
		runtime.LockOSThread()
		if err := confineThread(o.Walls, o.Means); err != nil {
			return err
		}
		return syscall.Exec(program, args, os.Environ())
	case os.Args[0] == wardenName:
		return supervise(o, program, args)
	}
	return standIn()
}

// catchSignals leaves alone those that are ignored, so that the program ignores them too.
func catchSignals() <-chan os.Signal {
	caught := make(chan os.Signal, 8)
	for _, s := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(s) {
			signal.Notify(caught, s)
		}
	}
	return caught
}

// standIn sends the supervisor each signal as a byte, and gets back the program's wait status in two.
func standIn() error {
	link, theirs, err := socketpair.New()
	if err != nil {
		return err
	}
	caught := catchSignals()
	cmd := &exec.Cmd{
		Path: self, Args: slices.Concat([]string{wardenName}, os.Args[1:]),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{theirs},
	}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return err
	}
	go func() {
		for s := range caught {
			_, _ = link.Write([]byte{byte(s.(syscall.Signal))}) // if the supervisor is gone, the read below fails
		}
	}()
	var told [2]byte
	if n, _ := link.Read(told[:]); n < len(told) {
		return errors.New("its supervisor has ended")
	}
	status := syscall.WaitStatus(told[0])<<8 | syscall.WaitStatus(told[1])
	if s := status.Signal(); slices.Contains([]syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGKILL, unix.SIGTERM}, s) {
		signal.Reset() // Go dies of these signals silently, so the caller sees the same end as the program's
		_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), s)
	}
	syscall.Exit(shellStatus(status))
	return nil
}

func supervise(o orders, program string, args []string) error {
	link, err := socketpair.Adopt(3)
	if err != nil {
		return err
	}
	catchSignals() // those to the whole group are for the program
	p := newParent(o)
	pid, ended, err := p.start(program, args, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL},
	})
	if err != nil {
		return err
	}
	if null, err := unix.Open(os.DevNull, unix.O_RDWR, 0); err == nil {
		for stream := range 3 {
			_ = unix.Dup3(null, stream, 0) // or the caller would see no end of them
		}
	}
	passed := make(chan syscall.Signal)
	go func() {
		var s [1]byte
		for n, _ := link.Read(s[:]); n > 0; n, _ = link.Read(s[:]) {
			passed <- syscall.Signal(s[0])
		}
		passed <- unix.SIGKILL // the stand-in was killed, so the program is too
	}()
	for {
		select {
		case s := <-passed:
			_ = unix.Kill(pid, s) // it may have just ended
		case status := <-ended:
			_, _ = link.Write([]byte{byte(status >> 8), byte(status)}) // the stand-in may be gone
			p.awaitChildless()
			syscall.Exit(0)
		}
	}
}
