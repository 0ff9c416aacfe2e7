package session

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/util/fspath"
)

// Update applies a patch. One that is refused has changed nothing.
func (s *Session) Update(ctx context.Context, patch client.SessionPatch) (client.Session, error) {
	s.edits.Lock()
	defer s.edits.Unlock()
	if err := s.writable(); err != nil && (patch.Archived == nil || !errors.Is(err, ErrArchived)) {
		return client.Session{}, err
	}
	if err := checkPatch(patch); err != nil {
		return client.Session{}, err
	}
	// The first three can still be refused. The model needs a pi, and that a folder.
	for _, apply := range []func(context.Context, client.SessionPatch) error{s.patchPlace, s.patchTree, s.patchModel, s.patchApproval, s.patchRecord} {
		if err := apply(ctx, patch); err != nil {
			return client.Session{}, err
		}
	}
	s.stream.Refresh()
	return s.Info(), nil
}

func checkPatch(patch client.SessionPatch) error {
	if patch.Mode != nil {
		if _, err := gate.ParseMode(*patch.Mode); err != nil {
			return invalid("mode", "%v", err)
		}
	}
	if patch.Grants != nil {
		if _, err := gate.Compile(gate.Rules{Allow: *patch.Grants}); err != nil {
			return invalid("grants", "%v", err)
		}
	}
	if patch.Cwd != nil {
		if err := CheckFolder(*patch.Cwd); err != nil {
			return err
		}
	}
	if patch.Env != nil {
		return checkEnviron(*patch.Env)
	}
	return nil
}

// patchPlace changes what a pi keeps for life, and so ends one that is idle.
func (s *Session) patchPlace(ctx context.Context, patch client.SessionPatch) error {
	before, moves := s.environ(), patch.Cwd != nil && filepath.Clean(*patch.Cwd) != s.cwd()
	if moves {
		if err := s.move(ctx, filepath.Clean(*patch.Cwd)); err != nil {
			return err
		}
	}
	if patch.Env != nil {
		s.manager.environs.set(s.id, *patch.Env)
		s.update(func() { s.record.OwnEnv = len(*patch.Env) > 0 })
	}
	if !slices.Equal(before, s.environ()) {
		s.renew()
	}
	return nil
}

// renew ends the session's pi as soon as it is unused. One that rests would go on running its extensions as they are.
func (s *Session) renew() {
	s.loop.Renew()
	s.letGoIfUnused()
}

// move points the session at another folder. pi takes the folder from its file's header, so the conversation is copied.
func (s *Session) move(ctx context.Context, cwd string) error {
	if _, err := s.manager.Config.For(cwd); err != nil {
		return invalid("cwd", "%v", err)
	}
	if s.loop.View().Busy {
		return invalid("cwd", "the session is at work; pause or stop it before you move it")
	}
	mode := s.manager.modeIn(cwd, s.approver.State().Mode)
	return s.withoutPi(ctx, func() (err error) {
		old := s.info().SessionFile
		file := old
		if old != "" && transcript.Usable(old) {
			if file, err = transcript.Fork(s.manager.root, cwd, []string{old}, ""); err != nil {
				return storageError(err)
			}
		}
		s.update(func() {
			s.record.AddFile(file, true)
			s.record.Cwd, s.record.Mode, s.record.Error = cwd, string(mode), ""
			if w := s.record.Worktree; w != nil && !fspath.Within(w.Path, cwd) { // the tree stays, and is the user's
				s.record.Worktree, s.record.TreeNotes, s.record.Setup = nil, nil, ""
			}
		})
		s.loop.Turn(file, transcript.End(file))
		return s.flush(ctx)
	})
}

