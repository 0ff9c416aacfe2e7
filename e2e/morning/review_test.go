package morning

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// afresh runs a case on the same server, in a new session and a new repository.
func (d *desk) afresh(name string, play func(d *desk)) {
	d.t.Run(name, func(t *testing.T) {
		d := &desk{Server: d.Server, t: t, ctx: pitest.Context(t)}
		d.sh("find . -mindepth 1 -delete\n" + repository)
		d.id = d.NewSession(t)
		play(d)
	})
}

// holding sends a message, and returns its row once the reply has reached "!hold key".
func (d *desk) holding(key, text string) string {
	d.t.Helper()
	row, err := d.Send(d.ctx, d.id, client.Prompt{Message: text})
	d.check(err)
	d.check(d.Model.Held(d.ctx, key))
	return row
}

func (d *desk) resumeToTheEnd() {
	d.t.Helper()
	_, err := d.Operate(d.ctx, d.id, queue.Operation{Type: queue.OpResume})
	d.check(err)
	d.AwaitStatus(d.t, d.id, client.StatusDone)
}

func (d *desk) undoRow(rowID string) client.Run {
	d.t.Helper()
	undone, err := d.Undo(d.ctx, d.id, rowID, client.Undo{})
	if d.check(err); undone.Run == nil {
		d.t.Fatalf("undoing %s changed nothing", rowID)
	}
	return *undone.Run
}

func (d *desk) rewindTo(rowID string) client.Undone {
	d.t.Helper()
	rewound, err := d.Rewind(d.ctx, d.id, rowID)
	d.check(err)
	return rewound
}

// wantListed checks a row's files, each as "path+added-removed".
func (d *desk) wantListed(rowID, want string) {
	d.t.Helper()
	var files []string
	run := d.run(rowID)
	for _, file := range run.Files {
		files = append(files, fmt.Sprintf("%s+%d-%d", file.Path, file.Added, file.Removed))
	}
	if got := strings.Join(files, " "); got != want {
		d.t.Fatalf("%s lists %q, and not %q: %+v", rowID, got, want, run)
	}
}

// wantRemarks checks that a run has one remark for each text, which holds it.
func (d *desk) wantRemarks(run client.Run, texts ...string) {
	d.t.Helper()
	same := len(run.Remarks) == len(texts)
	for i, text := range texts {
		same = same && strings.Contains(run.Remarks[i], text)
	}
	if !same {
		d.t.Fatalf("%s has the remarks %q, and not %q", run.RowID, run.Remarks, texts)
	}
}

func (d *desk) wantConflict(err error, words string) client.Error {
	d.t.Helper()
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok || refusal.Status != http.StatusConflict || !strings.Contains(refusal.Message, words) {
		d.t.Fatalf("got %v, and not a refusal with %q", err, words)
	}
	return *refusal
}

