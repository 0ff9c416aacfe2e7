package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// means are the layers of the sandbox. Each one named must be in place, or no command starts.
type means struct {
	// ABI is the version of Landlock to use.
	ABI int
	// Filter is seccomp's. With Signals and Sockets, it refers those to a supervisor.
	Filter, Signals, Sockets bool
}

func (m means) supervised() bool { return m.Signals || m.Sockets }

// candidates are the means to try, strongest first.
func candidates() []means { return candidatesAt(abi()) }

func candidatesAt(abi int) []means {
	signals := abi < abiScopes
	return slices.Compact([]means{
		{abi, true, signals, abi < abiSockets},
		{abi, true, signals, false},
		{abi, true, false, false},
		{abi, abi < abiTruncate, false, false},
	})
}

func (m means) strength() Strength {
	s := Strength{By: fmt.Sprint("Landlock ABI ", m.ABI)}
	if m.Filter {
		s.By += " and seccomp"
	}
	if m.ABI < abiScopes && !m.Signals {
		s.Gaps = append(s.Gaps, "signals to your other processes")
	}
	switch {
	case m.Sockets:
	case m.ABI < abiScopes:
		s.Gaps = append(s.Gaps, "connections to unix sockets, named and abstract")
	case m.ABI < abiSockets:
		s.Gaps = append(s.Gaps, "connections to named unix sockets")
	}
	if !m.Filter {
		s.Gaps = append(s.Gaps, "use of the kernel's keyrings", "typing into your terminal", "changes to your other processes' limits")
	}
	return s
}

// wardenCommand runs this program, even once its file has been replaced.
func wardenCommand(*Walls) *exec.Cmd {
	return &exec.Cmd{Path: "/proc/self/exe", Args: []string{wardenName, wardenFlag}}
}

// adoptOrphans keeps whatever a command starts among this process's descendants.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) } // it cannot fail since Linux 3.4

// confineThread confines the calling thread for good, and whatever that starts. The other threads stay outside,
// where a command cannot signal them, and supervise. They share its memory, so nothing may trace it.
func confineThread(walls Walls, m means) error {
	if m.Sockets {
		if err := canConnectForOthers(); err != nil {
			return err
		}
	}
	rules, err := newRuleset(walls, m.ABI)
	if err != nil {
		return err
	}
	defer rules.close()
	err = cmp.Or(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities(), rules.enforce())
	if err != nil || !m.Filter {
		return err
	}
	listener, err := install(filterFor(m), m.supervised())
	if err == nil && m.supervised() {
		go supervisor{listener, walls.Sockets}.serve()
	}
	return err
}

// dropCapabilities leaves root those that only concern files and users, which the walls bound all the same.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_NET_BIND_SERVICE |
		1<<unix.CAP_KILL // for a job that has switched users
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var has [2]unix.CapUserData
	err := unix.Capget(&header, &has[0])
	if err == nil {
		left := [2]unix.CapUserData{{Effective: has[0].Effective & kept, Permitted: has[0].Permitted & kept}}
		err = unix.Capset(&header, &left[0])
	}
	if err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	return nil
}

// become replaces this process with a confined program. Where that needs
// a supervisor, this process stays as one, and ends as the program does.
func become(o orders, program string, args []string) error {
	if !o.Means.supervised() {
		runtime.LockOSThread()
		if err := confineThread(o.Walls, o.Means); err != nil {
			return err
		}
		return syscall.Exec(program, args, os.Environ())
	}
	passed := make(chan os.Signal, 8)
	for _, s := range []os.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2} {
		if !signal.Ignored(s) {
			signal.Notify(passed, s)
		}
	}
	pid, ended, err := newParent(o).start(program, args, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL},
	})
	for err == nil {
		select {
		case s := <-passed:
			_ = unix.Kill(pid, s.(syscall.Signal)) // it may have just ended
		case status := <-ended:
			if s := status.Signal(); slices.Contains([]syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGKILL, unix.SIGTERM}, s) {
				signal.Reset() // of these, a Go program dies without a word
				_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), s)
			}
			syscall.Exit(shellStatus(status))
		}
	}
	return err
}
