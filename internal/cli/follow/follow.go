// Package follow shows a session's work in a terminal as it happens, and puts
// its questions to the person there.
package follow

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/gist"
	"github.com/pier/pier/queue"
)

// ErrLeft means that the person gave up waiting for the session to stop.
var ErrLeft = errors.New("left without waiting for the session to stop")

// Options say how to follow a session.
type Options struct {
	// Out gets the work, and Notes what is said to the person about it.
	Out, Notes io.Writer
	// JSON writes each event to Out as a line.
	JSON bool
	// Keyboard, if set, is where answers are typed.
	Keyboard io.Reader
	// Signals, if set, pause the session gracefully, then stop it, then leave.
	Signals <-chan os.Signal
	// Forever keeps following a session that has finished or parked.
	Forever bool
}

// Follower follows one session, over any number of connections.
type Follower struct {
	o          Options
	out, notes *terminal.Screen
	tracker    *tracker
	asker      asker
	since      time.Time
	partial    strings.Builder // of a reply's present line
	signals    int
}

// New returns a Follower. It reads the keyboard until that ends.
func New(o Options) *Follower {
	f := &Follower{o: o, out: terminal.NewScreen(o.Out), notes: terminal.NewScreen(o.Notes), tracker: newTracker(), since: time.Now()}
	f.asker = asker{screen: f.notes, typed: typedLines(o.Keyboard)}
	return f
}

// Begun returns the ids of the rows that began while it followed.
func (f *Follower) Begun() map[string]bool { return f.tracker.begun }

// Start sets a session to work, and returns the rows that it added.
type Start func() ([]queue.Row, error)

// Follow returns the session once it has finished or parked. It calls start, if
// there is one, when nothing that follows can be missed.
func (f *Follower) Follow(ctx context.Context, c *client.Client, id string, start Start) (client.Session, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer f.notes.Status("")
	defer f.endLine()
	frames, ended := stream(ctx, c, id)
	failed := make(chan error, 1)
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		check, patient, signals := false, true, f.o.Signals
		if start != nil {
			signals = nil // or starting would undo the pause
		}
		select {
		case frame := <-frames:
			if start != nil {
				if err := f.start(ctx, c, id, start); err != nil {
					return client.Session{}, err
				}
				start = nil
			}
			for _, e := range f.tracker.read(frame) {
				f.show(ctx, c, id, e)
			}
			check = frame.Payload != nil && frame.Payload.Snapshot != nil
		case err := <-ended:
			return f.tracker.session, err
		case line, ok := <-f.asker.typed:
			f.asker.answer(ctx, c, id, line, ok)
		case signal := <-signals:
			if !f.interrupt(ctx, c, id, signal, failed) {
				return f.tracker.session, ErrLeft
			}
		case err := <-failed:
			f.notes.Printf(terminal.Red, "That failed: %v", err)
		case <-tick.C:
			check, patient = true, false
		}
		if check && !f.o.Forever && f.tracker.settled(f.tracker.session) {
			// The stream may still be telling of the time before start. If it is only
			// behind, it gets until the next tick to tell the rest.
			now, err := c.Session(ctx, id)
			if err != nil || (f.tracker.settled(now) && (!patient || gist.CaughtUp(f.tracker.session, now))) {
				for _, e := range f.tracker.warnings(now) {
					f.show(ctx, c, id, e)
				}
				return now, err
			}
		}
		f.showProgress()
	}
}

func stream(ctx context.Context, c *client.Client, id string) (<-chan client.Frame, <-chan error) {
	frames, ended := make(chan client.Frame), make(chan error, 1)
	go func() {
		defer close(ended)
		for frame, err := range c.Stream(ctx, id) {
			if err != nil {
				ended <- err
				return
			}
			select {
			case frames <- frame:
			case <-ctx.Done():
			}
		}
	}()
	return frames, ended
}

func (f *Follower) start(ctx context.Context, c *client.Client, id string, start Start) error {
	added, err := start()
	if err != nil {
		return err
	}
	now, err := c.Queue(ctx, id)
	f.tracker.expect(now.Revision, append(added, now.Rows...))
	return err
}

// interrupt reports whether to go on following. Its calls may wait for the run,
// so they are made in the background.
func (f *Follower) interrupt(ctx context.Context, c *client.Client, id string, signal os.Signal, failed chan<- error) bool {
	act := func() error { return c.Abort(ctx, id) }
	switch f.signals++; {
	case f.signals > 2 || signal == syscall.SIGHUP: // a closed terminal is no wish to stop a server's work
		return false
	case f.signals == 1 && signal == syscall.SIGINT:
		f.notes.Print(terminal.Yellow, "Pausing once the running tools finish. Press Ctrl-C again to stop them.")
		act = func() error { return Pause(ctx, c, id) }
	default:
		f.signals = 2
		f.notes.Print(terminal.Yellow, "Stopping. No row is lost.")
	}
	go func() {
		if err := act(); err != nil {
			select {
			case failed <- err:
			case <-ctx.Done():
			}
		}
	}()
	return true
}

// Pause parks a session once its running tools finish, or, while that cannot be
// done, once its run does.
func Pause(ctx context.Context, c *client.Client, id string) error {
	reply, err := c.Operate(ctx, id, queue.Operation{Type: queue.OpGracefulPause})
	if reply.Code == queue.Conflict {
		_, err = c.Operate(ctx, id, queue.Operation{Type: queue.OpPause})
	}
	return err
}
