package approval

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pier/pier/internal/gate"
)

func TestTheAgentReplacesAnIgnoredFileUnaskedOnlyWhileItIsItsOwn(t *testing.T) {
	f := newFixture(t, `{"unattended": {"gateTimeoutMs": 0}}`, func(o *Options) {
		plain := o.Env
		o.Env = func() gate.Env {
			env := plain()
			env.Unkept = func(_ string, paths []string) ([]string, error) { return paths, nil }
			return env
		}
	})
	folder, err := filepath.EvalSymlinks(f.cwd)
	must(t, err)
	// change dates a file from the latest call that wrote it.
	change := func(name string, after time.Duration) {
		path := filepath.Join(folder, name)
		stored, _ := f.made.written.Load(path)
		at, _ := stored.(time.Time)
		must(t, os.WriteFile(path, []byte("data"), 0o600))
		must(t, os.Chtimes(path, time.Time{}, at.Add(after)))
	}
	passes := func(line string) { t.Helper(); f.expect(bash(line), gate.Allow, gate.SourceMode, "") }
	asks := func(line string) { t.Helper(); f.expect(bash(line), gate.Deny, sourceUnattended, "") }

	passes("echo x > .env")
	change(".env", 0)
	passes("echo y > .env")
	change(".env", time.Minute) // the user fills it in
	asks("echo y > .env")
	passes("echo z >> .env")
	change(".env", 0)
	asks("echo y > .env")

	began := time.Now()
	passes("make && cat dump > out.sql")
	change("out.sql", time.Minute)
	f.made.catchUp(began)
	passes("make && cat dump > out.sql")

	passes("mv dev.db old.db")
	change("old.db", -time.Minute)
	asks("rm old.db")
}
