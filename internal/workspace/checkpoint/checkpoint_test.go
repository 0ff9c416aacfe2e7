package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRowsAreReviewedAndUndone(t *testing.T) {
	const edit, edited = "echo x >> a", "modified a +1 -0"
	for name, c := range map[string]struct{ before, cwd, row, want string }{
		"earlier work":      {before: clean + "echo x >> a; echo y >> b; echo z > c", row: edit, want: edited},
		"work undone":       {before: clean + "echo x >> a; rm b; echo z > c", row: "git checkout -q .; rm c", want: "modified a +0 -1; added b +1 -0; deleted c +0 -1"},
		"a commit":          {before: clean + "echo y >> b", row: edit + commitAll, want: edited},
		"no commit yet":     {before: "git init -q; echo old > a", row: "echo new > b" + commitAll, want: "added b +1 -0"},
		"only a touch":      {before: clean + "echo x > c", row: "touch a c"},
		"no text":           {before: clean, row: `printf '\0' > bin; ln -s /dev/zero link; mkfifo pipe; : > empty`, want: "added bin +0 -0; added empty +0 -0; added link +1 -0"},
		"a long diff":       {before: clean + "seq 30000 > aa" + commitAll, row: "rm aa; echo y >> b", want: "deleted aa +0 -30000 cut; modified b +1 -0"},
		"out of the index":  {before: clean, row: "git rm -q --cached a b;" + edit, want: edited},
		"an orphan":         {before: clean, row: "git checkout -q --orphan other;" + edit, want: edited},
		"an unmerged index": {before: clean + "git checkout -qb other; echo x > a" + commitAll + "git checkout -q main; echo y > a" + commitAll, row: "git merge other || true", want: "modified a +4 -0"},
		"a folder to link":  {before: clean + "mkdir d; echo 1 > d/f" + commitAll, row: "mv d e; ln -s e d", want: "added d +1 -0; renamed e/f +0 -0"},
		"new attributes":    {before: clean, row: `echo 'a eol=crlf' > .gitattributes; printf 'one\r\nx\r\n' > a`, want: "added .gitattributes +1 -0; " + edited},
		"newly ignored":     {before: clean + "echo 1 > c", row: "echo c >> .gitignore", want: "modified .gitignore +1 -0"},
		"no longer ignored": {before: clean + "echo 1 > ignored; sleep 0.05", row: ": > .gitignore", want: "modified .gitignore +0 -1"},
		"no git":            {before: "echo 1 > a", row: edit, want: edited},
		"sparse":            {before: clean + "mkdir in out; echo 1 > in/f; echo 2 > out/f" + commitAll + "git sparse-checkout set --sparse-index in", row: edit + "; echo > in/g; mkdir new; echo > new/g", want: edited + "; added in/g +1 -0; added new/g +1 -0"},
		"a split index":     {before: clean + "git config core.splitIndex true; git update-index --split-index", row: edit, want: edited},
		"SHA-256":           {before: "git init -q --object-format=sha256;" + clean, row: edit + "; echo > c", want: edited + "; added c +1 -0"},
		"a linked worktree": {before: clean + "git worktree add -q ../linked", cwd: "../linked", row: edit, want: edited},
		"a subfolder":       {before: clean + "mkdir sub", cwd: "sub", row: "echo > c; echo x >> ../a", want: "modified ../a +1 -0; added c +1 -0"},
		"an ignored folder": {before: clean + "mkdir ignored; echo 1 > ignored/a", cwd: "ignored", row: edit, want: edited},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.before)
			p.Cwd = filepath.Join(p.Cwd, c.cwd)
			before := p.files()
			f, kept := p.script(c.row)
			p.sh("git --git-dir " + kept.Repository + " gc -q --prune=now; echo later > later")
			gits := p.gits()
			p.want("review", summary(p.review(f, kept)), c.want)
			p.want("conflicts", p.undo(kept), "")
			p.sh("rm later")
			p.want("undone", p.files(), before)
			p.want("git's data", p.gits(), gits)
		})
	}
}

func TestUndoSparesWhatNoCheckpointHolds(t *testing.T) {
	for name, c := range map[string]struct{ row, later, want string }{
		"an ignored file":        {"rm b", "echo b >> .gitignore; echo mine > b", "b"},
		"one in a folder":        {"rm b; mkdir b; echo > b/new", "echo mine > b/ignored", "b"},
		"a file that grew":       {"echo x >> a", "truncate -s 33M a", "a"},
		"an overlooked edit":     {"echo x >> a; git add a", "git update-index --assume-unchanged a; echo mine >> a", "a"},
		"an edit that's skipped": {"echo x >> a; git add a", "git update-index --skip-worktree a; echo mine >> a", "a"},
		"a pipe":                 {"echo x >> a", "rm a; mkfifo a", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, clean)
			_, kept := p.script(c.row)
			p.sh(c.later)
			before := p.files()
			p.want("conflicts", p.undo(kept), c.want)
			p.want("files", p.files(), before)
		})
	}
}

