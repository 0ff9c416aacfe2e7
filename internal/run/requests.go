package run

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/pi/transcript"
)

// This file has what a host tells a loop, and asks of it.

// View returns the loop as it is now.
func (l *Loop) View() View {
	l.mu.Lock()
	defer l.mu.Unlock()
	s, w := &l.state, l.world()
	w.Closed = l.host.Standing().Closed // not for being disowned: work that awaits the next owner still counts as Busy
	v := View{
		Saved: Saved{Memory: s.Memory, Read: l.read, Used: l.used}, Queue: w.Queue, Wait: l.wait, Unsaved: l.unsaved, Stale: l.stale,
		Working: !s.AtRest() || l.concluding, GettingPi: s.job != "" && s.job != RunCommand && l.process == nil, UsesPi: s.pi.busy(),
		Talking: s.talking(w.Queue) || w.Queue.Paused && w.Head.Ready, Cut: s.run.cut != uncut && !s.run.answered(),
	}
	v.TimeSpent = s.timeSpent(w.Now)
	v.Busy = v.Working || w.Queue.InFlight || !w.Closed && (w.Head.Ready || s.Unfinished && !w.Queue.Paused)
	switch {
	case v.Wait != nil || s.job != "" || !s.pi.takesWork():
	case len(s.pi.background) > 0:
		reason := "Waiting for the background work of " + strings.Join(s.pi.background, ", ") + "."
		v.Wait = &client.Wait{For: client.ForBackground, Reason: reason}
	case v.Busy || !s.outage.pending(w.Queue):
	case s.outage.limit:
		v.Wait = &client.Wait{For: client.ForRetry, Reason: "The provider's limit is reached, and pier will go on once it resets.", Until: s.outage.next}
	default:
		v.Wait = &client.Wait{For: client.ForRetry, Reason: "The provider is failing, and pier will try again.", Until: s.outage.next}
	}
	return v
}

// Stop parks the queue and gives up whatever runs, by force if pi does not stop
// in time. It returns once the loop is at rest, or a person has set it going again.
func (l *Loop) Stop() {
	defer l.board.Suspend()()
	l.step(Event{Kind: Stop})
	_ = l.await(l.life, func() bool { return !l.unsaved || !l.state.barred }) // fails only once the loop is shut
}

// Aborting precedes the abort of a Shared pi's own client. It does not wait.
func (l *Loop) Aborting() { l.step(Event{Kind: Stop, Flag: true}) }

// Close cuts whatever runs, for the next owner to continue, and returns once it is over.
func (l *Loop) Close(ctx context.Context) error {
	defer l.board.Suspend()()
	l.step(Event{Kind: Close})
	return l.await(ctx, func() bool { return l.state.AtRest() && !l.concluding })
}

// Sent says that a person's message is in the queue, to run at once.
func (l *Loop) Sent() { l.step(Event{Kind: Sent}) }

// Cleared says that a person has settled the last thing in the inbox. With
// replaced, a row that they sent takes the place of any run that was cut.
func (l *Loop) Cleared(replaced bool) { l.step(Event{Kind: Cleared, Flag: replaced}) }

// PlanExpired parks the queue after the present row, whatever the settings say: in plan mode the next could do nothing.
func (l *Loop) PlanExpired() { l.step(Event{Kind: Silence, Flag: true}) }

// Prompted says that a Shared pi's own client is sending it a prompt.
func (l *Loop) Prompted() { l.step(Event{Kind: Prompted}) }

// SetBudget starts a new count. A queue that the old budget parked goes on.
func (l *Loop) SetBudget(b Budget) { l.step(Event{Kind: SetBudget, Budget: b}) }

// Silence says that so many questions in a row have gone unanswered. It serves as approval.Options.Silence.
func (l *Loop) Silence(inARow int) {
	l.step(Event{Kind: Silence, Count: inARow, Flag: approval.SilenceParks(l.settings, l.host.Place().Cwd)})
}

// Spend counts a use of a model that none of pi's files shows.
func (l *Loop) Spend(usage transcript.Usage) {
	l.mu.Lock()
	l.used = l.used.Plus(usage)
	l.mu.Unlock()
	l.charge(usage.Cost, 0)
}

// CheckFolder parks the queue if the session's folder is gone. A tool that ran then would make it anew.
func (l *Loop) CheckFolder() error {
	cwd := l.host.Place().Cwd
	if _, err := os.Stat(cwd); !os.IsNotExist(err) {
		return nil
	}
	// A run meets this at each call and boundary, and is cut by the first.
	if v := l.View(); !v.UsesPi || v.Queue.Pause == nil || v.Queue.Pause.Code != pauseNoFolder.Code || v.Talking {
		l.step(Event{Kind: Fault, Pause: pauseNoFolder.With("folder", cwd), Text: "FOLDER_GONE"})
	}
	return fmt.Errorf("the folder %s is gone", cwd)
}
