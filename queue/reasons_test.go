package queue

import (
	"errors"
	"testing"
)

func TestAHostsPauseIsWordedFromItsCodes(t *testing.T) {
	c := New(Config{Wording: Wording{"spent": "{limit} is spent", "raise": "Raise it above {limit}."}})
	c.ParkFor(Pause{Cause: CauseBudget, Code: "spent", Advice: "raise"}.With("limit", "$5").With("error", "no {limit}.\nmore"))
	got := c.Snapshot()
	if want := "$5 is spent: no {limit}. Raise it above $5.\nmore"; got.PauseReason != want || got.Pause.Code != "spent" || got.Pause.Args["limit"] != "$5" {
		t.Errorf("got %q and %+v, want %q", got.PauseReason, got.Pause, want)
	}
	carried := New(Config{Saved: &Saved{}, Carried: new(c.Brief())}).Snapshot()
	if carried.PauseReason != got.PauseReason || carried.Pause.Advice != "raise" {
		t.Errorf("carried over as %q and %+v", carried.PauseReason, carried.Pause)
	}
}

func TestOnlyTheRowThatAPauseIsAboutChangesItsAdvice(t *testing.T) {
	c := New(Config{}) // without a Command port, every command fails
	row := Submission{Lane: FollowUp, Text: "/verify make"}
	ids, _, _ := c.Submit(t.Context(), "", row, row)
	_, _ = c.Dispatch(t.Context(), Idle)
	for i, want := range []string{"edit-row", adviceRowGone} {
		must(t, c.Do(t.Context(), request(Operation{Type: OpRemove, ID: ids[1-i]})))
		if got := c.Brief().Pause.Advice; got != want {
			t.Errorf("after removing %s the advice is %s, want %s", ids[1-i], got, want)
		}
	}
}

func TestRowsStagedDuringAnErrorHoldStayWhenItLifts(t *testing.T) {
	c, staged := New(Config{}), Pause{Code: "staged"}
	c.Observe(Observation{Kind: Tail, Stop: Failed})
	_, _, err := c.SubmitPaused(t.Context(), "", staged, Submission{Lane: "fast", Text: "A"})
	if _, refused := errors.AsType[*Error](err); !refused || c.Brief().PauseCause != CauseError {
		t.Fatalf("a refused request gave %v and left %+v", err, c.Brief())
	}
	_, _, _ = c.SubmitPaused(t.Context(), "", staged, Submission{Lane: FollowUp, Text: "A"})
	c.Observe(Observation{Kind: Tail, Stop: Healthy})
	if row, ready := c.Ready(Idle); ready || c.Brief().Rows != 1 {
		t.Errorf("%+v is due in %+v", row, c.Brief())
	}
}

func TestEnqueueTakesTail(t *testing.T) {
	r, err := ParseRequest([]byte(`{"version":1,"requestId":"a","operation":{"type":"enqueue","lane":"steer","text":"A","tail":true}}`))
	if reply := New(Config{}).Do(t.Context(), r); err != nil || reply.RowID != "steer-1" {
		t.Errorf("got %+v, %v", reply, err)
	}
}
