package everyday

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pier/pier/internal/standalone/rpctest"
)

const (
	makeJob = `echo 'int main(void) { return 0; }' > main.c; printf 'check: main\n\t./main\n' > Makefile; make CC=gcc check`
	npmJob  = `mkdir dep; echo '{"name": "dep", "version": "1.0.0"}' > dep/package.json; echo 'module.exports = 42' > dep/index.js
		tar czf dep.tgz dep; echo '{"scripts": {"test": "node -p \"require(process.argv[1])\" dep"}}' > package.json
		npm install --offline --no-audit ./dep.tgz; npm test | grep -x 42; test -d ~/.npm/_cacache`
	gitJob = `git switch -qc topic; echo two > b; git add b; git commit -qm two; git switch -q -; echo three > c; git add c; git commit -qm three
		git rebase -q topic; echo four >> a; git stash -q; git stash pop -q; git gc -q; test "$(git log --format=%s | xargs)" = 'three two one'`
)

// work is what TestEverydayWork has each user do, at each version of Landlock.
var work = map[string]func(*testing.T){
	"toolchains":                                            toolchains,
	"git in a worktree and a subfolder":                     gitInAWorktree,
	"Chromium under Playwright":                             chromium,
	"PostgreSQL on loopback and by its socket":              postgres,
	"a dev server outlives its call":                        devServer,
	"the agent's tmux is not the user's":                    tmux,
	"commits are signed with a key that scripts cannot see": signing,
}

func toolchains(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"go": `go mod init example.test/m; echo 'package main; func main() { println("built") }' > main.go
			echo 'package main; import "testing"; func TestMain(*testing.M) { main() }' > main_test.go
			go build; ./m; go test -vet=off; test -d ~/.cache/go-build/00; touch "$(go env GOPATH)/pkg/open"`,
		"npm":  npmJob,
		"make": makeJob,
		"git":  repository + gitJob,
		"venv": `python3 -m venv .venv; mkdir -p w/dep-1.dist-info; cd w; echo 'x = 42' > dep.py; cd dep-1.dist-info; touch RECORD
			printf 'Metadata-Version: 2.1\nName: dep\nVersion: 1\n' > METADATA; printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > WHEEL
			cd ..; python3 -m zipfile -c ../dep-1-py3-none-any.whl *; cd ..
			.venv/bin/pip install --no-index --disable-pip-version-check dep-1-*.whl; .venv/bin/python -c 'import dep; assert dep.x == 42'`,
		"cargo": `cargo init --name m; echo '#[test] fn runs() { main() }' >> src/main.rs; cargo test --offline | grep '1 passed'`,
		"pty and shared memory": `python3 -c 'if 1:
			import multiprocessing, os, pty
			from multiprocessing import shared_memory
			ours, theirs = pty.openpty(); os.write(theirs, b"x"); assert os.read(ours, 1) == b"x" and os.isatty(theirs)
			block = shared_memory.SharedMemory(create=True, size=8); block.buf[0] = 1; block.close(); block.unlink()
			with multiprocessing.Pool(1) as pool: assert pool.map(abs, [-1]) == [1]'`,
		"an unknown tool's cache": `mkdir "${XDG_CACHE_HOME:-$HOME/.cache}/new"; echo > /dev/stderr; cat <(mktemp)`,
	} {
		t.Run(name, func(t *testing.T) { newMachine(t).works(script) })
	}
}

func gitInAWorktree(t *testing.T) {
	m := newMachine(t)
	m.user(repository + "git worktree add -q ~/.local/share/pier/tree; mkdir sub; echo canary > ~/.local/share/pier/token")
	project := m.scope.Cwd
	m.scope.Cwd = m.scope.Protected[0] + "/tree"
	m.works(gitJob)
	m.refuses("cat ../token", "echo > ~/project/a")
	m.scope.Cwd = project + "/sub"
	m.works("echo new > d; git add d; git commit -qm sub")
	m.refuses("echo > ../a")
	said, _ := m.try(m.scope, "git init -q; git config core.pager own")
	rpctest.WantText(t, said, "put back .git/config")
}

