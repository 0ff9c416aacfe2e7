// Package pi talks to one pi process.
//
// Commands go to pi's standard input, and requests for the bridge, pier's
// extension inside pi, to descriptor 3. Everything comes back on standard
// output, the bridge's records included, so a listener sees hooks and events in
// the order in which they happened. A pi without a working bridge has no gate,
// and is ended.
package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/socketpair"
)

// Options says how to run pi.
type Options struct {
	// Bridge is the folder for the bridge's files.
	Bridge string
	// Args follow the bridge's. Unless Attached, they include "--mode rpc".
	Args []string
	// NodeFlags are for a command that begins with Node. pi's extensions do not see them.
	NodeFlags []string
	// NodeEnv has variables for pi's process alone. They yield to the command's own.
	NodeEnv map[string]string
	// Cache, if set, is a folder that no confined command can write, for the code that pi compiles.
	Cache string
	// Attached leaves the command's standard streams alone, for pi's terminal,
	// print and JSON modes. The only events are then handshakes and tool hooks,
	// unless Relay has the bridge pass on pi's events, without their updates' text, and hold its runs.
	Attached, Relay bool
	// Control serves /queue-steer-control and its bus event, as HookControl.
	Control bool
	// Listen, if set, is the listener from the first event on.
	Listen func(Event)
	// Patience is how long pi may refuse to read its input. The default is 10 seconds.
	Patience time.Duration
}

// exitGrace is how long pi gets to end by itself. The bridge gives up sooner.
const exitGrace = 3 * time.Second

// ErrStopped is the Err of a process that Stop ended.
var ErrStopped = errors.New("pi was stopped")

// Process is a running pi. Its methods may be called concurrently.
type Process struct {
	cmd      *exec.Cmd
	bridge   string
	patience time.Duration
	input    net.Conn // nil when attached
	channel  net.Conn
	stderr   stderrEnd

	// life ends, with the reason, once pi has exited and its output is read.
	life   context.Context
	done   chan struct{}
	events *mailbox

	running, background atomic.Bool

	mu         sync.Mutex
	cause      error // why pier ended it, if it did
	lastCall   int
	calls      map[string]chan<- response
	hooks      map[int64]context.CancelFunc
	dialogs    map[string]*Hook // by pi's id, those that may be withdrawn
	nextDialog *Hook            // waits for its request
	info       Info
	handshakes int
	greeted    chan struct{} // closed by the first handshake
	unanswered []string      // dialogs cancelled for want of a listener
}

// Start runs cmd, which names pi and no arguments of pi's. It does not wait for
// the handshake. What pi writes to standard error also goes to cmd.Stderr.
func Start(cmd *exec.Cmd, o Options) (_ *Process, err error) {
	if err := writeBridge(o.Bridge); err != nil {
		return nil, fmt.Errorf("write the bridge: %w", err)
	}
	if o.Cache != "" {
		if err := os.MkdirAll(compiledIn(o.Cache), 0o700); err != nil {
			return nil, fmt.Errorf("make pi's cache: %w", err)
		}
	}
	p := &Process{
		cmd: cmd, bridge: BridgePath(o.Bridge), patience: cmp.Or(o.Patience, 10*time.Second),
		done: make(chan struct{}), greeted: make(chan struct{}), events: newMailbox(o.Listen),
		calls: map[string]chan<- response{}, hooks: map[int64]context.CancelFunc{}, dialogs: map[string]*Hook{},
	}
	count := 3
	if o.Attached {
		count = 1
	}
	var ours []net.Conn
	var theirs []*os.File
	defer func() {
		closeAll(theirs)
		if err != nil {
			closeAll(ours)
		}
	}()
	for range count {
		conn, file, err := socketpair.New()
		if err != nil {
			return nil, err
		}
		ours, theirs = append(ours, conn), append(theirs, file)
	}
	p.channel = ours[0]
	outputs := []net.Conn{p.channel}
	if !o.Attached {
		p.input, outputs = ours[1], append(outputs, ours[2])
		cmd.Stdin, cmd.Stdout = theirs[1], theirs[2]
		cmd.Stderr = io.MultiWriter(&p.stderr, cmp.Or(cmd.Stderr, io.Discard))
	}
	cmd.ExtraFiles = slices.Insert(cmd.ExtraFiles, 0, theirs[0])
	// The first extension is the first to see a tool call.
	cmd.Args = slices.Concat(cmd.Args[:1], o.NodeFlags, cmd.Args[1:], []string{"-e", p.bridge}, o.Args)
	cmd.Env = o.environ(cmd.Environ())
	cmd.WaitDelay = time.Second // a child of pi's may hold its output open
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start pi: %w", err)
	}
	var end context.CancelCauseFunc
	p.life, end = context.WithCancelCause(context.Background())
	go p.dispatch()
	go func() {
		end(p.supervise(outputs))
		closeAll(ours)
		p.events.close()
	}()
	return p, nil
}

