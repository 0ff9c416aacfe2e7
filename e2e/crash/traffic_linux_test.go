package crash

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

const (
	// backlog keeps the queue short, so that rows are sent right up to each kill.
	backlog = 6
	// verify leaves a line in a file each time that it runs.
	verify = "/verify echo >>verified "
)

// user keeps one session busy, and resumes it whenever it parks.
type user struct {
	*client.Client
	world   *pitest.World
	session string
	dice    *rand.Rand
	// inFlight tells whoever is listening that a row has just been seen reserved.
	inFlight chan struct{}

	mu sync.Mutex
	// Commands leave no trace in pi's files, so they are audited apart.
	messages, commands []sent
	uncertain          int
}

// work returns once finish is closed and everything has run.
func (u *user) work(ctx context.Context, finish <-chan struct{}) error {
	for n := 0; ; n++ {
		q, err := u.Queue(ctx, u.session)
		if err != nil {
			return err
		}
		if q.InFlight != nil {
			select {
			case u.inFlight <- struct{}{}:
			default:
			}
		}
		finishing := false
		select {
		case <-finish:
			finishing = true
		case <-time.After(time.Duration(u.dice.IntN(5000)) * time.Microsecond):
		}
		switch {
		case q.Paused && q.InFlight == nil && (finishing || u.dice.IntN(2) == 0):
			err = u.resume(ctx, q)
		case !finishing && len(q.Rows) < backlog:
			err = u.send(ctx, n)
		case finishing:
			s, err := u.Session(ctx, u.session)
			if err != nil || s.Status == client.StatusDone {
				return err
			}
			time.Sleep(5 * time.Millisecond)
		}
		if err != nil {
			return err
		}
	}
}

// resume does what the pause's reason asks. Only a command needs a look first: a
// message that pier calls uncertain is not in pi's file, or it would count twice.
func (u *user) resume(ctx context.Context, q queue.Snapshot) error {
	// A /verify is rejected, unrun, if pi dies while it is asked about its own commands.
	piDied := q.PauseCause == queue.CauseRejected && strings.Contains(q.PauseReason, "pi ended")
	if expected := []queue.Cause{queue.CauseRestore, queue.CauseUncertain, queue.CauseError}; !piDied && !slices.Contains(expected, q.PauseCause) {
		return fmt.Errorf("the queue paused for something other than a crash (%s): %s", q.PauseCause, q.PauseReason)
	}
	op := queue.Operation{Type: queue.OpResume}
	for _, row := range q.Rows {
		if slices.Contains(q.UncertainRowIDs, row.ID) && slices.Contains(u.verified(), row.Text) {
			op = queue.Operation{Type: queue.OpRemove, ID: row.ID}
		}
	}
	_, err := u.Do(ctx, u.session, queue.Request{ExpectedRevision: &q.Revision, Operation: op})
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Code == client.CodeConflict {
		return nil // the queue has changed since it was read
	}
	u.uncertain += len(q.UncertainRowIDs)
	return err
}

func (u *user) send(ctx context.Context, n int) (err error) {
	script := []string{"", "\n!stream 10 1000", "\n!bash true", "\n!bash sleep 0.01\n!bash true"}[u.dice.IntN(4)]
	row, log := sent{text: fmt.Sprint("row ", n, script)}, &u.messages
	switch roll := u.dice.IntN(20); {
	case roll < 7:
		_, err = u.FollowUp(ctx, u.session, client.Prompt{Message: row.text})
	case roll < 11:
		row.steer = true
		_, err = u.Steer(ctx, u.session, client.Prompt{Message: row.text})
	case roll < 14:
		_, err = u.Operate(ctx, u.session, queue.Operation{Type: queue.OpEnqueue, Lane: queue.Steer, Text: row.text})
	case roll < 16:
		row.removed = roll == 14
		err = u.reconsider(ctx, row)
	case roll < 18:
		row, log = sent{text: fmt.Sprint(verify, n)}, &u.commands
		_, err = u.FollowUp(ctx, u.session, client.Prompt{Message: row.text})
	default:
		command := []string{"/new", "/model beta", "/model alpha"}[u.dice.IntN(3)]
		_, err = u.FollowUp(ctx, u.session, client.Prompt{Message: command})
		return err
	}
	if err == nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		*log = append(*log, row)
	}
	return err
}

// reconsider adds a held row, and then removes or releases it.
func (u *user) reconsider(ctx context.Context, row sent) error {
	held, err := u.Operate(ctx, u.session, queue.Operation{Type: queue.OpEnqueue, Lane: queue.FollowUp, Text: row.text, Paused: new(true)})
	if err != nil {
		return err
	}
	op := queue.Operation{Type: queue.OpHold, ID: held.RowID, Paused: new(false)}
	if row.removed {
		op = queue.Operation{Type: queue.OpRemove, ID: held.RowID}
	}
	_, err = u.Operate(ctx, u.session, op)
	return err
}

// verified returns the /verify rows that have run, once for each time.
func (u *user) verified() (rows []string) {
	lines, _ := os.ReadFile(filepath.Join(u.world.Cwd, "verified")) // there is none until one has
	for n := range strings.FieldsSeq(string(lines)) {
		rows = append(rows, verify+n)
	}
	return rows
}

// audit may be called at any time. Rows only move from the user to the queue and
// from there to the files, which is the order in which it looks.
func (u *user) audit(ctx context.Context) ([]faults, error) {
	u.mu.Lock()
	messages, commands := slices.Clone(u.messages), slices.Clone(u.commands)
	u.mu.Unlock()
	q, err := u.Queue(ctx, u.session)
	if err != nil {
		return nil, err
	}
	var queued []string
	for _, row := range q.Rows {
		queued = append(queued, row.Text)
	}
	said, err := userMessages(u.world.AgentDir)
	found := []faults{audit(messages, said, queued), audit(commands, u.verified(), queued)}
	for _, text := range said {
		if strings.HasPrefix(text, "/") {
			found[1].unasked = append(found[1].unasked, text)
		}
	}
	return found, err
}
