package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/pier/pier/internal/util/family"
	"github.com/pier/pier/internal/util/socketpair"
)

// This file is pier's side of a warden. For each command, pier sends it one byte with
// two descriptors: a socket for the command and its outcome, and a pipe for its output.

// warden is a running one.
type warden struct {
	pid     int
	mark    family.Mark
	control *net.UnixConn
	gone    chan struct{}

	// These belong to Keeper.mu.
	users int
	idle  *time.Timer
}

// outcome is how a command ended, or why it never began.
type outcome struct {
	Status int
	Error  string
}

// quiet is how long output may pause after a command's end before the rest counts as a job's, as in pi.
const quiet = 100 * time.Millisecond

func startWarden(mark family.Mark, walls *Walls) (*warden, error) {
	control, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: self(), Args: []string{wardenName}, Dir: "/", ExtraFiles: []*os.File{theirs},
		Env:         []string{mark.Variable(), "GOMAXPROCS=2"}, // its commands can read this
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if walls == nil {
		err = cmd.Start()
	} else {
		err = startConfined(cmd, *walls)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the sandbox: %w", err), control.Close())
	}
	mark.Brand(cmd.Process.Pid)
	w := &warden{pid: cmd.Process.Pid, mark: mark, control: control, gone: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its commands report the loss
		close(w.gone)
		w.dismiss()
	}()
	return w, nil
}

func (w *warden) isGone() bool {
	select {
	case <-w.gone:
		return true
	default:
		return false
	}
}

func (w *warden) dismiss() { _ = w.control.Close() } // it may be closed already

func (w *warden) run(ctx context.Context, c Command) (status int, err error) {
	program, err := exec.LookPath(c.Args[0])
	if err != nil {
		return 0, err
	}
	c.Args, c.Environ = slices.Concat([]string{program}, c.Args[1:]), append(slices.Clip(c.Environ), w.mark.Variable())
	call, output, err := w.open()
	if err != nil {
		return 0, err
	}
	defer call.Close()
	ended := make(chan struct{})
	copied := relay(ctx, output, c.Output, ended)
	defer func() {
		close(ended)
		_ = output.SetReadDeadline(time.Now().Add(quiet)) // it may be closed already
		<-copied
	}()

	var o outcome
	if err = json.NewEncoder(call).Encode(c); err == nil {
		defer context.AfterFunc(ctx, func() {
			_ = call.CloseWrite()                              // the order to kill it
			_ = call.SetReadDeadline(time.Now().Add(jobGrace)) // a command may have stopped its warden
		})()
		err = json.NewDecoder(io.LimitReader(call, 1<<16)).Decode(&o)
	}
	switch {
	case ctx.Err() != nil && err == nil:
		return 0, context.Cause(ctx)
	case err != nil:
		_ = family.End(w.mark.Is, 0) // without the warden, the command cannot be told from the jobs
		<-w.gone
		return 0, errors.Join(context.Cause(ctx), errors.New("the process that runs this session's commands was ended, and its jobs with it"))
	case o.Error != "":
		return 0, errors.New(o.Error)
	}
	return o.Status, nil
}

// open begins a call.
func (w *warden) open() (call *net.UnixConn, output *os.File, err error) {
	call, theirCall, err := socketpair.New()
	if err != nil {
		return nil, nil, err
	}
	defer theirCall.Close()
	output, theirOutput, err := os.Pipe()
	if err != nil {
		return nil, nil, errors.Join(err, call.Close())
	}
	defer theirOutput.Close()
	// Fd makes them blocking, as programs expect.
	if _, _, err = w.control.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(theirCall.Fd()), int(theirOutput.Fd())), nil); err != nil {
		return nil, nil, errors.Join(err, call.Close(), output.Close())
	}
	return call, output, nil
}

// relay copies output until it closes or, once the command has ended, falls quiet.
// It then goes on reading, or a job that writes would die of a broken pipe.
func relay(ctx context.Context, from *os.File, to io.Writer, ended <-chan struct{}) <-chan struct{} {
	copied := make(chan struct{})
	go func() {
		defer from.Close()
		buffer := make([]byte, 32<<10)
		var lastUntil time.Time
		for {
			n, err := from.Read(buffer)
			if err != nil {
				break
			}
			_, _ = to.Write(buffer[:n]) // a reader that has gone must not hold up the command
			select {
			case <-ended:
				if lastUntil.IsZero() {
					lastUntil = time.Now().Add(10 * quiet) // a job may never fall quiet
				}
				if ctx.Err() == nil && time.Now().Before(lastUntil) {
					_ = from.SetReadDeadline(time.Now().Add(quiet))
				}
			default:
			}
		}
		close(copied)
		for {
			_ = from.SetReadDeadline(time.Time{})
			if _, err := io.Copy(io.Discard, from); !errors.Is(err, os.ErrDeadlineExceeded) {
				return
			}
		}
	}()
	return copied
}
