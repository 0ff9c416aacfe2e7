package runs

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/queue"
)

// awaitRest waits for an end state that lasts while pi is found idle. Idleness
// alone proves nothing: pi is also idle between two rows.
func (s *session) awaitRest(what string, met func(queue.Snapshot) bool) queue.Snapshot {
	s.t.Helper()
	return s.awaitQueue(what, func(q queue.Snapshot) bool {
		return q.InFlight == nil && !q.GracefulPausePending && met(q) && s.idle() && s.snapshot().Revision == q.Revision
	})
}

// expectDone waits until the model has had these turns, and no more, and nothing is left.
func (s *session) expectDone(turns ...string) {
	s.t.Helper()
	// The turns come first, as the queue does not show a run that is yet to be
	// continued. And a look at the queue wakes `pier pi`, which would hide a stall.
	s.awaitTurns(turns...)
	q := s.awaitRest("the end", func(q queue.Snapshot) bool { return len(q.Rows) == 0 || q.Paused })
	if q.Paused {
		s.t.Fatalf("parked with %q (%s) after the turns %q: %s", texts(q.Rows), q.PauseCause, s.turns(), q.PauseReason)
	}
	s.expectTurns(turns...)
}

// expectParked waits until the session rests with this pause and these rows,
// which are named by their first lines.
func (s *session) expectParked(cause queue.Cause, partOfReason string, rows ...string) queue.Snapshot {
	s.t.Helper()
	return s.awaitRest(fmt.Sprintf("a pause (%s, %q) with %q", cause, partOfReason, rows), func(q queue.Snapshot) bool {
		return q.Paused && q.PauseCause == cause && strings.Contains(q.PauseReason, partOfReason) && slices.Equal(texts(q.Rows), rows)
	})
}

func texts(rows []queue.Row) (texts []string) {
	for _, row := range rows {
		texts = append(texts, firstLine(row.Text))
	}
	return texts
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func (s *session) lastRequest() scripted.Request {
	all := s.Model.Requests()
	return all[len(all)-1]
}

// turns names the model's requests since expectTurns was last called.
func (s *session) turns() (turns []string) {
	const summary = "(summary)"
	for _, r := range s.Model.Requests()[s.earlier:] {
		if !r.IsCompaction() {
			turns = append(turns, cmp.Or(strings.Join(unanswered(r), "+"), "(tools)"))
		} else if len(turns) == 0 || turns[len(turns)-1] != summary { // pi may summarise in two parts
			turns = append(turns, summary)
		}
	}
	return turns
}

// unanswered returns the first lines of the user's messages that end a request.
func unanswered(r scripted.Request) (lines []string) {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role != "user" || strings.Contains(m.Text, "A scripted summary") {
			break
		}
		line := firstLine(m.Text)
		if strings.HasPrefix(line, "[pier]") {
			line = "(note)"
		}
		lines = slices.Insert(lines, 0, line)
	}
	return lines
}

// awaitTurns asks only the model. It returns once the turns are all there, and
// fails as soon as one differs.
func (s *session) awaitTurns(want ...string) {
	s.t.Helper()
	polltest.UntilNil(s.t, func() error {
		got := s.turns()
		if slices.Equal(got, want) {
			return nil
		}
		err := fmt.Errorf("the model's turns were %q, want %q", got, want)
		if len(got) > len(want) || !slices.Equal(got, want[:len(got)]) {
			s.t.Fatal(err)
		}
		return err
	})
}

// expectTurns checks the turns since it, or expectDone, was last called. A turn
// is "A+B" for the messages that it has yet to answer, "(tools)" or "(summary)". A note of pier's is "(note)".
func (s *session) expectTurns(want ...string) {
	s.t.Helper()
	if got := s.turns(); !slices.Equal(got, want) {
		s.t.Fatalf("the model's turns were %q, want %q", got, want)
	}
	s.earlier = len(s.Model.Requests())
}

// expectSaid checks the first lines of the user's messages in pi's file.
func (s *session) expectSaid(want ...string) {
	s.t.Helper()
	entries, err := os.ReadFile(s.file())
	s.check(err)
	var got []string
	for entry := range strings.Lines(string(entries)) {
		if message := gjson.Get(entry, "message"); message.Get("role").Str == "user" {
			got = append(got, firstLine(cmp.Or(message.Get("content.0.text").Str, message.Get("content").Str)))
		}
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("pi's file holds %q, want %q", got, want)
	}
}

// expectResults checks that the latest request had one tool result for each part.
func (s *session) expectResults(parts ...string) {
	s.t.Helper()
	if got := s.lastRequest().Texts("tool"); !slices.EqualFunc(got, parts, strings.Contains) {
		s.t.Fatalf("the tools' results are %q, want %q in them", got, parts)
	}
}

// expectFile checks whether the project has a file, which shows whether a call ran.
func (s *session) expectFile(name string, exists bool) {
	s.t.Helper()
	rpctest.WantFile(s.t, s.World, name, exists)
}

func (s *session) awaitFile(name string) {
	s.t.Helper()
	polltest.Until(s.t, "the file "+name, func() bool {
		_, err := os.Stat(filepath.Join(s.Cwd, name))
		return err == nil
	})
}

// expectNote checks the latest of pier's notes to the model.
func (s *session) expectNote(part string) {
	s.t.Helper()
	for _, r := range slices.Backward(s.Model.Requests()) {
		if last := r.Messages[len(r.Messages)-1].Text; strings.HasPrefix(last, "[pier]") {
			rpctest.WantText(s.t, last, part)
			return
		}
	}
	s.t.Fatal("the model got no note")
}

func repeated(turn string, times int) []string { return slices.Repeat([]string{turn}, times) }

// example returns one of the extensions that come with pi.
func example(t *testing.T, name string) string {
	runtime, err := pitest.Install(t.Context(), install.PinnedVersion)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf(`export { default } from %q;`, filepath.Join(runtime.Package(), "examples", "extensions", name+".ts"))
}
