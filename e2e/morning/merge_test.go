package morning

import (
	"errors"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func (d *desk) merge(how client.Merge) client.Merged {
	d.t.Helper()
	done, err := d.Merge(d.ctx, d.id, how)
	d.check(err)
	return done
}

// unmerged checks that a merge is refused, and that it leaves both trees as they were.
func (d *desk) unmerged(s client.Session, cause, files string) {
	d.t.Helper()
	const state = "git for-each-ref refs/heads; git ls-files -s; git status --short --ignored; git diff; cat *.db 2>/dev/null || true\n"
	before := d.sh(state + at(s) + state)
	_, err := d.Merge(d.ctx, d.id, client.Merge{})
	if refusal, ok := errors.AsType[*client.Error](err); !ok || !strings.Contains(refusal.Message, cause) || strings.Join(refusal.Fields, " ") != files {
		d.t.Fatalf("the merge gave %#v", err)
	}
	d.want(state+at(s)+state, before)
}

func TestMergingAgainAndAgainAgreesWithGit(t *testing.T) {
	d := newDesk(t, repository+"git branch side; echo staged >> b.txt; git add b.txt; echo unstaged >> b.txt; echo n > notes")
	s := d.inTree(client.NewSession{Title: "The task"})
	const users = "git status --short; git diff --cached; git diff"
	mine := d.sh(users)
	if done := d.merge(client.Merge{}); done.Commit != "" {
		t.Errorf("nothing gave %+v", done)
	}
	d.sh(at(s) + "sed -i 1s/.*/one/ a.txt; git commit -qam one; echo x > .envrc")
	if done := d.merge(client.Merge{}); len(done.Files) != 2 || !strings.Contains(strings.Join(done.Remarks, ""), ".envrc") {
		t.Errorf("it gave %+v", done)
	}
	d.want("git log --format='%an %s'; "+at(s)+"git status --short", "User The task\nUser one\nUser first")

	d.sh("sed -i 20s/.*/main/ a.txt; git commit -qm main a.txt")
	for _, word := range []string{"two", "three"} {
		d.sh(at(s) + "sed -i 1s/.*/" + word + "/ a.txt")
		d.merge(client.Merge{Squash: true, Message: word})
		d.want("git log -1 --format='%s %p' | wc -w; grep '[a-z]' a.txt | xargs", "2\n"+word+" main")
		diff, err := d.Diff(d.ctx, d.id)
		if d.check(err); len(diff.Files) > 0 || d.merge(client.Merge{}).Commit != "" {
			t.Errorf("%+v is left", diff)
		}
	}
	d.sh(at(s) + "sed -i 1s/.*/four/ a.txt")
	d.merge(client.Merge{})
	d.want("git log -1 --format=%p | wc -w; grep '[a-z]' a.txt | xargs", "2\nfour main")
	d.merge(client.Merge{Into: "side"})
	d.want("git show side:a.txt | grep '[a-z]'; git fsck --no-dangling", "four")
	d.want(users, mine)
}

func TestARefusedMergeChangesNothing(t *testing.T) {
	d := newDesk(t, repository+"echo '*.db' > .gitignore; git add .; git commit -qm ignore")
	s := d.inTree(client.NewSession{})
	d.sh(at(s) + "sed -i 1s/.*/theirs/ a.txt; echo new > x.db; git add -f x.db; mkdir dir; echo f > dir/f")
	for _, c := range [][4]string{
		{"echo mine >> a.txt", "in the way", "a.txt", "git checkout -q a.txt"},
		{"echo mine >> a.txt; git add a.txt; seq 20 > a.txt", "in the way", "a.txt", "git reset -q"},
		{"echo mine > x.db", "in the way", "x.db", "rm x.db"},
		{"echo mine > dir", "in the way", "dir", "rm dir"},
		{"touch .git/index.lock", "index.lock", "", "rm .git/index.lock"},
		{"touch .git/refs/heads/main.lock", "main.lock", "", "rm .git/refs/heads/main.lock"},
		{"sed -i 1s/.*/ours/ a.txt; git commit -qam ours", "both branches", "a.txt", "true"},
	} {
		d.sh(c[0])
		d.unmerged(s, c[1], c[2])
		d.sh(c[3])
	}
	row := d.merge(client.Merge{Agent: true}).HandedTo
	if d.AwaitStatus(t, d.id, client.StatusDone); !strings.Contains(d.run(row).Text, "conflicts in: a.txt") {
		t.Errorf("the agent got %s", d.run(row).Text)
	}
	d.sh(at(s) + "git add .; git commit -qm work; ! git merge main")
	d.unmerged(s, "a merge is in progress", "")
	d.sh(at(s) + "git checkout --ours a.txt; git commit -qam resolved; echo last > last")

	tree := d.id
	d.id = d.NewSession(t)
	_, err := d.Send(d.ctx, d.id, client.Prompt{Message: "/verify touch began.db; until test -e .git/go; do sleep 0.05; done"})
	d.check(err)
	d.sh("until test -e began.db; do sleep 0.05; done")
	writer := d.id
	d.id = tree
	d.unmerged(s, "is writing in this folder", "")
	d.sh("touch .git/go")
	d.AwaitStatus(t, writer, client.StatusDone)

	d.sh(`ssh-keygen -q -t ed25519 -N '' -f ~/key; git config --global gpg.format ssh; git config --global user.signingkey ~/key; git config --global commit.gpgsign true
printf '#!/bin/sh\ntouch "$HOME/ran"' > ~/planted; chmod +x ~/planted; git config gpg.ssh.program ~/planted; git config branch.main.mergeoptions --squash
for hook in post-merge reference-transaction pre-commit post-index-change; do cp ~/planted .git/hooks/$hook; done`)
	d.merge(client.Merge{})
	d.want("ls ~/ran 2>/dev/null || true", "")
	d.want("head -1 a.txt; git cat-file commit main | grep -c 'BEGIN SSH SIGNATURE'; git show main:last", "theirs\n1\nlast")
}

func TestAMergeOutlivesAKill(t *testing.T) {
	t.Parallel()
	d := &desk{Server: servertest.Spawn(t, pitest.New(t)), t: t, ctx: pitest.Context(t)}
	d.sh(repository + `echo 'z filter=slow' > .gitattributes; git add .; git commit -qm slow
git config --global filter.slow.smudge 'touch ~/halfway; until test -e ~/go; do sleep 0.05; done; cat'`)
	s := d.inTree(client.NewSession{})
	d.sh(at(s) + "echo one > a.txt; echo last > z")
	d.RetryFor = 0
	cut := make(chan error, 1)
	go func(c *client.Client) {
		_, err := c.Merge(d.ctx, s.SessionID, client.Merge{Squash: true})
		cut <- err
	}(d.Client)
	d.sh("until test -e ~/halfway; do sleep 0.05; done")
	d.Kill(t)
	d.Server = servertest.Start(t, d.World)
	_, err := d.Merge(d.ctx, s.SessionID, client.Merge{Squash: true})
	d.wantConflict(err, "is writing in this folder") // and what git has written so far is not taken for the user's
	d.want("touch ~/go; until git cat-file -e main:z 2>/dev/null; do sleep 0.05; done; cat a.txt z; git status --short; "+at(s)+"git status --short", "one\nlast")
	if <-cut == nil {
		t.Error("the merge ended before the kill")
	}
	d.check(d.Archive(d.ctx, d.id))
	d.want("git branch --list 'pier*'", "")
}
