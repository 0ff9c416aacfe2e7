package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/queue"
)

// lookAgain is how long a turn waits for the stream to catch up with a session that rests.
const lookAgain = time.Second

// turn is a prompt that awaits its reply. It lasts until the session rests, or the row of a
// later prompt begins, so that whatever runs meanwhile has a turn to show in and to be stopped by.
type turn struct {
	rowID     string // empty if it only resumed the queue
	begun     bool
	cancelled bool
	cleared   bool // a load has since emptied the editor's thread, and taken the prompt with it
	ended     chan ending
}

type ending struct {
	reason sdk.StopReason
	err    error
}

// The commands that the adapter adds to the session's own.
const (
	commandResume = "resume"
	commandSkip   = "skip"
	commandSteer  = "steer"
)

// prompt calls stored once the row is in the queue.
func (a *agent) prompt(ctx context.Context, r sdk.PromptRequest, stored func()) (sdk.PromptResponse, error) {
	s, err := a.session(r.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	d, err := compose(r.Prompt)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	w := s.follow()
	select {
	case <-w.begun:
	case <-w.ctx.Done():
		return sdk.PromptResponse{}, context.Cause(w.ctx)
	}
	t, err := s.begin(ctx, d)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	stored()
	end := s.await(ctx, t)
	return sdk.PromptResponse{StopReason: end.reason}, end.err
}

// begin holds the lock until the row's id is known, by which its echo on the stream is told from another person's message.
func (s *session) begin(ctx context.Context, d draft) (*turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := rand.Text()
	rowID, err := fetch(ctx, s.Server, func(c *client.Client) (string, error) { return s.submit(ctx, c, key, d) })
	if err != nil {
		return nil, err
	}
	t := &turn{rowID: rowID, begun: rowID == "", ended: make(chan ending, 1)}
	s.turns = append(s.turns, t)
	for _, text := range s.caveats {
		s.say(text)
	}
	s.caveats = nil
	if s.watch == nil { // the stream ended meanwhile, and nothing else would end the turn
		go s.follow()
	}
	return t, nil
}

func (s *session) submit(ctx context.Context, c *client.Client, key string, d draft) (rowID string, _ error) {
	own, _ := queue.ParseCommand(queue.Row{Text: d.text})
	send := c.Send
	if own.Name == commandSteer {
		send, d.text = c.Steer, own.Args
	}
	if err := d.check(); err != nil {
		return "", err
	}
	if err := s.restoreEnv(ctx, c); err != nil {
		return "", err
	}
	if own.Name == commandResume || own.Name == commandSkip {
		if own.Args != "" {
			return "", invalid("/pier:%s takes no text", own.Name)
		}
		_, err := c.Operate(client.WithKey(ctx, key), s.id, queue.Operation{Type: own.Name})
		return "", err
	}
	p, err := d.upload(ctx, c, key)
	if err != nil {
		return "", err
	}
	if own.Name == commandSteer {
		p.StreamingBehavior = ""
	}
	return send(client.WithKey(ctx, key), s.id, p)
}

// restoreEnv gives the editor's environment to a session that has lost its own. One that still has a shell's keeps it.
func (s *session) restoreEnv(ctx context.Context, c *client.Client) error {
	now, err := c.Session(ctx, s.id)
	if err == nil && slices.ContainsFunc(now.Warnings, s.promptMends) {
		_, err = c.Update(ctx, s.id, client.SessionPatch{Env: &s.Choices.Env})
	}
	return err
}

func (a *agent) promptMends(warning string) bool {
	return warning == client.WarningEnvLost && a.Choices.Env != nil
}

func (s *session) await(ctx context.Context, t *turn) ending {
	tick := time.NewTicker(lookAgain)
	defer tick.Stop()
	for withdrawn := ctx.Done(); ; {
		select {
		case end := <-t.ended:
			return end
		case <-tick.C:
			s.mu.Lock()
			s.settle(s.life, false)
			s.mu.Unlock()
		case <-withdrawn:
			// Any other cause is the editor's leaving, which stops nothing.
			if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
				return ending{err: cause}
			}
			if withdrawn = nil; s.stop(s.life) != nil {
				return ending{err: ctx.Err()}
			}
		}
	}
}

