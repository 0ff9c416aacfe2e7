package checkpoint

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/fspath"
)

const (
	commitAll = "\ngit add -A; git commit -qm step\n"
	clean     = "git init -q; echo one > a; echo two > b; echo ignored > .gitignore" + commitAll
	// withSubmodule has one at sub, with the file s.
	withSubmodule = clean + "git init -q ../lib; (cd ../lib; echo s > s" + commitAll + "); git submodule -q add ../lib sub" + commitAll
)

// project is a folder in a home of its own.
type project struct {
	Place
	t *testing.T
}

func newProject(t *testing.T, script string) *project {
	t.Helper()
	t.Parallel()
	home := resolved(t.TempDir())
	p := &project{Place{Cwd: filepath.Join(home, "project"), DataDir: filepath.Join(home, "data"), Environ: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}, t}
	check(os.Mkdir(p.Cwd, 0o700))
	check(os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname=User\nemail=user@example.com\n[init]\ndefaultBranch=main\n[protocol \"file\"]\nallow=always\n"), 0o600))
	p.sh(script)
	return p
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.Cwd, p.Environ
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (p *project) want(what, got, want string) {
	p.t.Helper()
	if got != want {
		p.t.Fatalf("%s: got\n%s\nand not\n%s", what, got, want)
	}
}

func (p *project) open() *Folder { return must(Open(p.t.Context(), p.Place)) }

// row records some work as package review does, with the way through the store.
func (p *project) row(work func()) (f *Folder, c client.Checkpoints) {
	ctx, f := p.t.Context(), p.open()
	before := must(f.Take(ctx))
	check(json.Unmarshal(must(json.Marshal(client.Checkpoints{Repository: f.Repository, At: before.At, LeftOut: before.LeftOut, Nested: before.Nested})), &c))
	work()
	after := must(f.Take(ctx))
	tree, _, err := f.Comparable(ctx, Checkpoint{Tree: before.Tree, At: c.At, LeftOut: c.LeftOut}, after)
	check(err)
	c.Before, c.After, c.NestedAfter = tree, after.Tree, after.Nested
	check(f.Keep(ctx, "session", c.Before, c.After))
	return f, c
}

func (p *project) script(script string) (*Folder, client.Checkpoints) {
	return p.row(func() { p.sh(script) })
}

func (p *project) review(f *Folder, c client.Checkpoints) []client.FileChange {
	files, _, err := f.Review(p.t.Context(), c, true)
	check(err)
	return files
}

// undo returns the paths that kept it from changing anything.
func (p *project) undo(c client.Checkpoints) string {
	ctx := p.t.Context()
	f := must(Reopen(ctx, p.Place, c))
	now := must(f.Take(ctx))
	tree, conflicts, err := f.Merge(ctx, c.After, now.Tree, must(f.SparingSubmodules(ctx, c.After, c.Before)))
	if check(err); len(conflicts) == 0 {
		conflicts = must(f.Obstacles(ctx, now, tree))
	}
	if len(conflicts) == 0 {
		check(f.Apply(ctx, now.Tree, tree))
	}
	return strings.Join(conflicts, " ")
}

// contents describes all files below a folder, apart from those with some names.
func contents(dir string, but ...string) string {
	var all strings.Builder
	check(filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		for _, name := range but {
			if e.Name() == name && e.IsDir() {
				return fs.SkipDir
			} else if e.Name() == name {
				return nil
			}
		}
		if name := strings.TrimPrefix(path, dir); e.Type() == fs.ModeSymlink {
			fmt.Fprintf(&all, "%q -> %q\n", name, must(os.Readlink(path)))
		} else if e.Type().IsRegular() {
			fmt.Fprintf(&all, "%q %t %.2000q\n", name, must(e.Info()).Mode()&0o100 != 0, must(os.ReadFile(path)))
		}
		return err
	}))
	return all.String()
}

func (p *project) files() string { return contents(p.Cwd, ".git") }

// gits describes all of git's data that is not pier's to add to.
func (p *project) gits() string {
	if dir := filepath.Join(p.Cwd, ".git"); fspath.Exists(dir) {
		return contents(dir, "objects", "pier", "hooks")
	}
	return ""
}

func summary(files []client.FileChange) string {
	var lines []string
	for _, f := range files {
		lines = append(lines, fmt.Sprintf("%s %s +%d -%d%s", f.Status, f.Path, f.Added, f.Removed, map[bool]string{true: " cut"}[f.Truncated]))
	}
	return strings.Join(lines, "; ")
}
