package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// checking returns a queue whose checks fail. An /until asks for a repair. during runs inside each.
func checking(t *testing.T, during func(*Controller), rows ...Submission) (c *Controller, store *memoryStore) {
	store = newMemoryStore(t.Errorf)
	c = New(Config{Ports: Ports{Persist: store.persist, Command: func(_ context.Context, _ Row, command Command) error {
		during(c)
		failure := &CheckError{Err: errors.New("red")}
		if command.Name == "until" {
			failure.Name, failure.Repair, failure.Again = command.Args, "fix", "/verify again"
		}
		return failure
	}}})
	if _, _, err := c.Submit(t.Context(), "", rows...); err != nil {
		t.Fatal(err)
	}
	_, _ = c.Dispatch(t.Context(), Idle)
	return c, store
}

func wantRows(t *testing.T, c *Controller, paused bool, want string) {
	t.Helper()
	var got []string
	for _, row := range c.Snapshot().Rows {
		got = append(got, fmt.Sprint(row.Lane, " ", row.Text))
	}
	if strings.Join(got, ", ") != want || c.Brief().Paused != paused {
		t.Errorf("got %q and %q, want %q and paused %v", got, c.Brief().PauseReason, want, paused)
	}
}

func undisturbed(*Controller) {}

func TestARepairTakesTheChecksPlaceInOneWrite(t *testing.T) {
	c, store := checking(t, undisturbed, Submission{Lane: Steer, Text: "/until x"}, Submission{Lane: Steer, Text: "next"})
	wantRows(t, c, false, "steer fix, followUp /verify again, steer next")
	if err := c.Close(t.Context()); err != nil || len(store.history) != 1 {
		t.Fatalf("%v, with the history %v", err, store.history)
	}
	for _, d := range store.deltas {
		if adds := slices.ContainsFunc(d.Put, func(e Entry) bool { return e.Text == "fix" }); adds != (len(d.Gone) > 0) {
			t.Errorf("a crash could part the check from its repair: %+v", d)
		}
	}
}

func TestWhatAPersonDoesDuringACheckHolds(t *testing.T) {
	for op, want := range map[string]string{OpCancelGate: "followUp /until x", OpPause: "followUp fix, followUp /verify again"} {
		c, _ := checking(t, func(c *Controller) { must(t, c.Do(t.Context(), request(Operation{Type: op}))) }, Submission{Lane: FollowUp, Text: "/until x", Express: true})
		wantRows(t, c, true, want)
		if row, ready := c.Ready(Idle); ready {
			t.Errorf("after %s, %q is due", op, row.Text)
		}
	}
}

func TestAFullQueueParksOnTheCheck(t *testing.T) {
	c, _ := checking(t, undisturbed, slices.Repeat([]Submission{{Lane: FollowUp, Text: "/until x"}}, MaxRows)...)
	if b := c.Brief(); b.Rows != MaxRows || b.PauseCause != CauseRejected || !strings.HasPrefix(b.PauseReason, `"x" failed: red.`) {
		t.Errorf("got %+v", b)
	}
}

func TestAParkedCheckIsRepairedOrSkippedOnce(t *testing.T) {
	rows := []Submission{{Lane: Steer, Text: "/verify x"}, {Lane: FollowUp, Text: "/verify y"}}
	message := func(check Row, failure string) string { return check.Text[1:] + " is " + failure }
	c, _ := checking(t, undisturbed, rows...)
	for range 2 {
		if id, err := c.Repair(t.Context(), "key", message); id != "steer-3" || err != nil {
			t.Fatalf("got %q, %v", id, err)
		}
	}
	if _, err := c.Repair(t.Context(), "other", message); err == nil {
		t.Error("a second repair was taken")
	}
	wantRows(t, c, false, "steer verify x is red, followUp /verify x, followUp /verify y")

	c, _ = checking(t, undisturbed, rows...)
	for range 2 {
		must(t, c.Do(t.Context(), request(Operation{Type: OpSkip})))
	}
	wantRows(t, c, false, "followUp /verify y")

	c, _ = checking(t, undisturbed, rows...)
	for _, op := range []Operation{{Type: OpEditBegin, ID: "steer-1"}, {Type: OpEditPatch, Patch: &Patch{Text: new("/verify z")}}, {Type: OpEditSave}, {Type: OpSkip}} {
		must(t, c.Do(t.Context(), request(op)))
	}
	wantRows(t, c, false, "steer /verify z, followUp /verify y")
}

func TestACheckThatIsPutBackCanStillBeRepaired(t *testing.T) {
	c, _ := checking(t, undisturbed, Submission{Lane: FollowUp, Text: "/verify x"})
	before := c.Brief().PauseReason
	taken, _ := c.Retrieve(t.Context(), "take")
	if _, err := c.PutBack(t.Context(), "back", taken, []string{"follow-up-1"}); err != nil || c.Brief().PauseReason != before {
		t.Fatalf("got %v, and the reason %q", err, c.Brief().PauseReason)
	}
	if _, err := c.Repair(t.Context(), "repair", func(Row, string) string { return "fix" }); err != nil {
		t.Fatal(err)
	}
	wantRows(t, c, false, "followUp fix, followUp /verify x")
}

func TestAFailedCheckOutlastsAPauseOrAStop(t *testing.T) {
	for _, halt := range []Pause{stated(CauseUser, ""), {Cause: CauseStop, Code: "stopped", Advice: AdviceNextRow}} {
		halted := func() *Controller {
			c, _ := checking(t, undisturbed, Submission{Lane: FollowUp, Text: "/verify x"}, Submission{Lane: FollowUp, Text: "next"})
			reason := c.Brief().PauseReason
			c.ParkFor(halt)
			if b := c.Brief(); b.PauseCause != halt.Cause || b.PauseReason != reason {
				t.Errorf("after %s: %+v", halt.Code, b)
			}
			return c
		}
		c := halted()
		if _, err := c.Repair(t.Context(), "repair", func(_ Row, failure string) string { return "fix " + failure }); err != nil {
			t.Error(err)
		}
		wantRows(t, c, false, "followUp fix red, followUp /verify x, followUp next")

		c = halted()
		must(t, c.Do(t.Context(), request(Operation{Type: OpSkip})))
		wantRows(t, c, false, "followUp next")
	}
}