// withoutPi lets a function change the session's files. No pi has them open meanwhile, and no list takes a new one for a terminal's.
func (s *Session) withoutPi(ctx context.Context, change func() error) error {
	s.discard(false)
	select {
	case s.borrowing <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer func() { <-s.borrowing }()
	if s.binding() != nil {
		return refused("the session has just begun to work; try again")
	}
	return s.manager.listing.Claim(change)
}

func (s *Session) patchModel(ctx context.Context, patch client.SessionPatch) error {
	model, thinking := valueOf(patch.Model), valueOf(patch.Thinking)
	if model == "" && thinking == "" {
		return nil
	}
	// The present choice may be why no pi can be tuned, so it must not stand in the way.
	var before client.Session
	s.update(func() {
		before = s.record.Session
		if model != "" && s.bound == nil {
			s.record.Model, s.record.Thinking = "", ""
		}
	})
	err := s.askPi(ctx, func(ctx context.Context, p *pi.Process) error {
		state, err := command.Choose(ctx, p, model, thinking)
		if err == nil {
			s.update(func() { s.record.SetModel(state) })
		}
		return err
	})
	if err != nil {
		s.update(func() { s.record.Model, s.record.Thinking, s.tuned = before.Model, before.Thinking, false })
	}
	return asInvalid(err)
}

func valueOf(text *string) string {
	if text == nil {
		return ""
	}
	return strings.TrimSpace(*text)
}

// asInvalid reports a wrong choice of model or thinking level as bad input.
func asInvalid(err error) error {
	if choice, ok := errors.AsType[*command.ChoiceError](err); ok {
		field, _, _ := strings.Cut(choice.What, " ")
		return invalid(field, "%v", choice)
	}
	return err
}

func (s *Session) patchApproval(_ context.Context, patch client.SessionPatch) error {
	if patch.Mode != nil {
		if err := s.approver.SetMode(gate.Mode(*patch.Mode)); err != nil {
			return err
		}
	}
	if patch.Grants != nil {
		if err := s.approver.SetGrants(*patch.Grants); err != nil {
			return err
		}
	}
	if patch.Mode != nil || patch.Grants != nil {
		s.recountUnknownTools()
	}
	return nil
}

func (s *Session) recountUnknownTools() {
	s.mu.Lock()
	tools := s.tools
	s.mu.Unlock()
	if tools == nil {
		tools = s.info().UnknownTools // no pi has been met since the session was opened
	}
	unknown := s.approver.UnknownTools(tools)
	s.update(func() { s.record.UnknownTools = unknown })
}

func (s *Session) patchRecord(ctx context.Context, patch client.SessionPatch) error {
	archiving, trusts := false, false
	s.update(func() {
		if patch.Title != nil {
			s.record.Title = valueOf(patch.Title)
		}
		if patch.Trusted != nil {
			trusts = s.record.Trusted != *patch.Trusted
			s.record.Trusted = *patch.Trusted
			s.record.SkippedResources = s.record.SkippedResources && !*patch.Trusted
		}
		if patch.Budget != nil {
			s.record.Budget = *patch.Budget
		}
		if patch.Archived != nil {
			archiving = *patch.Archived && !s.record.Archived
			s.record.Archived = *patch.Archived
			s.archived.Store(*patch.Archived)
		}
	})
	if patch.Budget != nil {
		s.loop.SetBudget(record.BudgetOf(*patch.Budget))
	}
	if trusts {
		s.renew() // pi is told at its start
	}
	if archiving { // closed to writes first, so that no run can start behind the stop
		s.loop.Stop()
		s.letGoIfUnused()
		s.endCommands()
		s.manager.terminals.End(s.id)
		s.clearTree()
		s.manager.environs.byID.Delete(s.id)
	}
	s.loop.Wake()
	return s.flush(ctx)
}

// Catalog asks the session's pi what it offers.
func (s *Session) Catalog(ctx context.Context) (catalog client.Catalog, err error) {
	if err := s.writable(); err != nil {
		return catalog, err
	}
	s.followTrust()
	err = s.askPi(ctx, func(ctx context.Context, p *pi.Process) (err error) {
		catalog, err = command.Offered(ctx, p)
		return err
	})
	return catalog, err
}

// askPi is withPi for a request, which must not wait long for a worker.
func (s *Session) askPi(ctx context.Context, use func(context.Context, *pi.Process) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*s.patience(), errors.New("every worker is busy, or pi is slow to start; try again"))
	defer cancel()
	return s.withPi(ctx, func(p *pi.Process) error {
		err := use(ctx, p)
		if err != nil && p.Err() != nil { // as when /new ends it meanwhile
			return fmt.Errorf("%w: %w", ErrNoPi, err)
		}
		return err
	})
}

// Warm says that a person is about to write, so that a pi can be ready for it.
func (s *Session) Warm() {
	if s.writable() == nil && s.binding() == nil {
		s.manager.Pool.Warm(s.cwd())
	}
}
