package crash

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

// repository has a commit of thirty files in three folders, and an untracked file of the user's.
const repository = `git init -q -b main; git config user.name U; git config user.email u@example.com
mkdir a b c; for n in {a,b,c}/{0..9}; do echo $n >$n; done; git add .; git commit -qm first; echo mine >mine
`

func onSQLite(t *testing.T) *host { return newHost(t, pitest.New(t)) }

func onPostgres(t *testing.T) *host {
	return newHost(t, pitest.New(t), "--db", storetest.PostgresURL(t))
}

// inRounds plays the usual number of kills, or that of a soak, with a new host for each round.
func inRounds(t *testing.T, on func(*testing.T) *host, usual, perRound int, play func(h *host, kills int, dice *rand.Rand)) {
	t.Parallel()
	kills, seed := setting(t, "PIER_SOAK_KILLS", usual), setting(t, "PIER_SOAK_SEED", 1)
	for round := 0; round*perRound < kills; round++ {
		t.Run(fmt.Sprint("round ", round), func(t *testing.T) {
			t.Parallel()
			play(on(t), min(perRound, kills-round*perRound), rand.New(rand.NewPCG(uint64(seed), uint64(round))))
		})
	}
}

// killer times a request that it leaves alone, so that its kills fall within the next ones on any machine.
type killer struct {
	*host
	dice *rand.Rand
	took time.Duration
}

// during returns once the request has ended, with or without an answer.
func (k *killer) during(request func(*client.Client) error) {
	if began := time.Now(); k.took == 0 {
		check(k.t, request(k.Client))
		k.took = time.Since(began)
		return
	}
	ended, doomed := make(chan error), k.Client
	go func() { ended <- request(doomed) }()
	time.Sleep(time.Duration(k.dice.Int64N(int64(k.took))))
	k.killPier()
	k.t.Logf("the request ended with %v", <-ended)
}

// run returns the run of a command line, once that has ended.
func (h *host) run(id, line string) client.Run {
	h.t.Helper()
	staged, err := h.Stage(h.t.Context(), id, client.Plan{Rows: []client.PlanRow{{Text: "/pier:verify " + line}}})
	check(h.t, err)
	h.AwaitStatus(h.t, id, client.StatusDone)
	run, err := h.Run(h.t.Context(), id, staged.RowIDs[0])
	check(h.t, err)
	return run
}

func TestKillsInAnUndo(t *testing.T) {
	inRounds(t, onSQLite, 2, 20, func(h *host, kills int, dice *rand.Rand) {
		h.sh(repository)
		id, k := h.NewSession(h.t), killer{host: h, dice: dice}
		for range kills + 1 {
			const state = "git status --porcelain --untracked-files=all; git diff"
			row := h.run(id, "sed -i s/^/row/ a/*; mv b moved; echo file >b; rm c/1; ln -s 2 c/1").RowID
			before := h.sh(state)
			k.during(func(c *client.Client) error { _, err := c.Undo(h.t.Context(), id, row, client.Undo{}); return err })
			h.AwaitStatus(h.t, id, client.StatusDone)
			run, err := h.Run(h.t.Context(), id, row)
			if check(h.t, err); run.UndoneBy == "" {
				h.want(state, before)
				_, err = h.Undo(h.t.Context(), id, row, client.Undo{})
				check(h.t, err)
			}
			h.want(state, "?? mine")
		}
		h.want("git fsck --no-dangling", "")
	})
}

func TestKillsInAMerge(t *testing.T) {
	inRounds(t, onSQLite, 2, 20, func(h *host, kills int, dice *rand.Rand) {
		h.sh(repository)
		ctx, k := h.t.Context(), killer{host: h, dice: dice}
		id, err := h.Create(ctx, client.NewSession{Cwd: h.Cwd, Worktree: true})
		check(h.t, err)
		tree := "cd '" + h.Await(h.t, id, func(client.Session) bool { return true }).Cwd + "'; "
		for n := range kills + 1 {
			how := client.Merge{Squash: dice.IntN(2) == 0, Message: fmt.Sprint("merge ", n)}
			h.sh(fmt.Sprintf("echo %d >c/0; git commit -qam main; %s for f in a/* b/new%[1]d; do echo %[1]d >$f; done", n, tree))
			k.during(func(c *client.Client) error { _, err := c.Merge(ctx, id, how); return err })
			polltest.Until(h.t, "the last pier's git to end", func() bool {
				_, err = h.Merge(ctx, id, how)
				return err == nil || !strings.Contains(err.Error(), "is writing in this folder")
			})
			check(h.t, err)
			h.want(fmt.Sprintf("git log --first-parent -2 --format=%%s; sort -u a/* b/new%d c/0; git status --porcelain; %s git status --porcelain", n, tree),
				fmt.Sprintf("merge %d main %[1]d ?? mine", n))
		}
		h.want("git fsck --no-dangling", "")
	})
}

