package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing/synctest"
	"time"

	"github.com/pier/pier/queue"
)

// rig is a State with a real queue, a clock that is set by hand, and models of the
// Loop and of pi. Each of those does one thing in a move, so that people can come between any two.
type rig struct {
	State
	queue   *queue.Controller
	now     time.Time
	limits  Limits
	referee referee
	say     func(format string, args ...any)
	jumped  func()

	agent agent
	// work is the next move of the job under way, which reports whether it could be made.
	work func() bool
	// woken means that the loop is to ask for a job, and interrupted that the present one's context has ended.
	woken, interrupted bool
	// gate is the command under way.
	gate *gate
	// ending holds the host's moves that are left in ending pi.
	ending []func()
	// cutAwaited ends a graceful pause.
	cutAwaited chan struct{}
	// answerBy is the deadline of the open question.
	answerBy                  time.Time
	archived, crowded, broken bool
	requestIDs                int
}

type gate struct {
	ctx     context.Context
	result  chan error
	expired string
	// then is what the dispatcher does next.
	then func()
}

// newRig must be called in a synctest bubble.
func newRig(fatalf func(string, ...any), limits Limits) *rig {
	r := &rig{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), limits: limits, say: func(string, ...any) {}, jumped: func() {}}
	r.referee = referee{fatalf: fatalf, limits: &r.limits}
	r.queue = queue.New(queue.Config{SessionID: "s", Wording: Wording, Ports: queue.Ports{
		Send: r.send, Command: r.runCommand, Skip: func() { r.step(Event{Kind: Skip}) },
		GracefulPause: func(ctx context.Context) error {
			r.cutAwaited = make(chan struct{})
			select {
			case <-r.cutAwaited:
			case <-ctx.Done():
			}
			return nil
		},
	}})
	return r
}

func (r *rig) shut() {
	if r.gate != nil {
		close(r.gate.result)
	}
	_ = r.queue.Close(context.Background())
}

func (r *rig) world() World {
	w := World{Now: r.now, Queue: r.queue.Brief(), Asking: r.now.Before(r.answerBy), Closed: r.archived, Limits: r.limits}
	if row, ready := r.queue.Ready(queue.Idle); ready {
		w.Head = headOf(row)
	}
	return w
}

func (r *rig) step(e Event) Effects {
	fx := r.Step(e, r.world())
	r.woken = r.woken || e.Kind != Free
	r.referee.saw(e, fx)
	for _, o := range fx.Observe {
		r.queue.Observe(o)
	}
	if fx.Unpark {
		r.queue.Unpark()
	}
	if fx.Park != nil {
		r.queue.ParkFor(*fx.Park)
	}
	if fx.Interrupt {
		r.queue.Interrupt()
		r.interrupted = true
	}
	if fx.Expire != "" {
		r.gate.expired = fx.Expire
	}
	if fx.Abort {
		r.say("abort")
		r.agent.abort()
	}
	if fx.EndPi != "" {
		r.say("end pi: %s", fx.EndPi)
		r.ending = []func(){func() { r.die("killed") }, func() { r.step(Event{Kind: PiEnded}) }}
	}
	if fx.Note != "" {
		r.say("note: %s", strings.SplitAfter(fx.Note, ".")[0])
	}
	if fx.Failure != nil {
		r.say("failure: %s", strings.TrimSpace(fx.Failure.Code+" "+fx.Failure.Message))
	}
	if fx.Conclude != nil {
		r.say("record: %s", fx.Conclude.Outcome)
	}
	return fx
}

// movers each make one move that needs neither time nor a person, and report whether there was one.
func (r *rig) movers() []func() bool {
	return []func() bool{r.movePi, r.moveHost, r.moveCommand, r.movePause, r.moveLoop}
}

// quieten makes moves until none is left.
func (r *rig) quieten() {
	for range 300 {
		moved := false
		for _, move := range r.movers() {
			moved = moved || move()
		}
		if !moved {
			return
		}
	}
	r.referee.fatalf("the loop spins without time passing")
}

func (r *rig) moveHost() bool {
	if len(r.ending) == 0 {
		return false
	}
	move := r.ending[0]
	r.ending = r.ending[1:]
	move()
	return true
}

func (r *rig) moveCommand() bool {
	if r.gate == nil || r.gate.ctx.Err() == nil && r.gate.expired == "" {
		return false
	}
	r.finish(errors.New(cmp.Or(r.gate.expired, "interrupted")))
	return true
}

