package cluster

import (
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
)

// The nodes share the project, as they must, and have data folders of their own.
func TestRowsAreReviewedAndUndoneThroughAnyNode(t *testing.T) {
	t.Parallel()
	f := newFleet(t, storetest.PostgresURL(t), 2, time.Hour).start()
	ctx, owner, other := pitest.Context(t), f.nodes[0], f.nodes[1]
	initialise := exec.Command("git", "init", "-q", f.cwd)
	initialise.Env = owner.world.Environ
	check(t, initialise.Run())
	expectFiles := func(want string) {
		t.Helper()
		var names []string
		for _, path := range must(filepath.Glob(filepath.Join(f.cwd, "[a-z]*"))) {
			names = append(names, filepath.Base(path))
		}
		if got := strings.Join(names, " "); got != want {
			t.Fatalf("the folder holds %q, want %q", got, want)
		}
	}
	id := must(owner.Create(ctx, client.NewSession{Cwd: f.cwd}))
	plan := client.Plan{Rows: []client.PlanRow{{Text: "!bash echo 1 > a; sleep 600 &"}, {Text: "!bash echo 2 > b"}, {Text: "!bash echo 3 > c"}}}
	rows := must(owner.Stage(ctx, id, plan)).RowIDs
	owner.awaitStatus(id, client.StatusDone)

	if files := must(other.Run(ctx, id, rows[1])).Files; len(files) != 1 || !strings.Contains(files[0].Diff, "+2") {
		t.Errorf("the other node shows %+v", files)
	}
	must(other.Undo(ctx, id, rows[0], client.Undo{}))
	expectFiles("b c")
	rewound := must(other.Rewind(ctx, id, rows[2]))
	expectFiles("a b")
	other.expectPrompts(id, "!bash echo 1", "!bash echo 2")
	if f.owner(id) != owner {
		t.Fatal("the job did not keep the session on its node")
	}

	check(t, owner.end(syscall.SIGTERM))
	other.RetryFor = pitest.Patience
	must(other.Undo(ctx, id, rewound.Run.RowID, client.Undo{}))
	expectFiles("b c")
	must(other.Rewind(ctx, id, rows[1]))
	expectFiles("a")
	must(other.Send(ctx, id, say("next")))
	if said := other.world.Request(t, "next").Texts("user"); len(said) != 2 {
		t.Errorf("the model got %q", said)
	}
}
