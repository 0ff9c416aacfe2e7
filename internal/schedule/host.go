package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/planfile"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/queue"
)

// Host is where the sessions of schedules live.
type Host interface {
	// Check refuses what Start would, as things stand, and returns a title for the plan.
	Check(ctx context.Context, choices client.NewSession, plan client.Plan) (title string, err error)
	// Start creates a session and stages its plan. A repeat does only what is left.
	Start(ctx context.Context, id string, choices client.NewSession, plan client.Plan) error
	// Session returns one, or session.ErrNotFound.
	Session(ctx context.Context, id string) (client.Session, error)
	HasFolder(path string) bool
}

// On returns the Host that a server's sessions make.
func On(sessions *session.Manager) Host { return manager{sessions} }

type manager struct{ sessions *session.Manager }

func (m manager) Check(ctx context.Context, choices client.NewSession, plan client.Plan) (string, error) {
	read, err := planfile.Read(plan)
	switch {
	case err != nil:
		return "", invalid("plan", err)
	case len(read.Rows) == 0:
		return "", invalid("plan", errors.New("every item of the plan is ticked, so it would do nothing"))
	}
	if err := m.sessions.Check(ctx, choices); err != nil {
		return "", err
	}
	// What only a trusted folder offers, or a busy pi cannot tell now, is checked at each firing.
	if plan.Plan != "" && !choices.Trust {
		err = planfile.CheckNames(read.Rows, func() ([]client.Command, bool, error) {
			catalog, err := m.sessions.Catalog(ctx, choices.Cwd, "")
			return catalog.Commands, false, err
		})
		if _, unknown := errors.AsType[*planfile.NameError](err); unknown {
			return "", invalid("plan", err)
		}
	}
	return cmp.Or(read.Title, record.TitleOf(read.Rows...), read.Rows[0].Text), nil
}

func (m manager) Start(ctx context.Context, id string, choices client.NewSession, plan client.Plan) error {
	if _, err := m.sessions.Create(ctx, id, choices); err != nil {
		return err
	}
	s, release, err := m.sessions.Open(ctx, id)
	if err != nil {
		return err
	}
	defer release()
	_, err = s.StagePlan(ctx, "schedule-"+id, plan)
	if e, ok := errors.AsType[*queue.Error](err); ok && (e.Code == queue.Storage || e.Code == queue.Closed) {
		return fmt.Errorf("%w: %w", session.ErrStorage, err)
	}
	return err
}

func (m manager) Session(ctx context.Context, id string) (client.Session, error) {
	return m.sessions.Get(ctx, id)
}

func (manager) HasFolder(path string) bool { return session.CheckFolder(path) == nil }