func TestFinishSparesWhatChangedMeanwhile(t *testing.T) {
	p := newProject(t, clean)
	f, c := p.script("echo x | tee -a a b c d; rm .gitignore")
	p.sh("echo mine | tee a c .gitignore; echo half > " + draft)
	check(f.Finish(t.Context(), c.After, c.Before))
	p.want("files", p.sh("ls -A | LC_ALL=C sort | xargs; cat a b c .gitignore | xargs"), ".git .gitignore a b c\nmine two mine mine")
}

func TestNamesThatJSONChanges(t *testing.T) {
	p := newProject(t, clean+`truncate -s 33M "$(printf 'big\351')"`)
	f, c := p.script(`echo small > big*; echo small > "$(printf 'big\351')"; rm -f 'big*'; echo > "$(printf 'new\351')"`)
	p.want("review", summary(p.review(f, c)), "added new\xe9 +1 -0")
	p.want("one file undone", must(f.Overlay(t.Context(), c.After, c.Before, []string{"new\uFFFD"})), c.Before)
}

func TestDiff(t *testing.T) {
	p := newProject(t, clean+"seq 20 > a"+commitAll+"(seq 9; printf end) > a; rm b; echo c > c; echo d > d")
	gits := p.gits()
	must(Diff(t.Context(), p.Place, ""))
	p.sh("echo d >> .gitignore")
	diff := must(Diff(t.Context(), p.Place, ""))
	p.want("diff", diff.Branch+" "+summary(diff.Files), "main modified .gitignore +1 -0; modified a +1 -11; deleted b +0 -1; added c +1 -0")
	p.want("git's data", p.gits(), gits)
	for _, f := range diff.Files {
		p.sh("git apply --reverse <<'END'\ndiff --git a/" + f.Path + " b/" + f.Path + "\n" + f.Diff + "END")
	}
	p.want("left", p.sh("git status --porcelain"), "?? d")
	p.sh("rm -rf .git")
	if diff := must(Diff(t.Context(), p.Place, "")); diff.Git || diff.Files == nil || len(diff.Files) > 0 {
		t.Errorf("outside git: %+v", diff)
	}
}

func TestTrackedChangesComeFirst(t *testing.T) {
	p := newProject(t, clean+fmt.Sprintf("echo > z; git add z; git commit -qm z; echo x >> z; seq %d | xargs touch; mkdir -p gen/x; cd gen/x; seq %d | xargs touch", maxChanges+2, maxNewFiles))
	diff := must(Diff(t.Context(), p.Place, ""))
	p.want("diff", fmt.Sprint(len(diff.Files), diff.Omitted, diff.Remarks, summary(diff.Files[maxChanges-1:])), "2000 3 [Too many new files to track in: gen/x.]modified z +1 -0")
}

func TestFoldersThatMoveOrGo(t *testing.T) {
	for name, script := range map[string]string{"in git": clean, "outside": "echo one > a"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, script)
			_, c := p.script("echo x >> a")
			p.sh("mv ../project ../moved")
			if f, err := Reopen(t.Context(), p.Place, c); name == "outside" {
				p.want("review", summary(p.review(must(f, err), c)), "modified a +1 -0")
			} else if !errors.Is(err, ErrGone) {
				t.Errorf("got %v", err)
			}
			p.Cwd = filepath.Join(p.Cwd, "../moved")
			p.want("undone", p.undo(c)+p.sh("cat a"), "one")
		})
	}
}

func TestFailuresSayWhy(t *testing.T) {
	cases := map[string]struct{ script, want string }{
		"a corrupt index": {"echo broken > .git/index", "index file smaller than expected"},
		"a slow filter":   {"git config --global filter.slow.clean 'sleep 60'; echo 'a filter=slow' > .gitattributes", "deadline exceeded"},
		"no room":         {`seq 9000 > c; mkdir ../bin; printf '#!/bin/sh\ntrap "" XFSZ; ulimit -f 1; exec %s "$@"' "$(command -v git)" > ../bin/git; chmod +x ../bin/git`, "File too large"},
		"another owner":   {`mkdir ../bin; printf '#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec %s "$@"' "$(command -v git)" > ../bin/git; chmod +x ../bin/git`, "dubious ownership"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, clean+"echo x >> a;"+c.script)
			p.Environ = append(p.Environ, "PATH="+filepath.Dir(p.Cwd)+"/bin:"+os.Getenv("PATH"))
			ctx, cancel := context.WithTimeout(t.Context(), map[bool]time.Duration{true: time.Second, false: time.Minute}[name == "a slow filter"])
			defer cancel()
			if _, err := Diff(ctx, p.Place, ""); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v", err)
			}
			p.want("left", p.sh("find .. -name 'temp-*' -o -name '*.lock'"), "")
		})
	}
}

