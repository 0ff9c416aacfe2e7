package schedule

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cluster"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
)

const (
	// atOnce bounds the sessions that are being made at one time.
	atOnce = 4
	// resultLimit is how long the result of a firing may take to store, even as pier stops.
	resultLimit = 5 * time.Second
)

// Run fires what is due, at once and then every minute, until ctx ends. Nothing is
// kept between looks, so another node's change or a step of the clock needs no signal.
func (s *Scheduler) Run(ctx context.Context) {
	for {
		next := s.Now().Truncate(time.Minute).Add(time.Minute)
		if err := s.look(ctx); err != nil && ctx.Err() == nil {
			s.Log.Warn("a schedule could not be started, and is tried again", "err", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(next.Sub(s.Now()), time.Minute)):
		}
	}
}

func (s *Scheduler) look(ctx context.Context) error {
	all, err := s.Store.List(ctx, entryBucket)
	if err != nil {
		return err
	}
	var firings errgroup.Group
	firings.SetLimit(atOnce)
	for _, data := range all {
		v, damage := decode(data) // the list shows it
		if now := s.Now(); damage != nil || v.Claim == nil && !v.due(now) && !v.ahead(now) {
			continue
		}
		firings.Go(func() error {
			if err := s.attend(ctx, &v); err != nil && !errors.Is(err, store.ErrChanged) {
				return fmt.Errorf("schedule %s: %w", v.ID, err)
			}
			return nil
		})
	}
	return firings.Wait()
}

// attend takes the one step that a schedule needs.
func (s *Scheduler) attend(ctx context.Context, v *version) error {
	now, slot := s.Now().UTC(), v.Next
	switch {
	case s.Store.Shared() && !s.Host.HasFolder(v.Session.Cwd):
		return s.stranded(ctx, v, now)
	case v.Claim != nil && !v.Claim.open(s.process, s.Store.Shared(), now):
		return nil
	case v.Claim != nil:
		return s.fire(ctx, v, v.Claim.Firing)
	}
	if err := v.advance(now); err != nil {
		return err
	}
	if slot.After(now) {
		return s.write(ctx, v)
	}
	id := session.IDFor(fmt.Sprint("schedule ", v.ID, " ", slot.Unix()))
	if _, err := s.Host.Session(ctx, id); !errors.Is(err, session.ErrNotFound) {
		if err != nil {
			return err
		}
		return s.write(ctx, v) // the clock has passed this time before
	}
	previous, err := s.previous(ctx, v)
	if err != nil {
		return err
	}
	if problem := obstacle(previous); problem != "" {
		v.Last = &client.Firing{At: now, Problem: problem}
		return s.record(ctx, v, v.worthTelling(previous, now), previous.SessionID)
	}
	return s.fire(ctx, v, client.Firing{At: now, SessionID: id})
}

// stranded leaves a schedule due, for a node that has its folder, and says so if none comes.
func (s *Scheduler) stranded(ctx context.Context, v *version, now time.Time) error {
	if now.Sub(v.Next) < strandedAfter || v.Claim != nil && !v.Claim.open(s.process, true, now) {
		return nil
	}
	v.Last = &client.Firing{At: v.Next, Problem: "No running node has the folder " + v.Session.Cwd + "."}
	if probe := v.entry; !probe.tell(now) {
		return nil
	}
	return s.record(ctx, v, true, "")
}

// previous returns the session of the latest firing that started work, or the zero value if there is none.
func (s *Scheduler) previous(ctx context.Context, v *version) (client.Session, error) {
	if v.Previous.SessionID == "" {
		return client.Session{}, nil
	}
	previous, err := s.Host.Session(ctx, v.Previous.SessionID)
	if errors.Is(err, session.ErrNotFound) {
		err = nil
	}
	return previous, err
}

