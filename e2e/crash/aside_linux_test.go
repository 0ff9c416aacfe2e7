package crash

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

func TestKillsInAPlanThatKeepsGoing(t *testing.T) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { inRounds(t, onSQLite, 2, 6, playPlan) })
	t.Run("PostgreSQL", func(t *testing.T) { inRounds(t, onPostgres, 1, 6, playPlan) })
}

// playPlan has a task for each kill, and one more. Every other one fails its check, also after a repair. git says what became of them.
func playPlan(h *host, kills int, dice *rand.Rand) {
	t := h.t
	ctx, cancel := context.WithTimeout(t.Context(), 3*pitest.Patience)
	defer cancel()
	h.sh("git init -q; git config user.name U; git config user.email u@example.com; git commit -qm first --allow-empty; echo mine >mine")
	rows, log, failing := []client.PlanRow{{Text: "/keep-going"}}, "first", []string{}
	for n := range kills + 1 {
		file := fmt.Sprint("good", n)
		if n%2 == 0 {
			file = fmt.Sprint("bad", n)
			failing = append(failing, file)
		} else {
			log += " " + file + " " + file
		}
		write := "\n!bash echo work >" + file // twice, as a kill may cut one
		rows = append(rows, client.PlanRow{Text: file + write + write}, client.PlanRow{Text: "/until --tries 1 ! ls bad*"}, client.PlanRow{Text: "/commit"})
	}
	id := h.NewSession(t)
	_, err := h.Stage(ctx, id, client.Plan{Rows: append(rows, client.PlanRow{Text: "/keep-going off"})})
	check(t, err)

	var s client.Session
	aimed := map[int]bool{}
	for ; s.Status != client.StatusDone; time.Sleep(3 * time.Millisecond) {
		s, err = h.patient.Session(ctx, id)
		check(t, err)
		// The rows that are left tell where it is: at a check that has failed, or at a commit.
		task, rejected := (s.Queued-2)/3, s.Pause != nil && s.Pause.Cause == queue.CauseRejected
		switch {
		case s.Status == client.StatusParked && !slices.Contains([]queue.Cause{queue.CauseRestore, queue.CauseUncertain}, s.Pause.Cause):
			t.Fatalf("it parked for something other than a kill: %s", s.PauseReason)
		case s.Status == client.StatusParked:
			_, err = h.patient.Operate(ctx, id, queue.Operation{Type: queue.OpResume})
			check(t, err)
		case len(aimed) < kills && !aimed[task] && (rejected || s.Queued%3 == 2 && s.Queued < len(rows)):
			aimed[task] = true
			time.Sleep(time.Duration(dice.Int64N(int64(10*time.Millisecond) << dice.IntN(6))))
			h.killPier()
		}
	}
	if t.Logf("%d kills", len(aimed)); len(aimed) == 0 {
		t.Error("no moment for a kill was seen")
	}
	if got := h.sh("git log --reverse --format=%s --name-only; git status --porcelain"); got != log+" ?? mine" {
		t.Errorf("git shows\n%s\nand not\n%s ?? mine", got, log)
	}
	var kept []string
	for _, aside := range s.Aside {
		run, err := h.Run(ctx, id, aside.Run)
		check(t, err)
		kept = append(kept, h.sh("git diff --name-only "+run.Checkpoints.After+" "+run.Checkpoints.Before))
	}
	if !slices.Equal(kept, failing) {
		t.Errorf("the work that is set aside is %q, and not %q", kept, failing)
	}
}
