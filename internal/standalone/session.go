package standalone

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
)

// session is what pier adds to one of pi's conversations, and to those that
// its rows start after it.
type session struct {
	journal  *journal
	board    *dialog.Board
	approver *approval.Approver
	queue    *ownedQueue // nil at the terminal
}

// openSession takes up the conversation that pi has just loaded. from is where
// the previous one stood, if this process had one.
func (h *host) openSession(info pi.Info, from approval.State) (*session, error) {
	dir := filepath.Join(h.DataDir, journalFolder)
	if info.SessionFile == "" {
		dir = ""
	}
	s := &session{journal: findJournal(dir, info.SessionID)}
	saved, err := s.journal.state()
	if err != nil {
		return nil, fmt.Errorf("read the session's mode: %w", err)
	}
	state := resume(saved, from, h.Mode, h.Config.Get().Mode)
	if state.Mode == gate.Plan && saved.Mode != gate.Plan {
		if err := s.journal.save(state); err != nil {
			return nil, fmt.Errorf("save the session's mode: %w", err)
		}
	}
	o := approval.Options{
		Config: h.Config, Env: h.gateEnv, State: state, Host: hostOf(info),
		Shell: confine.Shell{Keeper: h.keeper, Warn: h.tell}, // its conversations share their jobs, as in pi
		Save:  s.journal.save, Record: s.journal.record,
		Review: func(ctx context.Context, r approval.Review) (string, error) {
			if s.queue != nil {
				r.Spent = func(usage gjson.Result) { s.queue.loop.Spend(transcript.UsageIn(usage)) }
			}
			return r.Run(ctx, h.command(h.process.Info().Cwd), h.bridge, h.Setup.CacheDir)
		},
	}
	if h.stream == nil {
		t := &terminalDialogs{process: h.process}
		t.board = dialog.NewBoard(s.journal.id, t.changed)
		s.board = t.board
	} else {
		s.board = dialog.NewBoard(s.journal.id, h.stream.announce)
	}
	if h.headless {
		verify := func(ctx context.Context, line string, c sandbox.Command) (int, error) {
			return s.approver.Verify(ctx, line, c)
		}
		if s.queue, err = openQueue(h, s.journal, s.board, info.SessionFile, verify); err != nil {
			return nil, fmt.Errorf("open the session's queue: %w", err)
		}
	}
	if h.stream != nil {
		o.Silence, o.Check = s.queue.loop.Silence, s.queue.loop.CheckFolder
	}
	o.Board = s.board
	s.approver = approval.New(o)
	return s, nil
}

func hostOf(info pi.Info) approval.Host {
	switch {
	case !info.HasUI:
		return approval.Nobody
	case pi.IsHeadless(info.Mode):
		return approval.Headless
	}
	return approval.Terminal
}

// resume says where a session stands when pi opens it. Only an approved plan
// ends plan mode: no restart does, and no change of conversation. Otherwise the
// mode that the user chose applies, or the strictest of those that might.
func resume(saved, from approval.State, chosen, standard gate.Mode) approval.State {
	state := approval.State{Mode: cmp.Or(from.Mode, chosen, standard), BeforePlan: from.BeforePlan, Grants: saved.Grants}
	switch {
	case saved.Mode == gate.Plan:
		state.Mode, state.BeforePlan = gate.Plan, saved.BeforePlan
		if chosen != "" && chosen != gate.Plan {
			state.BeforePlan = chosen
		}
	case chosen == "" && saved.Mode != "" && saved.Mode.Stricter(state.Mode):
		state.Mode = saved.Mode
	}
	return state
}

func (s *session) close() error {
	s.board.CancelAll()
	if s.queue == nil {
		return nil
	}
	return s.queue.close()
}
