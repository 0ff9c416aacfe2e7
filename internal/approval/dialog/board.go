// Package dialog holds a session's open questions to a person.
//
// The board keeps each deadline itself. So a question ends in exactly one way,
// an answer is either in time or refused, and a no is never taken for silence.
package dialog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/wallclock"
)

// Why an answer is refused.
var (
	ErrUnknown = errors.New("that dialog is not open: it was answered, or its time ran out")
	ErrInvalid = errors.New("invalid answer")
)

// Ending says how a question ended.
type Ending int

// The endings. The zero value approves nothing.
const (
	Released Ending = iota // withdrawn by Stop, or because its asker went away
	Silent                 // its time ran out
	Answered               // a person replied in time, perhaps by cancelling
)

// Outcome is how a question ended. Answer is empty unless it was Answered.
type Outcome struct {
	Ending Ending
	Answer client.Answer
}

// Confirmed reports whether a person said yes in time.
func (o Outcome) Confirmed() bool { return o.Answer.Confirmed != nil && *o.Answer.Confirmed }

// Value returns what a person chose or typed in time.
func (o Outcome) Value() (value string, given bool) {
	if o.Answer.Value == nil {
		return "", false
	}
	return *o.Answer.Value, true
}

// Board is the open questions of one session. It is safe for concurrent use.
type Board struct {
	sessionID string
	changed   func(opened *client.Dialog, closedID string)

	mu          sync.Mutex
	open        []*Question // oldest first
	suspensions int
}

// NewBoard returns an empty board. It calls changed when a question opens and
// when it closes, in that order and on the goroutine that waits for it.
func NewBoard(sessionID string, changed func(opened *client.Dialog, closedID string)) *Board {
	return &Board{sessionID: sessionID, changed: changed}
}

// Question is a dialog on the board.
type Question struct {
	board   *Board
	dialog  client.Dialog
	unshown bool // posted while the board was suspended
	replies chan reply
	cut     chan Ending   // holds the first ending imposed from outside
	closed  chan struct{} // once it is off the board
}

type reply struct {
	answer client.Answer
	taken  chan error
}

// Post puts a dialog on the board without blocking, and the caller then calls
// Wait. A limit of zero waits for ever, which only a terminal may do.
func (b *Board) Post(d client.Dialog, limit time.Duration) *Question {
	d.SessionID = b.sessionID
	if d.ID == "" {
		d.ID = rand.Text()
	}
	if limit > 0 {
		d.Timeout, d.ExpiresAt = limit.Milliseconds(), wallclock.Now().Add(limit)
	}
	q := &Question{board: b, dialog: d, replies: make(chan reply), cut: make(chan Ending, 1), closed: make(chan struct{})}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.suspensions > 0 {
		q.unshown = true
	} else {
		b.open = append(b.open, q)
	}
	return q
}

// Dialog returns the question as it was posted.
func (q *Question) Dialog() client.Dialog { return q.dialog }

// Wait announces the question and returns how it ended. If accept is not nil,
// it sees each timely answer first; its error goes to the person, and the
// question stays open.
func (q *Question) Wait(ctx context.Context, accept func(client.Answer) error) Outcome {
	if q.unshown {
		return Outcome{Ending: Released}
	}
	deadline := make(chan struct{})
	if !q.dialog.ExpiresAt.IsZero() {
		waiting, stop := context.WithCancel(context.Background())
		defer stop()
		go func() {
			if wallclock.Until(waiting, q.dialog.ExpiresAt) == nil {
				close(deadline)
			}
		}()
	}
	opened := q.dialog
	q.board.changed(&opened, "")
	for {
		select {
		case <-ctx.Done():
			ending, _ := q.over(ctx)
			return q.close(Outcome{Ending: ending})
		case ending := <-q.cut:
			return q.close(Outcome{Ending: ending})
		case <-deadline:
			return q.close(Outcome{Ending: Silent})
		case r := <-q.replies:
			// select picks at random among ready cases, so an answer must prove that it came first.
			if ending, over := q.over(ctx); over {
				defer func() { r.taken <- ErrUnknown }()
				return q.close(Outcome{Ending: ending})
			}
			err := check(q.dialog, r.answer)
			if err == nil && accept != nil {
				err = accept(r.answer)
			}
			if err == nil {
				defer close(r.taken)
				return q.close(Outcome{Ending: Answered, Answer: r.answer})
			}
			r.taken <- fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
}

func (q *Question) over(ctx context.Context) (Ending, bool) {
	select {
	case ending := <-q.cut:
		return ending, true
	default:
	}
	if ctx.Err() != nil {
		return Released, true
	}
	return Silent, !q.dialog.ExpiresAt.IsZero() && !time.Now().Before(q.dialog.ExpiresAt)
}

func (q *Question) close(outcome Outcome) Outcome {
	b := q.board
	b.mu.Lock()
	b.open = slices.DeleteFunc(b.open, func(other *Question) bool { return other == q })
	b.mu.Unlock()
	b.changed(nil, q.dialog.ID)
	close(q.closed)
	return outcome
}

// Open returns the open dialogs, oldest first.
func (b *Board) Open() []client.Dialog {
	b.mu.Lock()
	defer b.mu.Unlock()
	dialogs := make([]client.Dialog, len(b.open))
	for i, q := range b.open {
		dialogs[i] = q.dialog
	}
	return dialogs
}

// Answer replies to an open dialog. It returns once changed has been told that
// the dialog closed, so its caller must hold no lock that changed takes.
func (b *Board) Answer(answer client.Answer) error {
	q := b.find(answer.ID)
	if q == nil {
		return ErrUnknown
	}
	r := reply{answer, make(chan error, 1)}
	select {
	case q.replies <- r:
		return <-r.taken
	case <-q.closed:
		return ErrUnknown
	}
}

func (b *Board) find(id string) *Question {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.open, func(q *Question) bool { return q.dialog.ID == id }); i >= 0 {
		return b.open[i]
	}
	return nil
}

// CancelAll releases every open dialog, as Stop does. It does not wait.
func (b *Board) CancelAll() { b.cutAll(Released) }

// Suspend releases every open dialog and, until resume is called, each new one
// unseen. An asker that meets a refusal with its next question cannot then hold
// up a Stop.
func (b *Board) Suspend() (resume func()) {
	count := func(n int) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.suspensions += n
	}
	count(1)
	b.CancelAll()
	return func() { count(-1) }
}

// ExpireAll ends every open dialog as unanswered, as a shutdown does. It does not wait.
func (b *Board) ExpireAll() { b.cutAll(Silent) }

func (b *Board) cutAll(ending Ending) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, q := range b.open {
		select {
		case q.cut <- ending:
		default:
		}
	}
}
