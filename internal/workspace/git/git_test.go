package git

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// repository runs a script in a new one, which has a home of its own.
func repository(t *testing.T, script string) (dir string, environ []string) {
	t.Helper()
	t.Parallel()
	dir = t.TempDir()
	environ = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", "git init -q -b main; git config user.name U; git config user.email u@example.com\n"+script)
	cmd.Dir, cmd.Env = dir, environ
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return dir, environ
}

func TestOnlyTheUsersProgramsRun(t *testing.T) {
	dir, environ := repository(t, `
		mkdir bin; printf '#!/bin/sh\ntouch "$HOME/canary"; exit 1\n' >bin/git; chmod +x bin/git
		cp bin/git .git/hooks/post-index-change; git config core.fsmonitor "$PWD/bin/git"
		git config 'filter.a=b.clean' "$PWD/bin/git"; git config 'filter.a=b.required' true
		git config --global filter.users.clean 'tr a-z A-Z'
		printf 'a filter=a=b\nb filter=users\n' >.gitattributes; echo a >a; echo b >b`)
	repo := In(t.Context(), dir, append(environ, "PATH="+dir+"/bin:"+os.Getenv("PATH"), "GIT_DIR=/nowhere"))
	if _, err := repo.Run(t.Context(), "add", "a", "b"); err != nil {
		t.Fatal(err)
	}
	if got, err := repo.Run(t.Context(), "show", ":a", ":b"); got != "a\nB" {
		t.Errorf("the index has %q, %v", got, err)
	}
	if _, err := os.Stat(filepath.Join(strings.TrimPrefix(environ[0], "HOME="), "canary")); err == nil {
		t.Error("a program of the repository's ran")
	}
}

func TestMergeTreeTakesNoConflictForClean(t *testing.T) {
	dir, environ := repository(t, `
		commit() { git add -A; git commit -qm step; }
		mkdir d; seq 10 >d/a; seq 20 30 >d/b; commit
		git switch -qc split; mkdir x y; mv d/a x; mv d/b y; commit
		git switch -qc adds main; echo c >d/c; commit
		git switch -qc clashes main; echo other >d/c; commit`)
	repo := In(t.Context(), dir, environ)
	if tree, conflicts, err := repo.MergeTree(t.Context(), "main", "adds"); tree == "" || len(conflicts) > 0 || err != nil {
		t.Errorf("a clean merge gave %q, %q, %v", tree, conflicts, err)
	}
	if _, conflicts, err := repo.MergeTree(t.Context(), "adds", "clashes"); !slices.Equal(conflicts, []string{"d/c"}) || err != nil {
		t.Errorf("a conflict in a file gave %q, %v", conflicts, err)
	}
	if _, _, err := repo.MergeTree(t.Context(), "adds", "split"); !errors.Is(err, errUnnamedConflict) {
		t.Errorf("a split folder gave %v", err)
	}
}

func TestIgnoredTakesPathsLiterally(t *testing.T) {
	dir, environ := repository(t, `echo '*.log' >.gitignore`)
	want := []string{":(top)a.log", "new\nline.log"}
	if got, err := In(t.Context(), dir, environ).Ignored(t.Context(), append([]string{"kept"}, want...)); !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
