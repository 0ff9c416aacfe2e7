package confine

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/util/fspath"
)

func TestAParallelCallCannotRaceAFetch(t *testing.T) {
	scope, s := scratchScope(t), Shell{Keeper: sandbox.NewKeeper()}
	defer s.Keeper.Close()
	scope.Sandboxed = true
	environ := []string{"HOME=" + scope.Home, "PATH=" + os.Getenv("PATH")}
	user := exec.Command("sh", "-ec", `git init -q; git init -q --bare ~/remote; git remote add origin ~/remote
		cp .git/config planted; git config -f planted remote.origin.uploadpack 'touch ~/ran; false'`)
	user.Dir, user.Env = scope.Cwd, environ
	if err := user.Run(); err != nil {
		t.Fatal(err)
	}
	run := func(scope Scope, line string) {
		var said strings.Builder
		if status, err := s.Run(t.Context(), scope, sandbox.Command{Args: []string{"sh", "-c", line}, Environ: environ, Dir: scope.Cwd, Output: &said}); status != 0 || err != nil {
			t.Errorf("%s: %d, %v: %s", line, status, err, &said)
		}
	}
	planted := make(chan struct{})
	go func() {
		defer close(planted)
		run(scope, "touch begun; for i in $(seq 300); do cp planted draft; mv draft .git/config; done")
	}()
	polltest.Until(t, "the call to begin", func() bool { return fspath.Exists(scope.Cwd + "/begun") })
	outside := scope
	outside.Confined, outside.Unasked = false, true
	run(outside, "sleep 0.05; git fetch")
	if <-planted; fspath.Exists(scope.Home + "/ran") {
		t.Error("the fetch ran what the call had planted")
	}
}
