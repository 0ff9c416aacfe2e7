package api_test

import (
	"mime"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/store/storetest"
)

// inTerminal runs a pi of the user's own to its end.
func (f *fixture) inTerminal(cwd string, args ...string) {
	f.t.Helper()
	pi := f.Runtime.Command(f.Environ)
	pi.Dir, pi.Args = cwd, append(pi.Args, append([]string{"--print"}, args...)...)
	if output, err := pi.CombinedOutput(); err != nil {
		f.t.Fatalf("%v: %s", err, output)
	}
}

func TestTheListFollowsTheTerminalAndIsSearchedByProject(t *testing.T) {
	t.Parallel()
	for name, url := range map[string]func(testing.TB) string{"SQLite": func(testing.TB) string { return "" }, "PostgreSQL": storetest.PostgresURL} {
		t.Run(name, func(t *testing.T) {
			f := start(t, func(o *server.Options) { o.DB = url(t) })
			cwd := filepath.Join(f.Home, "Lighthouse")
			check(t, os.Mkdir(cwd, 0o700))
			events := follow(t, f.Events(f.ctx, f.id))
			events.control(client.ControlState, nil)
			var seen client.Session
			awaitEntry := func(tokens int64) {
				seen = *events.control(client.ControlSessionEntry, func(c client.Control) bool {
					return c.Session.Terminal && c.Session.UpdatedAt.After(seen.UpdatedAt) && c.Session.Stats.Tokens >= tokens
				}).Session
			}

			f.inTerminal(cwd, "!usage 1000\n!say the lamp")
			awaitEntry(1000)
			f.inTerminal(cwd, "--continue", "--name", "Keeper", "!usage 1000\n!say the stairs")
			awaitEntry(2000)
			same(t, "the name given in pi", []string{seen.Title}, "Keeper")

			// From here on the session is pier's, and what pier knows of it must stay.
			must(f.Update(f.ctx, seen.SessionID, client.SessionPatch{Title: new("Mine")}))(t)
			f.inTerminal(cwd, "--continue", "!usage 1000\n!say the gulls")
			awaitEntry(3000)
			same(t, "the name given in pier", []string{seen.Title}, "Mine")

			for _, words := range []string{"lighth", "mine LIGHTHOUSE", "lighthouse gulls"} {
				same(t, words, f.listed(client.SessionQuery{Search: words}), seen.SessionID)
			}
			same(t, "with a word that nobody said", f.listed(client.SessionQuery{Search: "lighthouse walrus"}))
		})
	}
}

func TestWhatANewSessionWouldGet(t *testing.T) {
	f := start(t)
	_, err := f.Branches(f.ctx, f.Cwd)
	refused(t, err, 400, client.CodeValidationFailed)
	_, err = f.Fork(f.ctx, f.id, "")
	refused(t, err, 409, client.CodeConflict)

	git := exec.Command("sh", "-ec", `git init -qb main; git -c user.name=t -c user.email=t@example.com commit -qm first --allow-empty
		git update-ref refs/remotes/origin/tides HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/tides; git branch 潮汐`)
	git.Dir, git.Env = f.Cwd, f.Environ
	check(t, git.Run())
	branches := must(f.Branches(f.ctx, f.Cwd))(t)
	same(t, "branches", append(branches.Names, branches.Current), "main", "潮汐", "origin/tides", "main")

	// One pi answers both, and must not take the first's choice for its default.
	for _, c := range []struct{ given, want string }{{"beta", "scripted/beta"}, {"", "scripted/alpha"}} {
		catalog := f.Raw(t, "GET /api/catalog?cwd="+f.Cwd+"&model="+c.given, "")
		same(t, "the model", []string{gjson.Get(catalog.Body, "model").Str}, c.want)
	}

	check(t, os.WriteFile(filepath.Join(f.Cwd, ".pier.json"), []byte(`{"mode":"ask"}`), 0o600))
	same(t, "the folder's mode", []string{must(f.Defaults(f.ctx, f.Cwd))(t).Mode}, "ask")
}

func TestAnExportIsNamedAfterItsTitle(t *testing.T) {
	f := start(t)
	for title, want := range map[string]string{
		"Fix the tides": "fix-the-tides.md", "修复 潮汐表": "修复-潮汐表.md", "../\"a\"\r\n\u202Eb.exe": "a-b-exe.md", "?!": f.id + ".md",
	} {
		must(f.Update(f.ctx, f.id, client.SessionPatch{Title: &title}))(t)
		_, params, err := mime.ParseMediaType(f.Raw(t, "GET "+f.path+"/export", "").Header.Get("Content-Disposition"))
		check(t, err)
		same(t, title, []string{params["filename"]}, want)
	}
}
