package approval

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/pier/pier/internal/sandbox"
)

func TestAnAllowedCommandDoesNotStartOnceTheSessionIsLost(t *testing.T) {
	keeper := sandbox.NewKeeper()
	defer keeper.Close()
	var lost error
	f := newFixture(t, "{}", func(o *Options) { o.Shell.Keeper, o.Check = keeper, func() error { return lost } })
	for _, name := range []string{"owned", "lost"} {
		_, err := f.run(t.Context(), ticketFree, sandbox.Command{Args: []string{"touch", name}, Dir: f.cwd, Output: io.Discard})
		if _, missing := os.Stat(filepath.Join(f.cwd, name)); !errors.Is(err, lost) || (missing == nil) != (lost == nil) {
			t.Errorf("%s: the command gave %v, and its file %v", name, err, missing)
		}
		lost = errors.New("another node has the session")
	}
}
