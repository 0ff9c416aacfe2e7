package run

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/run/driver"
	"github.com/pier/pier/internal/util/wallclock"
	"github.com/pier/pier/queue"
)

// Options describe the session that a loop is to run.
type Options struct {
	Host    Host
	Witness Witness
	Config  *config.Source
	Board   *dialog.Board
	// Queue describes the queue, which the loop creates. The loop supplies the
	// ports that deliver, and what follows from the settings and from File.
	Queue queue.Config
	// File is pi's file for the present conversation, if there is one yet.
	File  string
	Saved Saved
	// Shared means that pi has a client of its own, which may branch the conversation as it likes.
	Shared bool
}

// Loop runs one session. It is safe for concurrent use.
//
// Two goroutines are its own: one does the jobs, and one watches the deadlines.
// pi's events come on the process's, and each boundary gets one more.
type Loop struct {
	host      Host
	witness   Witness
	settings  *config.Source
	board     *dialog.Board
	sessionID string
	shared    bool
	queue     *queue.Controller
	driver    *driver.Driver

	life           context.Context
	end            context.CancelFunc
	own            sync.WaitGroup
	jobsDue, alarm chan struct{}

	// records keeps the witness's records in the order of the steps that open and close them.
	records sync.Mutex
	// sending is held from handing pi a batch until its answer has been dealt with.
	sending sync.Mutex
	// moving is held while the loop turns to another conversation.
	moving sync.Mutex

	// exited is the latest pi whose end was dealt with. It belongs to exiting.
	exiting sync.Mutex
	exited  *pi.Process

	// digest is that of the latest turn. It belongs to Handle.
	digest uint64

	mu      sync.Mutex
	state   State
	stepped chan struct{} // closed and replaced at each step
	armed   time.Time     // the deadline that the watcher sleeps for
	read    transcript.Bookmark
	used    transcript.Usage
	process *pi.Process
	file    string
	// conversation is pi's id for it, which an unsaved conversation has too.
	conversation string
	held         *pi.Hook // the boundary of the latest dispatch
	wait         *client.Wait
	endJob       context.CancelFunc
	endCommand   context.CancelCauseFunc
	// stale means that the attached pi is to be ended once it is idle.
	stale bool
	// unsaved holds from the start of any work until its end is stored, and concluding while a record is being closed.
	unsaved, concluding bool
}

// New restores a session's queue, and settles what its last owner left in flight. Nothing runs before Start.
func New(o Options) (*Loop, error) {
	l := &Loop{
		host: o.Host, witness: o.Witness, settings: o.Config, board: o.Board, sessionID: o.Queue.SessionID, shared: o.Shared,
		jobsDue: make(chan struct{}, 1), alarm: make(chan struct{}, 1), stepped: make(chan struct{}),
		state: State{Memory: o.Saved.Memory}, read: o.Saved.Read, used: o.Saved.Used, file: o.File,
	}
	cfg := o.Queue
	if err := l.recover(&cfg); err != nil {
		return nil, err
	}
	cfg.Wording, cfg.Modes = Wording, o.Config.Get().Queue.Modes()
	cfg.EditTimeout = func() time.Duration { return o.Config.Get().Unattended.DialogTimeoutMs.Duration() }
	cfg.Ports.Send, cfg.Ports.Command, cfg.Ports.GracefulPause = l.send, l.runCommand, l.awaitCut
	cfg.Ports.Skip = func() { l.step(Event{Kind: Skip}) }
	l.queue = queue.New(cfg)
	l.driver = driver.New(l.sessionID, l.queue, l.count)
	l.driver.Follow(o.File, o.Saved.Read)
	l.life, l.end = context.WithCancel(context.Background())
	return l, nil
}

// Queue returns the session's queue.
func (l *Loop) Queue() *queue.Controller { return l.queue }

// Start sets the loop going.
func (l *Loop) Start() {
	l.queue.Watch(func([]queue.Ack) { l.Wake() })
	l.own.Go(l.doJobs)
	l.own.Go(l.watchDeadlines)
}

