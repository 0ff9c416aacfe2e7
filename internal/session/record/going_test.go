package record

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pier/pier/internal/run"
	"github.com/pier/pier/queue"
)

func TestOnlyATasksOwnFailureIsHopeless(t *testing.T) {
	pause := func(cause queue.Cause, code string) func(*Record, *run.View) {
		return func(_ *Record, v *run.View) { v.Queue.Pause.Cause, v.Queue.Pause.Code = cause, code }
	}
	for want, changes := range map[bool]map[string]func(*Record, *run.View){
		true: {
			"a failed check": func(*Record, *run.View) {},
			"unanswered":     pause(queue.CauseUnattended, "unanswered"),
			"three of those": pause(queue.CauseUnattended, "unanswered-in-a-row"),
			"a loop":         pause(queue.CauseRunaway, "looping"),
			"requests":       pause(queue.CauseRunaway, "too-many-requests"),
			"incomplete":     pause(queue.CauseError, "incomplete-reply"),
		},
		false: {
			"budget":                 pause(queue.CauseBudget, "budget-spent"),
			"stop":                   pause(queue.CauseStop, "stopped"),
			"paused during a check":  pause(queue.CauseUser, "command-failed"),
			"login":                  pause(queue.CauseError, "no-model"),
			"storage":                pause(queue.CauseStorage, "not-saved"),
			"conflict":               pause(queue.CauseConflict, "file-shared"),
			"three set aside":        pause(run.PauseAside.Cause, run.PauseAside.Code),
			"a hidden budget":        func(_ *Record, v *run.View) { v.Spent.Parked = true },
			"a hidden outage":        func(_ *Record, v *run.View) { v.Queue.ErrorHold = true },
			"an uncertain row":       func(_ *Record, v *run.View) { v.Queue.Uncertain = true },
			"plan mode":              func(r *Record, _ *run.View) { r.Mode = "plan" },
			"no open task":           func(r *Record, _ *run.View) { r.Going.Task = "" },
			"a person's row":         func(r *Record, _ *run.View) { r.Going.Unwatched = false },
			"a check that never ran": func(r *Record, _ *run.View) { r.Enter(queue.Row{ID: "2", Text: "/verify x"}, false) },
		},
	} {
		for name, change := range changes {
			var r Record
			r.Going = Going{On: true, Unwatched: true, Task: "1", Check: "2"}
			v := run.View{Queue: queue.Brief{Paused: true, Rows: 1, Pause: new(queue.Pause{Cause: queue.CauseRejected}.With("rowId", "2"))}}
			change(&r, &v)
			if r.Derive(v, nil); r.Hopeless(v) != want || r.Busy != want {
				t.Errorf("%s: hopeless is %v, and the session %s", name, r.Hopeless(v), r.Status)
			}
		}
	}
}

// rowsOf parts rows at "|". ">" marks a steer and "#" a held row. Each is its own id.
func rowsOf(texts string) (rows []queue.Row) {
	for text := range strings.SplitSeq(texts, "|") {
		row := queue.Row{ID: text, Lane: queue.FollowUp, Text: strings.TrimLeft(text, ">#"), Paused: text[0] == '#'}
		if text[0] == '>' {
			row.Lane = queue.Steer
		}
		rows = append(rows, row)
	}
	return rows
}

func TestATaskEndsAtItsCommitOrTheNextMessage(t *testing.T) {
	for texts, want := range map[string]Sequel{
		">s|[pier] fix|/until x|/model m|/commit|/new|next|/commit": {Own: rowsOf(">s|[pier] fix|/until x|/commit"), Renews: true, More: true},
		"/verify x|/commit|/verify all|/keep-going off":             {Own: rowsOf("/verify x|/commit")},
		"/verify x|#/commit|next|/new":                              {Own: rowsOf("/verify x"), More: true},
		"next|/verify x":                                            {More: true},
	} {
		if got := SequelOf(rowsOf(texts)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", texts, got)
		}
	}
}

func TestAShelvedCheckHasAllItsTries(t *testing.T) {
	got := Shelve("task", rowsOf("task|>s|/until x|[pier] fix|/until --tries 2 x|/verify y|/verify y|/commit"))
	if want := (Shelved{Task: "task", Said: []string{"task", ">s"}, Checks: []string{"/until x", "/verify y", "/commit"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
