package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/scripted"
)

// failure is something that pi was seen to do wrong, and would do again. Any
// other error of a trial may be the machine's, and says nothing of that version.
type failure string

func (f failure) Error() string { return string(f) }

// run makes the checks in order, up to the first that does not pass.
func (s *scratch) run(ctx context.Context) error {
	for _, c := range checks {
		limit := s.options.Patience
		ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no result within %s (deadlines.patienceMs)", limit))
		p := &probe{scratch: s, ctx: ctx, earlier: len(s.model.Requests())}
		c.run(p)
		cancel()
		if errors.As(p.err, new(failure)) || errors.Is(p.err, pi.ErrNoBridge) {
			return failure(fmt.Sprintf("failed the check that %s (%v)", c.claim, p.err))
		}
		if p.err != nil {
			return fmt.Errorf("in the check that %s: %w", c.claim, p.err)
		}
	}
	return nil
}

// probe drives pi through one check. After its first error it does nothing more.
type probe struct {
	*scratch
	ctx     context.Context
	earlier int // requests that other checks made
	err     error
}

func (p *probe) do(step func(context.Context) error) {
	if p.err == nil {
		p.err = step(p.ctx)
	}
}

// want records a failure unless something holds.
func (p *probe) want(holds bool, format string, args ...any) {
	if p.err == nil && !holds {
		p.err = failure(fmt.Sprintf(format, args...))
	}
}

// send delivers the texts as one batch. Each is its own stamp.
func (p *probe) send(how pi.How, texts ...string) {
	p.do(func(ctx context.Context) error {
		// No prompt may reach a model of the user's, whatever a wrapper has added to the arguments.
		if state, err := p.process.State(ctx); err != nil || state.Model != "scripted/alpha" {
			return errors.Join(errors.New("pi is not using the scripted model"), err)
		}
		var messages []pi.Message
		for _, text := range texts {
			messages = append(messages, pi.Message{Stamp: text, Text: text})
		}
		dispositions, err := p.process.Deliver(ctx, how, messages)
		for _, d := range dispositions {
			err = errors.Join(err, d.Err)
		}
		return err
	})
}

// next returns the run's next hook, or nil once the run has settled.
func (p *probe) next() *pi.Hook {
	for p.err == nil {
		select {
		case e := <-p.events:
			switch {
			case e.Type == "agent_settled":
				return nil
			case e.Type == pi.EventAbandoned:
				p.err = errors.New("a command did not end when it was told to")
			case e.Hook != nil:
				return e.Hook
			}
		case <-p.process.Done():
			p.err = p.process.Err()
		case <-p.ctx.Done():
			p.err = context.Cause(p.ctx)
		}
	}
	return nil
}

// at answers the run's next hook of a kind. It releases those before it, which blocks a call.
func (p *probe) at(kind pi.HookKind, answer func(*pi.Hook)) {
	h := p.until(kind)
	p.want(h != nil, "pi did not wait at %s", kind)
	if p.err == nil {
		answer(h)
	}
}

func (p *probe) settle() { p.until("") }

func (p *probe) until(kind pi.HookKind) *pi.Hook {
	for h := p.next(); h != nil; h = p.next() {
		if h.StopReason == "error" {
			p.err = fmt.Errorf("a request to the scripted model failed: %s", h.ErrorMessage)
		} else if h.Kind == kind {
			return h
		}
		h.Release()
	}
	return nil
}

// call has the model make one call, and returns the result that the model then got.
func (p *probe) call(script string, answer func(*pi.Hook)) string {
	p.send(pi.Prompt, script)
	p.at(pi.HookToolCall, answer)
	p.settle()
	return p.lastResult()
}

func (p *probe) lastResult() string {
	results := []string{""}
	for _, request := range p.requests() {
		results = append(results, request.Texts("tool")...)
	}
	return results[len(results)-1]
}

func (p *probe) requests() []scripted.Request { return p.model.Requests()[p.earlier:] }

// wantRequests compares the user messages that end each request of this check, joined by "|".
func (p *probe) wantRequests(want ...string) {
	var got []string
	for _, request := range p.requests() {
		var fresh []string
		for _, m := range request.Messages {
			switch m.Role {
			case "user":
				fresh = append(fresh, m.Text)
			case "assistant":
				fresh = nil
			}
		}
		got = append(got, strings.Join(fresh, "|"))
	}
	p.want(slices.Equal(got, want), "the model got %q, not %q", got, want)
}

// stamps returns those of each user message in pi's file, by its text.
func (p *probe) stamps() map[string][]string {
	var data []byte
	p.do(func(context.Context) (err error) {
		data, err = os.ReadFile(p.process.Info().SessionFile)
		return err
	})
	stamps := map[string][]string{}
	for line := range strings.Lines(string(data)) {
		if m := gjson.Get(line, "message"); m.Get("role").Str == "user" {
			text := m.Get("content.0.text").Str
			stamps[text] = append(stamps[text], m.Get("pierRow").Str)
		}
	}
	return stamps
}

// wantUnwritten checks that pi's file lacks a message, once pi has done all that it can without waiting.
func (p *probe) wantUnwritten(text string) {
	p.do(func(ctx context.Context) error {
		_, err := p.process.State(ctx)
		return err
	})
	p.want(p.stamps()[text] == nil, "pi's file already has %q", text)
}

// wantStamped checks that pi's file has each text once, with its stamp.
func (p *probe) wantStamped(texts ...string) {
	stamps := p.stamps()
	for _, text := range texts {
		p.want(slices.Equal(stamps[text], []string{text}), "pi's file has %q with the stamps %q", text, stamps[text])
	}
}

func (p *probe) exists(canary string) bool {
	_, err := os.Stat(p.path("project", canary))
	return err == nil
}
