package workspace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

const (
	initGit   = "git init -q -b main; git config user.name test; git config user.email test@example.test\n"
	commitAll = "\ngit add -A; git commit -qm step\n"
)

// folder returns a new folder in which a script has run.
func folder(t testing.TB, script string) string {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "project")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	sh(t, dir, script)
	return dir
}

func sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func summary(files []client.FileChange) string {
	var lines []string
	for _, f := range files {
		lines = append(lines, fmt.Sprintf("%s %s +%d -%d%s", f.Status, f.Path, f.Added, f.Removed, map[bool]string{true: " cut"}[f.Truncated]))
	}
	return strings.Join(lines, "; ")
}

func TestChanges(t *testing.T) {
	const clean = initGit + "echo one > a; echo two > b; echo ignored > .gitignore" + commitAll
	for name, c := range map[string]struct {
		before, after, want string
		written             []string
	}{
		"edits":             {before: clean, after: "echo ++ >> a; rm b; echo new > 'c d'", want: "modified a +1 -0; deleted b +0 -1; added c d +1 -0"},
		"earlier work":      {before: clean + "echo x >> a; echo y >> b; echo z > c", after: "echo more >> a", want: "modified a +1 -0"},
		"work undone":       {before: clean + "echo x >> a; rm b; echo z > c", after: "git checkout -q .; rm c", want: "modified a +0 -1; added b +1 -0; deleted c +0 -1"},
		"a commit":          {before: clean + "echo y >> b", after: "echo x >> a" + commitAll, want: "modified a +1 -0"},
		"a first commit":    {before: initGit + "echo old > a", after: "echo new > b" + commitAll, want: "added b +1 -0"},
		"renames":           {before: clean, after: "mv a z; git mv b aa", want: "renamed aa +0 -0; renamed z +0 -0"},
		"only a touch":      {before: clean + "echo x > c", after: "touch a c"},
		"no text":           {before: clean, after: `printf '\0' > bin; ln -s /dev/zero link; mkfifo pipe; : > empty`, written: []string{"pipe"}, want: "added bin +0 -0; added empty +0 -0; added link +1 -0"},
		"large files":       {before: clean + "seq 300000 > big" + commitAll + "cp big same", after: "echo >> big; seq 30000 > c; echo >> b", want: "modified b +1 -0; modified big +0 -0 cut; added c +30000 -0 cut"},
		"an ignored file":   {before: clean + "echo 1 > ignored", after: "echo 2 > ignored", written: []string{"ignored"}, want: "modified ignored +1 -1"},
		"many edits":        {before: clean + "seq 3000 > c" + commitAll, after: "seq 3000 | sed 's/0$/x/' > c", want: "modified c +300 -300"},
		"after a large one": {before: clean + "seq 300000 > aa" + commitAll, after: "rm aa; echo x >> a; echo y >> b", want: "modified a +1 -0; deleted aa +0 -0 cut; modified b +1 -0"},
		"out of the index":  {before: clean, after: "git rm -q --cached a b; echo x >> a", want: "modified a +1 -0"},
		"a conflict":        {before: clean + "git checkout -qb other; echo x > a" + commitAll + "git checkout -q main; echo y > a" + commitAll, after: "git merge other || true", want: "modified a +4 -0"},
		"an orphan":         {before: clean, after: "git checkout -q --orphan other; echo x >> a", want: "modified a +1 -0"},
		"no git":            {before: "echo 1 > a; echo 1 > b", after: "echo 2 > a; mkdir d; echo 3 > d/c", written: []string{"a", "b", "d/c"}, want: "modified a +1 -1; added d/c +1 -0"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, scratch := folder(t, c.before), t.TempDir()
			mark := must(Snapshot(t.Context(), dir, scratch))
			defer mark.Close()
			for _, path := range c.written {
				mark.Remember(path)
			}
			sh(t, dir, c.after)
			if got := summary(must(mark.Changes(t.Context(), c.written)).Files); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if left := must(os.ReadDir(scratch)); len(left) > 0 {
				t.Errorf("a crash would leave %v", left)
			}
		})
	}
}

func TestACommandThatWroteFirstIsCounted(t *testing.T) {
	dir := folder(t, initGit+"echo one > a"+commitAll)
	mark := must(Snapshot(t.Context(), dir, t.TempDir()))
	defer mark.Close()
	sh(t, dir, "echo 1 > new")
	mark.Remember("new")
	sh(t, dir, "echo 2 >> new")
	if got := summary(must(mark.Changes(t.Context(), []string{"new"})).Files); got != "added new +2 -0" {
		t.Errorf("got %q", got)
	}
}

func TestFilesPastTheLimitAreCounted(t *testing.T) {
	dir := folder(t, initGit+"echo old > z")
	mark := must(Snapshot(t.Context(), dir, t.TempDir()))
	defer mark.Close()
	sh(t, dir, fmt.Sprintf("seq %d | xargs touch", maxChanges+2))
	for omitted, diff := range map[int]client.FolderDiff{2: must(mark.Changes(t.Context(), nil)), 3: must(Diff(t.Context(), dir))} {
		if len(diff.Files) != maxChanges || diff.Omitted != omitted {
			t.Errorf("got %d files and %d more, want %d more", len(diff.Files), diff.Omitted, omitted)
		}
	}
}

