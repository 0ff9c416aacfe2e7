package worktree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pier/pier/client"
)

// project returns the unmade tree of a repository with one commit on main, and a shell there.
func project(t *testing.T) (tree *Tree, sh func(line string) string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	tree = &Tree{
		Worktree: client.Worktree{Project: filepath.Join(root, "project")}, DataDir: filepath.Join(root, "data"),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(root, "home"), "GIT_CONFIG_NOSYSTEM=1"},
		Vouch:   func(string) func() { return func() {} },
	}
	sh = func(line string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", "mkdir -p home project; cd project; "+line)
		cmd.Dir, cmd.Env = root, append([]string{"TREE=" + tree.Path}, tree.Environ...)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	sh(`git config --global user.name user; git config --global user.email user@example.com; git init -q -b main; echo one >a; git add a; git commit -qm first`)
	return tree, sh
}

func create(t *testing.T, tree *Tree) {
	t.Helper()
	if _, _, err := tree.Create(t.Context(), "tree", "task"); err != nil {
		t.Fatal(err)
	}
}

func TestMergeRefusesABranchThatIsBeingRebased(t *testing.T) {
	tree, sh := project(t)
	create(t, tree)
	before := sh(`echo new >$TREE/b; GIT_SEQUENCE_EDITOR='echo break >>' git rebase -qi --root >/dev/null 2>&1; git rev-parse main`)
	_, err := tree.Merge(t.Context(), client.Merge{Message: "task"})
	if after := sh(`git rev-parse main`); err == nil || !strings.Contains(err.Error(), "being rebased") || after != before {
		t.Fatalf("main went from %s to %s, which an abort takes back: %v", before, after, err)
	}
}

func TestMergeIgnoresTheRepositorysStrategy(t *testing.T) {
	tree, sh := project(t)
	create(t, tree)
	sh(`echo new >$TREE/b; git config pull.twohead ours`)
	done, err := tree.Merge(t.Context(), client.Merge{Message: "task"})
	if at := sh(`git rev-parse main`); err != nil || at != done.Commit {
		t.Fatalf("main is at %s, not at %s: %v", at, done.Commit, err)
	}
}

func TestCreateWritesOnlyInTheTree(t *testing.T) {
	tree, sh := project(t)
	sh(`mkdir ../other; echo canary >../other/a; git config extensions.worktreeConfig true; git config core.worktree "$PWD/../other"`)
	create(t, tree)
	if got := sh(`cat ../other/a $TREE/a || true`); got != "canary\none" {
		t.Fatalf("the other folder and the tree have %q", got)
	}
}

func TestBranchNeverTakesTheNameOfItsBase(t *testing.T) {
	tree, sh := project(t)
	tree.Base = sh(`git branch pier/task; echo pier/task`)
	create(t, tree)
	if err := tree.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
	sh(`git branch -D pier/task`)
	if _, err := tree.Remake(t.Context(), "task", tree.Path); err != nil {
		t.Fatal(err)
	}
	sh(`cd $TREE; echo two >a; git commit -qam unmerged`)
	if err := tree.Remove(t.Context()); err == nil {
		t.Fatal("a branch with an unmerged commit was removed")
	}
}

func TestRemakeFinishesWhatAKillLeft(t *testing.T) {
	for _, removed := range []bool{false, true} {
		tree, sh := project(t)
		create(t, tree)
		sh(`git worktree remove $TREE; git worktree add -q --no-checkout $TREE ` + tree.Branch)
		if tree.Removed = removed; tree.Ready(t.Context()) {
			t.Fatal("a tree without its files counts as ready")
		}
		if _, err := tree.Remake(t.Context(), "task", tree.Path); err != nil || !tree.Ready(t.Context()) || sh(`cat $TREE/a`) != "one" {
			t.Fatalf("removed %v: the tree is not whole: %v", removed, err)
		}
	}
}

