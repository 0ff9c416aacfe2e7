package crash

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

// Each round has a pier and a session of its own, so that rounds can run side
// by side and no conversation grows slow.
const mostKillsPerRound = 10

func setting(t *testing.T, name string, otherwise int) int {
	text, set := os.LookupEnv(name)
	if !set {
		return otherwise
	}
	value, err := strconv.Atoi(text)
	if err != nil || value < 1 {
		t.Fatalf("%s is %q, and must be a positive whole number", name, text)
	}
	return value
}

type totals struct {
	sync.Mutex
	pierKills, piKills, rows, uncertain, lost, twice, outOfOrder int
}

func TestKillsLoseNothing(t *testing.T) {
	t.Parallel()
	kills, seed := setting(t, "PIER_SOAK_KILLS", 8), setting(t, "PIER_SOAK_SEED", 1)
	var sum totals
	t.Cleanup(func() {
		fmt.Printf("%d kills (%d of pier, %d of pi), seed %d: %d rows acknowledged, %d uncertain after a kill; %d lost, %d twice, %d out of order\n",
			sum.pierKills+sum.piKills, sum.pierKills, sum.piKills, seed, sum.rows, sum.uncertain, sum.lost, sum.twice, sum.outOfOrder)
	})
	rounds := max(2, (kills+mostKillsPerRound-1)/mostKillsPerRound)
	for round := range rounds {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			t.Parallel()
			playRound(t, newHost(t, pitest.New(t)), (kills+round)/rounds, rand.New(rand.NewPCG(uint64(seed), uint64(round))), &sum)
		})
	}
}

func playRound(t *testing.T, h *host, kills int, dice *rand.Rand, sum *totals) {
	limit, cancel := context.WithTimeout(t.Context(), 3*pitest.Patience)
	defer cancel()
	ctx, giveUp := context.WithCancelCause(limit)
	defer giveUp(nil)
	u := &user{
		Client: h.patient, world: h.World, session: h.NewSession(t),
		dice: rand.New(rand.NewPCG(dice.Uint64(), 0)), inFlight: make(chan struct{}),
	}
	if dice.IntN(2) == 0 {
		_, err := u.Operate(ctx, u.session, queue.Operation{Type: queue.OpModes, Steer: queue.All, FollowUp: queue.All})
		check(t, err)
	}
	finish, finished := make(chan struct{}), make(chan error, 1)
	go func() {
		err := u.work(ctx, finish)
		if finished <- err; err != nil {
			giveUp(err)
		}
	}()

	var pierKills, piKills int
	for pierKills+piKills < kills && ctx.Err() == nil && !t.Failed() {
		awaitMoment(ctx, u, dice)
		if dice.IntN(3) > 0 && piKills <= pierKills && h.killPi() {
			piKills++
		} else {
			h.killPier()
			pierKills++
		}
		report(ctx, t, u)
	}
	close(finish)
	if err := <-finished; err != nil {
		s, _ := h.Session(t.Context(), u.session)
		t.Errorf("%v; the session is %+v", err, s)
	}
	found := report(t.Context(), t, u)

	sum.Lock()
	defer sum.Unlock()
	sum.pierKills, sum.piKills = sum.pierKills+pierKills, sum.piKills+piKills
	sum.rows, sum.uncertain = sum.rows+len(u.messages)+len(u.commands), sum.uncertain+u.uncertain
	for _, f := range found {
		sum.lost, sum.twice, sum.outOfOrder = sum.lost+len(f.lost), sum.twice+len(f.twice), sum.outOfOrder+len(f.outOfOrder)
	}
}

// awaitMoment returns at a random time: soon after some model request, while a
// row is in flight, or while pier still recovers from the kill before.
func awaitMoment(ctx context.Context, u *user, dice *rand.Rand) {
	kind, since, requests := dice.IntN(6), time.Now(), 1+dice.IntN(8)
	if kind == 0 {
		time.Sleep(time.Duration(dice.Int64N(int64(800 * time.Millisecond))))
		return
	}
	_, _ = u.world.Model.Await(ctx, func(r scripted.Request) bool { // if ctx ends, the user says why
		if r.At.After(since) {
			requests--
		}
		return requests == 0
	})
	if kind > 2 {
		time.Sleep(time.Duration(dice.Int64N(int64(time.Millisecond) << dice.IntN(7))))
		return
	}
	select {
	case <-u.inFlight:
	case <-ctx.Done():
	}
}

func report(ctx context.Context, t *testing.T, u *user) []faults {
	found, err := u.audit(ctx)
	if err != nil {
		t.Error(err)
	}
	for _, f := range found {
		if !f.none() {
			t.Errorf("lost %q, twice %q, out of order %q, run unasked %q", f.lost, f.twice, f.outOfOrder, f.unasked)
		}
	}
	return found
}