func TestDiffAppliesAndLeavesTheRepositoryAlone(t *testing.T) {
	const fingerprint = "find .git -type f -exec cksum {} +"
	dir := folder(t, initGit+"seq 20 > a; echo b > b; seq 3000 > d"+commitAll+"seq 3000 | sed 's/0$/x/' > d; (seq 9; printf end) > a; rm b; echo c > c; touch a")
	before := sh(t, dir, fingerprint)
	diff := must(Diff(t.Context(), dir))
	if !diff.Git || diff.Branch != "main" || sh(t, dir, fingerprint) != before {
		t.Errorf("got %+v, or .git changed", diff)
	}
	for _, f := range diff.Files {
		sh(t, dir, "git apply --reverse <<'END'\n"+f.Diff+"END")
	}
	if left := sh(t, dir, "git status --porcelain"); left != "" {
		t.Errorf("undoing the diff left %q", left)
	}
}

func TestDiffOfASubfolderAndOfNoRepository(t *testing.T) {
	dir := folder(t, initGit+"mkdir sub; echo 1 > sub/a; echo 2 > b; ln -s project/sub ../link")
	if got := summary(must(Diff(t.Context(), filepath.Join(dir, "../link"))).Files); got != "added ../b +1 -0; added a +1 -0" {
		t.Errorf("got %q", got)
	}
	if got := must(Diff(t.Context(), t.TempDir())); got.Git || got.Files == nil || len(got.Files) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestWorktree(t *testing.T) {
	dir := folder(t, initGit+"mkdir sub; echo 1 > sub/a"+commitAll+"echo 2 > sub/a")
	for range 2 {
		place := must(Worktree(t.Context(), filepath.Join(dir, "sub"), "night"))
		if got := sh(t, place, "cat a; git branch --show-current"); place != dir+".worktrees/night/sub" || got != "1\npier/night\n" {
			t.Errorf("got %s with %q", place, got)
		}
	}
	if _, err := Worktree(t.Context(), t.TempDir(), "night"); !errors.Is(err, errNoRepository) {
		t.Errorf("without git: %v", err)
	}
	if _, err := Worktree(t.Context(), dir, "../out"); err == nil {
		t.Error("a name with a path in it was taken")
	}
}

func TestFiles(t *testing.T) {
	const files = "mkdir -p main node_modules src; touch src/Main.go domain.go main/x m-a-i-n other node_modules/main.js\n"
	want := []string{"src/Main.go", "domain.go", "main/x", "m-a-i-n"}
	for _, script := range []string{files, files + initGit + "echo node_modules > .gitignore"} {
		dir := folder(t, script)
		for _, limit := range []int{2, 10} {
			if got := must(Files(t.Context(), dir, "mAin", limit)); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestFolders(t *testing.T) {
	dir := folder(t, "mkdir a B .c; touch file; ln -s a link; ln -s nowhere broken")
	if got := must(Folders(dir + "/a/..")); got.Path != dir || got.Parent != filepath.Dir(dir) || !slices.Equal(got.Folders, []string{"a", "B", "link", ".c"}) {
		t.Errorf("got %+v", got)
	}
}

func BenchmarkMarkAndChanges(b *testing.B) {
	dir := folder(b, initGit+"for i in $(seq 2000); do seq $i > f$i; done"+commitAll+"for i in $(seq 20); do echo >> f$i; done")
	scratch := b.TempDir()
	for b.Loop() {
		mark := must(Snapshot(b.Context(), dir, scratch))
		must(mark.Changes(b.Context(), nil))
		mark.Close()
	}
}

func BenchmarkDiff(b *testing.B) {
	const fill = "for i in $(seq 200); do seq -f \"line %g of file $i, which is about as long as one of code\" 100 | sed \"$edit\" > f$i; done"
	dir := folder(b, initGit+fill+commitAll+"edit='s/line .0 /edited &/'; "+fill)
	b.ReportAllocs()
	for b.Loop() {
		must(Diff(b.Context(), dir))
	}
}

func TestGitRunsNothingThatTheRepositoryNames(t *testing.T) {
	dir := folder(t, initGit+"echo one > a; echo 'a filter=x=y' > .gitattributes"+commitAll+`
		printf '#!/bin/sh\ntouch %s/../ran\ncat\n' "$PWD" > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout
		for key in filter.x=y.clean filter.x=y.smudge core.fsmonitor; do git config $key "$PWD/.git/hooks/post-checkout"; done
		git config filter.x=y.required true; echo two > a; mkdir .git/bin; cp .git/hooks/post-checkout .git/bin/git`)
	t.Setenv("PATH", dir+"/.git/bin:"+os.Getenv("PATH"))
	if got := summary(must(Diff(t.Context(), dir)).Files); !strings.Contains(got, " a +1 -1") {
		t.Errorf("the diff is %q", got)
	}
	must(Worktree(t.Context(), dir, "copy"))
	if _, err := os.Stat(dir + "/../ran"); err == nil {
		t.Error("the repository's program ran")
	}
}
