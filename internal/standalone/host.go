package standalone

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/approval/gateenv"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/util/environ"
)

// host runs one pi process.
type host struct {
	Options
	runtime install.Runtime
	bridge  string
	keeper  *sandbox.Keeper
	stream  *stream // nil unless pi is in RPC mode
	// headless means that nobody watches pi at its terminal, so a loop does.
	headless bool

	process *pi.Process
	started chan struct{} // closed once process is set
	// session is nil until the first handshake.
	session atomic.Pointer[session]
	// failure is why pier ended pi, if it did.
	failure atomic.Pointer[error]
	// prompts and aborts count the client's commands that pi has not answered.
	prompts, aborts atomic.Int64

	// conversation is the id, as a string, of the one that session is in.
	conversation atomic.Value

	// These belong to the listener.
	warned []string
	early  []pi.Event // what extensions began before the first handshake
}

func newHost(o Options, runtime install.Runtime) *host {
	return &host{
		keeper: sandbox.NewKeeper(), Options: o, runtime: runtime, bridge: datadir.Bridge(o.DataDir), headless: o.isHeadless(), started: make(chan struct{}),
	}
}

func (h *host) command(cwd string) *exec.Cmd {
	variables := environ.Unprompted(h.Setup.Environ) // at a terminal, pi itself opens the person's editor
	if h.headless {
		variables = environ.Unattended(h.Setup.Environ)
	}
	cmd := h.runtime.Command(variables)
	cmd.Dir = cwd
	return cmd
}

func (h *host) run() (status int, err error) {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	go sandbox.Probe() // while pi starts
	confine.Recover(h.DataDir)
	cwd, _ := os.Getwd() // pi says if it is gone
	for _, notice := range confine.Notices(h.DataDir, cwd) {
		fmt.Fprintln(h.Stderr, "pier:", printable(notice))
	}
	if err := h.start(); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, h.keeper.Close()) }()
	h.wait(signals)
	if s := h.session.Load(); s != nil {
		if s.queue != nil && h.process.Err() != nil {
			s.queue.loop.Exited(h.process)
		}
		err = s.close()
	}
	if failure := h.failure.Load(); failure != nil {
		return 0, errors.Join(*failure, err)
	}
	// pi's own complaints have reached standard error already.
	for _, reason := range []error{pi.ErrUnsupported, pi.ErrNoBridge} {
		if errors.Is(h.process.Err(), reason) {
			return 0, errors.Join(reason, err)
		}
	}
	if s := h.session.Load(); s != nil && s.queue != nil && s.queue.whyCut() != "" {
		fmt.Fprintln(h.Stderr, "pier:", printable(s.queue.whyCut()))
		return max(1, h.process.ExitCode()), err
	}
	return h.process.ExitCode(), err
}

func (h *host) start() (err error) {
	rpc, cmd := isRPC(h.Args), h.command("")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = h.Stdin, h.Stdout, h.Stderr
	if rpc {
		h.stream = newStream(h.Stdout, func() { h.endWithin(0) })
	}
	h.process, err = pi.Start(cmd, pi.Options{
		Bridge: h.bridge, Cache: h.Setup.CacheDir, Args: h.Args, Attached: !rpc, Relay: !rpc && h.headless, Control: rpc,
		Listen: h.listen, Patience: h.patience(),
	})
	if err != nil {
		return err
	}
	close(h.started)
	// In the terminal, pi may first ask the person something. In print mode, it first reads its input.
	if limit := h.patience(); rpc {
		time.AfterFunc(limit, func() {
			if h.session.Load() == nil {
				h.fail(fmt.Errorf("pi did not start within %s (deadlines.patienceMs)", limit))
			}
		})
	}
	return nil
}

// wait passes signals to pi until it has ended and its last record is written.
func (h *host) wait(signals <-chan os.Signal) {
	var giveUp <-chan time.Time
	for {
		select {
		case <-h.process.Done():
			return
		case received := <-signals:
			_ = h.process.Signal(received) // fails only if pi is gone
			// In the terminal, Ctrl+C may be meant for an editor that pi has opened.
			if received == syscall.SIGTERM || received == syscall.SIGHUP || h.stream != nil {
				if s := h.session.Load(); s != nil {
					s.board.CancelAll()
				}
				giveUp = time.After(h.patience())
			}
		case <-giveUp: // pi is stuck, or the client no longer reads
			h.process.Stop()
			return
		}
	}
}

