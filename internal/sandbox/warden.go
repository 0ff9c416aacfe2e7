package sandbox

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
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
	kill    func() error
	mark    family.Mark
	control *net.UnixConn
	gone    chan struct{}
	// lingers is as the latest outcome said.
	lingers atomic.Bool

	// These belong to Keeper.mu.
	users int
	idle  *time.Timer
}

// orders are a warden's input. Like the rest they travel as gob, which keeps bytes that are not UTF-8.
type orders struct {
	Confined bool
	Walls    Walls
	Means    means
}

// request is a Command as a warden needs it.
type request struct {
	Args, Environ []string
	Dir           string
}

// outcome is how a command ended, or why it never began.
type outcome struct {
	Status int
	Error  string
	// Lingers means that the warden may have other children.
	Lingers bool
}

// quiet is how long output may pause after a command's end before the rest counts as a job's, as in pi.
const quiet = 100 * time.Millisecond

func startWarden(mark family.Mark, walls *Walls, m means) (*warden, error) {
	var o orders
	if walls != nil {
		o = orders{true, *walls, m}
	}
	var input bytes.Buffer
	_ = gob.NewEncoder(&input).Encode(o) // plain data
	control, theirs, err := socketpair.New()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := wardenCommand(walls)
	cmd.Dir, cmd.Stdin, cmd.ExtraFiles = "/", &input, []*os.File{theirs}
	cmd.Env, cmd.SysProcAttr = []string{mark.Variable(), "GOMAXPROCS=2"}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start the sandbox: %w", err), control.Close())
	}
	mark.Brand(cmd.Process.Pid)
	w := &warden{pid: cmd.Process.Pid, kill: cmd.Process.Kill, mark: mark, control: control, gone: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its commands report the loss
		close(w.gone)
		w.dismiss()
		_ = family.End(mark.Is, jobGrace) // no later call could reach its jobs, and they would outlive a pier that is killed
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
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	program, err := exec.LookPath(c.Args[0])
	if err != nil {
		return 0, err
	}
	r := request{slices.Concat([]string{program}, c.Args[1:]), append(slices.Clip(c.Environ), w.mark.Variable()), c.Dir}
	call, output, err := w.open()
	if err != nil {
		return 0, err
	}
	defer call.Close()
	if c.Check != nil {
		if err := c.Check(); err != nil {
			return 0, errors.Join(err, output.Close())
		}
	}
	ended := make(chan struct{})
	copied := relay(output, c.Output, ended)
	defer func() {
		close(ended)
		_ = output.SetReadDeadline(time.Now().Add(quiet)) // it may be closed already
		<-copied
	}()

	var o outcome
	defer context.AfterFunc(ctx, func() { _ = call.SetDeadline(time.Now().Add(jobGrace)) })() // the warden may have been stopped
	if err = gob.NewEncoder(call).Encode(r); err == nil {
		defer context.AfterFunc(ctx, func() { _ = call.CloseWrite() })() // the order to kill it
		err = gob.NewDecoder(call).Decode(&o)
		w.lingers.Store(o.Lingers)
	}
	switch {
	case ctx.Err() != nil && err == nil:
		return 0, context.Cause(ctx)
	case err != nil:
		_ = w.kill() // it may be gone already
		<-w.gone
		_ = family.End(w.mark.Is, jobGrace) // without the warden, the command cannot be told from the jobs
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
func relay(from *os.File, to io.Writer, ended <-chan struct{}) <-chan struct{} {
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
				if time.Now().Before(lastUntil) {
					_ = from.SetReadDeadline(time.Now().Add(quiet))
				}
			default:
			}
		}
		drain(from, to, buffer)
		close(copied)
		for {
			if _, err := io.Copy(io.Discard, from); !errors.Is(err, os.ErrDeadlineExceeded) {
				return
			}
			_ = from.SetReadDeadline(time.Time{})
		}
	}()
	return copied
}

// drain copies what the pipe holds now. On a busy machine, or with a slow reader, a deadline passes before that is read.
func drain(from *os.File, to io.Writer, buffer []byte) {
	const mostInPipe = 1 << 20
	raw, _ := from.SyscallConn() // it is open
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < mostInPipe; total += len(buffer) {
			n, _ := syscall.Read(int(fd), buffer) // it does not block
			if n > 0 {
				_, _ = to.Write(buffer[:n])
			}
			if n < len(buffer) {
				return
			}
		}
	})
}
