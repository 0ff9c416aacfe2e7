package gateenv

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pier/pier/internal/gate"
)

// The repository is real, and the commands are judged as text.
func TestDestroyingWhatOnlyTheDiskHasAsks(t *testing.T) {
	home := t.TempDir()
	setup := exec.CommandContext(t.Context(), "sh", "-ec", `
		mkdir -p .config/git plain app; echo '*.pem' > .config/git/ignore; touch plain/shop.db plain/dev.db; echo dev.db > plain/.gitignore; cd app; git init -q
		files() { for f; do mkdir -p "$(dirname "$f")"; touch "$f"; done; }
		files config/app.yml docs/guide.md seed.db; git add .
		printf '%s\n' '*.db' '*.log' local.yml data node_modules dist .venv tmp server 'scratch*' .pytest_cache > .gitignore
		files shop.db config/local.yml data/pg/PG_VERSION certs/site.pem new.yml server server.log test.db scratch.md tmp/try.db
		files node_modules/a/a.yml web/node_modules/b/README.md dist/latest.yml .venv/pyvenv.cfg .pytest_cache/README.md
		git init -q sub; files sub/dev.db; echo '*.db' > sub/.gitignore; git update-index --add --cacheinfo 160000,$(printf %040d 1),sub
		files backup/shop.db backup/config/local.yml data/project/notes.md; dd if=/dev/null of=huge.sqlite bs=1048576 seek=33
		ln -s shop.db link.db; git config core.fsmonitor "touch '$HOME/ran'"`)
	setup.Dir, setup.Env = home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}
	if out, err := setup.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	policy, err := gate.Compile(gate.Rules{})
	if err != nil {
		t.Fatal(err)
	}
	env := Pier{}.Env(setup.Env)
	judge := func(folder, line string) gate.Verdict {
		env.Cwd, env.Sandboxed = home+folder, true
		input, _ := json.Marshal(map[string]string{"command": line})
		return policy.Judge(env, gate.Auto, gate.Call{Tool: "bash", Input: input})
	}
	for line, lost := range map[string]string{
		"rm shop.db": "shop.db", "rm sub/dev.db": "sub/dev.db", "rm -f *.db": "shop.db", "cd config && unlink local.yml": "config/local.yml",
		"rm -r config": "config/local.yml", "rm -rf dist data": "data/pg/PG_VERSION", "rm certs/*": "certs/site.pem", "rm huge.sqlite": "huge.sqlite",
	} {
		if v := judge("/app", line); v.Kind != gate.Defer || v.Outside || !strings.Contains(v.Reason, "deletes "+lost+", which no checkpoint") {
			t.Errorf("%s: %+v", line, v)
		}
	}
	for _, line := range []string{
		"echo x > shop.db", ": >| shop.db", "ls &> link.db", "cp seed.db shop.db", "mv seed.db shop.db", "ls | tee shop.db",
		"truncate -s 0 shop.db", "sed -i d shop.db", "ln -sf seed.db shop.db", "curl -o shop.db https://example.com/db",
		"cp backup/*.db .", "cp -r backup/shop.db .",
	} {
		if v := judge("/app", line); v.Kind != gate.Defer || v.Outside || !strings.Contains(v.Reason, "overwrites shop.db, which no checkpoint") {
			t.Errorf("%s: %+v", line, v)
		}
	}
	for _, line := range []string{"cp -r backup/config .", "cp -a backup/config/. config", "rsync -a backup/config/ config/", "cp -r backup/c* ."} {
		if v := judge("/app", line); v.Kind != gate.Defer || !strings.Contains(v.Reason, "overwrites config/local.yml") {
			t.Errorf("%s: %+v", line, v)
		}
	}
	for tool, want := range map[string]gate.Kind{"write": gate.Defer, "edit": gate.Allow} {
		if v := policy.Judge(env, gate.Auto, gate.Call{Tool: tool, Input: []byte(`{"path": "config/local.yml"}`)}); v.Kind != want {
			t.Errorf("%s: %+v", tool, v)
		}
	}
	for _, line := range []string{
		"rm -rf node_modules dist .venv .pytest_cache web", "rm dist/latest.yml", "rm server *.log test.db scratch.md tmp/try.db",
		"rm -r docs config/app.yml seed.db new.yml", "rm link.db missing.db", "mv shop.db old.db",
		"ls | tee server.log dist/latest.yml test.db missing.db seed.db > docs/guide.md", "echo x >> config/local.yml", "ls | tee -a config/local.yml",
		"touch shop.db; chmod 600 shop.db; mkdir -p data", "cp -n seed.db shop.db", "ln -sf shop.db other.db", "prettier --write .",
		"cp -r docs/. .", "rsync -a docs/ config", "cp docs/* config", "cp -r config elsewhere",
	} {
		if v := judge("/app", line); v.Kind != gate.Allow {
			t.Errorf("%s: %+v", line, v)
		}
	}
	if v := judge("/plain", "rm shop.db dev.db"); !strings.Contains(v.Reason, "deletes dev.db") {
		t.Errorf("without a repository: %+v", v)
	}
	if v := judge("/app/data/project", "echo x > notes.md"); v.Kind != gate.Allow {
		t.Errorf("in a folder that its repository ignores: %+v", v)
	}
	if _, err := os.Stat(home + "/ran"); err == nil {
		t.Error("git ran the repository's monitor")
	}
}
