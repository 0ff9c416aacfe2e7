package store

import (
	"context"
	"errors"
	"time"
)

// Leases says which node owns which session. The cluster package explains the
// rules; here are their transactions. Every time is the database's.
type Leases struct {
	db *postgres
}

// Leases returns nil unless the store is Shared.
func (s *Store) Leases() *Leases {
	if !s.Shared() {
		return nil
	}
	return &Leases{s.postgres}
}

// checkFence locks the lease until the commit, so that a takeover comes wholly
// before the write or wholly after it.
func (w *script) checkFence(sessionID string, fence int64) {
	w.require(ErrFenced, `SELECT 1 FROM leases l JOIN nodes n ON n.id = l.node_id
		WHERE l.session_id = $1 AND l.fence = $2 AND n.expires_at > clock_timestamp() FOR SHARE OF l`, sessionID, fence)
}

// Member is a node for one unbroken stretch of renewals.
type Member struct {
	ID, URL string
}

// Enter adds a member for a term.
func (l *Leases) Enter(ctx context.Context, m Member, term time.Duration) error {
	return l.db.control.run(ctx, `INSERT INTO nodes (id, url, process, expires_at) VALUES ($1, $2, $3, clock_timestamp() + $4)`, m.ID, m.URL, l.db.process, term)
}

// Renew starts a member's term anew, or returns ErrFenced if it has run out.
func (l *Leases) Renew(ctx context.Context, memberID string, term time.Duration) error {
	err := one(ctx, l.db.control, `UPDATE nodes SET expires_at = GREATEST(expires_at, clock_timestamp() + $2)
		WHERE id = $1 AND expires_at > clock_timestamp() RETURNING 1`, []any{memberID, term}, new(int))
	if errors.Is(err, ErrNotFound) {
		return ErrFenced
	}
	return err
}

// Leave removes a member, which orphans the sessions that it still holds.
func (l *Leases) Leave(ctx context.Context, memberID string) error {
	return l.db.control.run(ctx, `DELETE FROM nodes WHERE id = $1`, memberID)
}

// Members removes those whose term has run out, and returns the rest.
func (l *Leases) Members(ctx context.Context) ([]Member, error) {
	var live []Member
	var anyExpired bool
	err := l.db.control.query(ctx, `SELECT id, url, expires_at <= clock_timestamp() FROM nodes ORDER BY id`, nil, func(r row) error {
		var m Member
		var expired bool
		err := r.Scan(&m.ID, &m.URL, &expired)
		if anyExpired = anyExpired || expired; !expired {
			live = append(live, m)
		}
		return err
	})
	if err != nil || !anyExpired {
		return live, err
	}
	// A node that froze while it sent a transaction would hold its locks for ever.
	if err := l.db.control.run(ctx, `SELECT pg_terminate_backend(a.pid) FROM nodes n JOIN pg_stat_activity a ON a.application_name = n.process
		WHERE n.expires_at <= clock_timestamp() AND a.xact_start < n.expires_at AND a.pid <> pg_backend_pid()`); err != nil {
		return nil, err
	}
	// The row's lock puts this in order with a late renewal: one of them fails.
	return live, l.db.control.run(ctx, `DELETE FROM nodes WHERE expires_at <= clock_timestamp()`)
}

// Grant is a lease as the database gave it.
type Grant struct {
	// Fence was never used before.
	Fence int64
	// Inherited means that the last owner did not release the session.
	Inherited bool
}

// Acquire gives a member a session, or returns ErrFenced while another holds it.
func (l *Leases) Acquire(ctx context.Context, sessionID, memberID string) (g Grant, err error) {
	err = one(ctx, l.db, `INSERT INTO leases (session_id, node_id, fence) VALUES ($1, $2, nextval('fences'))
		ON CONFLICT (session_id) DO UPDATE SET node_id = $2, fence = nextval('fences'), inherited = TRUE
		WHERE leases.node_id IS NULL OR leases.node_id = $2 RETURNING fence, inherited`, []any{sessionID, memberID}, &g.Fence, &g.Inherited)
	if errors.Is(err, ErrNotFound) {
		return g, ErrFenced
	}
	return g, err
}

// Release frees a session, unless it has since been orphaned or acquired again.
func (l *Leases) Release(ctx context.Context, sessionID string, fence int64) error {
	return l.db.run(ctx, `DELETE FROM leases WHERE session_id = $1 AND fence = $2 AND node_id IS NOT NULL`, sessionID, fence)
}

// Abandon makes a session an orphan, unless it has since been acquired again.
func (l *Leases) Abandon(ctx context.Context, sessionID string, fence int64) error {
	return l.db.run(ctx, `UPDATE leases SET node_id = NULL WHERE session_id = $1 AND fence = $2`, sessionID, fence)
}

// Held returns the fence of each session that a member holds.
func (l *Leases) Held(ctx context.Context, memberID string) (map[string]int64, error) {
	fences := map[string]int64{}
	err := l.db.query(ctx, `SELECT session_id, fence FROM leases WHERE node_id = $1`, []any{memberID}, func(r row) error {
		var sessionID string
		var fence int64
		err := r.Scan(&sessionID, &fence)
		fences[sessionID] = fence
		return err
	})
	return fences, err
}

// Whereabouts is what decides which node serves a session.
type Whereabouts struct {
	SessionID, Cwd string
	// Owner is the zero value if the session is free or an orphan.
	Owner Member
}

func toWhereabouts(h sessionHead) Whereabouts { return Whereabouts{SessionID: h.SessionID, Cwd: h.Cwd} }

// Locate returns a session's whereabouts, or ErrNotFound.
func (l *Leases) Locate(ctx context.Context, sessionID string) (Whereabouts, error) {
	var w Whereabouts
	var owner Member
	err := one(ctx, l.db, `SELECT s.document, COALESCE(n.id, ''), COALESCE(n.url, '') FROM sessions s
		LEFT JOIN leases l ON l.session_id = s.id LEFT JOIN nodes n ON n.id = l.node_id WHERE s.id = $1`,
		[]any{sessionID}, asDocument(&w, toWhereabouts), &owner.ID, &owner.URL)
	w.Owner = owner
	return w, err
}

// Orphans returns the sessions whose owner went without releasing them.
func (l *Leases) Orphans(ctx context.Context) ([]Whereabouts, error) {
	return all(ctx, l.db.control, `SELECT s.document FROM leases l JOIN sessions s ON s.id = l.session_id WHERE l.node_id IS NULL`, nil,
		func(r row, w *Whereabouts) error { return r.Scan(asDocument(w, toWhereabouts)) })
}