func (r *rig) movePause() bool {
	if r.cutAwaited == nil || r.pi.inRun() || r.job != "" && r.job != RunCommand || r.row.result != nil && !r.Busy() {
		return false
	}
	close(r.cutAwaited)
	synctest.Wait()
	r.cutAwaited, r.woken = nil, true
	return true
}

func (r *rig) moveLoop() bool {
	if r.work != nil {
		return r.work()
	}
	if !r.woken {
		return false
	}
	r.interrupted = false
	fx := r.step(Event{Kind: Free})
	r.woken = fx.Conclude != nil
	switch fx.Begin {
	case RunCommand:
		r.then(func() {
			r.work = func() bool { return false }
			r.dispatch(queue.Idle, r.endJob)
		})
	case DeliverRow, ContinueRun:
		r.step(Event{Kind: Borrowing})
		r.work = r.borrow
	}
	return true
}

func (r *rig) then(move func()) { r.work = func() bool { move(); return true } }

func (r *rig) borrow() bool {
	if len(r.ending) > 0 || r.crowded && !r.interrupted {
		return false
	}
	job := r.step(Event{Kind: Borrowed}).Begin
	switch {
	case r.interrupted || job == "":
		r.endJob()
	case r.broken:
		r.step(Event{Kind: Fault, Pause: pauseNoStart, Text: "PI_START_FAILED"})
		r.endJob()
	case job == ContinueRun:
		r.then(r.continueRun)
	default:
		r.then(func() {
			r.work = func() bool { return false }
			r.dispatch(queue.Idle, r.endJob)
		})
	}
	return true
}

func (r *rig) endJob() {
	job := r.job
	r.work = func() bool {
		if job != RunCommand && r.pi.inRun() {
			return false
		}
		r.work = nil
		r.step(Event{Kind: JobDone})
		return true
	}
}

func (r *rig) continueRun() {
	defer r.endJob()
	switch {
	case !r.agent.fileOpen && !r.lostBackground():
		r.step(Event{Kind: NothingToContinue})
	case r.interrupted:
	case !r.step(Event{Kind: Handing}).Refuse:
		r.say("continue")
		r.referee.continued()
		r.prompt()
	}
}

// dispatch calls then once the queue has returned, which a command delays.
func (r *rig) dispatch(at queue.Boundary, then func()) {
	if at != queue.Idle || !r.interrupted {
		go func() { _, _ = r.queue.Dispatch(context.Background(), at) }()
		synctest.Wait()
	}
	if r.gate != nil && r.gate.then == nil {
		r.gate.then = then
		return
	}
	then()
}

func (r *rig) runCommand(ctx context.Context, row queue.Row, c queue.Command) error {
	g, limit := &gate{ctx: ctx, result: make(chan error)}, 30*time.Minute
	if c.Waits() {
		limit = 8 * time.Hour
	}
	r.gate = g
	r.say("run %s", row.Text)
	r.step(Event{Kind: CommandBegan, Length: limit, Flag: c.Waits()})
	if !c.Traits().Own {
		r.step(Event{Kind: CommandInPi, Flag: true})
	}
	return <-g.result
}

func (r *rig) finish(err error) {
	g := r.gate
	r.step(Event{Kind: CommandEnded})
	r.gate = nil
	g.result <- err
	synctest.Wait()
	g.then()
}

// extensionCommand is the text of a row that pi hands to an extension.
const extensionCommand = "/extension"

func (r *rig) send(_ context.Context, batch queue.Batch) ([]queue.Ack, error) {
	row := batch.Rows[0]
	ack := queue.Ack{AttemptID: batch.AttemptID, RowID: row.ID, Outcome: queue.Returned}
	asking := Event{Kind: Handing}
	switch {
	case batch.Boundary != queue.Idle:
		asking = Event{Kind: Offered, Head: offer(row)}
	case row.Text == extensionCommand:
		asking.Text = row.ID
	}
	if r.step(asking).Refuse {
		return []queue.Ack{ack}, nil
	}
	ack.Outcome = queue.Pending
	r.say("deliver %s", row.Text)
	r.referee.admitted(true)
	r.agent.unstored = new(ack)
	switch {
	case asking.Text != "":
		r.obeyCommand()
	case batch.Boundary == queue.Idle:
		r.prompt()
	}
	return []queue.Ack{ack}, nil
}

func offer(row queue.Row) Head {
	head := headOf(row)
	head.NeedsIdlePi = head.NeedsIdlePi || row.Text == extensionCommand
	return head
}

