// Package schedule starts plans on cron lines.
//
// A schedule is one stored entry, which changes only by compare-and-swap, so
// that of nodes that race one wins. A firing has three steps:
//
//  1. Claim it: one write names its session, and moves the next time past now.
//  2. Create that session and stage the plan. Both can be repeated without harm.
//  3. Write the result in place of the claim.
//
// A claim that outlives its process is taken up at step 2.
package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/clip"
)

// Plans are kept apart, so that a look at all schedules reads none of them.
const (
	entryBucket = "schedules"
	planBucket  = "schedule-plans"
)

var errUnknown = fmt.Errorf("the schedule was %w", store.ErrNotFound)

// Options are what a Scheduler needs.
type Options struct {
	Store *store.Store
	Host  Host
	Now   func() time.Time
	// Notify may be nil, and must not block.
	Notify func(notify.Event)
	// Dormant says that nothing will call Run.
	Dormant bool
	Log     *slog.Logger
}

// Scheduler keeps and fires schedules. It is safe for concurrent use.
type Scheduler struct {
	Options
	process string
}

// New returns a Scheduler. It fires nothing by itself until Run is called.
func New(o Options) *Scheduler { return &Scheduler{Options: o, process: rand.Text()} }

func invalid(field string, err error) error {
	return &session.InvalidError{Field: field, Message: err.Error()}
}

// Add checks and stores a schedule. A repeat with the same key returns the first.
func (s *Scheduler) Add(ctx context.Context, key string, n client.NewSchedule) (_ client.Schedule, err error) {
	if len(n.Session.Env) > 0 {
		return client.Schedule{}, invalid("session.env", errors.New("a schedule stores no environment: its sessions get the server's"))
	}
	if n.Zone == "" {
		if n.Zone, err = LocalZone(); err != nil {
			return client.Schedule{}, invalid("zone", err)
		}
	}
	now := s.Now().UTC()
	e := entry{Schedule: client.Schedule{ID: session.IDFor(key), NewSchedule: n, CreatedAt: now}}
	if err := e.advance(now); err != nil {
		return client.Schedule{}, err
	}
	title, err := s.Host.Check(ctx, n.Session, n.Plan)
	if err != nil {
		return client.Schedule{}, err
	}
	e.Name = cmp.Or(strings.TrimSpace(n.Name), clip.Line(cmp.Or(n.Session.Title, title), 100))
	e.Plan.Plan, e.Plan.Rows = "", nil
	if _, err := s.Store.PutIfAbsent(ctx, planBucket, e.ID, encode(n.Plan)); err != nil {
		return client.Schedule{}, err
	}
	data, err := s.Store.PutIfAbsent(ctx, entryBucket, e.ID, encode(e))
	if err != nil {
		return client.Schedule{}, err
	}
	return s.describe(e.ID, data), nil
}

// List returns every schedule, the next to fire first.
func (s *Scheduler) List(ctx context.Context) ([]client.Schedule, error) {
	all, err := s.Store.List(ctx, entryBucket)
	list := make([]client.Schedule, 0, len(all))
	for id, data := range all {
		list = append(list, s.describe(id, data))
	}
	slices.SortFunc(list, func(a, b client.Schedule) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.ID, b.ID)) })
	return list, err
}

// describe shows even a damaged entry, so that it can be removed.
func (s *Scheduler) describe(id string, data []byte) client.Schedule {
	e, err := decode(data)
	if err != nil {
		e.Last = &client.Firing{Problem: err.Error()}
	}
	e.ID, e.Dormant = id, s.Dormant
	return e.Schedule
}

// Folder returns where a schedule works, or "" if that cannot be read.
func (s *Scheduler) Folder(ctx context.Context, id string) string {
	e, _ := s.read(ctx, id)
	return e.Session.Cwd
}

// Remove deletes a schedule. Its sessions stay.
func (s *Scheduler) Remove(ctx context.Context, id string) error {
	if _, err := s.Store.Get(ctx, entryBucket, id); errors.Is(err, store.ErrNotFound) {
		return errUnknown
	}
	if err := s.Store.Delete(ctx, entryBucket, id); err != nil {
		return err
	}
	return s.Store.Delete(ctx, planBucket, id)
}

// version is an entry, with the bytes that a write of it must find stored.
type version struct {
	entry
	stored []byte
}

func (s *Scheduler) read(ctx context.Context, id string) (version, error) {
	data, err := s.Store.Get(ctx, entryBucket, id)
	if errors.Is(err, store.ErrNotFound) {
		return version{}, errUnknown
	} else if err != nil {
		return version{}, err
	}
	return decode(data)
}

// write returns store.ErrChanged if another has changed or removed the entry since it was read.
func (s *Scheduler) write(ctx context.Context, v *version) error {
	data := encode(v.entry)
	err := s.Store.Swap(ctx, entryBucket, v.ID, v.stored, data)
	v.stored = data
	return err
}

func decode(data []byte) (v version, err error) {
	v.stored = data
	if err := json.Unmarshal(data, &v.entry); err != nil {
		return v, fmt.Errorf("the stored schedule is damaged: %w", err)
	}
	return v, nil
}

func encode(value any) []byte {
	data, _ := json.Marshal(value) // it holds only what JSON or a clock gave
	return data
}
