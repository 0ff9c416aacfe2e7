package run

import "testing"

// The pool may end a resting pi at any moment, also while a job has yet to borrow it or has given it back.
func TestAnExitFailsAJobOnlyWhileThatNeedsThePi(t *testing.T) {
	course := []Event{
		{Kind: Free}, {Kind: Borrowing}, {Kind: Borrowed}, {Kind: Handing}, {Kind: Handed, Flag: true}, {Kind: Settled}, {Kind: JobDone},
	}
	w := World{Head: Head{Ready: true}, Limits: Limits{Stall: abortGrace}}
	for n, fails := range []bool{false, false, true, true, true, false, false} {
		var s State
		for _, e := range course[:n+1] {
			s.Step(e, w)
		}
		if fx := s.Step(Event{Kind: Exited}, w); (fx.Park != nil) != fails {
			t.Errorf("an exit after %s parks for %v", course[n].Kind, fx.Park)
		}
	}
}
