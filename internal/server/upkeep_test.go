package server_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestAPierThatRunsBrieflyPrunesCheckpoints(t *testing.T) {
	w, ctx := pitest.New(t), pitest.Context(t)
	servertest.Configure(t, w, `{"retention": {"checkpointMB": 1}}`)
	s := servertest.Start(t, w)
	id := s.NewSession(t)
	var run client.Run
	for range 3 {
		staged, err := s.Stage(ctx, id, client.Plan{Rows: []client.PlanRow{{Text: "!bash head -c 400000 /dev/urandom > generated"}}})
		check(t, err)
		polltest.Until(t, "the row's files", func() bool {
			run, _ = s.Run(ctx, id, staged.RowIDs[0])
			return len(run.Files) > 0
		})
	}
	old := filepath.Join(s.DataDir, "snapshots")
	check(t, os.Mkdir(old, 0o700))
	check(t, os.Chtimes(filepath.Join(run.Checkpoints.Repository, "..", "folder"), time.Time{}, time.Now().AddDate(0, 0, -2)))
	s.Stop(t)

	out, err := exec.CommandContext(ctx, "git", "--git-dir", run.Checkpoints.Repository, "for-each-ref", "--format=%(objectname)").Output()
	check(t, err)
	if kept := string(out); len(strings.Fields(kept)) != 2 || !strings.Contains(kept, run.Checkpoints.Before) || !strings.Contains(kept, run.Checkpoints.After) {
		t.Errorf("kept %s", kept)
	}
	if _, err := os.Stat(old); err == nil {
		t.Error("an earlier pier's snapshots stay")
	}
}
