package morning

import (
	"crypto/rand"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

func TestUndoTakesOutOneRowAndKeepsLaterWork(t *testing.T) {
	d := newDesk(t, repository)
	rows := d.work("!bash sed -i 1s/.*/one/ a.txt", "!bash sed -i 10s/.*/two/ a.txt; mkdir new; echo x > new/c.txt; git mv b.txt d.txt; git commit -qam two", "!bash sed -i 20s/.*/three/ a.txt")
	d.sh("sed -i 5s/.*/mine/ a.txt")
	const state = "grep '[a-z]' a.txt | xargs; ls | xargs"
	gits := d.sh("git log --all --format=%H; git stash list; git branch; git ls-files -s")

	undone, err := d.Undo(d.ctx, d.id, rows[1], client.Undo{})
	d.check(err)
	d.want(state, "one mine three\na.txt b.txt")
	d.want("git log --all --format=%H; git stash list; git branch; git ls-files -s", gits)
	if by := d.run(rows[1]).UndoneBy; by != undone.Run.RowID {
		t.Errorf("it is undone by %q", by)
	}
	d.work("next")
	if told := strings.Join(d.Request(t, "next").Texts("user"), "\n"); !strings.Contains(told, "The user has undone") {
		t.Errorf("the model got %s", told)
	}

	d.sh("git gc -q --prune=now")
	_, err = d.Undo(d.ctx, d.id, undone.Run.RowID, client.Undo{})
	d.check(err)
	d.want(state, "one mine two three\na.txt d.txt new")
}

func TestRewindReturnsFilesAndConversation(t *testing.T) {
	d := newDesk(t, "echo mine > notes")
	rows := d.work("!bash echo 1 > first", "!bash echo 2 > second", "/verify echo 3 > third")
	rewound, err := d.Rewind(d.ctx, d.id, rows[1])
	d.check(err)
	d.want("ls | xargs", "first notes")
	d.work("next")
	if told := d.Request(t, "next").Texts("user"); len(told) != 2 || strings.Join(rewound.Again, " ") != strings.Join(rows[1:], " ") {
		t.Errorf("the model got %q, and %q are offered", told, rewound.Again)
	}

	_, err = d.Undo(d.ctx, d.id, rewound.Run.RowID, client.Undo{})
	d.check(err)
	d.want("ls | xargs", "first notes second third")
	d.work("last")
	if told := d.Request(t, "last").Texts("user"); len(told) != 4 || !strings.Contains(told[1], "second") {
		t.Errorf("the model got %q", told)
	}
}

// wantHeard sends a message, and checks how each earlier one begins that the model gets with it.
func (d *desk) wantHeard(starts ...string) {
	d.t.Helper()
	probe := rand.Text()
	d.work(probe)
	heard := d.Request(d.t, probe).Texts("user")
	if heard = heard[:len(heard)-1]; !slices.EqualFunc(heard, starts, strings.HasPrefix) {
		d.t.Fatalf("the model got %q, and not %q", heard, starts)
	}
}

func TestUndo(t *testing.T) {
	d := newDesk(t, "")
	d.afresh("a conflict", func(d *desk) {
		row := d.work("!bash sed -i 1s/.*/one/ a.txt b.txt")[0]
		d.sh("sed -i 1s/.*/mine/ a.txt")
		_, err := d.Undo(d.ctx, d.id, row, client.Undo{})
		if refusal := d.wantConflict(err, "a.txt"); refusal.Code != client.CodeFilesConflict || !slices.Equal(refusal.Fields, []string{"a.txt"}) {
			d.t.Errorf("%+v", refusal)
		}
		handed, err := d.Undo(d.ctx, d.id, row, client.Undo{Agent: true})
		d.check(err)
		d.AwaitStatus(d.t, d.id, client.StatusDone)
		if asked := d.run(handed.HandedTo).Detail; !strings.Contains(asked, "-1\n+one\n") {
			d.t.Errorf("the agent echoed %q", asked)
		}
		d.want("grep '[a-z]' *", "a.txt:mine\nb.txt:one")
	})
	d.afresh("one file, a rename, and back and forth", func(d *desk) {
		row := d.work("!bash mv a.txt c.txt; echo x >> c.txt; echo x >> b.txt")[0]
		_, err := d.Undo(d.ctx, d.id, row, client.Undo{Path: "c.txt"})
		d.check(err)
		d.want("git status --short", "M b.txt")
		undo := d.undoRow(row)
		if twice, err := d.Undo(d.ctx, d.id, row, client.Undo{}); err != nil || twice.Run != nil {
			d.t.Errorf("the second time: %+v, %v", twice, err)
		}
		d.wantRemarks(undo)
		redo := d.undoRow(undo.RowID)
		d.want("git status --short", "M b.txt")
		d.undoRow(redo.RowID)
		if d.want("git status --short", ""); d.run(row).UndoneBy != undo.RowID {
			d.t.Errorf("the row is %+v", d.run(row))
		}
	})
	d.afresh("a row that was committed", func(d *desk) {
		row := d.work("!bash sed -i 1s/.*/one/ a.txt")[0]
		d.sh("git commit -qam one; sed -i 20s/.*/mine/ a.txt")
		d.wantRemarks(d.undoRow(row), "uncommitted changes in: a.txt.")
		d.want("grep '[a-z]' *; git log --format=%s", "a.txt:mine\none\nfirst")
	})
	d.afresh("an ignored file in the way", func(d *desk) {
		d.sh("echo old > local")
		row := d.work("!bash mv local other; echo local > .gitignore")[0]
		d.sh("echo mine > local")
		_, err := d.Undo(d.ctx, d.id, row, client.Undo{})
		d.wantConflict(err, "ignored file")
		d.want("cat local other", "mine\nold")
	})
	d.afresh("a file that the sandbox guards, while a job runs", func(d *desk) {
		d.sh("echo old > .envrc")
		row := d.work("!bash echo 1 > made")[0]
		d.sh("echo mine > .envrc")
		d.work("!bash sleep 600 &")
		defer func() { d.check(d.EndJobs(d.ctx, d.id)) }()
		d.rewindTo(row)
		d.work("!bash echo 1 > later")
		d.want("cat .envrc", "old")
	})
	d.afresh("two sessions in one folder", func(d *desk) {
		row := d.work("!bash echo 1 > first")[0]
		other := &desk{Server: d.Server, t: d.t, ctx: d.ctx, id: d.NewSession(d.t)}
		theirs := other.holding("other", "!bash echo 1 > theirs\n!hold other")
		_, err := d.Undo(d.ctx, d.id, row, client.Undo{})
		d.wantConflict(err, "is writing in this folder")
		_, err = other.Rewind(d.ctx, other.id, theirs)
		d.wantConflict(err, "at work")
		d.work("/verify echo 1 > second")
		d.Model.Release("other")
		d.AwaitStatus(d.t, other.id, client.StatusDone)
		d.wantRemarks(other.run(theirs), "Another session")
		d.undoRow(row)
		d.want("ls | xargs", "a.txt b.txt second theirs")
	})
	d.afresh("a row sent meanwhile waits, and readers are reset", func(d *desk) {
		row := d.work("!bash echo 1 >> a.txt")[0]
		next, stop := iter.Pull2(d.Stream(d.ctx, d.id))
		defer stop()
		_, err, _ := next()
		d.check(err)
		d.stallWriting("a.txt")
		undone := make(chan error)
		go func() {
			_, err := d.Undo(d.ctx, d.id, row, client.Undo{})
			undone <- err
		}()
		d.awaitStall()
		later, err := d.Send(d.ctx, d.id, client.Prompt{Message: "!bash echo 2 >> a.txt"})
		d.check(err)
		d.endStall()
		d.check(<-undone)
		d.AwaitStatus(d.t, d.id, client.StatusDone)
		d.want("tail -2 a.txt", "20\n2")
		d.wantListed(later, "a.txt+1-0")
		for frame := (client.Frame{}); frame.Payload == nil || frame.Payload.Control != client.ControlReset; d.check(err) {
			frame, err, _ = next()
		}
	})
}

func TestRewind(t *testing.T) {
	d := newDesk(t, "")
	d.afresh("twice, to the first row, and back", func(d *desk) {
		rows := d.work("!bash echo 1 > first", "!bash echo 2 > second; git add .; git commit -qm second", "third")
		spent := d.AwaitStatus(d.t, d.id, client.StatusDone).Stats.Cost
		d.sh("echo mine >> a.txt")
		d.rewindTo(rows[2])
		rewound := d.rewindTo(rows[0])
		d.wantRemarks(*rewound.Run, "They are in: a.txt.", "changes in: first, second.")
		d.want("ls | xargs; tail -1 a.txt", "a.txt b.txt\n20")
		if cost := d.AwaitStatus(d.t, d.id, client.StatusDone).Stats.Cost; cost != spent || !slices.Equal(rewound.Again, rows[:2]) {
			d.t.Errorf("$%v became $%v, and %q are offered", spent, cost, rewound.Again)
		}
		d.wantHeard()
		between := d.work("between")[0]
		d.wantRemarks(d.undoRow(rewound.Run.RowID), "no longer in the conversation")
		d.want("ls | xargs; tail -1 a.txt", "a.txt b.txt first second\nmine")
		d.wantHeard("!bash echo 1", "!bash echo 2", "[pier] Other work")
		d.rewindTo(between)
		d.want("ls | xargs", "a.txt b.txt")
		d.wantHeard("") // the probe before it

		page, err := d.Runs(d.ctx, d.id, client.Page{})
		d.check(err)
		if cost := d.AwaitStatus(d.t, d.id, client.StatusDone).Stats.Cost; math.Abs(cost-page.Totals.Cost) > 1e-9 {
			d.t.Errorf("the session has cost $%v, and its rows $%v", cost, page.Totals.Cost)
		}
	})
	d.afresh("across a new conversation and a compaction", func(d *desk) {
		rows := d.work("old", "/new", "/verify true", "one", "!fill 3000", "!fill 3000", "/compact", "after")
		d.rewindTo(rows[6])
		d.wantHeard("one", "!fill", "!fill")
		d.rewindTo(rows[3])
		d.wantHeard()
		d.rewindTo(rows[2])
		d.wantHeard()
		d.rewindTo(rows[1])
		d.wantHeard("old")
	})
	d.afresh("with a cut run and parked rows", func(d *desk) {
		rows := d.work("kept", "!bash echo 1 > cut\n!fail 400", "parked")
		d.rewindTo(rows[1])
		d.resumeToTheEnd()
		d.want("git status --short", "")
		d.wantHeard("kept", "parked")
	})
	d.afresh("a failed row can run again at once", func(d *desk) {
		rows := d.work("!fail 400 1\n!bash echo 1 > again")
		_, err := d.Requeue(d.ctx, d.id, d.rewindTo(rows[0]).Again...)
		d.check(err)
		d.AwaitStatus(d.t, d.id, client.StatusDone)
		d.want("cat again", "1")
	})
	d.afresh("a failed check is still in the queue", func(d *desk) {
		rows := d.work("/verify echo 1 > made", "/verify false")
		rewound := d.rewindTo(rows[0])
		if !slices.Equal(rewound.Again, rows[:1]) {
			d.t.Errorf("%q are offered", rewound.Again)
		}
		d.undoRow(rewound.Run.RowID)
		d.want("cat made", "1")
	})
	d.wantNoTerminalSession()
}

// wantNoTerminalSession checks that no copy of a conversation is taken for a session. Only a server's first list is sure to look.
func (d *desk) wantNoTerminalSession() {
	d.t.Helper()
	page, err := d.Sessions(d.ctx, client.SessionQuery{})
	if d.check(err); slices.ContainsFunc(page.Sessions, func(s client.Session) bool { return s.Terminal }) {
		d.t.Errorf("the sessions are %+v", page.Sessions)
	}
}