// feed is Loop.feed. It calls then unless pi has taken a row, or is gone.
func (r *rig) feed(at queue.Boundary, then func()) {
	row, ready := r.queue.Ready(at)
	if !ready || r.step(Event{Kind: Offered, Head: offer(row)}).Refuse {
		then()
		return
	}
	r.agent.phase = held
	r.dispatch(at, func() {
		switch {
		case r.agent.phase != held:
		case r.agent.unstored != nil:
			r.agent.will(r.startTurn)
		default:
			r.agent.will(func() { r.feed(at, then) })
		}
	})
}

// wait lets time pass, and wakes the state at each deadline on the way.
func (r *rig) wait(length time.Duration) {
	for end := r.now.Add(length); r.now.Before(end); {
		next := r.nextAlarm()
		if next.IsZero() || next.After(end) {
			next = end
		}
		r.jump(next.Sub(r.now))
	}
}

func (r *rig) nextAlarm() time.Time {
	r.step(Event{Kind: Tick})
	r.quieten()
	next := r.Deadline(r.world())
	if !next.IsZero() && !next.After(r.now) {
		r.referee.fatalf("a deadline stays in the past, so its watcher spins")
		return zero
	}
	if r.now.Before(r.answerBy) && (next.IsZero() || r.answerBy.Before(next)) {
		return r.answerBy
	}
	return next
}

// jump moves the clock at once, as waking from sleep does.
func (r *rig) jump(length time.Duration) {
	r.drift(length)
	r.step(Event{Kind: Tick})
	r.quieten()
	r.jumped()
}

// drift moves the clock, and leaves it to the next event to notice.
func (r *rig) drift(length time.Duration) {
	r.now = r.now.Add(length)
	if r.agent.phase != idle {
		r.referee.used.Time += length
	}
}

func (r *rig) requestID() string {
	r.requestIDs++
	return strconv.Itoa(r.requestIDs)
}

func (r *rig) submit(row queue.Submission) {
	if _, _, err := r.queue.Submit(context.Background(), r.requestID(), row); err != nil {
		r.referee.fatalf("submit: %v", err)
	}
	r.woken = true
}

func (r *rig) operate(op string) {
	request := queue.Request{Version: queue.Version, RequestID: r.requestID(), Operation: queue.Operation{Type: op}}
	go r.queue.DoBrief(context.Background(), request)
	synctest.Wait()
	r.woken = true
}

// play does one line of a scenario, and reports whether that can happen now. testdata/README.md lists the lines.
func (r *rig) play(line string) bool {
	verb, rest, _ := strings.Cut(line, " ")
	switch verb {
	case "queue":
		r.submit(queue.Submission{Lane: queue.FollowUp, Text: rest})
	case "steer":
		r.submit(queue.Submission{Lane: queue.Steer, Text: rest, Place: queue.BeforeFollowUps})
	case "send":
		r.referee.allowed()
		r.submit(queue.Submission{Lane: queue.Steer, Text: rest, Place: queue.BeforeFollowUps, Express: true})
		r.step(Event{Kind: Sent})
	case queue.OpResume, queue.OpSkip:
		r.referee.allowed()
		r.operate(verb)
	case queue.OpPause, queue.OpGracefulPause:
		if r.cutAwaited != nil {
			return false
		}
		r.operate(verb)
	case "stop":
		r.answerBy = zero
		r.step(Event{Kind: Stop})
	case "close":
		r.answerBy = zero
		r.step(Event{Kind: Close})
	case "budget":
		r.step(Event{Kind: SetBudget, Budget: Budget{Cost: dollars(rest), Time: duration(rest)}})
	case "cap":
		r.limits.Requests, _ = strconv.Atoi(rest)
	case "archive":
		r.archived, r.woken = !r.archived, true
	case "crowd":
		r.crowded = !r.crowded
	case "break":
		r.broken = !r.broken
	case "folder-gone":
		r.step(Event{Kind: Fault, Pause: pauseNoFolder.With("folder", "/project"), Text: "FOLDER_GONE"})
	case "finish":
		if r.gate == nil {
			return false
		}
		r.finish(nil)
	case "wait":
		r.wait(duration(rest))
	case "drift":
		r.drift(duration(rest))
	case "sleep":
		r.jump(duration(rest))
	default:
		return r.playPi(verb, rest)
	}
	return true
}

func duration(words string) time.Duration {
	for word := range strings.FieldsSeq(words) {
		if d, err := time.ParseDuration(word); err == nil {
			return d
		}
	}
	return 0
}

func dollars(words string) (amount float64) {
	if _, number, found := strings.Cut(words, "$"); found {
		_, _ = fmt.Sscan(number, &amount)
	}
	return amount
}
