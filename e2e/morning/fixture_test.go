package morning

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// desk is a server, and a session in its project.
type desk struct {
	*servertest.Server
	t   *testing.T
	ctx context.Context
	id  string
}

const (
	identity = "git config --global user.name User; git config --global user.email user@example.com; git config --global init.defaultBranch main\n"
	// repository makes the project one, with a commit of a.txt and b.txt, which hold the numbers to 20.
	repository = identity + "git init -q; seq 20 > a.txt; seq 20 > b.txt; git add .; git commit -qm first\n"
)

// newDesk runs a script in the project before it starts the session.
func newDesk(t *testing.T, script string) *desk {
	t.Helper()
	t.Parallel()
	d := &desk{Server: servertest.New(t), t: t, ctx: pitest.Context(t)}
	d.sh(script)
	d.id = d.NewSession(t)
	return d
}

func (d *desk) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// sh runs a script in the project as the user, and returns what it printed.
func (d *desk) sh(script string) string {
	d.t.Helper()
	cmd := exec.CommandContext(d.ctx, "bash", "-ec", script)
	cmd.Dir, cmd.Env = d.Cwd, d.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		d.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// want checks what a script prints.
func (d *desk) want(script, printed string) {
	d.t.Helper()
	if got := d.sh(script); got != printed {
		d.t.Fatalf("%s printed\n%s\nand not\n%s", script, got, printed)
	}
}

// work runs rows until the session rests, and returns their ids.
func (d *desk) work(texts ...string) []string {
	d.t.Helper()
	var rows []client.PlanRow
	for _, text := range texts {
		rows = append(rows, client.PlanRow{Text: text})
	}
	staged, err := d.Stage(d.ctx, d.id, client.Plan{Rows: rows})
	d.check(err)
	d.Await(d.t, d.id, func(s client.Session) bool { return s.Status == client.StatusDone || s.Status == client.StatusParked })
	return staged.RowIDs
}

func (d *desk) run(rowID string) client.Run {
	d.t.Helper()
	run, err := d.Run(d.ctx, d.id, rowID)
	d.check(err)
	return run
}
