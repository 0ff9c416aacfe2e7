package run

import (
	"strings"

	"github.com/pier/pier/queue"
)

// referee checks the promises in every scenario and every random play. It keeps
// its own counts, from events and effects, and never reads the State.
type referee struct {
	fatalf func(string, ...any)
	limits *Limits

	budget Budget
	// used and requests count from the first request after a person last let work go on.
	used     Spending
	requests int
	granted  bool
	// stopped lasts from a Stop until a person lets work go on, and givenUp until another run begins.
	stopped, givenUp, closed bool
	// extensions means that pier did not ask for the run under way.
	extensions bool
	// open means that a record is, and earned that it may end as done.
	open, earned bool
}

func (f *referee) allowed() { f.granted, f.stopped = true, false }

func (f *referee) unbidden(q queue.Brief) {
	f.extensions, f.givenUp = true, f.givenUp && q.PauseCause == queue.CauseStop
}

// admitted is told of each request that the state lets through.
func (f *referee) admitted(newRow bool) {
	if f.granted {
		f.used, f.requests, f.granted = Spending{}, 0, false
	}
	switch {
	case f.stopped || f.closed:
		f.fatalf("a request was let through after a stop or a close")
	case f.budget.Cost > 0 && f.used.Cost >= f.budget.Cost, f.budget.Time > 0 && f.used.Time >= f.budget.Time:
		f.fatalf("a request was let through with %+v used of %+v", f.used, f.budget)
	case !newRow && f.requests >= f.limits.Requests:
		f.fatalf("a request was let through after the row's %d", f.requests)
	}
	f.givenUp = false
}

func (f *referee) continued() {
	if f.givenUp {
		f.fatalf("a stopped run was revived")
	}
	f.admitted(false)
}

func (f *referee) saw(e Event, fx Effects) {
	if fx.Reopen && f.open || fx.Conclude != nil && !f.open {
		f.fatalf("a record was opened or concluded twice")
	}
	if fx.Conclude != nil && fx.Conclude.Outcome == Done && !f.earned {
		f.fatalf("a record is done without an answer")
	}
	if fx.Reopen || fx.Conclude != nil {
		f.open, f.earned = fx.Reopen, false
	}
	if p := fx.Park; p != nil {
		sentence := Wording.Sentence(*p)
		if strings.HasPrefix(sentence, p.Code) || strings.HasSuffix(sentence, p.Advice) || strings.Contains(sentence, "{") {
			f.fatalf("a pause lacks wording: %s", sentence)
		}
	}
	switch e.Kind {
	case Handing:
		f.extensions = false
		if e.Text != "" && !fx.Refuse {
			f.open, f.earned, f.requests = true, true, 0
		}
	case Entered:
		f.open, f.requests = true, 0
	case TurnStarted:
		f.earned = false
	case TurnEnded:
		f.earned = e.Turn.Stop == queue.Healthy && e.Turn.Tools == 0
		if e.Turn.Stop != queue.Aborted && (e.Turn.Stop != queue.Failed || f.extensions) {
			f.requests++
		}
	case Spent:
		f.used.Cost += e.Cost
	case SetBudget:
		f.budget = e.Budget
		f.allowed()
	case Prompted:
		f.allowed()
	case Stop:
		f.stopped, f.givenUp = true, true
		if fx.Park == nil || fx.Park.Cause != queue.CauseStop {
			f.fatalf("a stop parked for %+v", fx.Park)
		}
	case Close:
		f.closed = true
	}
}
