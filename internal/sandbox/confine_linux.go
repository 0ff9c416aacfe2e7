package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// self is this program, even once its file has been replaced.
func self() string { return "/proc/self/exe" }

// startConfined starts the command from a thread that is confined first, and that ends with its goroutine.
func startConfined(cmd *exec.Cmd, walls Walls) error {
	started := make(chan error)
	var start func()
	start = func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the first thread never ends, so keep it busy and take another
			defer runtime.UnlockOSThread()
			done := make(chan struct{})
			go func() { defer close(done); start() }()
			<-done
			return
		}
		err := confineThread(walls)
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}
	go start()
	return <-started
}

func confineThread(walls Walls) error {
	rules, err := newRuleset(walls)
	if err != nil {
		return err
	}
	defer rules.close()
	return cmp.Or(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities(), rules.enforce())
}

// dropCapabilities leaves root those that only concern files and users, which the walls bound all the same.
func dropCapabilities() error {
	const kept = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_NET_BIND_SERVICE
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

func means() Strength {
	s := Strength{By: fmt.Sprint("Landlock ABI ", abi())}
	if abi() < abiScopes {
		s.Gaps = append(s.Gaps, "signals to your other processes")
	}
	if abi() < abiSockets {
		s.Gaps = append(s.Gaps, "connections to unix sockets")
	}
	return s
}

// become replaces this process with a confined program.
func become(walls Walls, program string, args []string) error {
	runtime.LockOSThread()
	if err := confineThread(walls); err != nil {
		return err
	}
	return syscall.Exec(program, args, os.Environ())
}
