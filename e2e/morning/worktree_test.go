package morning

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// inTree makes the desk's session a new one in a worktree, of the project unless it names a folder.
func (d *desk) inTree(n client.NewSession) client.Session {
	d.t.Helper()
	if n.Worktree = true; n.Cwd == "" {
		n.Cwd = d.Cwd
	}
	id, err := d.Create(d.ctx, n)
	d.check(err)
	d.id = id
	return d.described()
}

func (d *desk) described() client.Session {
	d.t.Helper()
	s, err := d.Session(d.ctx, d.id)
	d.check(err)
	return s
}

func (d *desk) warned(part string) {
	d.t.Helper()
	if all := strings.Join(d.described().Warnings, "\n"); !strings.Contains(all, part) {
		d.t.Fatalf("no warning has %q: %s", part, all)
	}
}

// at begins a script that runs in a session's folder.
func at(s client.Session) string { return "cd '" + s.Cwd + "'\n" }

const withModule = `git init -q ../lib; (cd ../lib; echo lib > l; git add l; git commit -qm lib)
git -c protocol.file.allow=always submodule -q add ../lib lib; git commit -qm module; rm -rf ../lib
`

func TestAWorktreeIsReadyToWorkIn(t *testing.T) {
	d := newDesk(t, repository+withModule+`git branch pier; mkdir .pi keys; echo "Words of the project." > .pi/APPEND_SYSTEM.md
printf '.env*\nkeys/\n*.log\n:odd\n' > .gitignore; printf '.env*\n!.env.no\nkeys/\nloose\n:odd\n' > .worktreeinclude; git add .; git commit -qm more
echo s > .env; chmod 600 .env; touch .env.no x.log loose :odd; echo k > 'keys/a b'; ln -s ../a.txt keys/link
printf '#!/bin/sh\ntouch "$HOME/hook"; exit 1' > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
	pitest.WriteFile(t, filepath.Join(transcript.AgentDir(d.Environ), "trust.json"), fmt.Sprintf(`{%q: true}`, d.Cwd))
	servertest.Configure(t, d.World, fmt.Sprintf(`{"worktree": {"setup": "false"}, "projects": {%q: {"worktree": {"setup":
		"echo fetching; until test -e keys/go; do sleep 0.05; done; echo made > made"}}}}`, d.Cwd))
	s := d.inTree(client.NewSession{})
	row, err := d.Send(d.ctx, d.id, client.Prompt{Message: "!bash cp made Größe"})
	d.check(err)
	d.want(at(s)+"find . -name .git -prune -o ! -type d -print | cut -c3- | LC_ALL=C sort | xargs; stat -c %a .env; readlink keys/link; git status --short; ls ~/hook 2>/dev/null || true",
		".env .gitignore .gitmodules .pi/APPEND_SYSTEM.md .worktreeinclude :odd a.txt b.txt keys/a b keys/link lib/l\n600\n../a.txt")
	d.warned("lacks the uncommitted work")
	d.Await(t, d.id, func(s client.Session) bool {
		return s.Wait != nil && s.Wait.Reason == "Setting up the worktree: fetching"
	})
	d.sh(at(s) + "touch keys/go")
	s = d.AwaitStatus(t, d.id, client.StatusDone)
	d.want(at(s)+"git branch --show-current", "pier-bash-cp-made-größe")
	if files := d.run(row).Files; len(files) != 1 || files[0].Path != "Größe" || s.Worktree.Branch != "pier-bash-cp-made-größe" || s.SkippedResources {
		t.Fatalf("the task changed %v in %+v", files, s)
	}

	d.sh(at(s) + "git add .; git commit -qm work; echo more >> a.txt")
	d.sh("echo later > later; git add later; git commit -qm later")
	diff, err := d.Diff(d.ctx, d.id)
	if d.check(err); len(diff.Files) != 3 || diff.Base != "main" {
		t.Errorf("the diff is %+v", diff)
	}
	for folder, want := range map[string]int{d.Cwd: 2, s.Cwd: 1} {
		page, err := d.Sessions(d.ctx, client.SessionQuery{Cwd: folder})
		if d.check(err); len(page.Sessions) != want {
			t.Errorf("%s lists %d sessions", folder, len(page.Sessions))
		}
	}

	servertest.Configure(t, d.World, `{"worktree": {"setup": "echo no such package; exit 3"}}`)
	d.id, err = d.Fork(d.ctx, d.id, "")
	d.check(err)
	fork := d.AwaitStatus(t, d.id, client.StatusParked)
	const content = "git rev-parse HEAD; git status --short; cat .env lib/l a.txt"
	if d.want(at(fork)+content, d.sh(at(s)+content)); fork.Cwd == s.Cwd || !strings.Contains(fork.PauseReason, "no such package") {
		t.Errorf("the fork is %+v", fork)
	}
}

func TestAWorktreeThatCannotBeMadeLeavesNothing(t *testing.T) {
	d := newDesk(t, identity+"git init -q")
	refuses := func(n client.NewSession, cause string) {
		t.Helper()
		n.Cwd, n.Worktree = d.Cwd, true
		if _, err := d.Create(d.ctx, n); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%+v gave %v", n, err)
		}
		d.want(`git branch --list 'pier*'; git worktree list | wc -l; ls -d "$PWD.worktrees" 2>/dev/null || true`, "1")
	}
	refuses(client.NewSession{}, "no commit yet")
	d.sh(repository + "git branch old; echo '* filter=broken' > .gitattributes; git add .; git commit -qm second")
	for _, base := range []string{"nope", "--detach", "^main", "main:a.txt", "@{9}"} {
		refuses(client.NewSession{Base: base}, "no such branch or commit")
	}
	d.sh("git config --global filter.broken.smudge false; git config --global filter.broken.required true")
	refuses(client.NewSession{}, "filter")

	for _, branch := range []string{"pier/修复-the-bug", "pier/修复-the-bug-2"} {
		if s := d.inTree(client.NewSession{Base: "old", Title: "修复: the bug.."}); s.Worktree.Branch != branch || s.Worktree.Base != "old" {
			t.Errorf("the tree is %+v", s.Worktree)
		}
	}
	for range 2 {
		d.Raw(t, "POST /api/sessions", fmt.Sprintf(`{"cwd":%q,"worktree":true,"base":"old"}`, d.Cwd), "Idempotency-Key", "once")
	}
	d.want("git worktree list | wc -l", "4")
}

func TestArchivingKeepsATreeThatHoldsAnything(t *testing.T) {
	d := newDesk(t, repository+withModule+`printf '.env\nnode_modules\n*.db\n' > .gitignore; echo .env > .worktreeinclude; git add .; git commit -qm more; echo s > .env`)
	s := d.inTree(client.NewSession{Title: "task"})
	restore := func() {
		t.Helper()
		_, err := d.Update(d.ctx, d.id, client.SessionPatch{Archived: new(false)})
		d.check(err)
	}
	for _, c := range [][3]string{
		{"echo x >> a.txt", "uncommitted work: a.txt", "git checkout -q a.txt"},
		{"git init -q inner", "uncommitted work: inner/", "rm -rf inner"},
		{"echo x >> lib/l", "uncommitted work: lib/l", "git -C lib checkout -q l"},
		{"git -C lib tag t $(git -C lib commit-tree -m x HEAD^{tree})", "submodule lib has commits", "git -C lib tag -d t"},
		{"echo x >> a.txt; git commit -qam x", "not in main", "git reset -q --hard main"},
		{"echo x >> a.txt; git stash -q", "stash", "git stash drop"},
		{"git checkout -q --detach", "no longer on", "git checkout -q pier/task"},
		{"echo x > data.db", "data.db", "rm data.db"},
		{"echo t > .env", ".env", "echo s > .env"},
		{"git update-index --assume-unchanged a.txt; echo x >> a.txt", "a.txt", "seq 20 > a.txt"},
	} {
		d.sh(at(s) + c[0])
		d.check(d.Archive(d.ctx, d.id))
		d.warned(c[1])
		d.sh(at(s) + c[2])
		restore()
	}
	other, err := d.Create(d.ctx, client.NewSession{Cwd: s.Cwd})
	d.check(err)
	d.check(d.Archive(d.ctx, d.id))
	d.warned(other)
	d.check(d.Archive(d.ctx, other))
	restore()

	row, err := d.Send(d.ctx, d.id, client.Prompt{Message: "!bash mkdir node_modules; echo x | tee node_modules/x > new"})
	d.check(err)
	d.AwaitStatus(t, d.id, client.StatusDone)
	_, err = d.Merge(d.ctx, d.id, client.Merge{Squash: true})
	d.check(err)
	d.sh("echo mine > new; git commit -qam later")
	d.check(d.Archive(d.ctx, d.id))
	d.want(`git branch --list 'pier*'; git worktree list | wc -l; git -C lib status --short; ls -d "$PWD.worktrees" 2>/dev/null || true`, "1")
	if files := d.run(row).Files; !d.described().Worktree.Removed || len(files) != 1 || !strings.Contains(files[0].Diff, "+x") {
		t.Errorf("the review is %+v", files)
	}

	servertest.Configure(t, d.World, `{"worktree": {"setup": "mkdir node_modules"}}`)
	restore()
	for i, want := range []string{"s\nmine", "s\nmine\nmine"} {
		_, err = d.Send(d.ctx, d.id, client.Prompt{Message: "!bash ls node_modules && cat new >> seen; git add seen; git commit -qm seen"})
		d.check(err)
		d.AwaitStatus(t, d.id, client.StatusDone)
		if d.want(at(s)+"cat .env seen", want); i == 0 {
			d.check(os.RemoveAll(s.Cwd))
		}
	}
	d.warned("made again from the branch pier/task")
}
