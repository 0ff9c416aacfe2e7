package sandbox

import (
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/pier/pier/internal/util/family"
	"github.com/pier/pier/internal/util/socketpair"
)

// This file is the warden's own side.

// wardenName leaves out "pier" and "node", by which a command might end processes.
const (
	wardenName = "warden"
	wardenFlag = "--warden"
)

// Any program that links this package can be its own warden, and starts as one before most packages are set up.
func init() {
	if len(os.Args) == 2 && os.Args[1] == wardenFlag && family.Inherited() != 0 {
		serve()
		syscall.Exit(0)
	}
}

// serve starts commands until pier is gone, however it went, and then ends what is left of them.
func serve() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT) // ignoring them would reach the commands too
	var o orders
	if gob.NewDecoder(os.Stdin).Decode(&o) != nil {
		return
	}
	p := newParent(o)
	if o.Means.supervised() {
		go outlast(p)
	}
	control, err := socketpair.Adopt(3)
	for err == nil {
		rights := make([]byte, syscall.CmsgSpace(2*4))
		var n int
		if _, n, _, _, err = control.ReadMsgUnix([]byte{0}, rights); err != nil || n == 0 {
			break
		}
		messages, _ := syscall.ParseSocketControlMessage(rights[:n]) // the kernel wrote them
		if fds, _ := syscall.ParseUnixRights(&messages[0]); len(fds) == 2 {
			go answer(p, fds[0], os.NewFile(uintptr(fds[1]), "output"))
		}
	}
	_ = family.End(family.Inherited().Is, jobGrace) // there is nobody to tell
}

// outlast puts off the warden's end until after its jobs', which need it to signal and connect as they shut down.
func outlast(p *parent) {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGTERM)
	<-asked
	time.AfterFunc(jobGrace, func() { syscall.Exit(0) })
	p.awaitChildless()
	syscall.Exit(0)
}

func answer(p *parent, callFD int, output *os.File) {
	defer output.Close()
	call, err := socketpair.Adopt(callFD)
	if err != nil {
		return
	}
	defer call.Close()
	var r request
	if gob.NewDecoder(call).Decode(&r) != nil {
		return
	}
	tell := func(o outcome) { _ = gob.NewEncoder(call).Encode(o) } // fails only if pier is gone
	pid, ended, err := r.start(p, output)
	if err != nil {
		tell(outcome{Error: err.Error()})
		return
	}
	_ = output.Close() // or pier would see no end of it
	cancelled := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, call)
		close(cancelled)
	}()
	select {
	case status := <-ended:
		tell(outcome{Status: shellStatus(status), Lingers: mayHaveChildren()})
	case <-cancelled:
		_ = syscall.Kill(-pid, syscall.SIGKILL) // it may have just ended
		select {
		case <-ended:
		case <-time.After(jobGrace / 4): // it is stuck in the kernel, or has become another user's
		}
		tell(outcome{Lingers: true})
	}
}

func (r request) start(p *parent, output *os.File) (pid int, ended <-chan syscall.WaitStatus, err error) {
	if _, err := os.Stat(r.Dir); r.Dir != "" && err != nil {
		return 0, nil, err // or the program would seem to be missing
	}
	input, err := os.Open(os.DevNull)
	if err != nil {
		return 0, nil, err
	}
	defer input.Close()
	pid, ended, err = p.start(r.Args[0], r.Args, &syscall.ProcAttr{
		Dir: r.Dir, Env: (&exec.Cmd{Env: r.Environ}).Environ(), // which keeps the last of each name
		Files: []uintptr{input.Fd(), output.Fd(), output.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		err = fmt.Errorf("start %s: %w", r.Args[0], err)
	}
	return pid, ended, err
}