// environ adds NodeEnv and the bridge's settings, all of which the bridge removes again.
func (o Options) environ(env []string) []string {
	added := []string{"PIER_BRIDGE"}
	for name, value := range o.NodeEnv {
		if environ.Get(env, name) == "" {
			env, added = append(env, name+"="+value), append(added, name)
		}
	}
	settings := object{"rpc": !o.Attached, "relay": o.Relay, "control": o.Control, "nodeFlags": len(o.NodeFlags), "added": added}
	if o.Cache != "" {
		own := compiledIn(o.Cache)
		env, settings["temps"] = append(env, "TMPDIR="+own), object{"own": own, "usual": environ.Get(env, "TMPDIR")}
	}
	encoded, _ := json.Marshal(settings) // plain data
	return append(env, "PIER_BRIDGE="+string(encoded))
}

func compiledIn(cache string) string { return filepath.Join(cache, "compiled") }

func closeAll[T io.Closer](closers []T) {
	for _, c := range closers {
		_ = c.Close() // a socket has nothing to flush
	}
}

// supervise reads pi's output until pi has exited, and returns why it did.
func (p *Process) supervise(outputs []net.Conn) error {
	var readers sync.WaitGroup
	for _, output := range outputs {
		readers.Go(func() {
			// A socket that fails has been closed, by Stop or by pi's exit.
			if err := readLines(output, maxLine, p.receive); err != nil && !errors.As(err, new(net.Error)) {
				p.end(err)
			}
		})
	}
	_ = p.cmd.Wait() // ProcessState tells
	p.events.unlimit()
	giveUp := time.AfterFunc(exitGrace, func() { closeAll(outputs) })
	defer giveUp.Stop()
	readers.Wait()

	p.mu.Lock()
	defer p.mu.Unlock()
	err, said := p.cause, p.stderr.String()
	switch {
	case errors.Is(err, ErrStopped):
		return err
	case err != nil:
	case p.handshakes == 0 && strings.Contains(said, p.bridge):
		err = ErrUnsupported
	default:
		err = fmt.Errorf("pi ended (%s)", p.cmd.ProcessState)
	}
	if said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return err
}

// end makes pi exit, and kills it if it does not.
func (p *Process) end(cause error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cause != nil {
		return
	}
	p.cause = cause
	_ = p.channel.Close() // the bridge takes this as the order to exit
	if p.handshakes == 0 {
		_ = p.Signal(syscall.SIGTERM) // there may be no bridge yet
	}
	go func() {
		select {
		case <-p.life.Done():
		case <-time.After(exitGrace):
			_ = p.Signal(syscall.SIGKILL) // fails only if it has just exited
		}
	}()
}

// Stop ends pi and returns once it has exited. A listener may call it.
func (p *Process) Stop() {
	p.end(ErrStopped)
	<-p.life.Done()
}

// Done is closed after the listener has had the last event.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err says why pi ended, with the end of its standard error. It is nil while pi runs.
func (p *Process) Err() error { return context.Cause(p.life) }

// ExitCode returns the status of a pi that has ended, as a shell would report it.
func (p *Process) ExitCode() int {
	<-p.life.Done()
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// PID returns pi's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends pi a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// stderrEnd keeps the end of pi's standard error, where it says why it failed.
type stderrEnd struct{ kept []byte }

func (s *stderrEnd) Write(data []byte) (int, error) {
	s.kept = append(s.kept, data...)
	s.kept = s.kept[max(0, len(s.kept)-2048):]
	return len(data), nil
}

func (s *stderrEnd) String() string {
	return strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(string(s.kept), ""), "\x00", ""))
}
