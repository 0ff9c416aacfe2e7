package dialog_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
)

var (
	gateQuestion = client.Dialog{ID: "d", Method: dialog.Confirm, Kind: dialog.KindGate}
	yes          = client.Answer{ID: "d", Confirmed: new(true)}
)

func ignore(*client.Dialog, string) {}

func ask(ctx context.Context, b *dialog.Board, d client.Dialog, limit time.Duration) <-chan dialog.Outcome {
	q, outcome := b.Post(d, limit), make(chan dialog.Outcome, 1)
	go func() { outcome <- q.Wait(ctx, nil) }()
	return outcome
}

func TestEachEndingClosesTheDialogAndRefusesALaterAnswer(t *testing.T) {
	for name, c := range map[string]struct {
		end  func(*dialog.Board, context.CancelFunc)
		want dialog.Ending
	}{
		"a no just in time": {func(b *dialog.Board, _ context.CancelFunc) {
			time.Sleep(time.Minute - 1)
			_ = b.Answer(client.Answer{ID: "d", Confirmed: new(false)})
		}, dialog.Answered},
		"the deadline":  {func(*dialog.Board, context.CancelFunc) { time.Sleep(time.Minute) }, dialog.Silent},
		"Stop":          {func(b *dialog.Board, _ context.CancelFunc) { b.CancelAll() }, dialog.Released},
		"a shutdown":    {func(b *dialog.Board, _ context.CancelFunc) { b.ExpireAll() }, dialog.Silent},
		"a gone caller": {func(_ *dialog.Board, cancel context.CancelFunc) { cancel() }, dialog.Released},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var changes []string
				b := dialog.NewBoard("s", func(opened *client.Dialog, closed string) {
					if opened != nil {
						closed = "open in " + opened.SessionID + " for " + time.Until(opened.ExpiresAt).String()
					}
					changes = append(changes, closed)
				})
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				outcome := ask(ctx, b, gateQuestion, time.Minute)
				c.end(b, cancel)
				if err := b.Answer(yes); !errors.Is(err, dialog.ErrUnknown) {
					t.Errorf("a later yes got %v", err)
				}
				if got := <-outcome; got.Ending != c.want || got.Confirmed() {
					t.Errorf("got %+v", got)
				}
				if !slices.Equal(changes, []string{"open in s for 1m0s", "d"}) || len(b.Open()) != 0 {
					t.Errorf("the changes were %q, and %v is open", changes, b.Open())
				}
			})
		})
	}
}

func TestOneOfManyAnswersCounts(t *testing.T) {
	b := dialog.NewBoard("s", ignore)
	outcome := ask(t.Context(), b, gateQuestion, 0)
	var taken atomic.Int32
	var answers sync.WaitGroup
	for range 20 {
		answers.Go(func() {
			if b.Answer(yes) == nil {
				taken.Add(1)
			}
		})
	}
	if answers.Wait(); taken.Load() != 1 || !(<-outcome).Confirmed() {
		t.Errorf("%d answers were taken", taken.Load())
	}
}

func TestAnswerThatDoesNotFitLeavesTheDialogOpen(t *testing.T) {
	plan := client.Dialog{Method: dialog.Select, Kind: dialog.KindPlan, Options: []string{"Approve", "Keep planning"}}
	for name, c := range map[string]struct {
		dialog client.Dialog
		answer client.Answer
	}{
		"nothing":              {gateQuestion, client.Answer{}},
		"a value to a confirm": {gateQuestion, client.Answer{Value: new("true")}},
		"yes and cancelled":    {gateQuestion, client.Answer{Confirmed: new(true), Cancelled: true}},
		"a remembered no":      {gateQuestion, client.Answer{Confirmed: new(false), Remember: dialog.Always}},
		"an unknown remember":  {gateQuestion, client.Answer{Confirmed: new(true), Remember: "today"}},
		"yes to a select":      {plan, client.Answer{Confirmed: new(true)}},
		"no option":            {plan, client.Answer{Value: new("approve")}},
	} {
		b := dialog.NewBoard("s", ignore)
		c.dialog.ID, c.answer.ID = "d", "d"
		outcome := ask(t.Context(), b, c.dialog, 0)
		if err := b.Answer(c.answer); !errors.Is(err, dialog.ErrInvalid) {
			t.Errorf("%s: got %v", name, err)
		}
		if err := b.Answer(client.Answer{ID: "d", Cancelled: true}); err != nil || (<-outcome).Ending != dialog.Answered {
			t.Errorf("%s: a fitting answer then got %v", name, err)
		}
	}
}

func TestSuspendedBoardReleasesNewQuestionsUnseen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		changes := 0
		b := dialog.NewBoard("s", func(*client.Dialog, string) { changes++ })
		post := func() <-chan dialog.Outcome { return ask(t.Context(), b, gateQuestion, time.Minute) }
		open := post()
		resume := b.Suspend()
		got := []dialog.Ending{(<-open).Ending, (<-post()).Ending}
		resume()
		got = append(got, (<-post()).Ending)
		if !slices.Equal(got, []dialog.Ending{dialog.Released, dialog.Released, dialog.Silent}) || changes != 4 {
			t.Errorf("the endings are %v, after %d changes", got, changes)
		}
	})
}