func (a *agent) cancel(ctx context.Context, n sdk.CancelNotification) (any, error) {
	s, err := a.session(n.SessionId)
	if err != nil {
		return nil, err
	}
	return nil, s.stop(ctx)
}

// stop is pier's Stop: the run ends, and the rows that wait are parked.
func (s *session) stop(ctx context.Context) error {
	s.mu.Lock()
	for _, t := range s.turns {
		t.cancelled = true
	}
	idle := len(s.turns) == 0 && s.atRest(s.state)
	s.withdrawQuestions() // no answer counts from here on
	s.mu.Unlock()
	if idle {
		return nil
	}
	err := s.Server(ctx, func(c *client.Client) error { return c.Abort(ctx, s.id) })
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.say("The run could not be stopped: " + err.Error())
		s.endTurns(ending{})
	}
	return err
}

// rowBegan ends the turns before a row's, if it is a prompt of the editor's, and reports whether the editor shows it.
func (s *session) rowBegan(rowID string) bool {
	i := slices.IndexFunc(s.turns, func(t *turn) bool { return t.rowID == rowID })
	if i < 0 || rowID == "" {
		return false
	}
	own := s.turns[i]
	if !own.begun {
		s.turns = slices.DeleteFunc(s.turns, func(t *turn) bool {
			if t.begun {
				t.end(ending{reason: sdk.StopReasonEndTurn})
			}
			return t.begun
		})
		own.begun = true
	}
	return !own.cleared
}

func (t *turn) end(e ending) {
	if t.cancelled { // the protocol allows no other reply
		e = ending{reason: sdk.StopReasonCancelled}
	}
	t.ended <- e
}

func (s *session) endTurns(e ending) {
	for _, t := range s.turns {
		t.end(e)
	}
	s.turns = nil
}

func (s *session) atRest(state client.Session) bool {
	return gist.AtRest(state, s.queue.Queue)
}

// settle ends the turns if the session rests. A patient call also waits for the stream to have told all.
func (s *session) settle(ctx context.Context, patient bool) {
	if !s.atRest(s.state) {
		return
	}
	end := ending{}
	if len(s.turns) > 0 {
		now, err := s.info(ctx) // the stream may still be telling of the time before the prompt
		if err != nil || !s.atRest(now) || patient && !gist.CaughtUp(s.state, now) {
			return
		}
		runs, err := fetch(ctx, s.Server, func(c *client.Client) (client.RunPage, error) { return c.Runs(ctx, s.id, client.Page{Limit: 1}) })
		if err != nil {
			return
		}
		s.tellCommands(ctx)
		s.state = now
		end = endingOf(now, s.turns, runs.Runs, s.teller.cutShort)
	}
	s.send(s.teller.abandonCalls()...)
	s.showStandstill(end.err == nil)
	s.endTurns(end)
}

// endingOf judges a session at rest by its latest run if that was a turn's own, and else by its pause.
func endingOf(s client.Session, turns []*turn, latest []client.Run, cutShort bool) ending {
	var own client.Run
	if len(latest) > 0 && slices.ContainsFunc(turns, func(t *turn) bool { return t.rowID == latest[0].RowID }) {
		own = latest[0]
	}
	begun := slices.ContainsFunc(turns, func(t *turn) bool { return t.begun })
	switch {
	case own.Outcome == outcomeDone:
	case s.Pause != nil && s.Pause.Cause == queue.CauseStop && begun:
		return ending{reason: sdk.StopReasonCancelled}
	case s.Pause != nil && s.Pause.Code == "too-many-requests":
		return ending{reason: sdk.StopReasonMaxTurnRequests}
	case s.Pause != nil && s.Pause.Code == "incomplete-reply" && cutShort:
		return ending{reason: sdk.StopReasonMaxTokens}
	case s.Pause != nil && !stoppedByPerson(s):
		return ending{err: errors.New(strings.ReplaceAll(wayOn(s), "`", "") + " " + s.PauseReason)}
	case own.Outcome == "failed":
		return ending{err: errors.New(own.Detail)}
	}
	return ending{reason: sdk.StopReasonEndTurn}
}
