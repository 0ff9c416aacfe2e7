package pi

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

var (
	// ErrUnsupported means that this build of pi cannot run the bridge. Another may.
	ErrUnsupported = errors.New("this version of pi cannot run pier's bridge")
	// ErrNoBridge means that pi came back from a reload or a change of session without the bridge.
	ErrNoBridge = errors.New("pier's bridge did not load again, so pi was ended rather than run without the gate")
)

// Info is what the bridge said in a handshake.
type Info struct {
	Version string
	// Mode is pi's: tui, rpc, print or json.
	Mode  string
	HasUI bool
	// HasModel means that pi has credentials for some model.
	HasModel bool

	Cwd, SessionFile, SessionID string
	Tools                       []string
	// Reason says why the session began: startup, reload, new, fork or resume.
	Reason string
	// Extended means that this process has, at any time, loaded an extension of the user's.
	Extended bool
	Shell    Shell
	// SkippedResources means that the folder has settings or extensions, and is not trusted.
	SkippedResources bool
	// StartupDialogs has the titles of dialogs that were cancelled because nobody could answer.
	StartupDialogs []string
}

// Shell is how pi runs the agent's commands.
type Shell struct {
	// Path is empty for bash.
	Path string `json:"path,omitempty"`
	// Prefix is a line that precedes each command.
	Prefix string `json:"prefix,omitempty"`
	// Bin is a folder that pi puts first on PATH.
	Bin string `json:"bin,omitempty"`
}

// Info returns the latest handshake.
func (p *Process) Info() Info {
	p.mu.Lock()
	defer p.mu.Unlock()
	info := p.info
	info.StartupDialogs = slices.Concat(info.StartupDialogs, p.unanswered)
	return info
}

func (p *Process) receiveHandshake(line []byte) {
	var record struct {
		Info
		Problem string
	}
	if !p.decode(line, &record) {
		return
	}
	if record.Problem != "" {
		if p.handshakeCount() == 0 {
			p.end(ErrUnsupported)
		}
		p.end(ErrNoBridge)
		return
	}
	p.mu.Lock()
	record.Extended = record.Extended || p.info.Extended
	p.info = record.Info
	if p.handshakes++; p.handshakes == 1 {
		close(p.greeted)
	}
	p.mu.Unlock()
	p.events.put(Event{Type: EventHandshake})
}

func (p *Process) receiveTools(line []byte) {
	var record struct{ Tools []string }
	if !p.decode(line, &record) {
		return
	}
	p.mu.Lock()
	p.info.Tools = record.Tools
	p.mu.Unlock()
	p.events.put(Event{Type: EventHandshake})
}

func (p *Process) handshakeCount() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.handshakes
}

// Ready waits for the first handshake. If ctx ends first, so does pi.
func (p *Process) Ready(ctx context.Context) error {
	select {
	case <-p.greeted:
		return nil
	case <-p.life.Done():
		return p.Err()
	case <-ctx.Done():
		return p.fail(context.Cause(ctx))
	}
}

// fail ends pi and returns the first reason for that, with what pi said.
func (p *Process) fail(cause error) error {
	p.end(cause)
	<-p.life.Done()
	return p.Err()
}

// Reload has pi load its extensions, skills and templates again.
func (p *Process) Reload(ctx context.Context) error {
	return p.reloading(ctx, func(ctx context.Context) error {
		_, err := p.callBridge(ctx, "reload", nil)
		return err
	})
}

// Bind switches pi to a session file, which must exist: pi would not say so.
func (p *Process) Bind(ctx context.Context, file string) error {
	p.events.forgetShown()
	return p.switchSession(ctx, "switch_session", object{"sessionPath": file})
}

// NewSession begins an empty conversation, whose file appears with its first message.
func (p *Process) NewSession(ctx context.Context) error {
	return p.switchSession(ctx, "new_session", nil)
}

func (p *Process) switchSession(ctx context.Context, command string, fields object) error {
	return p.reloading(ctx, func(ctx context.Context) error {
		data, err := p.Call(ctx, command, fields)
		if err == nil && gjson.GetBytes(data, "cancelled").Bool() {
			return errors.New("one of pi's extensions refused the change of conversation")
		}
		return err
	})
}

// reloading does something after which pi reports success even if the bridge
// failed to load. So it demands a handshake, which precedes the response. pi
// cannot give up halfway: unless it finishes soon after ctx has ended, so does pi.
func (p *Process) reloading(ctx context.Context, do func(context.Context) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	p.mu.Lock()
	before := p.handshakes
	p.unanswered = nil
	p.mu.Unlock()
	late, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(exitGrace, giveUp) })()
	switch err := do(late); {
	case err != nil && late.Err() != nil:
		return p.fail(fmt.Errorf("pi was still loading its extensions: %w", context.Cause(ctx)))
	case err != nil:
		return err
	case p.handshakeCount() == before:
		return p.fail(ErrNoBridge)
	}
	return nil
}
