package confine

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/pier/pier/internal/util/fspath"
)

func TestFileTimesSpareWhatWasWrittenLongAfterAKill(t *testing.T) {
	for ago, want := range map[time.Duration]string{0: "", time.Hour: "edit"} {
		scope := scratchScope(t)
		at := Shell{}.state().siteOf(scope)
		u := &undoer{layout: newLayout(scope, nil, at), warn: func(string) {}}
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		check(at.enter(u))
		dead := filepath.Join(scope.dataDir(), records, "1") // a copy has no lock
		check(os.CopyFS(dead, os.DirFS(filepath.Join(scope.dataDir(), records, ownName()))))
		Shell{}.leave(u, func() bool { return false })
		for _, name := range names(dead) {
			check(os.Chtimes(filepath.Join(dead, name), time.Time{}, time.Now().Add(-ago)))
		}
		check(os.WriteFile(scope.Cwd+"/.envrc", []byte("edit"), 0o600))
		Recover(scope.dataDir())
		if got, notices := read(scope.Cwd+"/.envrc"), Notices(scope.dataDir(), scope.Cwd); got != want || (len(notices) == 1) != (want == "") || fspath.Exists(dead) {
			t.Errorf("%v after the kill, the file holds %q, with the notices %q", ago, got, notices)
		}
	}
}