func TestKillsInAFiring(t *testing.T) {
	inRounds(t, onSQLite, 1, 10, func(h *host, kills int, dice *rand.Rand) {
		h.sh(repository)
		ctx, k := h.t.Context(), killer{host: h, dice: dice}
		added, err := h.AddSchedule(ctx, client.NewSchedule{
			Cron: "0 0 29 2 */7", Zone: "UTC", Session: client.NewSession{Cwd: h.Cwd, Worktree: true}, // a leap day that is a Sunday
			Plan: client.Plan{Rows: []client.PlanRow{{Text: "/pier:verify touch worked"}}},
		})
		check(h.t, err)
		fire := func(c *client.Client, n int) error {
			_, err := c.FireSchedule(client.WithKey(ctx, fmt.Sprint("firing-", n)), added.ID)
			return err
		}
		last := ""
		for n := range kills + 1 {
			k.during(func(c *client.Client) error { return fire(c, n) })
			check(h.t, fire(h.Client, n)) // as any client would, since the kill may have come before the claim
			last = h.finishFiring(last, n+1)
		}

		// This kill is aimed at the checkout, whose git goes on beside the next pier.
		h.sh(`echo 'b/5 filter=stall' >.git/info/attributes
			git config --global filter.stall.smudge 'touch ~/stalled; while test -e ~/stalled; do sleep 0.02; done; cat'`)
		go fire(h.Client, kills+1) //nolint:errcheck // the kill cuts it
		h.sh(`until test -e ~/stalled; do sleep 0.02; done; git config --global trace2.normalTarget ~/trace`)
		h.killPier()
		h.sh(`until grep -qs absolute-git-dir ~/trace; do sleep 0.02; done; rm ~/stalled`) // its last question before a checkout
		h.finishFiring(last, kills+2)
	})
}

// finishFiring checks that the firing after last has done its work once, and returns its session.
func (h *host) finishFiring(last string, sessions int) (id string) {
	t, ctx := h.t, pitest.Context(h.t)
	polltest.Until(t, "the firing's result", func() bool {
		list, err := h.Schedules(ctx)
		check(t, err)
		if firing := list[0].Last; firing != nil && firing.SessionID != last {
			if id = firing.SessionID; firing.Problem != "" {
				t.Fatal(firing.Problem)
			}
		}
		return id != ""
	})
	s := h.Await(t, id, func(s client.Session) bool { return s.Status == client.StatusDone || s.Status == client.StatusParked })
	if s.Status == client.StatusParked {
		_, err := h.Operate(ctx, id, queue.Operation{Type: queue.OpResume})
		check(t, err)
		h.AwaitStatus(t, id, client.StatusDone)
	}
	runs, err := h.Runs(ctx, id, client.Page{})
	check(t, err)
	page, err := h.Sessions(ctx, client.SessionQuery{})
	if check(t, err); len(runs.Runs) != 1 || len(page.Sessions) != sessions {
		t.Fatalf("%d firings made %d sessions, and the last has the runs %+v", sessions, len(page.Sessions), runs.Runs)
	}
	h.want("git worktree list | wc -l; cd '"+s.Cwd+"'; git status --porcelain", fmt.Sprint(sessions+1, " ?? worked"))
	return id
}

// A row of one session may list the other's files, but only if it says so.
func TestTwoSessionsInOneFolder(t *testing.T) {
	inRounds(t, onSQLite, 4, 50, func(h *host, rows int, dice *rand.Rand) {
		h.sh(repository)
		ctx, ids := h.t.Context(), []string{h.NewSession(h.t), h.NewSession(h.t)}
		for _, id := range ids {
			var plan client.Plan
			for n := range rows {
				plan.Rows = append(plan.Rows, client.PlanRow{Text: fmt.Sprintf("/pier:verify echo >%s-%d", id, n)},
					client.PlanRow{Text: fmt.Sprintf("/pier:sleep %dms", 1+dice.IntN(100))})
			}
			_, err := h.Stage(ctx, id, plan)
			check(h.t, err)
		}
		for _, id := range ids {
			h.AwaitStatus(h.t, id, client.StatusDone)
		}
		for _, id := range ids {
			page, err := h.Runs(ctx, id, client.Page{})
			check(h.t, err)
			for _, run := range page.Runs {
				_, own, writes := strings.Cut(run.Text, ">")
				listed := slices.ContainsFunc(run.Files, func(f client.FileChange) bool { return f.Path == own })
				if writes && (!listed || len(run.Files) > 1 && len(run.Remarks) == 0) {
					h.t.Fatalf("the row is %+v", run)
				}
				_, err := h.Undo(ctx, id, run.RowID, client.Undo{})
				check(h.t, err)
			}
		}
		h.want("git status --porcelain", "?? mine")
	})
}

func TestAFullDiskUnderCheckpoints(t *testing.T) {
	t.Parallel()
	h := onSQLite(t)
	h.sh(repository + "head -c 3000000 /dev/zero >large; git add large; git commit -qm large")
	id := h.NewSession(t)
	removal := h.run(id, "rm large; echo row >a/0")
	free := fillDisk(t, 2_000_000, h.Process.Pid) // which leaves room for the database
	if _, err := h.Undo(t.Context(), id, removal.RowID, client.Undo{}); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
		t.Errorf("the undo gave %v", err)
	}
	h.want("git status --porcelain; head -c 3000000 /dev/urandom >noise", "M a/0 D large ?? mine")
	if run := h.run(id, "rm noise"); !strings.Contains(run.Untracked, "file size limit exceeded") {
		t.Errorf("a row whose checkpoint has no room is %+v", run)
	}
	free()
	_, err := h.Undo(t.Context(), id, removal.RowID, client.Undo{})
	check(t, err)
	h.want("git status --porcelain; git fsck --no-dangling; find .git -name '*.lock'", "?? mine")
}
