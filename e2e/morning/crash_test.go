package morning

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// stallWriting gives a file a filter of the user's, in which git waits until endStall before it writes that file.
func (d *desk) stallWriting(name string) {
	d.sh(`touch ~/stall; rm -f ~/stalled; mkdir -p .git/info; echo '` + name + ` filter=stall' > .git/info/attributes
		git config --global filter.stall.smudge 'touch ~/stalled; while test -e ~/stall; do sleep 0.02; done; cat'`)
}

func (d *desk) awaitStall() {
	polltest.Until(d.t, "git is in the filter", func() bool {
		_, err := os.Stat(filepath.Join(d.Home, "stalled"))
		return err == nil
	})
}

func (d *desk) endStall() { d.sh("rm ~/stall") }

func TestAKillLeavesNoHalfState(t *testing.T) {
	t.Parallel()
	d := &desk{Server: servertest.Spawn(t, pitest.New(t), "serve"), t: t, ctx: pitest.Context(t)}
	d.sh(repository)
	d.id = d.NewSession(t)
	restart := func() { d.Server = servertest.Spawn(t, d.World, "serve") }

	d.work("kept")
	row := d.holding("cut", "!bash echo 1 >> a.txt; echo 1 > early\n!hold cut\n!bash echo 2 >> a.txt; echo 2 >> b.txt; echo 2 > late")
	d.Kill(t)
	restart()
	d.wantListed(row, "a.txt+1-0 early+1-0")
	d.Model.Release("cut")
	d.resumeToTheEnd()
	d.wantListed(row, "a.txt+2-0 b.txt+1-0 early+1-0 late+1-0")

	killDuring := func(request func(c *client.Client)) {
		d.stallWriting("a.txt")
		go request(d.Client)
		d.awaitStall()
		d.Kill(t)
		d.endStall()
		d.sh("git checkout -q b.txt; rm early; echo mine >> notes") // as if it had got halfway
		restart()
		d.AwaitStatus(t, d.id, client.StatusDone)
		d.want("git status --short", "?? notes")
	}
	killDuring(func(c *client.Client) { _, _ = c.Undo(d.ctx, d.id, row, client.Undo{}) })
	d.undoRow(d.run(row).UndoneBy)
	d.wantHeard("kept", "!bash", "[pier] The user has undone", "[pier] The user has taken back")

	d.sh("rm notes")
	killDuring(func(c *client.Client) { _, _ = c.Rewind(d.ctx, d.id, row) })
	d.wantHeard("kept")
	d.wantNoTerminalSession()
}

func TestAnUndoThatFailsHalfwayEndsWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	w, link := pitest.New(t), storetest.NewLink(t, storetest.PostgresURL(t))
	servertest.Configure(t, w, `{"cluster":{"leaseMs":600000}}`)
	d := &desk{Server: servertest.Start(t, w, func(o *server.Options) { o.DB = link.URL }), t: t, ctx: pitest.Context(t)}
	d.afresh("storage fails", func(d *desk) {
		rows := d.work("kept", "!bash echo 1 >> a.txt")
		d.stallWriting("a.txt")
		rewound := make(chan error)
		go func() {
			_, err := d.Rewind(d.ctx, d.id, rows[1])
			rewound <- err
		}()
		d.awaitStall()
		link.Cut()
		d.endStall()
		if err := <-rewound; err == nil || !strings.Contains(err.Error(), "pier will finish it") {
			d.t.Errorf("got %v", err)
		}
		link.Mend()
		polltest.Until(d.t, "the rewind is stored", func() bool {
			run, err := d.Run(d.ctx, d.id, "undo-1")
			return err == nil && run.Outcome == "done"
		})
		d.wantHeard("kept")
		d.want("git status --short", "")
	})
	d.afresh("the conversation cannot be copied", func(d *desk) {
		row := d.work("!bash echo 1 >> a.txt")[0]
		folder := filepath.Dir(d.AwaitStatus(d.t, d.id, client.StatusDone).SessionFile)
		d.stallWriting("a.txt")
		rewound := make(chan error)
		go func() {
			_, err := d.Rewind(d.ctx, d.id, row)
			rewound <- err
		}()
		d.awaitStall()
		d.check(os.Rename(folder, folder+".away"))
		d.check(os.WriteFile(folder, nil, 0o600))
		d.endStall()
		if err := <-rewound; err == nil {
			d.t.Error("it was rewound")
		}
		d.check(os.Remove(folder))
		d.check(os.Rename(folder+".away", folder))
		d.want("git status --short", "M a.txt")
		d.wantHeard("!bash")
	})
}

func TestAnEditInTheMiddleOfAnUndoIsKept(t *testing.T) {
	d := newDesk(t, repository)
	row := d.work("!bash echo row >> a.txt; echo row >> b.txt")[0]
	d.stallWriting("b.txt")
	refused := make(chan error)
	go func() {
		_, err := d.Undo(d.ctx, d.id, row, client.Undo{})
		refused <- err
	}()
	d.awaitStall()
	d.sh("echo mine >> a.txt")
	d.endStall()
	d.wantConflict(<-refused, "a.txt changed just now")
	d.want("grep -h '[a-z]' a.txt b.txt | xargs", "row mine row")
}
