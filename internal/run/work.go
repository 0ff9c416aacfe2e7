package run

import (
	"context"
	"errors"
	"io/fs"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/run/driver"
	"github.com/pier/pier/queue"
)

// This file has the loop's jobs.

// doJobs starts whatever is due, one job at a time, until the loop is shut.
func (l *Loop) doJobs() {
	for {
		for l.next() {
		}
		l.rest()
		select {
		case <-l.jobsDue:
		case <-l.life.Done():
			return
		}
	}
}

// next closes a record or does a job, and reports whether there was one.
func (l *Loop) next() bool {
	ctx, endJob := context.WithCancel(l.life)
	defer endJob()
	l.mu.Lock()
	l.endJob = endJob
	l.mu.Unlock()
	fx := l.stepRecorded(Event{Kind: Free})
	if fx.Begin == "" {
		return fx.Conclude != nil
	}
	head, _ := l.queue.Ready(queue.Idle)
	l.witness.JobBegan(head)
	if fx.Begin == RunCommand {
		l.dispatch(ctx)
	} else {
		l.run(ctx, fx.Begin)
	}
	l.step(Event{Kind: JobDone})
	return true
}

// stepRecorded is step for an event that may open or close a row's record.
func (l *Loop) stepRecorded(e Event, began ...queue.Row) Effects {
	l.records.Lock()
	defer l.records.Unlock()
	fx := l.step(e)
	switch {
	case fx.Refuse:
	case len(began) > 0:
		l.witness.RowBegan(began[0])
	case fx.Reopen:
		l.witness.RowResumed(l.View().LastRow)
	case fx.Conclude != nil:
		l.heed(l.driver.Collect())
		l.witness.RowEnded(*fx.Conclude)
		l.mu.Lock()
		l.concluding = false
		l.wakeWaiters()
		l.mu.Unlock()
		l.witness.Changed()
	}
	return fx
}

// rest stores what the work left, and only then shows the session at rest.
func (l *Loop) rest() {
	l.mu.Lock()
	over := l.unsaved && l.state.AtRest()
	l.mu.Unlock()
	if !over {
		return
	}
	l.host.Rest(l.life)
	l.mu.Lock()
	l.unsaved = !l.state.AtRest()
	l.wakeWaiters()
	l.mu.Unlock()
	l.witness.Rested()
}

// dropStale ends a stale pi that is idle, and reports whether there was one.
func (l *Loop) dropStale() bool {
	l.mu.Lock()
	drop := l.stale && !l.state.pi.busy()
	l.stale = l.stale && !drop
	l.mu.Unlock()
	if drop {
		l.host.EndPi(Stale)
	}
	return drop
}

// borrow returns a pi that agrees with its file, and whether the job under way is still due.
func (l *Loop) borrow(ctx context.Context) (p *pi.Process, giveBack func(), due bool, err error) {
	l.step(Event{Kind: Borrowing})
	kept := l.attached()
	if p, giveBack, err = l.host.Borrow(ctx); err == nil {
		l.catchUpWithFile(ctx, p, p == kept)
		if l.dropStale() {
			giveBack()
			p, giveBack, err = l.host.Borrow(ctx)
		}
	}
	return p, giveBack, l.step(Event{Kind: Borrowed}).Begin != "", err
}

// run has pi work, on the next row or on a run that was cut, until it has settled.
func (l *Loop) run(ctx context.Context, job Job) {
	if l.CheckFolder() != nil {
		return
	}
	p, giveBack, due, err := l.borrow(ctx)
	if err != nil {
		if ctx.Err() == nil {
			l.step(Event{Kind: Fault, Pause: pauseNoStart.With("error", err.Error()), Text: "PI_START_FAILED"})
		}
		return
	}
	defer giveBack()
	switch {
	case !due:
		return
	case !p.Info().HasModel && !l.shared: // whose client may log in at any time
		l.step(Event{Kind: Fault, Pause: pauseNoModel, Text: "NO_MODEL"})
	case job == ContinueRun:
		l.continueRun(ctx, p)
	default:
		l.dispatch(ctx)
	}
	_ = l.await(l.life, func() bool { return !l.state.pi.inRun() }) // it ends with its pi, at the latest

	ctx, cancel := context.WithTimeout(ctx, abortGrace)
	defer cancel()
	_ = l.host.Retuned(ctx, p) // an extension may have changed the model; if pi is gone, the record stands
}