// Wake says that the host's Standing has changed.
func (l *Loop) Wake() {
	signal(l.jobsDue)
	signal(l.alarm)
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Shut closes the queue and ends the loop at once. The host has ended pi, or leaves it to another loop.
func (l *Loop) Shut(ctx context.Context) error {
	l.end()
	err := l.queue.Close(ctx)
	l.own.Wait()
	l.driver.Follow("", transcript.Bookmark{})
	return err
}

// world is called with mu held.
func (l *Loop) world() World {
	c, standing := l.settings.Get(), l.host.Standing()
	d := c.Deadlines
	w := World{
		Now: wallclock.Now(), Queue: l.queue.Brief(), Asking: len(l.board.Open()) > 0,
		Closed: standing.Closed || standing.Disowned || l.life.Err() != nil, Occupied: standing.Occupied,
		Limits: Limits{
			Tool: d.ToolMs.Duration(), Stall: d.StallMs.Duration(), Patience: d.PatienceMs.Duration(),
			RetryFirst: d.RetryFirstMs.Duration(), RetryFor: d.RetryForMs.Duration(), Requests: c.Queue.RequestsPerRow,
		},
	}
	if row, ready := l.queue.Ready(queue.Idle); ready {
		w.Head = headOf(row)
	}
	return w
}

func headOf(row queue.Row) Head {
	c, isCommand := queue.ParseCommand(row)
	traits := c.Traits()
	return Head{Ready: true, Command: isCommand, Steers: row.Steers(), ReplacesRun: row.ReplacesRun(), NeedsIdlePi: traits.Own && traits.Waits}
}

// step applies an event, and those of its effects that are no answer to the caller.
func (l *Loop) step(e Event) Effects {
	l.mu.Lock()
	fx := l.stepLocked(e)
	l.mu.Unlock()
	l.announce(e, fx)
	return fx
}

func (l *Loop) stepLocked(e Event) Effects {
	w := l.world()
	fx := l.state.Step(e, w)
	for _, o := range fx.Observe {
		l.queue.Observe(o)
	}
	if fx.Unpark {
		l.queue.Unpark()
	}
	if fx.Park != nil {
		l.queue.ParkFor(*fx.Park)
	}
	if fx.Interrupt {
		l.queue.Interrupt()
		if l.endJob != nil {
			l.endJob()
		}
	}
	if fx.Expire != "" {
		l.endCommand(errors.New(fx.Expire))
	}
	if fx.Abort && l.process != nil {
		go l.abort(l.process)
	}
	if fx.EndPi != "" {
		go func() {
			l.host.EndPi(fx.EndPi)
			l.step(Event{Kind: PiEnded})
		}()
	}
	l.unsaved, l.concluding = l.unsaved || l.state.Busy(), l.concluding || fx.Conclude != nil
	if next := l.state.Deadline(w); !next.IsZero() && (l.armed.IsZero() || next.Before(l.armed)) {
		signal(l.alarm)
	}
	if e.Kind != Free && l.state.job == "" && l.state.pi.takesWork() && (l.unsaved || l.state.due(w) != "") {
		signal(l.jobsDue)
	}
	l.wakeWaiters()
	return fx
}

func (l *Loop) wakeWaiters() {
	close(l.stepped)
	l.stepped = make(chan struct{})
}

func (l *Loop) announce(e Event, fx Effects) {
	if fx.Failure != nil {
		l.witness.Failed(*fx.Failure)
	}
	switch e.Kind {
	case Tick, Progress, Calls, Offered, Leaving:
	case Free:
		if fx.Begin != "" || fx.Conclude != nil {
			l.witness.Changed()
		}
	default:
		l.witness.Changed()
	}
}

// await returns once a condition holds, which it checks with mu held.
func (l *Loop) await(ctx context.Context, met func() bool) error {
	for {
		l.mu.Lock()
		done, stepped := met(), l.stepped
		l.mu.Unlock()
		if done {
			return nil
		}
		select {
		case <-stepped:
		case <-l.life.Done():
			return l.life.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// awaitCut is the queue's GracefulPause port. The state sees that pause in the queue's brief.
func (l *Loop) awaitCut(ctx context.Context) error {
	return l.await(ctx, func() bool {
		s := &l.state
		return !s.pi.inRun() && (s.job == "" || s.job == RunCommand) && (s.row.result == nil || s.Busy()) && !l.concluding
	})
}

// abort asks pi to stop. If it does not, a deadline ends it.
func (l *Loop) abort(p *pi.Process) {
	defer l.board.Suspend()() // pi would wait for an extension's question
	if l.driver.Waiting() {
		_ = p.ClearQueue(l.life) // or an unstored row would enter the transcript unanswered
	}
	_ = p.Abort(l.life)
}

func (l *Loop) watchDeadlines() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for glanced := wallclock.Now(); ; {
		l.mu.Lock()
		fx := l.stepLocked(Event{Kind: Tick})
		next, works := l.state.Deadline(l.world()), l.state.pi.works()
		l.armed = next
		l.mu.Unlock()
		l.announce(Event{Kind: Tick}, fx)

		now := wallclock.Now()
		timer.Stop()
		switch {
		case !next.IsZero():
			timer.Reset(min(next.Sub(now), wallclock.Glance))
		case works: // it waits for an answer, after which its deadlines count again
			timer.Reset(wallclock.Glance)
		}
		if now.Sub(glanced) >= wallclock.Glance/2 {
			glanced = now
			if works { // subagents spend without an event
				l.heed(l.driver.Collect())
			}
		}
		select {
		case <-timer.C:
		case <-l.alarm:
		case <-l.life.Done():
			return
		}
	}
}

// count takes in what a stretch of pi's file has cost.
func (l *Loop) count(usage transcript.Usage, upTo transcript.Bookmark) {
	l.mu.Lock()
	replies := max(0, upTo.Children.Replies-l.read.Children.Replies)
	l.read, l.used = upTo, l.used.Plus(usage) // together, or a crash in between would count it twice
	l.mu.Unlock()
	if usage != (transcript.Usage{}) || replies > 0 {
		l.charge(usage.Cost, replies)
	}
}

func (l *Loop) charge(cost float64, subagentReplies int) {
	l.witness.Spent(cost)
	l.step(Event{Kind: Spent, Cost: cost, Count: subagentReplies})
}
