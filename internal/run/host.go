package run

import (
	"context"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/queue"
)

// Host is what a loop needs of the server or of `pier pi`. Unless it says
// otherwise, a method is called with no lock held, and may call the loop.
type Host interface {
	// Borrow returns the session's pi, which the host has attached to the loop. The
	// host keeps it attached for as long as it is borrowed, or View.UsesPi holds.
	Borrow(ctx context.Context) (p *pi.Process, giveBack func(), err error)
	// EndPi ends the attached pi, and returns once the loop has been told that it
	// exited. A host that has no other need only end one that is Stuck.
	EndPi(why Ending)
	// Moved says that pi has gone on to another conversation, and the session with it.
	Moved(pi.Info)
	// Retuned says that pi may have another model now.
	Retuned(context.Context, *pi.Process) error
	// Save returns once the loop's View is stored.
	Save(context.Context) error
	// Rest follows the end of all work. It returns once all that the work left is stored, or cannot be.
	Rest(context.Context)
	// Peers is as in command.Host.
	Peers(ctx context.Context, selector string) (peers []command.Peer, changed <-chan struct{}, err error)

	// Place says where the session works.
	Place() Place
	// Standing is called with the loop's lock held. It must not block or call the loop.
	Standing() Standing
}

// Place is where a session's commands run.
type Place struct {
	Cwd     string
	Environ []string
	Verify  command.Verifier
	// Retry is nil where there is no inbox.
	Retry command.Retrier
	// Commit and KeepGoing are nil where there are no checkpoints.
	Commit    command.Committer
	KeepGoing func(on bool)
	// Shell is zero until a pi has told it.
	Shell pi.Shell
}

// Standing is what the host allows just now. The zero value is everything.
type Standing struct {
	// Closed and Occupied are as in World.
	Closed, Occupied bool
	// Disowned means that the session has another owner. pi stays at its next boundary, and the host must end it.
	Disowned bool
}

// Witness hears what a loop does. Its methods are called with no lock held that a View needs.
type Witness interface {
	// Changed says that the View is no longer the same. It must not block.
	Changed()
	// JobBegan precedes each job, with the row that is due, if one is.
	JobBegan(head queue.Row)
	// RowBegan and RowResumed open the record of a row's work, and RowEnded closes
	// it. A record that is still open when another row begins is done.
	RowBegan(queue.Row)
	RowResumed(rowID string)
	RowEnded(Result)
	// CommandBegan returns what is to be told the command's end.
	CommandBegan(queue.Row) (ended func(Result))
	// Spent adds to the cost of the record or the command that is open.
	Spent(cost float64)
	Failed(Failure)
	// Rested follows the end of all work, once that is stored.
	Rested()
}

// Unwitnessed is a Witness that keeps nothing. One that keeps little embeds it.
type Unwitnessed struct{}

//revive:disable:exported They are Witness's methods.

func (Unwitnessed) Changed()                            {}
func (Unwitnessed) JobBegan(queue.Row)                  {}
func (Unwitnessed) RowBegan(queue.Row)                  {}
func (Unwitnessed) RowResumed(string)                   {}
func (Unwitnessed) RowEnded(Result)                     {}
func (Unwitnessed) CommandBegan(queue.Row) func(Result) { return func(Result) {} }
func (Unwitnessed) Spent(float64)                       {}
func (Unwitnessed) Failed(Failure)                      {}
func (Unwitnessed) Rested()                             {}

//revive:enable:exported

// Saved is what a host stores for the next loop, as JSON but for the budget and
// the totals, which a host has under its own names.
type Saved struct {
	Memory
	// Read is how far pi's present file has been read, and Used what all its files have cost.
	Read transcript.Bookmark `json:"read,omitzero"`
	Used transcript.Usage    `json:"-"`
}

// View is a loop at one moment.
type View struct {
	Saved
	Queue queue.Brief
	// TimeSpent is Spent.Time, and what has passed since the last step if that counts.
	TimeSpent time.Duration
	// Busy means that work is under way or about to start. Unsaved means that what it left may not be stored yet.
	Busy, Unsaved bool
	// Working means that a job or pi is at work, GettingPi that the job has no pi yet,
	// and UsesPi that pi has to stay attached.
	Working, GettingPi, UsesPi bool
	// Cut means that pier ended the last run before the model's answer.
	Cut bool
	// Stale means that the attached pi is to serve no more. The host ends it once it is unused.
	Stale bool
	// Talking means that a row which a person sent to the parked queue is due or running.
	Talking bool
	// Wait is set while a wait row, background work or a retry is all that goes on.
	Wait *client.Wait
}
