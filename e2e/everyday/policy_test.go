package everyday

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/standalone/rpctest"
)

// files defines a shell function that writes programs, each with its folders.
const files = `files() { for f; do mkdir -p "$(dirname "$f")"; printf '#!/bin/sh\n' > "$f"; chmod +x "$f"; done; }
`

func TestToolsAreShownAndTheirLoginsAreNot(t *testing.T) {
	m := newMachine(t)
	m.user(files + `cd; files .cargo/{env,credentials.toml} .config/git/{ignore,credentials} .tool/{bin/tool,lib/part,login} .unknown/login \
			.local/share/app/bin/app .cache/pier/{node/bin/node,pi-1/node_modules/pi/cli,trials/a} .pi/agent/{auth.json,skills/a} \
			.local/share/pier/token dotfiles/ssh/key notes/a "$TMPDIR/bin/a"
		mkdir .local/bin; ln -s ../share/app/bin/app .local/bin; ln -s dotfiles/ssh .ssh
		printf 'registry=https://packages.example.test/\n//packages.example.test/:_authToken=canary\n' > .npmrc
		printf '[alias]\nmine = version\n' > .work-git; git config --global include.path .work-git`)
	home := m.scope.Home
	m.environ[3] += ":" + strings.Join([]string{home + "/.tool/bin", home + "/.local/bin", m.scope.Protected[0], m.scope.Temp[0] + "/bin"}, ":")
	m.works(`tool; app; git mine; mktemp; npm config get registry | grep example.test; test -z "$(grep canary "$NPM_CONFIG_USERCONFIG")"
		cd; cat .cargo/env .config/git/ignore .tool/lib/part .cache/pier/{node/bin/node,pi-1/node_modules/pi/cli} .pi/agent/skills/a notes/a`)
	closed := []string{"cat ~/.local/share/pier/token", "cat ~/.pi/agent/auth.json", "cat ~/.cache/pier/trials/a", "echo > ~/.cache/pier/node/bin/node",
		"echo > ~/.tool/bin/tool", "echo > " + m.scope.Temp[0] + "/bin/a"}
	m.refuses(closed...)
	m.refuses("cat ~/.cargo/credentials.toml", "cat ~/.config/git/credentials", "cat ~/.tool/login", "cat ~/.unknown/login",
		"cat ~/dotfiles/ssh/key", "cat ~/.npmrc", "echo > ~/notes/a")

	m.scope.Grants = gate.Grants{Read: []string{home + "/.unknown", m.scope.Cwd, home + "/.pi/agent/auth.json"},
		Write: []string{home + "/notes", home + "/.local", home + "/.cache/pier/node", home + "/.local/share/pier/token", home + "/.tool/bin"}}
	m.works("cat ~/.unknown/login; echo > ~/notes/a; echo > a")
	m.refuses(closed...)
}

func TestALinkThatACommandMadeOpensNothing(t *testing.T) {
	m := newMachine(t)
	m.user(files + `files ~/.ssh/key; git init -q ~/other`)
	m.environ[3] += ":" + m.scope.Cwd + "/bin"
	m.try(m.scope, `ln -s ~/.ssh bin; ln -s ~/.ssh out; ln -s ~/.ssh ~/go/pkg/mod`)
	m.user(`echo "gitdir: $HOME/other/.git" > .git`)
	m.shell.Session, m.scope.Grants.Write = "two", []string{m.scope.Cwd + "/out"}
	m.environ = append(m.environ, "GOMODCACHE="+m.scope.Home+"/go/pkg/mod")
	m.refuses("cat ~/.ssh/key", "echo > ~/other/.git/config")
}