func TestEachChangeIsListedByTheRowThatMadeIt(t *testing.T) {
	d := newDesk(t, "")
	d.afresh("a check", func(d *desk) {
		rows := d.work("!bash echo 1 > first", "/verify echo 2 > second", "!say "+strings.Repeat("x", 5000)+" the end")
		d.wantListed(rows[0], "first+1-0")
		d.wantListed(rows[1], "second+1-0")
		if detail := d.run(rows[2]).Detail; !strings.HasSuffix(detail, "the end") {
			d.t.Errorf("the detail is %.50q", detail)
		}
	})
	d.afresh("a check and a message steered into a row", func(d *desk) {
		row := d.holding("steered", "!bash echo 1 > early\n!hold steered\n!bash true\n!bash echo 1 > late\n!hold second\n!bash true")
		check, err := d.Steer(d.ctx, d.id, client.Prompt{Message: "/verify sleep 0.05; echo 1 > checked"})
		d.check(err)
		d.Model.Release("steered")
		d.check(d.Model.Held(d.ctx, "second"))
		steer, err := d.Steer(d.ctx, d.id, client.Prompt{Message: "!bash echo 1 > steered"})
		d.check(err)
		d.Model.Release("second")
		d.AwaitStatus(d.t, d.id, client.StatusDone)
		d.wantListed(row, "early+1-0 late+1-0")
		d.wantListed(check, "checked+1-0")
		d.wantListed(steer, "steered+1-0")
		d.wantRemarks(*d.rewindTo(row).Run)
		d.want("git status --short", "")
	})
	d.afresh("a row that parks and takes its own edit back", func(d *desk) {
		row := d.work("!bash sed -i 1s/.*/own/ a.txt; sed -i 1s/.*/stays/ b.txt; echo 1 > made\n!fail 400 1\n!bash sed -i 1s/.*/1/ a.txt")[0]
		d.sh("sleep 0.05; sed -i 20s/.*/mine/ a.txt b.txt; echo mine > notes")
		d.resumeToTheEnd()
		d.wantListed(row, "b.txt+1-1 made+1-0")
		d.undoRow(row)
		d.want("grep '[a-z]' *", "a.txt:mine\nb.txt:mine\nnotes:mine")
	})
	d.afresh("a row that is undone while it is parked", func(d *desk) {
		row := d.work("!bash echo 1 > early\n!fail 400 1\n!bash echo 1 > late")[0]
		d.undoRow(row)
		d.resumeToTheEnd()
		d.wantListed(row, "late+1-0")
		d.undoRow(d.undoRow(row).RowID)
		d.want("git status --short", "?? late")
		d.undoRow(row)
		d.want("git status --short", "")
	})
	d.afresh("the same line is edited in the pause", func(d *desk) {
		row := d.work("!bash sed -i 1s/.*/own/ a.txt\n!fail 400 1\n!bash echo 1 > late")[0]
		d.sh("sed -i 1s/.*/mine/ a.txt")
		d.resumeToTheEnd()
		d.wantRemarks(d.undoRow(row), "an undo leaves it, in: a.txt.")
		d.want("head -1 a.txt; git status --short", "mine\n M a.txt")
	})
	d.afresh("a slow filter", func(d *desk) {
		d.sh("git config --global filter.slow.clean 'sleep 60; cat'; echo 'slow filter=slow' > .gitattributes; echo 1 > slow")
		row := d.work("!bash echo 1 > made\n!bash echo 2 >> made")[0]
		if d.want("cat made", "1\n2"); !strings.Contains(d.run(row).Untracked, "slow filter") {
			d.t.Errorf("the row is %+v", d.run(row))
		}
	})
	d.afresh("a corrupt index", func(d *desk) {
		d.sh("echo garbage > .git/index")
		row := d.work("!bash echo 1 > made")[0]
		d.want("cat made", "1")
		_, err := d.Undo(d.ctx, d.id, row, client.Undo{})
		d.wantConflict(err, "index")
		_, err = d.Rewind(d.ctx, d.id, row)
		if d.wantConflict(err, "index"); !strings.Contains(d.run(row).Untracked, "index") {
			d.t.Errorf("the row is %+v", d.run(row))
		}
	})
	d.afresh("reading starts no git", func(d *desk) {
		d.work("hello")
		d.sh(`git config --global trace2.normalTarget "$HOME/trace"`)
		d.work("!bash cat a.txt\n!tool read {\"path\":\"b.txt\"}", "/thinking high")
		d.want(`cat ~/trace 2>/dev/null | grep ' start ' | grep -v 'config --global' || true`, "")
		d.work("!bash echo 1 > made")
		d.sh(`grep -q write-tree ~/trace; git config --global --unset trace2.normalTarget`)
	})
	d.afresh("large diffs stay out of the database", func(d *desk) {
		row := d.work("!bash seq 100000 300000 > large")[0]
		if diff := d.run(row).Files[0].Diff; !strings.Contains(diff, "+100123\n") {
			d.t.Errorf("the diff is %.100q", diff)
		}
		d.want(fmt.Sprintf("cat %q/pier.db* | grep -ac 100123 || true; test -s %[1]q/pier.db", d.DataDir), "0")
	})
	d.afresh("totals reach past a page", func(d *desk) {
		rows := []string{"!bash echo 1 > made"}
		for len(rows) < 129 {
			rows = append(rows, "/sleep 1ms")
		}
		d.work(append(rows, "last")...)
		page, err := d.Runs(d.ctx, d.id, client.Page{})
		d.check(err)
		spent := d.AwaitStatus(d.t, d.id, client.StatusDone).Stats.Cost
		if totals := page.Totals; page.NextCursor == "" || totals.Runs != 130 || totals.Added != 1 || math.Abs(totals.Cost-spent) > 1e-9 {
			d.t.Errorf("the totals are %+v, and $%v was spent", totals, spent)
		}
	})
	d.afresh("a retry", func(d *desk) {
		servertest.Configure(d.t, d.World, `{"mode":"ask","unattended":{"gateTimeoutMs":0}}`)
		d.id = d.NewSession(d.t)
		row := d.work("!bash echo 1 > made")[0]
		inbox, err := d.Inbox(d.ctx)
		d.check(err)
		d.check(d.Retry(d.ctx, d.id, inbox.Denials[0].ID))
		d.AwaitStatus(d.t, d.id, client.StatusDone)
		page, err := d.Runs(d.ctx, d.id, client.Page{})
		d.check(err)
		d.wantListed(page.Runs[1].RowID, "made+1-0")
		if again := d.rewindTo(row).Again; len(again) != 1 {
			d.t.Errorf("%q are offered", again)
		}
		d.want("git status --short", "")
	})
}

func TestAPiWithExtensionsIsReviewedAndRewound(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Extension(t, "make", `import { writeFileSync } from "node:fs";
export default (pi) => pi.registerCommand("make", { handler: async (name) => writeFileSync(name, "1\n") });`)
	d := &desk{Server: servertest.Start(t, w), t: t, ctx: pitest.Context(t)}
	d.id = d.NewSession(t)
	rows := d.work("first", "/make one", "/make two")
	d.wantListed(rows[1], "one+1-0")
	d.undoRow(rows[1])
	d.want("ls", "two")
	d.wantHeard("first", "[pier] The user has undone")
	d.rewindTo(rows[2])
	d.want("ls", "one")
	d.wantHeard("first")
}
