// Package approval answers pi's questions for one session: whether a tool call
// runs, whether a plan is approved, and what a person says to `ask` or to
// another extension.
//
// Every path ends, and every path but one refuses: only an explicit yes, given
// in time and recorded, lets a deferred call or a plan through.
package approval

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox/confine"
)

// State is what must outlast a worker.
type State struct {
	Mode gate.Mode `json:"mode"`
	// BeforePlan is the mode that approving a plan restores.
	BeforePlan gate.Mode `json:"beforePlan,omitempty"`
	// Grants are the allow rules that a person added for this session.
	Grants []string `json:"grants,omitempty"`
}

// Host says who can be asked.
type Host int

// The hosts.
const (
	Headless Host = iota // somebody may be there, so every wait is bounded
	Terminal             // somebody is there, so nothing times out
	Nobody               // there is no way to ask, so questions are refused at once
)

// Options joins an Approver to its session. Only Config, Env, Board and Shell are required.
type Options struct {
	Config *config.Source
	Env    func() gate.Env
	Board  *dialog.Board
	// Shell runs the commands that are allowed.
	Shell confine.Shell
	// State is where the session stands. An empty mode is the user's default.
	State State
	Host  Host

	// Save makes a new state durable. It takes effect only if Save succeeds.
	Save func(State) error
	// Check is asked last before a call is allowed, and again before its command starts. An error denies.
	Check func() error
	// Record stores a verdict before pi hears it. An error denies.
	Record func(Decision) error
	// Silence hears of each question that nobody answered, before pi does, with
	// the number of them since the last answer.
	Silence func(inARow int)
	// Keep is given each plan and each `ask` that expired, so that it can still be answered.
	Keep func(Decision)
	// Review reviews a plan and returns the reviewer's reply.
	Review func(context.Context, Review) (string, error)
}

// Approver decides for one session. It is safe for concurrent use.
type Approver struct {
	options Options

	saving sync.Mutex // held from reading the state until its successor is in force
	made   madeFiles

	mu       sync.Mutex
	state    State
	silences int
	reviewed reviewed
}

// New returns the approver of a session.
func New(o Options) *Approver {
	if o.State.Mode == "" {
		o.State.Mode = o.Config.Get().Mode
	}
	return &Approver{options: o, state: o.State}
}

// State returns where the session stands.
func (a *Approver) State() State {
	a.mu.Lock()
	defer a.mu.Unlock()
	state := a.state
	state.Grants = slices.Clone(state.Grants)
	return state
}

// change saves a changed state and then puts it in force.
func (a *Approver) change(edit func(*State)) error {
	a.saving.Lock()
	defer a.saving.Unlock()
	state := a.State()
	edit(&state)
	if a.options.Save != nil {
		if err := a.options.Save(state); err != nil {
			return err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.state = state
	return nil
}

func (s *State) enter(mode gate.Mode) {
	switch {
	case mode != gate.Plan:
		s.BeforePlan = ""
	case s.Mode != gate.Plan:
		s.BeforePlan = s.Mode
	}
	s.Mode = mode
}

// SetMode switches to the mode that a person chose.
func (a *Approver) SetMode(mode gate.Mode) error {
	if _, err := gate.ParseMode(string(mode)); err != nil {
		return err
	}
	return a.change(func(s *State) { s.enter(mode) })
}

// SetGrants replaces the session's own allow rules.
func (a *Approver) SetGrants(rules []string) error {
	if _, err := gate.Compile(gate.Rules{Allow: rules}); err != nil {
		return err
	}
	return a.change(func(s *State) { s.Grants = slices.Clone(rules) })
}

// SilenceParks reports whether, in a folder, a run with an unanswered question
// parks the queue. Broken settings count as the default, which is that it does.
func SilenceParks(settings *config.Source, cwd string) bool {
	c, err := settings.For(cwd)
	return err != nil || !c.Unattended.Continue
}

// ResetSilence notes that a person is there.
func (a *Approver) ResetSilence() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.silences = 0
}

func (a *Approver) noteSilence() {
	a.mu.Lock()
	a.silences++
	inARow := a.silences
	a.mu.Unlock()
	if a.options.Silence != nil {
		a.options.Silence(inARow)
	}
}

// UnknownTools returns those of the tools that will ask because no rule names them.
func (a *Approver) UnknownTools(names []string) []string {
	state, c := a.State(), a.settings()
	policy, err := state.policy(c)
	if err != nil || c.Limit(state.Mode) == gate.Open {
		return nil
	}
	return policy.Unknown(names)
}

func (s State) policy(c *config.Config) (*gate.Policy, error) {
	rules := c.Rules(s.Mode, s.BeforePlan)
	rules.Allow = append(rules.Allow, s.Grants...)
	return gate.Compile(rules)
}

// settings returns the folder's settings for uses that permit nothing, such as
// the length of a wait. For those, a broken .pier.json can be passed over.
func (a *Approver) settings() *config.Config {
	if c, err := a.options.Config.For(a.options.Env().Cwd); err == nil {
		return c
	}
	return a.options.Config.Get()
}

// post opens a dialog. Every dialog opens here, and so only a terminal's is unbounded.
func (a *Approver) post(d client.Dialog, limit time.Duration) *dialog.Question {
	if a.options.Host == Terminal {
		return a.options.Board.Post(d, 0)
	}
	return a.options.Board.Post(d, max(limit, time.Millisecond))
}

// await waits for a question's end and keeps count of silences.
func (a *Approver) await(ctx context.Context, q *dialog.Question, accept func(client.Answer) error) dialog.Outcome {
	outcome := q.Wait(ctx, accept)
	switch outcome.Ending {
	case dialog.Answered:
		a.ResetSilence()
	case dialog.Silent:
		a.noteSilence()
		if d := q.Dialog(); a.options.Keep != nil && (d.Kind == dialog.KindPlan || d.Kind == dialog.KindAsk) {
			a.options.Keep(unansweredDialog(d, a.State().Mode))
		}
	}
	return outcome
}

// spell writes a wait as a person would.
func spell(d time.Duration) string {
	if d >= time.Minute && d%time.Minute == 0 {
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%g s", float64(d.Milliseconds())/1000)
}
