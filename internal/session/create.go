package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/store"
)

// IDFor returns the id of the session that a request creates. It follows from
// the idempotency key, if there is one, so that a repeat finds the same session.
func IDFor(idempotencyKey string) string {
	sum := sha256.Sum256([]byte(cmp.Or(idempotencyKey, rand.Text())))
	return hex.EncodeToString(sum[:12])
}

// Create stores a new session, or returns the one that already has the id.
func (m *Manager) Create(ctx context.Context, id string, n client.NewSession) (client.Session, error) {
	defer m.creating(id)()
	if existing, err := m.Get(ctx, id); !errors.Is(err, ErrNotFound) {
		return existing, cmp.Or(err, m.beginSetup(ctx, existing))
	}
	r, err := m.newRecord(ctx, id, n)
	if err != nil {
		return client.Session{}, err
	}
	if n.Worktree {
		created, err := m.addWithTree(ctx, r, n.Base)
		if created.SessionID == "" || errors.Is(err, ErrStorage) {
			m.environs.byID.Delete(id)
		} else if m.Warm && m.environs.of(id) == nil {
			m.Pool.Warm(created.Cwd)
		}
		return created, err
	}
	if m.Warm && m.environs.of(id) == nil {
		m.Pool.Warm(r.Cwd)
	}
	return m.add(ctx, r)
}

// Check refuses what Create would, as things stand, and makes nothing.
func (m *Manager) Check(ctx context.Context, n client.NewSession) error {
	id := IDFor("")
	defer m.environs.byID.Delete(id)
	r, err := m.newRecord(ctx, id, n)
	if err != nil || !n.Worktree {
		return err
	}
	if err := m.treeOf(id, client.Worktree{Project: r.Cwd, Base: n.Base}).Check(ctx); err != nil {
		return invalid("worktree", "%v", err)
	}
	return nil
}

// newRecord checks the choices for a session. If they are valid, it also puts its environment into m.environs.
func (m *Manager) newRecord(ctx context.Context, id string, n client.NewSession) (record.Record, error) {
	if n.Base != "" && !n.Worktree {
		return record.Record{}, invalid("base", "only a worktree has a base")
	}
	if err := cmp.Or(CheckFolder(n.Cwd), checkEnviron(n.Env)); err != nil {
		return record.Record{}, err
	}
	r := record.Record{Session: client.Session{
		SessionID: id, Cwd: filepath.Clean(n.Cwd), Title: strings.TrimSpace(n.Title), Status: client.StatusIdle,
		Model: n.Model, Thinking: n.Thinking, Grants: n.Allow, Trusted: n.Trust,
	}}
	if _, err := gate.Compile(gate.Rules{Allow: n.Allow}); err != nil {
		return record.Record{}, invalid("allow", "%v", err)
	}
	r.Approval.Grants = n.Allow
	settings, err := m.Config.For(r.Cwd)
	if err != nil {
		return record.Record{}, invalid("cwd", "%v", err)
	}
	r.Budget = client.Budget{Cost: cmp.Or(n.Budget.Cost, settings.Budget.Cost), TimeMs: cmp.Or(n.Budget.TimeMs, int64(settings.Budget.TimeMs))}
	if r.Approval.Mode, err = gate.ParseMode(cmp.Or(n.Mode, string(settings.Mode))); err != nil {
		return record.Record{}, invalid("mode", "%v", err)
	}
	if r.Counted, r.OwnEnv = true, len(n.Env) > 0; r.OwnEnv {
		m.environs.set(id, n.Env)
	}
	if err := m.checkModel(ctx, &r); err != nil {
		m.environs.byID.Delete(id)
		return record.Record{}, err
	}
	return r, nil
}

// creating lets one request at a time make the session of an id, so that a repeat finds it, and makes no second tree.
func (m *Manager) creating(id string) (done func()) {
	mine := make(chan struct{})
	for {
		other, taken := m.underWay.LoadOrStore(id, mine)
		if !taken {
			return func() {
				m.underWay.Delete(id)
				close(mine)
			}
		}
		<-other.(chan struct{})
	}
}

// CheckFolder refuses a folder in which no session can start.
func CheckFolder(cwd string) error {
	if err := worker.CheckFolder(cwd); err != nil {
		return invalid("cwd", "%v", err)
	}
	return nil
}