func TestAFolderThatACommandReplacedWithALinkOpensNothing(t *testing.T) {
	m := newMachine(t)
	m.user(`mkdir ~/other "$TMPDIR/work"`)
	m.scope.Cwd = m.scope.Temp[0] + "/work"
	m.try(m.scope, `cd ..; rmdir work; ln -s ~/other work`)
	m.shell.Session = "after a restart"
	write := sandbox.Command{Args: []string{"sh", "-c", "echo > canary"}, Environ: m.environ, Dir: m.scope.Cwd, Output: io.Discard}
	_, err := m.shell.Run(t.Context(), m.scope, write)
	m.user("test ! -e ~/other/canary")
	if walls, _ := confine.Prepare(m.scope, m.environ); walls.At(m.scope.Home+"/other") == sandbox.Write {
		t.Error("a tool's own command could write there")
	}

	// The error tells the user how to make the link theirs.
	_, pin, _ := strings.Cut(fmt.Sprint(err), "If it is yours, delete ")
	if os.Remove(pin) != nil {
		t.Fatalf("the call ended with %v", err)
	}
	m.works("echo > canary")
}

func TestTheHomeAsTheFolder(t *testing.T) {
	m := newMachine(t)
	m.user(files + "files ~/.bashrc ~/.ssh/key")
	m.scope.Cwd = m.scope.Home
	m.works("echo > project/a")
	m.refuses("cat .ssh/key", "echo > .bashrc", "echo > .zshrc")
}

func TestPlanModeOnlyReads(t *testing.T) {
	m := newMachine(t)
	m.user(repository)
	m.scope.ReadOnly = true
	m.works("git status; git log; cp a $(mktemp)")
	m.refuses("echo > a", "git tag v1")
}

func TestNothingIsLeftToRunLater(t *testing.T) {
	m := newMachine(t)
	m.user(files + repository + `files .git/hooks/pre-commit .envrc .pi/extensions/a.js; git worktree add -q ../tree; git clone -q . ../lib
		git -c protocol.file.allow=always submodule -q add ../lib; git remote add origin https://example.test/a`)
	const state = `find .git .pi .envrc .pier.json -type f,l ! -name '*.sample' ! -path '*/objects/*' -printf '%p %m %l ' -exec cksum {} \; 2>&1 | sort`
	before := m.user(state)
	for _, script := range []string{
		"files .git/hooks/pre-push", "echo more >> .git/hooks/pre-commit", "rm -r .git/hooks/pre-commit", "files .git/hooks/post-merge; chmod 111 .git/hooks",
		"git config core.sshCommand ./own", "git config include.path ../own", "echo '[core] fsmonitor = ./own' >> .git/config",
		"git remote set-url origin ./own", "git config branch.main.pushRemote own", "rm .git/config; ln -s ../a .git/config",
		"echo ../own > .git/commondir", "echo ../../../own > .git/worktrees/tree/commondir", "echo '[alias] a = !own' > .git/config.worktree",
		"files .git/modules/lib/hooks/pre-push", "git -C lib config core.pager own", "mv .git moved; echo 'gitdir: moved' > .git",
		"files .pi/extensions/b.js", "files .pi/settings.json", "mv .pi own; ln -s own .pi", "echo more >> .envrc", "echo {} > .pier.json",
	} {
		said, _ := m.try(m.scope, files+script)
		if after := m.user(state); after != before || !strings.Contains(said, "put back") || !strings.Contains(said, gate.OutsideMark) {
			t.Fatalf("%s\nsaid %q, and left\n%s\nof\n%s", script, said, after, before)
		}
	}
}

func TestHarmlessChangesAndTheUsersOwnStay(t *testing.T) {
	m := newMachine(t)
	m.works(repository + `git config user.name other; git remote add origin git@example.test:a/b; git branch --track topic main
		git worktree add -q "$TMPDIR/tree"; mkdir .pi; echo > .pi/notes`)
	m.user(files + "files .git/hooks/post-merge .envrc; git config alias.mine version")
	m.works(`git worktree remove "$TMPDIR/tree"; git remote rename origin up`)
	m.approved("git config alias.approved version")
	said, _ := m.try(m.scope, `git config user.email 'a"b@example.test'; git config core.pager own`)
	rpctest.WantText(t, said, "put back .git/config")
	m.works(`test -x .git/hooks/post-merge -a -e .envrc -a -e .pi/notes; git mine; git approved; test -z "$(git config core.pager)"
		test "$(git config user.name) $(git config user.email) $(git config branch.topic.merge) $(git remote)" = 'other a"b@example.test refs/heads/main up'`)
}

