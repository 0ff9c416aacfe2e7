// Package driver hands a queue's rows to pi, and says what became of them.
//
// It retires a row only on a receipt: the row's stamp, read back from pi's
// session file and synced. pi's acceptance is not enough, because pi may die
// before it writes. The driver decides nothing about runs, and never parks.
package driver

import (
	"context"
	"sync"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/queue"
)

// Driver serves one session, through any number of processes and files. It is safe for concurrent use.
type Driver struct {
	sessionID string
	queue     *queue.Controller
	read      func(transcript.Usage, transcript.Bookmark)

	// reading is held from reading a stamp until it is acknowledged, so that
	// whoever has called Collect sees the queue with that row retired.
	reading sync.Mutex
	tail    *transcript.Tail // nil without a file
	found   []string         // stamps read but not yet synced
	trouble Trouble          // not yet reported

	mu       sync.Mutex
	expected map[string]handedRow // by stamp
	// overtaken holds the rows that were retired before pi's word of them was read.
	overtaken map[string]queue.Row
}

// New returns a driver that follows no file yet. It calls read, one call at a
// time, with what each stretch of the file has cost and where that stretch ends.
func New(sessionID string, q *queue.Controller, read func(transcript.Usage, transcript.Bookmark)) *Driver {
	return &Driver{sessionID: sessionID, queue: q, read: read, expected: map[string]handedRow{}, overtaken: map[string]queue.Row{}}
}

// Deliver is pi.Process.Deliver or pi.Hook.Deliver.
type Deliver func(context.Context, pi.How, []pi.Message) ([]pi.Disposition, error)

// Send hands over a batch, whose rows pi is to see as prepared. After an error
// they stay pending, as any of them may be in the file by now.
func (d *Driver) Send(ctx context.Context, deliver Deliver, batch queue.Batch, prepared []queue.Row) ([]queue.Ack, error) {
	how := pi.FollowUp
	switch {
	case batch.Boundary == queue.Idle:
		how = pi.Prompt
	case batch.Rows[0].Lane == queue.Steer:
		how = pi.Steer
	}
	// The rows behind those that were prepared go back.
	acks := Answer(batch, queue.Returned, nil)
	messages := make([]pi.Message, len(prepared))
	for i, row := range prepared {
		messages[i] = pi.Message{Stamp: transcript.Stamp(d.sessionID, row.ID), Text: row.Text, Images: row.Images}
		acks[i].Outcome = queue.Pending
		d.expect(messages[i].Stamp, handedRow{attemptID: batch.AttemptID, row: batch.Rows[i]})
	}
	dispositions, err := deliver(context.WithoutCancel(ctx), how, messages)
	// Only a row that pi says it will not store is settled here.
	for i, disposition := range dispositions {
		switch {
		case disposition.Err != nil:
			acks[i].Outcome, acks[i].Error = queue.Rejected, disposition.Err.Error()
		case disposition.Handled:
			acks[i].Outcome = queue.Accepted
		default:
			continue
		}
		d.forget(messages[i].Stamp)
	}
	return acks, err
}

// Answer gives every row of a batch the same outcome.
func Answer(batch queue.Batch, outcome queue.Outcome, cause error) []queue.Ack {
	acks := make([]queue.Ack, len(batch.Rows))
	for i, row := range batch.Rows {
		acks[i] = queue.Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: outcome}
		if cause != nil {
			acks[i].Error = cause.Error()
		}
	}
	return acks
}