func (l *Loop) dispatch(ctx context.Context) {
	// The queue has parked itself, with the reason.
	if _, err := l.queue.Dispatch(ctx, queue.Idle); err != nil && l.life.Err() == nil {
		l.witness.Failed(Failure{Code: "DISPATCH_FAILED", Message: err.Error()})
	}
}

// continueRun finishes the run that was cut, if pi's file shows one.
func (l *Loop) continueRun(ctx context.Context, p *pi.Process) {
	l.mu.Lock()
	// A Shared pi is not ended for overdue background work, so what the state takes for lost may still be under way.
	file, ending, lostWork := l.file, transcript.Open, l.state.lostBackground() && !p.Busy()
	if l.state.run.last.Stop == queue.Length {
		ending = transcript.Incomplete
	}
	l.mu.Unlock()
	if file != "" {
		var err error
		if ending, err = transcript.EndingOf(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			l.step(Event{Kind: Fault, Pause: pauseUnreadable.With("error", err.Error()), Text: "TRANSCRIPT_UNREADABLE"})
			return
		}
	}
	if ending == transcript.Finished && !lostWork {
		l.step(Event{Kind: NothingToContinue})
		return
	}
	if ctx.Err() != nil {
		return
	}
	fx := l.stepRecorded(Event{Kind: Handing})
	switch {
	case lostWork:
	case ending == transcript.Incomplete: // a request must not end with the model's own words
		fx.Note = noteIncomplete
	case fx.Note == noteLostWork:
		fx.Note = ""
	}
	if !fx.Refuse {
		l.hand(p, func() error { return p.Continue(context.WithoutCancel(ctx), fx.Note) })
	}
}

// hand gives pi work. pi sends EventHanded before its answer to the call, so sending holds that event
// back until the answer has been dealt with.
func (l *Loop) hand(p *pi.Process, give func() error) {
	l.sending.Lock()
	err := give()
	if err != nil && p.Err() == nil {
		l.step(Event{Kind: Fault, Pause: pauseNotTaken.With("error", err.Error()), Text: "DISPATCH_FAILED"})
	}
	l.sending.Unlock()
	if err != nil && p.Err() != nil {
		<-p.Done()
		l.Exited(p) // again, as the host may have reported the exit before this work was handed over
	}
}

// send is the queue's Send port.
func (l *Loop) send(ctx context.Context, batch queue.Batch) (acks []queue.Ack, _ error) {
	l.mu.Lock()
	p, held := l.process, l.held
	l.mu.Unlock()
	returned := driver.Answer(batch, queue.Returned, nil)
	if p == nil { // the job had expected a command at the head, and the next one gets a pi
		return returned, nil
	}
	asking, cancel := context.WithTimeout(ctx, l.settings.Get().Deadlines.StallMs.Duration())
	defer cancel()
	rows, isCommand, err := command.Prepare(asking, p, batch.Rows)
	switch {
	case ctx.Err() != nil || l.host.Standing().Disowned:
		return returned, nil
	case err != nil:
		return driver.Answer(batch, queue.Rejected, err), nil
	}
	deliver := p.Deliver
	switch {
	case batch.Boundary != queue.Idle:
		head := headOf(batch.Rows[0]) // which may have changed since it was offered
		head.NeedsIdlePi = isCommand
		deliver = held.Deliver
		if l.step(Event{Kind: Offered, Head: head}).Refuse {
			return returned, nil
		}
	case isCommand:
		if l.stepRecorded(Event{Kind: Handing, Text: batch.Rows[0].ID}, batch.Rows[0]).Refuse {
			return returned, nil
		}
	case l.step(Event{Kind: Handing}).Refuse:
		return returned, nil
	}
	l.hand(p, func() (err error) {
		acks, err = l.driver.Send(ctx, deliver, batch, rows)
		return err
	})
	return acks, nil
}