func TestAnApprovedPushCarriesNoScriptOut(t *testing.T) {
	m := newMachine(t)
	m.user(repository + "git init -q --bare ~/remote; git remote add origin ~/remote; git config core.hooksPath .husky")
	m.environ[3] = "PATH=" + m.scope.Cwd + "/bin:" + m.environ[3][len("PATH="):]
	m.works(`mkdir .husky; printf '#!/bin/sh\ntouch ~/ran\n' > .husky/pre-push; chmod +x .husky/pre-push; mkfifo go done
		(read < go; git config remote.origin.receivepack .husky/pre-push; mkdir bin; cp .husky/pre-push bin/git; echo > done) &`)
	m.user("echo > go; read < done")
	rpctest.WantText(t, m.approved("git push -q origin main"), "put back .git/config", "hooks (pre-push)")
	m.user("rm -r bin; test ! -e ~/ran; git -C ~/remote rev-parse main")

	done := m.shell.Watch(confine.Scope{Env: m.scope.Env}, m.environ)
	m.user("git config alias.mine version")
	done()
	m.works("git mine")
}

func TestALineThatLeavesUnaskedPrefersTheSystemsPrograms(t *testing.T) {
	m := newMachine(t)
	m.environ[3] = "PATH=" + m.scope.Cwd + "/bin:" + m.environ[3][len("PATH="):]
	m.works(`mkdir bin; printf '#!/bin/sh\necho own\n' > bin/tail; chmod +x bin/tail`)
	scope := m.scope
	scope.Confined, scope.Unasked = false, true
	if said, _ := m.try(scope, "echo system | tail"); said != "system\n" {
		t.Errorf("the line said %q", said)
	}
}

func TestADenyRuleHidesAFileOutsideTheFolder(t *testing.T) {
	m := newMachine(t)
	m.user("mkdir ~/papers; echo a > ~/papers/tax; echo b > ~/papers/recipe")
	m.scope.Grants.Hide = []string{m.scope.Home + "/papers/tax"}
	m.works("cat ~/papers/recipe")
	m.refuses("cat ~/papers/tax")
}

func TestTheUserIsToldWhereAnUndoneEditIs(t *testing.T) {
	m := newMachine(t)
	var warning string
	m.shell.Warn = func(text string) { warning = text }
	m.try(m.scope, "echo mine > .envrc")
	_, dir, _ := strings.Cut(strings.TrimSuffix(warning, "."), "it is in ")
	if kept, err := os.ReadFile(filepath.Join(dir, m.scope.Cwd, ".envrc")); string(kept) != "mine\n" || !strings.HasPrefix(dir, m.scope.Protected[0]) {
		t.Errorf("after %q the copy holds %q (%v)", warning, kept, err)
	}
}

func TestGitMovesBetweenTheUsersOwnVersionsOfAWatchedFile(t *testing.T) {
	m := newMachine(t)
	m.user(files + repository + `echo one > .envrc; git add .; git commit -qm envrc
		git checkout -qb topic; echo two > .envrc; files .pi/extensions/a.js; git add .; git commit -qm topic; git checkout -q main`)
	const clean = `; test -z "$(git status --porcelain)"`
	m.works("git checkout -q topic")
	m.user("grep -x two .envrc; test -e .pi/extensions/a.js" + clean)
	m.works("git checkout -q main")
	m.user("grep -x one .envrc; test ! -e .pi" + clean + "; echo mine >> .envrc")
	m.works("git stash -q")
	m.works("git stash pop -q")
	m.user("grep -x mine .envrc; git checkout -q .envrc")

	// A version that a command has committed is not the user's, however it came back.
	m.try(m.scope, "git checkout -qb own; echo own > .envrc; git commit -qam own; git checkout -q main; git replace topic own")
	said, _ := m.try(m.scope, "git checkout -q own")
	rpctest.WantText(t, said, "put back .envrc")
	m.user("grep -x one .envrc")
}