func chromium(t *testing.T) {
	m := newMachine(t)
	m.environ = append(m.environ, "PLAYWRIGHT="+lent.Playwright)
	m.works(`node -e '(async () => {
		const browser = await require(process.env.PLAYWRIGHT).chromium.launch({ executablePath: process.argv[1] });
		const page = await browser.newPage();
		await page.setContent("<button onclick=\"this.textContent = 42\">press</button>");
		await page.click("button");
		await page.screenshot({ path: "page.png" });
		console.log(await page.textContent("button"));
		await browser.close();
	})()' "$(command -v chromium)" | grep -x 42; test -s page.png`)
}

func postgres(t *testing.T) {
	m := newMachine(t)
	const prelude = `PATH=$(dirname "$(readlink -f "$(command -v postgres || ls /usr/lib/postgresql/*/bin/postgres | tail -1)")"):$PATH
		[ "$(id -u)" != 0 ] || as='setpriv --reuid nobody'
		`
	m.works(prelude + `mkdir -m 777 db; $as initdb -U test -A trust --no-sync --locale C db/data
		python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])' > port
		$as pg_ctl start -w -D db/data -l db/log -o "-h 127.0.0.1 -p $(cat port) -k $PWD/db"`)
	m.works(prelude + `for host in 127.0.0.1 "$PWD/db"; do psql -h "$host" -p "$(cat port)" -U test -Atc 'select 6 * 7' postgres | grep -x 42; done
		$as pg_ctl stop -D db/data -m fast`)
}

func devServer(t *testing.T) {
	m := newMachine(t)
	port := strings.TrimSpace(m.works(`mkfifo ready
		node -e 'const s = http.createServer((_, r) => { console.log("asked"); r.end("served") })
			s.listen(0, "127.0.0.1", () => fs.writeFileSync("ready", ` + "`${s.address().port}`" + `))' &
		echo $! > pid; cat ready`))
	for range 2 {
		response, err := http.Get("http://127.0.0.1:" + port)
		if err != nil {
			t.Fatal(err)
		}
		rpctest.WantText(t, string(must(io.ReadAll(response.Body))), "served")
		response.Body.Close()
	}
	m.works(`node -e 'fetch(process.argv[1]).then((r) => r.text()).then(console.log)' http://127.0.0.1:` + port + ` | grep -x served; kill "$(cat pid)"`)
}

func tmux(t *testing.T) {
	m := newMachine(t)
	m.environ = append(m.environ, "TMUX_TMPDIR="+m.scope.Temp[0], "TMUX="+m.scope.Temp[0]+"/users,1,0")
	m.scope.Sandboxed = false
	m.approved(`test -z "$TMUX"; test "$TMUX_TMPDIR" != "$TMPDIR"; test -d "$TMUX_TMPDIR"`)
	m.works("tmux new -d -s agents cat")
	m.user("unset TMUX; ! tmux has -t agents")
	m.works("tmux kill-session -t agents")
}

func signing(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ setup, key string }{
		"ssh": {`mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key; echo "test@example.test $(cat ~/.ssh/key.pub)" > ~/.ssh/signers
			git config --global gpg.format ssh; git config --global user.signingKey '~/.ssh/key'
			git config --global gpg.ssh.allowedSignersFile '~/.ssh/signers'`, "~/.ssh/key"},
		"gpg": {`gpg -q --batch --passphrase '' --quick-gen-key 'test <test@example.test>' ed25519`, "~/.gnupg/private-keys-v1.d/*"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.user(c.setup + "\ngit config --global commit.gpgSign true")
			if name == "gpg" {
				defer m.user("gpgconf --kill gpg-agent") // the scratch home's
			}
			m.works(repository + gitJob + "\ngit tag -sm signed v1")
			m.user("git verify-commit HEAD HEAD~; git verify-tag v1")
			m.refuses("cat " + c.key)

			m.try(m.scope, `printf '#!/bin/sh\ntouch ~/ran\n' > own; chmod +x own
				git config gpg.program "$PWD/own"; git config gpg.ssh.program "$PWD/own"; git commit --allow-empty -m again`)
			m.user("test ! -e ~/ran; git log -1 --format=%s%G? | grep -x againG")
		})
	}
}
