package checkpoint

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/fspath"
)

func (p *project) prune(bytes int64, history History) {
	check(Pruner{p.DataDir, p.Environ, bytes, func(_ context.Context, id string) (*History, error) {
		if id != "session" {
			return nil, nil
		}
		return &history, nil
	}}.Prune(p.t.Context(), 0))
}

func TestPruning(t *testing.T) {
	for name, script := range map[string]string{"in git": clean + "head -c 500000 /dev/urandom > committed" + commitAll, "outside": "true"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, script)
			var runs []client.Run
			for range 6 {
				_, c := p.script("head -c 100000 /dev/urandom > generated")
				runs = append(runs, client.Run{Outcome: "done", Checkpoints: &c})
			}
			repository := runs[0].Checkpoints.Repository
			check(p.open().Keep(t.Context(), "another", runs[0].Checkpoints.Before))
			kept := func() (whole []int) {
				for i, run := range runs {
					if p.sh(fmt.Sprintf("git --git-dir %s for-each-ref refs/pier/session/%s refs/pier/session/%s | wc -l | xargs", repository, run.Checkpoints.Before, run.Checkpoints.After)) == "2" {
						whole = append(whole, i)
					}
				}
				return whole
			}
			p.prune(1e9, History{Runs: runs[1:], Active: true})
			p.want("at work", fmt.Sprint(kept()), "[0 1 2 3 4 5]")
			p.prune(1e9, History{Runs: runs[1:]})
			p.want("with the history", fmt.Sprint(kept()), "[1 2 3 4 5]")
			runs[1].Outcome = "running"
			p.prune(390_000, History{Runs: runs[1:]})
			p.want("within the bound", fmt.Sprint(kept()), "[1 4 5]")
			runs[1].Outcome, runs[1].RowID = "done", "undo-1"
			runs[4].Checkpoints.Discarded = []string{runs[4].Checkpoints.Before}
			p.prune(1, History{Runs: runs[1:]})
			p.want("what was taken out", fmt.Sprint(kept()), "[1 4 5]")
			runs[1].UndoneBy, runs[4].Checkpoints.Discarded = "undo-2", nil
			p.sh("find " + repository + "/objects -exec touch -t 200001010000 {} +")
			p.prune(1, History{Runs: runs[1:]})
			p.want("the newest", fmt.Sprint(kept()), "[5]")
			p.want("another pier's", p.sh("git --git-dir "+repository+" for-each-ref refs/pier/another | wc -l | xargs"), "1")
			p.want("collected", p.sh("git --git-dir "+repository+" cat-file -e "+runs[1].Checkpoints.After+" && echo false || echo true"), fmt.Sprint(name == "outside"))
			p.want("conflicts", p.undo(*runs[5].Checkpoints), "")
		})
	}
}

func TestPruningPacksRefsAndSweeps(t *testing.T) {
	p := newProject(t, clean)
	f, c := p.script("echo x >> a")
	p.sh(fmt.Sprintf("seq %d | sed 's|.*|create refs/pier/another/& %s|' | git update-ref --stdin; cd %s; mkdir temp-old temp-new; touch -t 200001010000 temp-old", maxLooseRefs, c.After, f.state))
	refs := p.sh("git for-each-ref")
	p.prune(1e9, History{Active: true})
	p.want("refs", p.sh("git for-each-ref; find .git/refs -path '*pier*' -type f"), refs)
	p.want("leftovers", p.sh("cd "+f.state+"; echo temp-*"), "temp-new")

	check(os.Rename(p.Cwd, p.Cwd+"-away"))
	p.Cwd = f.state
	p.prune(1e9, History{})
	p.want("just gone", p.sh("ls | xargs; touch -t 200001010000 gone"), "folder gone temp-new")
	if p.prune(1e9, History{}); fspath.Exists(f.state) {
		t.Error("the state of a folder that is long gone stays")
	}
}
