package morning

import (
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

// The commands here run in the test's own repository, or not at all.
func TestTheAgentDiscardsOnlyItsOwnChangesUnasked(t *testing.T) {
	d := newDesk(t, repository+"mkdir sub; seq 3 > sub/c.txt; git add .; git commit -qm second")
	const state = "git status --short; git diff HEAD; git stash list"
	unasked := func(script, left string) {
		t.Helper()
		_, err := d.Stage(d.ctx, d.id, client.Plan{Rows: []client.PlanRow{{Text: script}}})
		d.check(err)
		if s := d.Await(t, d.id, func(s client.Session) bool { return s.Status == client.StatusDone || s.Dialogs > 0 }); s.Dialogs > 0 {
			t.Fatalf("%q asks", script)
		}
		d.want("git status --short | xargs", left)
	}
	asks := func(script string) {
		t.Helper()
		_, err := d.Stage(d.ctx, d.id, client.Plan{Rows: []client.PlanRow{{Text: script}}})
		d.check(err)
		if s := d.Await(t, d.id, func(s client.Session) bool { return s.Status == client.StatusDone || s.Dialogs > 0 }); s.Dialogs == 0 {
			t.Fatalf("%q does not ask", script)
		}
		before := d.sh(state)
		var dialogs []client.Dialog
		for len(dialogs) == 0 { // the count changes before the store lists it
			dialogs, err = d.Dialogs(d.ctx)
			d.check(err)
		}
		d.check(d.Answer(d.ctx, d.id, client.Answer{ID: dialogs[0].ID, Confirmed: new(false)}))
		d.AwaitStatus(t, d.id, client.StatusDone)
		d.want(state, before)
	}
	d.work("!bash echo earlier >> a.txt; echo x > scratch")
	unasked("!bash echo x > added; git add added; echo y > added; rm b.txt\n!bash git reset --hard && git clean -fd && ls", "")

	d.sh("echo mine >> b.txt; echo mine > notes")
	row := d.work("!bash echo scratch >> a.txt\n!bash git checkout -- a.txt")[0]
	remarks := strings.Fields(strings.Join(d.run(row).Remarks, " "))
	d.want("git status --short | xargs; git show "+strings.Trim(remarks[len(remarks)-1], ".")+":a.txt | tail -1", "M b.txt ?? notes\nscratch")
	unasked("!bash echo x >> sub/c.txt; echo x > sub/new\n!bash cd sub && git checkout . && git clean -f", "M b.txt ?? notes")
	asks("!bash echo x >> b.txt\n!bash git restore b.txt")
	asks("!bash git clean -f")

	d.sh("git add b.txt")
	unasked("!bash echo x >> a.txt\n!bash git checkout .", "M b.txt ?? notes")
	d.sh("git show HEAD:b.txt > b.txt")
	asks("!bash git reset --hard")

	d.sh("git reset -q --hard; echo hidden >> a.txt; git update-index --assume-unchanged a.txt")
	asks("!bash git checkout -- a.txt")
	d.sh("git update-index --no-assume-unchanged a.txt; git stash -q")
	asks("!bash git stash pop\n!bash git checkout -- a.txt")
	asks("!bash git checkout -- a.txt")
}
