package confine

import (
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/sandbox"
)

func TestCredentialsAreLeftOut(t *testing.T) {
	hidden := strings.Fields(`OPENAI_API_KEY=a GH_TOKEN=a AWS_SECRET_ACCESS_KEY=a PGPASSWORD=a MYSQL_PWD=a npm_config__authToken=a
		DATABASE_URL=postgres://u:p@db/x SSH_AUTH_SOCK=/a DOCKER_HOST=unix:///a DBUS_SESSION_BUS_ADDRESS=a PIER_TOKEN=a PIER_DB=a`)
	kept := strings.Fields(`PATH=/bin PWD=/a HTTPS_PROXY=http://u:p@proxy GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=a GIT_AUTHOR_NAME=a
		TOKENIZERS_PARALLELISM=1 KEYBOARD=us REDIS_URL=redis://localhost:1/0 GIT_ASKPASS= STRIPE_TEST_KEY=passed`)
	got := withoutCredentials(slices.Concat(hidden, kept, []string{"GIT_CONFIG_VALUE_1=Authorization: a"}), []string{"STRIPE_*", "PIER_*"})
	if want := append(slices.Clip(kept), "GIT_CONFIG_VALUE_1="); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func scratchScope(t testing.TB) Scope {
	home := resolve(t.TempDir())
	return Scope{Confined: true, Env: gate.Env{Home: home, Cwd: resolve(t.TempDir()), Temp: []string{t.TempDir()}, Protected: []string{home + "/.pier"}}}
}

func TestCachesAreMadeOnlyForWhatIsInstalled(t *testing.T) {
	scope, programs, elsewhere := scratchScope(t), t.TempDir(), resolve(t.TempDir())
	if err := os.WriteFile(programs+"/go", nil, 0o700); err != nil {
		t.Fatal(err)
	}
	variables := []string{"PATH=" + programs, "GOCACHE=" + elsewhere + "/build", "XDG_CACHE_HOME=" + elsewhere + "/all"}
	build := func() *layout { return newLayout(scope, variables, Shell{}.state().siteOf(scope)) }
	l := build()
	if made := names(scope.Home); !slices.Equal(made, []string{"go"}) {
		t.Errorf("the home holds %q", made)
	}
	for _, path := range []string{elsewhere + "/build", elsewhere + "/all/pier-sandbox", scope.Home + "/go/pkg/mod"} {
		if l.At(path) != sandbox.Write {
			t.Errorf("%s cannot be written", path)
		}
	}
	if again := build(); !reflect.DeepEqual(l.Walls, again.Walls) {
		t.Errorf("the walls were %v, and then %v", l.Walls, again.Walls)
	}
}

func BenchmarkWalls(b *testing.B) {
	scope, variables := scratchScope(b), []string{"PATH=" + os.Getenv("PATH")}
	b.Run("kept", func(b *testing.B) {
		for b.Loop() {
			walls, _ := Prepare(scope, variables)
			_, _ = json.Marshal(walls) // as the keeper does
		}
	})
	b.Run("built", func(b *testing.B) {
		for b.Loop() {
			newLayout(scope, variables, Shell{}.state().siteOf(scope))
		}
	})
}

func BenchmarkComparing(b *testing.B) {
	b.Run("alone", func(b *testing.B) { benchmarkComparing(b, ".") })
	b.Run("nested", func(b *testing.B) { benchmarkComparing(b, ". a b c d e f") })
}

func benchmarkComparing(b *testing.B, repositories string) {
	scope := scratchScope(b)
	for _, dir := range under(scope.Cwd, repositories) {
		if err := exec.Command("git", "init", "-q", dir).Run(); err != nil {
			b.Fatal(err)
		}
	}
	at := Shell{}.state().siteOf(scope)
	u := &undoer{layout: newLayout(scope, nil, at)}
	for b.Loop() {
		Recover(scope.dataDir())
		if err := at.enter(u); err != nil {
			b.Fatal(err)
		}
		Shell{}.leave(u, func() bool { return false })
	}
}

func TestOnlyAHookThatDoesNothingButCallGitLFSIsItsOwn(t *testing.T) {
	hook := func(complaint, rest string) string {
		return "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { " + complaint + "; exit 2; }\ngit lfs pre-push \"$@\"\n" + rest
	}
	for text, want := range map[string]bool{
		hook(`echo >&2 "\nRemove '.git/hooks/pre-push'.\n"`, ""):          true,
		hook(`printf >&2 "\n%s\n\n" "Remove '.git/hooks/pre-push'."`, ""): true,
		hook(`echo >&2 "$(./plant)"`, ""):                                 false,
		hook(`echo >&2 "a"; ./plant "b"`, ""):                             false,
		hook(`echo >&2 "a"`, "./plant\n"):                                 false,
	} {
		if got := lfsHook.MatchString(text); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