// Catalog asks what pi would offer a new session in a folder. The thinking
// levels are those of model, or of pi's default if that is empty.
func (m *Manager) Catalog(ctx context.Context, cwd, model string) (catalog client.Catalog, err error) {
	if err := CheckFolder(cwd); err != nil {
		return catalog, err
	}
	err = m.askFreePi(ctx, worker.Want{Cwd: filepath.Clean(cwd)}, func(ctx context.Context, p *pi.Process) (err error) {
		if model != "" {
			if err := command.SetModel(ctx, p, model); err != nil {
				return asInvalid(err)
			}
		}
		catalog, err = command.Offered(ctx, p)
		return err
	})
	return catalog, err
}

// Defaults returns what a new session in a folder gets unless it is told otherwise.
func (m *Manager) Defaults(ctx context.Context, cwd string) (client.Defaults, error) {
	r, err := m.newRecord(ctx, "", client.NewSession{Cwd: cwd})
	if err != nil {
		return client.Defaults{}, err
	}
	return client.Defaults{Mode: string(m.modeIn(r.Cwd, r.Approval.Mode)), Budget: r.Budget}, nil
}

// Branches returns those from which a new session's worktree can begin.
func (m *Manager) Branches(ctx context.Context, cwd string) (client.Branches, error) {
	if err := CheckFolder(cwd); err != nil {
		return client.Branches{}, err
	}
	branches, err := m.treeOf("", client.Worktree{Project: cwd}).Bases(ctx)
	if err != nil {
		return branches, invalid("cwd", "%v", err)
	}
	return branches, nil
}

// WarmFolder says that a person is about to start a session in the folder, so
// that a pi can be ready for it.
func (m *Manager) WarmFolder(cwd string) error {
	if err := CheckFolder(cwd); err != nil {
		return err
	}
	m.Pool.Warm(filepath.Clean(cwd))
	return nil
}

// askFreePi borrows a pi for no session. It does not wait in line for one.
func (m *Manager) askFreePi(ctx context.Context, want worker.Want, use func(context.Context, *pi.Process) error) error {
	ctx, cancel := context.WithTimeout(ctx, m.Config.Get().Deadlines.PatienceMs.Duration())
	defer cancel()
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	want.Errand, want.Waiting = true, func(int) { refuse(errors.New("every worker is busy")) }
	defer confine.BeforeLoading(m.DataDir, want.Cwd)()
	w, err := m.Pool.Acquire(ctx, want)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoPi, cmp.Or(context.Cause(ctx), err))
	}
	defer os.Remove(w.File) // it never had a message
	defer w.Release()
	return use(ctx, w.Process)
}

// checkModel refuses a model or thinking level that pi does not have. If no pi
// is free to say, the session's first run does.
func (m *Manager) checkModel(ctx context.Context, r *record.Record) error {
	if r.Model == "" && r.Thinking == "" {
		return nil
	}
	err := m.askFreePi(ctx, worker.Want{Cwd: r.Cwd, Trusted: r.Trusted, Environ: m.environs.of(r.SessionID)}, func(ctx context.Context, p *pi.Process) error {
		state, err := command.Choose(ctx, p, r.Model, r.Thinking)
		r.SetModel(state)
		return err
	})
	if _, wrong := errors.AsType[*command.ChoiceError](err); wrong {
		return asInvalid(err)
	}
	return nil
}

func (m *Manager) add(ctx context.Context, r record.Record) (client.Session, error) {
	r.CreatedAt = time.Now()
	r.UpdatedAt, r.Mode = r.CreatedAt, string(m.modeIn(r.Cwd, r.Approval.Mode))
	err := m.Store.Create(ctx, r.Encode())
	if errors.Is(err, store.ErrExists) {
		return m.Get(ctx, r.SessionID)
	}
	return r.Session, storageError(err)
}

// modeIn returns the mode in force in a folder, which may have tightened it.
func (m *Manager) modeIn(cwd string, chosen gate.Mode) gate.Mode {
	if settings, err := m.Config.For(cwd); err == nil {
		return settings.Limit(chosen)
	}
	return chosen
}
