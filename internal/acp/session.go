package acp

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/queue"
)

// session is one that the editor has open. mu guards all below it, and is held while updates
// are sent, which keeps them in order.
type session struct {
	*agent
	id string

	mu      sync.Mutex
	watch   *watch
	state   client.Session
	queue   client.Control
	catalog client.Catalog
	teller  *teller
	shown   shown
	turns   []*turn
	asking  map[string]context.CancelFunc // by dialog
	caveats []string                      // said in the next turn, where every editor shows it
}

// shown is what the editor was last told of the session's state.
type shown struct {
	tuning
	title, standstill string
	stats             client.Stats
	runsStamp         int64
	plan              []sdk.PlanEntry
	warnings          map[string]bool
}

// watch is one reading of the session's stream.
type watch struct {
	ctx context.Context
	end context.CancelCauseFunc
	// begun is closed once nothing that happens can be missed.
	begun chan struct{}
}

var errArchived = errors.New("the session is archived")

func newSession(a *agent, info client.Session) *session {
	return &session{agent: a, id: info.SessionID, state: info, teller: newTeller(info.Cwd), asking: map[string]context.CancelFunc{}}
}

func (s *session) info(ctx context.Context) (client.Session, error) {
	return fetch(ctx, s.Server, func(c *client.Client) (client.Session, error) { return c.Session(ctx, s.id) })
}

func (s *session) send(updates ...sdk.SessionUpdate) {
	for _, update := range updates {
		notification := sdk.SessionNotification{SessionId: sdk.SessionId(s.id), Update: update}
		_ = s.conn.SendNotification(s.life, sdk.ClientMethodSessionUpdate, notification) // fails only if the editor has left
	}
}

// say tells the person something in pier's own words.
func (s *session) say(text string) {
	if text != "" {
		s.send(s.teller.remark(text))
	}
}

// follow starts to read the stream, unless that is under way.
func (s *session) follow() *watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watch == nil {
		s.watch = &watch{begun: make(chan struct{})}
		s.watch.ctx, s.watch.end = context.WithCancelCause(s.life)
		s.send(commands(s.catalog))
		go s.read(s.watch)
	}
	return s.watch
}

// unfollow stops reading the stream until the next follow.
func (s *session) unfollow(cause error) {
	if s.watch != nil {
		s.watch.end(cause)
		s.watch = nil
	}
	s.withdrawQuestions()
}

// read returns when the watch is ended, the session is archived, or no server is to be had.
func (s *session) read(w *watch) {
	begun := false
	begin := sync.OnceFunc(func() {
		begun = true
		close(w.begun)
	})
	err := s.Server(w.ctx, func(c *client.Client) error {
		err := s.readFrom(w.ctx, c, begin)
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.turns) == 0 && s.watch == w && begun { // an idle editor must not take the place of a server that restarts
			s.unfollow(err)
		}
		return err
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watch == w {
		s.unfollow(err)
		s.endTurns(ending{err: err})
	}
}

func (s *session) readFrom(ctx context.Context, c *client.Client, begin func()) error {
	first := true
	for frame, err := range c.Stream(ctx, s.id) {
		if err == nil {
			err = s.take(ctx, frame, first)
		}
		if err != nil {
			return err
		}
		first = false
		begin()
	}
	return errArchived
}

func (s *session) take(ctx context.Context, frame client.Frame, first bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if first || frame.Payload != nil && frame.Payload.Control == client.ControlReset {
		s.withdrawQuestions() // the open ones come again
		if err := s.catchUp(ctx, true); err != nil {
			return err
		}
	}
	switch {
	case frame.Chunk != nil:
		s.takeChunk(ctx, frame.Chunk)
	case frame.Payload != nil:
		s.takeControl(ctx, frame.Payload)
	}
	return nil
}

func (s *session) takeChunk(ctx context.Context, c *client.Chunk) {
	switch c.Type {
	case "data-pier-message":
		var m client.Message
		if json.Unmarshal(c.Data, &m) == nil {
			s.mendCutCall(ctx, m)
			s.tell(message{Message: m})
		}
	case "data-pier-dispatch":
		var ack queue.Ack
		if json.Unmarshal(c.Data, &ack) == nil && ack.Outcome == queue.Completed {
			s.rowBegan(ack.RowID)
		}
	default:
		s.send(s.teller.chunk(c)...)
	}
}

func (s *session) takeControl(ctx context.Context, c *client.Control) {
	switch {
	case c.Snapshot != nil:
		if c.Snapshot.RunsStamp != s.shown.runsStamp {
			s.shown.runsStamp = c.Snapshot.RunsStamp
			s.tellCommands(ctx)
		}
		s.state = c.Snapshot.Session
		s.showState(ctx)
		s.showPlan()
		s.settle(ctx, true)
	case c.Queue != nil:
		s.queue = *c
		s.showPlan()
	case c.Control == client.ControlError:
		s.say(c.Message)
	case c.Control == client.ControlUIClosed:
		s.withdraw(c.ID)
	case c.Control == client.ControlUI:
		if d, asks := gist.Question(c.Request); asks {
			s.ask(ctx, d.ID)
		} else if text, _ := gist.Notice(c.Request); !s.shown.warnings[text] {
			s.say(text)
		}
	}
}

func (s *session) showState(ctx context.Context) {
	s.showTuning(ctx)
	now := s.state
	if now.Title != s.shown.title {
		s.shown.title = now.Title
		s.send(sdk.SessionUpdate{SessionInfoUpdate: &sdk.SessionSessionInfoUpdate{Title: sdk.PatchSet(now.Title)}})
	}
	if now.Stats != s.shown.stats && now.Stats.ContextWindow > 0 {
		s.shown.stats = now.Stats
		s.send(sdk.SessionUpdate{UsageUpdate: &sdk.SessionUsageUpdate{
			Used: now.Stats.ContextTokens, Size: now.Stats.ContextWindow, Cost: &sdk.Cost{Amount: now.Stats.Cost, Currency: "USD"},
		}})
	}
	warnings := map[string]bool{}
	for _, text := range now.Warnings {
		if warnings[text] = true; !s.shown.warnings[text] && !s.promptMends(text) {
			s.say(text)
		}
	}
	s.shown.warnings = warnings
	if !s.atRest(now) {
		s.showStandstill(true)
	}
}

// showStandstill says why nothing moves, once for each time. If not aloud, the editor learns it in another way.
func (s *session) showStandstill(aloud bool) {
	if why := standstill(s.state, time.Now()); why != s.shown.standstill {
		if s.shown.standstill = why; aloud {
			s.say(why)
		}
	}
}

func standstill(s client.Session, now time.Time) string {
	switch {
	case s.Status == client.StatusParked && (s.Queued > 0 || !stoppedByPerson(s)):
		return wayOn(s) + "\n" + s.PauseReason
	case s.Wait != nil && s.Dialogs == 0 && s.Wait.For != client.ForRow: // a question and a row show by themselves
		return gist.WaitReason(*s.Wait, now)
	}
	return ""
}

func wayOn(s client.Session) string {
	if s.Denied > 0 {
		return "The queue is parked. `pier inbox` has what went unanswered, and `/pier:resume` goes on without it."
	}
	return "The queue is parked. `/pier:resume` goes on."
}

func stoppedByPerson(s client.Session) bool {
	return s.Pause != nil && (s.Pause.Cause == queue.CauseStop || s.Pause.Cause == queue.CauseUser)
}
