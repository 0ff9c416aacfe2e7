package review

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/workspace/checkpoint"
)

// session is a Recorder with the latest state of each run that it saved.
type session struct {
	Recorder
	t     *testing.T
	saved map[string]client.Run
}

func newPlace(t *testing.T) checkpoint.Place {
	t.Parallel()
	return checkpoint.Place{Cwd: t.TempDir(), DataDir: t.TempDir(), Environ: []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}}
}

func newSession(t *testing.T, id string, place checkpoint.Place) *session {
	s := &session{t: t, saved: map[string]client.Run{}}
	s.SessionID, s.Place, s.Save = id, func() checkpoint.Place { return place }, func(run client.Run) { s.saved[run.RowID] = run }
	return s
}

func (s *session) write(name string) {
	s.t.Helper()
	s.Writing()
	if err := os.WriteFile(filepath.Join(s.Place().Cwd, name), []byte(name), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) wantFiles(run client.Run, want string, remarks ...string) {
	s.t.Helper()
	var paths []string
	for _, file := range run.Files {
		paths = append(paths, file.Path)
	}
	if strings.Join(paths, " ") != want || !slices.Equal(run.Remarks, remarks) || run.Untracked != "" {
		s.t.Errorf("got %+v, and not %q with the remarks %q", run, want, remarks)
	}
}

func TestACommandInsideARowKeepsItsOwnFiles(t *testing.T) {
	s := newSession(t, "s", newPlace(t))
	s.Begin(client.Run{RowID: "reads"})
	s.Begin(client.Run{RowID: "row"})
	s.write("early")
	s.BeginCommand(client.Run{RowID: "check"})
	s.write("checked")
	s.EndCommand("done", "")
	s.write("late")
	s.End("done", "")
	s.Wait()
	s.wantFiles(s.saved["row"], "early late")
	s.wantFiles(s.saved["check"], "checked")
	if reads := s.saved["reads"]; reads.Outcome != "done" || reads.Checkpoints != nil {
		t.Errorf("a row that only reads is %+v", reads)
	}
}

func TestRowsThatOverlapAreNotTakenOutUnasked(t *testing.T) {
	place := newPlace(t)
	both := []*session{newSession(t, "a", place), newSession(t, "b", place)}
	for _, s := range both {
		s.Begin(client.Run{RowID: "row"})
		s.write(s.SessionID)
	}
	for i, s := range both {
		s.End("done", "")
		s.Wait()
		s.wantFiles(s.saved["row"], []string{"a b", "b"}[i], remarkShared)
		if _, err := Writers([]client.Run{s.saved["row"]}); err == nil {
			t.Errorf("the row of %s could be set aside", s.SessionID)
		}
	}
}

func TestTheNextOwnerConcludesARow(t *testing.T) {
	s := newSession(t, "s", newPlace(t))
	s.Begin(client.Run{RowID: "row"})
	s.write("made")
	s.Close()
	if s.Wait(); !Unconcluded(s.saved["row"]) {
		t.Fatalf("the row was saved as %+v", s.saved["row"])
	}
	s.wantFiles(newSession(t, "s", s.Place()).Recovered(s.saved["row"]), "made", remarkCrashed)
}