// Fire starts a schedule by hand, and leaves its next time as it is. A repeat with the same key starts no other.
func (s *Scheduler) Fire(ctx context.Context, id, key string) (client.Firing, error) {
	v, err := s.read(ctx, id)
	if err != nil {
		return client.Firing{}, err
	}
	now := s.Now().UTC()
	firing := client.Firing{At: now, SessionID: session.IDFor("schedule " + id + " by hand " + cmp.Or(key, rand.Text()))}
	beingStarted := client.Firing{At: now, Problem: "It is being started already."}
	switch {
	case v.Previous.SessionID == firing.SessionID:
		return v.Previous, nil
	case v.Claim != nil && !v.Claim.Dropped && !v.Claim.open(s.process, s.Store.Shared(), now):
		return beingStarted, nil
	case v.Claim != nil:
		firing = v.Claim.Firing
	default:
		previous, err := s.previous(ctx, &v)
		if problem := obstacle(previous); err != nil || problem != "" {
			return client.Firing{At: now, Problem: problem}, err
		}
	}
	if err := s.fire(ctx, &v, firing); errors.Is(err, store.ErrChanged) {
		return beingStarted, nil
	} else if err != nil {
		return client.Firing{}, err
	}
	return *v.Last, nil
}

// fire claims a firing, starts its session and writes the result. It returns an error only if the firing has no result yet.
func (s *Scheduler) fire(ctx context.Context, v *version, firing client.Firing) error {
	v.Claim = &claim{Firing: firing, By: s.process, Since: s.Now().UTC()}
	if err := s.write(ctx, v); err != nil {
		return err
	}
	failure := s.start(ctx, v)
	passes := failure != nil && (ctx.Err() != nil || passing(failure))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), resultLimit)
	defer cancel()
	if passes {
		v.Claim.Dropped = true
		v.Last = &client.Firing{At: firing.At, Problem: "It is tried again: " + failure.Error()}
		if err := s.write(ctx, v); err != nil {
			s.Log.Warn("a firing stays claimed for a while", "schedule", v.ID, "err", err)
		}
		return failure
	}
	v.settle(failure)
	s.Log.Info("a schedule fired", "schedule", v.ID, "session", v.Last.SessionID, "problem", v.Last.Problem)
	if err := s.record(ctx, v, true, ""); !errors.Is(err, store.ErrChanged) { // it may have been removed meanwhile
		return err
	}
	return nil
}

// passing reports whether another try may do better.
func passing(err error) bool {
	_, elsewhere := errors.AsType[*cluster.Elsewhere](err)
	return elsewhere || errors.Is(err, session.ErrClosing) || errors.Is(err, session.ErrStorage)
}

func (s *Scheduler) start(ctx context.Context, v *version) error {
	ctx, cancel := context.WithTimeout(ctx, firingLimit)
	defer cancel()
	id := v.Claim.SessionID
	// A queue forgets a request in two days, and would then take the plan a second time.
	if v.Claim.Since.Sub(v.Claim.At) > day {
		if made, err := s.Host.Session(ctx, id); err == nil && made.Status != client.StatusIdle {
			return nil
		}
	}
	data, err := s.Store.Get(ctx, planBucket, v.ID)
	if errors.Is(err, store.ErrNotFound) {
		return errUnknown
	} else if err != nil {
		return fmt.Errorf("%w: %w", session.ErrStorage, err)
	}
	var plan client.Plan
	if err := json.Unmarshal(data, &plan); err != nil {
		return fmt.Errorf("the stored plan is damaged: %w", err)
	}
	choices := v.Session
	choices.Title = cmp.Or(choices.Title, v.Name)
	return s.Host.Start(ctx, id, choices, plan)
}

// record writes an entry whose Last is new. If loud, a problem is also sent as a notice, which leads to a session.
func (s *Scheduler) record(ctx context.Context, v *version, loud bool, sessionID string) error {
	loud = loud && s.Notify != nil && v.tell(s.Now().UTC())
	if err := s.write(ctx, v); err != nil || !loud {
		return err
	}
	s.Notify(notify.Event{Kind: notify.NeedsYou, SessionID: sessionID, Title: v.Name, Body: "The schedule did not start. " + v.Last.Problem})
	return nil
}
