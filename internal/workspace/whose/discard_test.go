package whose

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

func TestBringingBackAFileSparesWhatTookItsPlace(t *testing.T) {
	for user, own := range map[string]bool{"echo mine >other": true, "echo mine >dir": false, "mkdir file; echo mine >file/notes": false} {
		place := checkpoint.Place{Cwd: t.TempDir(), DataDir: t.TempDir(), Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}}
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", `git init -q; mkdir dir; echo one | tee file >dir/a; git add .
			git -c user.name=user -c user.email=user@example.com commit -qm first; git write-tree; rm -r file dir; git mktree; `+user)
		cmd.Dir, cmd.Env = place.Cwd, place.Environ
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		f, err := checkpoint.Open(t.Context(), place)
		if err != nil {
			t.Fatal(err)
		}
		trees := strings.Fields(string(out))
		s, err := Look(t.Context(), f, []client.Run{{RowID: "row", StartedAt: time.Now(), Checkpoints: &client.Checkpoints{Before: trees[0], After: trees[1]}}}, "")
		if err != nil {
			t.Fatal(err)
		}
		if got := s.OnlyRows(t.Context(), []effect.Discard{{Folder: f.Top, Paths: []string{"."}}}); got != own {
			t.Errorf("after %q, only the rows' work is lost: %v", user, got)
		}
	}
}
