package gate_test

import (
	"encoding/json"
	"io/fs"
	"path"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pier/pier/internal/gate"
)

// The tests judge commands as text, against a disk that exists only in memory. Nothing is run.

const (
	home    = "/home/dev"
	folder  = home + "/app"
	dataDir = home + "/.local/share/pier"
)

type memoryDisk fstest.MapFS

func relative(name string) string { return path.Join(".", name) }

func (m memoryDisk) Lstat(name string) (fs.FileInfo, error) {
	return fstest.MapFS(m).Lstat(relative(name))
}

func (m memoryDisk) Readlink(name string) (string, error) {
	return fstest.MapFS(m).ReadLink(relative(name))
}

func (m memoryDisk) ReadDir(name string) ([]fs.DirEntry, error) {
	return fstest.MapFS(m).ReadDir(relative(name))
}

func testEnv() gate.Env {
	disk := memoryDisk{}
	add := func(dir, names string) {
		for name := range strings.FieldsSeq(names) {
			file := &fstest.MapFile{}
			if link, target, ok := strings.Cut(name, "->"); ok {
				name, file = link, &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
			}
			disk[relative(dir+"/"+name)] = file
		}
	}
	add(folder, `.git/config .git/hooks/pre-push.sample .env .env.example README.md Makefile go.mod package.json main.go src/index.ts
		src/app.py tests/test_app.py docs/guide.md web/package.json scripts/build.sh build/out.o packages/a/x packages/b/x
		outside->../other web/keys->../../.ssh notes->docs/guide.md dangling->/etc/new`)
	add(home, ".ssh/id_ed25519 .aws/credentials .bashrc other/file .config/pier/config.json .local/share/pier/token")
	add("/", "etc/passwd etc/hosts tmp/scratch tmp/planted->../home/dev/.bashrc usr/bin/env var/log/syslog")
	add(folder, "docs/Ann’s->../../.aws shop/.git/HEAD shop/cart.go clones/lib/.git/HEAD")
	return gate.Env{
		Cwd: folder, Home: home, Temp: []string{"/tmp"}, Protected: []string{dataDir, home + "/.config/pier"},
		OwnAddrs: []string{"127.0.0.1:3141"}, OwnPID: 4242, AgentDir: "/srv/agent", FS: disk,
	}
}

func compile(t testing.TB, rules gate.Rules) *gate.Policy {
	t.Helper()
	policy, err := gate.Compile(rules)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func call(tool, key, value string) gate.Call {
	input, _ := json.Marshal(map[string]string{key: value}) // a map of strings always encodes
	return gate.Call{Tool: tool, Input: input}
}

func bash(line string) gate.Call { return call("bash", "command", line) }
