package morning

import (
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

// wordsOf prints the lines with words that a git command adds, and so none of the numbers.
func wordsOf(command string) string { return command + " | sed -n 's/^+\\([a-z]\\)/\\1/p' | xargs" }

// ends checks a row's outcome and what it says.
func (d *desk) ends(rowID, outcome, says string) client.Run {
	d.t.Helper()
	run := d.run(rowID)
	if run.Outcome != outcome || !strings.Contains(run.Detail, says) {
		d.t.Fatalf("%s is %s, and says %q; want %s and %q", run.Text, run.Outcome, run.Detail, outcome, says)
	}
	return run
}

// commits runs rows and then /commit, which must succeed.
func (d *desk) commits(says string, texts ...string) client.Run {
	d.t.Helper()
	return d.ends(d.work(append(texts, "/pier:commit")...)[len(texts)], "done", says)
}

func (d *desk) tryAgain() {
	d.t.Helper()
	_, err := d.Operate(d.ctx, d.id, queue.Operation{Type: queue.OpResume})
	d.check(err)
	d.Await(d.t, d.id, func(s client.Session) bool { return s.Status == client.StatusDone || s.Status == client.StatusParked })
}

func (d *desk) setHook(name, script string) {
	d.t.Helper()
	d.sh("mkdir -p .git/hooks; cat > .git/hooks/" + name + " <<'END'\n#!/bin/sh\n" + script + "\nEND\nchmod +x .git/hooks/" + name)
}

func TestCommitTakesTheRowsChangesAndLeavesTheUsers(t *testing.T) {
	d := newDesk(t, repository+"sed -i 5s/.*/staged/ a.txt; git add a.txt; sed -i 15s/.*/unstaged/ a.txt; echo mine > notes; echo draft > draft")
	usersStay := func() {
		t.Helper()
		d.want(wordsOf("git diff --cached"), "staged")
		d.want(wordsOf("git diff"), "unstaged")
		d.want("git status --short | xargs", "MM a.txt ?? moved ?? notes")
	}
	run := d.commits("cannot be parted from yours: moved, notes.",
		"## Fix the **parser**\n# stays\n!bash sed -i 1s/.*/one/ a.txt; git mv b.txt 'c d.txt'; echo more >> notes; mv draft moved; echo early > new; git add new; echo late > new")
	d.want("git log -1 --format='%H %an %s'; git log -1 --format=%b | head -1", run.Commit+" User Fix the parser\n# stays")
	d.want(wordsOf("git show --format="), "one late")
	usersStay()

	// The same line again and again, in a file that has the user's changes throughout.
	for _, text := range []string{"two", "three"} {
		d.commits(text, "Say "+text+"\n!bash sed -i 1s/.*/"+text+"/ a.txt")
		d.want(wordsOf("git show --format="), text)
	}
	usersStay()
	d.commits("Nothing to commit.")

	// The user takes one of a row's two changes back.
	d.work("!bash sed -i '10s/.*/kept/; 20s/.*/unwanted/' a.txt")
	d.sh("sed -i s/unwanted/20/ a.txt")
	d.ends(d.work("/commit It's $HOME `x`")[0], "done", "It's $HOME `x`")
	d.want(wordsOf("git show --format="), "kept")
	usersStay()

	d.sh("git checkout -q --detach")
	d.commits("detached", "!bash echo first > new; git commit -qm own new; echo second > new")
	d.want(wordsOf("git show --format="), "second")
	usersStay()
}

func TestCommitWithHooksAndObstacles(t *testing.T) {
	d := newDesk(t, "echo mine > notes")
	row := d.work("/pier:commit")[0]
	d.ends(row, "failed", "not in a git repository")
	d.sh("git init -q; git config user.useConfigOnly true")
	d.tryAgain()
	d.ends(row, "done", "Nothing to commit.")

	row = d.work("!bash echo ugly > f", "/pier:commit")[1]
	d.ends(row, "failed", "does not know who you are")
	d.sh(identity + "touch .git/index.lock")
	d.tryAgain()
	d.ends(row, "failed", "index.lock")
	d.sh("rm .git/index.lock; touch .git/MERGE_HEAD")
	d.tryAgain()
	d.ends(row, "failed", "a merge is in progress")
	d.sh("rm .git/MERGE_HEAD")
	d.setHook("pre-commit", "if grep -q ugly f; then echo tidy > f; echo reformatted; exit 1; fi")
	d.tryAgain()
	d.ends(row, "failed", "reformatted")
	d.want("git status --short | xargs; git log --all; ls .git | grep pier-commit || true", "?? f ?? notes")
	d.tryAgain()
	d.want("git show HEAD:f; git status --short", "tidy\n?? notes")

	d.setHook("pre-commit", "echo pretty > f; git add -A")
	d.commits("taken out of the commit again: notes.", "!bash echo plain > f")
	d.want("git show HEAD:f; git status --short; git rev-list --count HEAD", "pretty\n?? notes\n2")

	// A commit between two requests of a row, which then goes on in the same line.
	d.sh("rm .git/hooks/pre-commit")
	_, err := d.Stage(d.ctx, d.id, client.Plan{Rows: []client.PlanRow{
		{Text: "!bash echo half > f\n!bash echo whole > f"}, {Text: "/pier:commit Half", Lane: queue.Steer},
	}})
	d.check(err)
	d.AwaitStatus(t, d.id, client.StatusDone)
	d.commits("")
	d.want("git show HEAD~:f HEAD:f; git status --short", "half\nwhole\n?? notes")

	// A signed commit, from a subfolder and in plan mode.
	d.sh(`mkdir sub; ssh-keygen -q -t ed25519 -N '' -f ~/key; git config --global gpg.format ssh
		git config --global user.signingKey ~/key; git config --global commit.gpgSign true`)
	d.id, err = d.Create(d.ctx, client.NewSession{Cwd: d.Cwd + "/sub", Mode: "plan"})
	d.check(err)
	d.commits("", "/pier:verify echo x > g")
	d.want("git show --format= --name-only; git cat-file commit HEAD | grep -c ^gpgsig; git status --short", "sub/g\n1\n?? notes")
}

func TestACommitThatIsKilledIsMadeOnce(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	d := &desk{Server: servertest.Spawn(t, w), t: t, ctx: pitest.Context(t)}
	d.sh(repository + "echo mine >> b.txt; mkfifo .git/reached")
	d.setHook("pre-commit", "sed -i s/ugly/pretty/ a.txt; git add a.txt")
	d.setHook("post-commit", "echo > .git/reached; while test -e .git/reached; do sleep 0.05; done")
	d.id = d.NewSession(t)
	d.work("!bash echo ugly >> a.txt")
	staged, err := d.Stage(d.ctx, d.id, client.Plan{Rows: []client.PlanRow{{Text: "/pier:commit Once"}}})
	d.check(err)
	d.sh("cat .git/reached")
	d.Kill(t)
	d.sh("rm .git/reached")
	d.Server = servertest.Spawn(t, w)
	d.AwaitStatus(t, d.id, client.StatusParked)
	d.tryAgain()
	run := d.ends(staged.RowIDs[0], "done", "Once")
	d.want("git rev-parse HEAD; git rev-list --count HEAD; git status --short; git show HEAD:a.txt | tail -1", run.Commit+"\n2\n M b.txt\npretty")
}
