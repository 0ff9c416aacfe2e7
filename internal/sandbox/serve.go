package sandbox

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/pier/pier/internal/util/family"
	"github.com/pier/pier/internal/util/socketpair"
)

// This file is the warden's own side.

// wardenName has no word that a command might end processes by.
const wardenName = "warden"

// Any program that links this package can be its own warden, and starts as one before most packages are set up.
func init() {
	if os.Args[0] == wardenName && family.Inherited() != 0 {
		serve()
		os.Exit(0)
	}
}

// serve starts commands until pier is gone, however it went, and then ends what is left of them.
func serve() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT) // ignoring them would reach the commands too
	control, err := socketpair.Adopt(3)
	for err == nil {
		rights := make([]byte, syscall.CmsgSpace(2*4))
		var n int
		if _, n, _, _, err = control.ReadMsgUnix([]byte{0}, rights); err != nil || n == 0 {
			break
		}
		messages, _ := syscall.ParseSocketControlMessage(rights[:n]) // the kernel wrote them
		if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) == 2 {
			go answer(fds[0], os.NewFile(uintptr(fds[1]), "output"))
		}
	}
	_ = family.End(family.Inherited().Is, jobGrace) // there is nobody to tell
}

func answer(callFD int, output *os.File) {
	defer output.Close()
	call, err := socketpair.Adopt(callFD)
	if err != nil {
		return
	}
	defer call.Close()
	var c Command
	if json.NewDecoder(call).Decode(&c) != nil {
		return
	}
	cmd := &exec.Cmd{
		Path: c.Args[0], Args: c.Args, Env: c.Environ, Dir: c.Dir, Stdout: output, Stderr: output,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		_ = json.NewEncoder(call).Encode(outcome{Error: err.Error()}) // fails only if pier is gone
		return
	}
	_ = output.Close() // or pier would see no end of it
	exited := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, call)
		select {
		case <-exited:
		default:
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have just ended
		}
	}()
	_ = cmd.Wait() // ProcessState tells
	close(exited)
	o := outcome{Status: cmd.ProcessState.ExitCode()}
	if status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		o.Status = 128 + int(status.Signal())
	}
	_ = json.NewEncoder(call).Encode(o) // fails only if pier is gone
}
