package session

import (
	"context"
	"errors"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/chunks"
	"github.com/pier/pier/internal/clip"
	"github.com/pier/pier/internal/command"
	"github.com/pier/pier/internal/driver"
	"github.com/pier/pier/internal/environ"
	"github.com/pier/pier/internal/review"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/queue"
)

// ports are the session's side of its queue.
func (s *Session) ports() queue.Ports {
	return queue.Ports{
		Persist: s.persist,
		Recall: func(ctx context.Context, requestID string) (queue.Receipt, bool, error) {
			return s.manager.Store.Receipt(ctx, s.id, requestID)
		},
		Send:          s.deliver,
		Command:       s.runCommand,
		GracefulPause: s.pauseGracefully,
		Skip:          func() { s.update(func() { s.record.Unfinished = false }) },
	}
}

func (s *Session) queueChanged(acks []queue.Ack) {
	s.nudge()
	s.changed()
	for _, ack := range acks {
		s.stream.Publish(chunks.Data("data-pier-dispatch", ack))
	}
}

func (s *Session) deliver(ctx context.Context, batch queue.Batch) ([]queue.Ack, error) {
	if b := s.binding(); b != nil && s.lease.Valid() {
		return b.driver.Send(ctx, batch)
	}
	// The conductor had expected a command at the head, and tries again with a pi.
	return driver.Answer(batch, queue.Returned, nil), nil
}

// yieldsTo reports whether the run is to be cut for a steering row, so that its
// pi can serve others while the row waits. Nothing would continue a run that was
// sent to a parked queue, so that one keeps its pi.
func (s *Session) yieldsTo(row queue.Row) bool {
	c, _ := queue.ParseCommand(row)
	return command.WaitsWithoutPi(c) && !s.queue.Brief().Paused
}

// runCommand runs a command row, and keeps a record of it for the review.
func (s *Session) runCommand(ctx context.Context, row queue.Row, c queue.Command) error {
	run := client.Run{RowID: row.ID, Text: clip.Bytes(row.Text, runText), Outcome: review.Running, StartedAt: time.Now()}
	s.saveRun(run)
	s.update(func() {
		s.record.Ran = true
		if c.Name == "await" {
			s.record.Awaits = &c.Args
		}
		if s.work != nil && s.work.started.IsZero() && !c.Waits() {
			s.work.started = run.StartedAt
		}
	})
	limits := s.settings().Deadlines
	runner := command.Runner{
		Host: commandHost{s}, SessionID: s.id, Cwd: s.cwd, Environ: environ.WithoutSecrets(s.manager.Environ),
		VerifyLimit: limits.VerifyMs.Duration(), WaitLimit: limits.WaitMs.Duration(),
	}
	var err error
	if s.lease.Valid() {
		run.Detail, err = runner.Run(ctx, c)
	} else {
		err = ErrClosing
	}
	s.update(func() { s.wait, s.record.Awaits = nil, nil })

	run.Outcome, run.DurationMs = review.Done, time.Since(run.StartedAt).Milliseconds()
	if err != nil {
		run.Outcome, run.Detail = review.Failed, err.Error()
		if ctx.Err() != nil {
			run.Outcome = review.Stopped
		}
	}
	s.saveRun(run)
	// A new model or conversation is stored before the row that made it retires.
	if saveErr := s.save(ctx, store.Write{}); err == nil && saveErr != nil {
		return errors.Join(queue.ErrUncertain, saveErr)
	}
	return err
}