// endWithin gives pi some time to exit by itself.
func (h *host) endWithin(limit time.Duration) { time.AfterFunc(limit, h.process.Stop) }

func (h *host) fail(reason error) {
	h.failure.CompareAndSwap(nil, &reason)
	h.process.Stop()
}

func (h *host) listen(e pi.Event) {
	<-h.started
	s := h.session.Load()
	switch {
	case e.Type == pi.EventHandshake:
		if err := h.greet(s); err != nil {
			h.fail(err)
		}
	case s == nil && h.headless && (e.Type == pi.EventBackground || e.Hook != nil && e.Hook.Kind == pi.HookStart):
		h.early = append(h.early, e)
	case e.Hook != nil && s == nil:
		e.Hook.Block("pi is still starting, so no tool may run yet.")
	case e.Hook != nil && e.Hook.ConcernsTools():
		h.warn()
		go s.approver.Handle(e.Hook)
	case h.stream == nil:
		if s != nil && s.queue != nil {
			s.queue.handle(e)
		}
	case s == nil:
		h.stream.pass(e)
	case e.Type == uiRequest && s.approver.Relay(h.process, e.Raw): // the board writes it, with a time limit
		if h.aborts.Load() > 0 { // an extension's next question would hold up the abort
			s.board.CancelAll()
		}
	default:
		h.stream.pass(e)
		s.queue.handle(e)
		if e.Type == "response" {
			h.noteResponse(s, e.Raw)
		}
	}
}

// greet follows pi to the conversation that it has loaded.
func (h *host) greet(previous *session) error {
	// Asked first: a row that is over by now has already made its conversation the session's.
	follows := previous != nil && previous.queue != nil && previous.queue.loop.Follows()
	info := h.process.Info()
	defer h.warn()
	if info.SessionID == h.conversation.Load() {
		return nil
	}
	if follows {
		previous.queue.handle(pi.Event{Type: pi.EventHandshake})
		return nil
	}
	var from approval.State
	if previous != nil {
		from = previous.approver.State()
		if err := previous.close(); err != nil {
			return err
		}
	}
	next, err := h.openSession(info, from)
	if err != nil {
		return err
	}
	h.conversation.Store(info.SessionID)
	h.session.Store(next)
	for _, e := range h.early {
		next.queue.handle(e)
	}
	h.early = nil
	if previous == nil && h.stream != nil {
		go h.readInput()
	}
	return nil
}

// warn tells the user, once each, of settings that are not in force and of
// dialogs that could not be shown.
func (h *host) warn() {
	info := h.process.Info()
	var warnings []string
	if problem := h.Config.Problem(); problem != nil {
		warnings = append(warnings, problem.Error())
	}
	if c, err := h.Config.For(info.Cwd); err != nil {
		warnings = append(warnings, "no tool runs until this is repaired: "+err.Error())
	} else {
		warnings = append(warnings, c.Notes...)
		if c.Sandbox && c.Limit(cmp.Or(h.Mode, c.Mode)) != gate.Open && sandbox.Probe().Warning() != "" {
			warnings = append(warnings, sandbox.Probe().Warning())
		}
	}
	for _, title := range info.StartupDialogs {
		warnings = append(warnings, fmt.Sprintf("an extension asked %q before anybody could answer, so it was cancelled", title))
	}
	for _, warning := range warnings {
		if !slices.Contains(h.warned, warning) {
			h.tell(warning)
		}
	}
	h.warned = warnings
}

func (h *host) tell(warning string) {
	if text := "pier: " + printable(warning); pi.IsHeadless(h.process.Info().Mode) {
		fmt.Fprintln(h.Stderr, text)
	} else {
		h.process.Notify(text, "warning")
	}
}

func (h *host) patience() time.Duration { return h.Config.Get().Deadlines.PatienceMs.Duration() }

func (h *host) gateEnv() gate.Env {
	info := h.process.Info()
	server, _ := datadir.Running(h.DataDir) // there may be none
	env := gateenv.Pier{DataDir: h.DataDir, CacheDir: h.Setup.CacheDir, Config: h.Config.Path(), URLs: []string{server.URL}}.Env(h.Setup.Environ)
	env.Cwd = info.Cwd
	return env
}