func TestCreateFinishesAfterGitWasKilledToo(t *testing.T) {
	tree, sh := project(t)
	create(t, tree)
	sh(`rm $TREE/a; mv .git/worktrees/tree/index .git/worktrees/tree/index.lock`)
	if create(t, tree); sh(`cat $TREE/a; git -C $TREE status --porcelain`) != "one" {
		t.Fatal("the tree is not whole")
	}
}

func TestMergeTurnsBackTheFilesThatGitTore(t *testing.T) {
	for cause, script := range map[string]string{
		"unable to write file": `mkdir ../bin; printf '#!/bin/sh\ncase "$*" in *--ff-only*) trap "" XFSZ; ulimit -f 8;; esac; exec %s "$@"' "$(command -v git)" >../bin/git; chmod +x ../bin/git`,
		"smudge filter":        `echo 'a filter=f' >.git/info/attributes; for s in 'smudge grep one' 'clean cat' 'required true'; do git config --global filter.f.${s%% *} "${s#* }"; done`,
	} {
		tree, sh := project(t)
		create(t, tree)
		sh(`seq 9000 | tee $TREE/a >$TREE/b; ` + script)
		tree.Environ = append(tree.Environ, "PATH="+filepath.Dir(tree.Project)+"/bin:"+os.Getenv("PATH"))
		_, err := tree.Merge(t.Context(), client.Merge{Message: "task"})
		if got := sh(`cat a; git status --porcelain; git -C $TREE status --porcelain`); err == nil || !strings.Contains(err.Error(), cause) || got != "one\n M a\n?? b" {
			t.Errorf("the two trees have %.100q: %v", got, err)
		}
	}
}

func TestMergeEndsAtAFilterThatHangs(t *testing.T) {
	tree, sh := project(t)
	create(t, tree)
	defer func(limit time.Duration) { stepLimit = limit }(stepLimit)
	stepLimit = time.Second
	sh(`echo new >$TREE/b; echo 'b filter=slow' >.git/info/attributes; git config --global filter.slow.smudge 'sleep 600'; git config --global filter.slow.clean cat; git config --global filter.slow.required true`)
	_, err := tree.Merge(t.Context(), client.Merge{Message: "task"})
	if got := sh(`git status --porcelain; git -C $TREE status --porcelain`); err == nil || !strings.Contains(err.Error(), "did not finish in time") || got != "?? b" {
		t.Fatalf("the two trees have %q: %v", got, err)
	}
}

func TestRemoveKeepsWhatAPersonMayHaveMade(t *testing.T) {
	tree, sh := project(t)
	create(t, tree)
	sh(`echo '*' >.git/info/exclude; mkdir build; echo same >build/old; cp -R build $TREE; cd $TREE; mkdir dist node_modules; touch build/a.o node_modules/a`)
	for _, name := range []string{"build/release.sh", "dist/notes", "coverage"} {
		sh(`echo mine >$TREE/` + name)
		if err := tree.Remove(t.Context()); err == nil || !strings.Contains(err.Error(), name) {
			t.Fatalf("with %s: %v", name, err)
		}
		sh(`rm $TREE/` + name)
	}
	if err := tree.Remove(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestACopyThatIsCutShortIsFinishedLater(t *testing.T) {
	tree, sh := project(t)
	create(t, tree)
	sh(`echo data | tee .worktreeinclude >.git/info/exclude; seq 200000 >data; echo mine >$TREE/notes`)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max}); err != nil { // no test runs beside this one
		t.Fatal(err)
	}
	_, cut := tree.Remake(t.Context(), "task", tree.Path)
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		t.Fatal(err)
	}
	if got := sh(`ls $TREE | xargs`); cut == nil || got != "a notes" || tree.Ready(t.Context()) {
		t.Fatalf("the tree has %q, or counts as ready, after: %v", got, cut)
	}
	if _, err := tree.Remake(t.Context(), "task", tree.Path); err != nil || !tree.Ready(t.Context()) {
		t.Fatalf("the tree is not ready: %v", err)
	}
	sh(`cmp data $TREE/data`)
}