func TestAWarmIndexOutlastsGC(t *testing.T) {
	p := newProject(t, clean+"mkdir d; echo new > d/c; touch -t 200001010000 d/c")
	tree := must(p.open().Take(t.Context())).Tree
	p.sh("git gc -q --prune=now")
	p.want("tree", must(p.open().Take(t.Context())).Tree, tree)
	p.want("content", p.sh("git show "+tree+":d/c"), "new")
}

func TestSubmodulesAndClones(t *testing.T) {
	p := newProject(t, withSubmodule+"git clone -q ../lib clone")
	const remark = "[An undo leaves alone what changed in a submodule or nested repository: %s.]"
	for _, step := range []struct{ row, want, in string }{
		{"echo x >> clone/s", "", "clone"},
		{"echo x > sub/new", "", "sub"},
		{"echo x >> sub/s", "modified sub +0 -0", "sub"},
		{"echo x >> sub/s", "modified sub +0 -0", "sub"},
		{"cd sub" + commitAll + "echo x >> s", "modified sub +1 -1", "sub"},
	} {
		f, c := p.script(step.row)
		p.want(step.row, summary(p.review(f, c))+fmt.Sprint(f.NestedRemarks(c)), step.want+fmt.Sprintf(remark, step.in))
		var counts, patch string
		for _, file := range must(Diff(t.Context(), p.Place, "")).Files {
			counts, patch = fmt.Sprintf("%d\t%d\t%s", file.Added, file.Removed, file.Path), patch+file.Diff
		}
		p.want("diff", counts+patch, p.sh("git diff --numstat")+indexLines.ReplaceAllString(p.sh("git diff; echo"), ""))
	}
	f, c := p.script("echo x >> a")
	p.want("beside them", summary(p.review(f, c))+fmt.Sprint(f.NestedRemarks(c)), "modified a +1 -0[]")
	_, c = p.script("echo y >> a; cd sub" + commitAll)
	head := p.sh("cd sub; echo x >> s" + commitAll + "git rev-parse HEAD")
	p.want("undone", p.undo(c)+p.sh("cat a | xargs; git -C sub rev-parse HEAD"), "one x\n"+head)
}

func TestGitRunsNothingThatTheRepositoryNames(t *testing.T) {
	p := newProject(t, withSubmodule+"seq 20 > a"+commitAll+"git clone -q ../lib clone")
	p.Environ = append(p.Environ, "PATH="+os.Getenv("PATH")+":"+p.Cwd+"/.git/bin")
	f, c := p.script(`sed s/^1$/one/ a > c; mv c a; echo x | tee -a sub/s clone/s; echo y | tee sub/s clone/s; canary=$PWD/.git/bin/canary; mkdir .git/bin
		printf '#!/bin/sh\ntouch %s/ran\ncat\n' "$HOME" > $canary; chmod +x $canary; cp $canary .git/bin/git; cp $canary .git/bin/git-crypt
		for dir in . sub clone; do (cd $dir; own=$(git rev-parse --git-dir); mkdir -p $own/info $own/hooks
			printf '* filter=x=y merge=m diff=d\n.gitignore filter=known\n' > $own/info/attributes; touch .gitignore
			for hook in post-checkout post-index-change reference-transaction pre-auto-gc; do cp $canary $own/hooks/$hook; done
			for key in filter.x=y.clean filter.x=y.smudge merge.m.driver diff.d.textconv diff.d.command diff.external gpg.program core.fsmonitor; do git config $key $canary; done
			git config filter.x=y.required true; git config commit.gpgSign true; git config filter.known.clean 'git-crypt clean')
		done`)
	shell := *p
	p.Environ = append(p.Environ[:len(p.Environ):len(p.Environ)], "PATH="+p.Cwd+"/.git/bin:"+os.Getenv("PATH"))
	p.want("review", summary(p.review(f, c)), "modified a +1 -1; modified sub +0 -0")
	p.want("diff", summary(must(Diff(t.Context(), p.Place, "")).Files), "modified a +1 -1; modified sub +0 -0")
	shell.sh("cp a ../a; echo later >> a")
	p.want("the merge driver's file", p.undo(c), "a")
	shell.sh("cp ../a a")
	p.want("undone", p.undo(c)+shell.sh("head -1 a"), "1")
	p.want("canary", shell.sh("ls ../ran 2>/dev/null || echo silent"), "silent")
	p.want("with plain git", shell.sh("git status >/dev/null 2>&1 || true; ls ../ran"), "../ran")
}

func TestNoCheckpointIsTakenOnceThePlaceIsRefused(t *testing.T) {
	p := newProject(t, clean)
	var refusal error
	p.Check = func() error { return refusal }
	f := p.open()
	refusal = errors.New("it leads elsewhere")
	_, opening := Open(t.Context(), p.Place)
	if _, taking := f.Take(t.Context()); !errors.Is(opening, refusal) || !errors.Is(taking, refusal) {
		t.Errorf("opening gave %v, and a look at the open folder %v", opening, taking)
	}
}
