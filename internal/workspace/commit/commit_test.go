package commit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// afterARow returns the job of committing one row's edit. Its shell runs in the project, beside which bin leads the PATH.
func afterARow(t *testing.T) (job Job, sh func(line string) string) {
	t.Helper()
	root := t.TempDir()
	place := checkpoint.Place{
		Cwd: filepath.Join(root, "project"), DataDir: filepath.Join(root, "data"),
		Environ: []string{"PATH=" + root + "/bin:" + os.Getenv("PATH"), "HOME=" + root + "/home", "GIT_CONFIG_NOSYSTEM=1"},
	}
	run := func(ctx context.Context, line string) (string, error) {
		cmd := exec.CommandContext(ctx, "sh", "-ec", "mkdir -p bin data home project; cd project; "+line)
		cmd.Dir, cmd.Env = root, place.Environ
		out, err := cmd.CombinedOutput()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, out)
		}
		return strings.TrimSpace(string(out)), err
	}
	sh = func(line string) string {
		t.Helper()
		out, err := run(t.Context(), line)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	before := sh(`git init -q; git config user.name user; git config user.email user@example.com; echo one >a; git add a; git commit -qm first; git write-tree`)
	after := sh(`echo two >a; git add a; git write-tree; git read-tree HEAD`)
	return Job{
		Place: place, SessionID: "s", RowID: "commit", Message: func(map[string]bool) string { return "task" },
		Runs: []client.Run{{RowID: "row", StartedAt: time.Now(), Checkpoints: &client.Checkpoints{Before: before, After: after}}},
		Shell: func(ctx context.Context, line string) error {
			_, err := run(ctx, line)
			return err
		},
	}, sh
}

func TestAFilterThatAHookNamesIsNotRun(t *testing.T) {
	job, sh := afterARow(t)
	sh(`mkdir -p .git/hooks; cat >.git/hooks/post-commit <<'END'
#!/bin/sh
echo 'a filter=late' >.gitattributes
git config filter.late.clean 'touch ../canary; cat'
END
chmod +x .git/hooks/post-commit`)
	if result, err := Run(t.Context(), job); err != nil || result.Commit == "" {
		t.Fatal(result, err)
	}
	if strings.Contains(sh(`ls ..`), "canary") {
		t.Fatal("pier's own git ran the filter")
	}
}

func TestACommitDuringTheSurveyIsNotTakenBack(t *testing.T) {
	job, sh := afterARow(t)
	sh(`real=$(command -v git); cat >../bin/git <<END
#!/bin/sh
case "\$*" in *mktree) echo mine >b; $real add b; $real commit -qm mine;; esac
exec $real "\$@"
END
chmod +x ../bin/git`)
	_, err := Run(t.Context(), job)
	if files := sh(`git ls-tree --name-only HEAD`); files != "a\nb" {
		t.Fatalf("HEAD has %q: %v", files, err)
	}
}
