package follow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestInterpret(t *testing.T) {
	gate := client.Dialog{Method: dialog.Confirm, Kind: dialog.KindGate}
	plan := client.Dialog{Method: dialog.Select, Kind: dialog.KindPlan, Options: []string{"Approve", "Keep planning"}}
	ask := client.Dialog{Method: dialog.Select, Kind: dialog.KindAsk, Options: []string{"2", "4"}}
	for _, c := range []struct {
		dialog      client.Dialog
		typed, want string
	}{
		{gate, " Y\r", `"confirmed":true}`},
		{gate, "no", `"confirmed":false}`},
		{gate, "session", `"confirmed":true,"remember":"session"}`},
		{gate, "", "answers nothing"},
		{gate, "yesterday", "yes or no"},
		{plan, "2", `"value":"Keep planning"}`},
		{plan, "3", "from 1 to 2"},
		{ask, "2", `"value":"2"}`},
		{ask, "neither", `"value":"neither"}`},
	} {
		answer, err := Interpret(c.dialog, c.typed)
		got, _ := json.Marshal(answer)
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.HasSuffix(string(got), c.want) {
			t.Errorf("%q to a %s: got %s, want %s", c.typed, c.dialog.Kind, got, c.want)
		}
	}
}

func TestShortID(t *testing.T) {
	for id, want := range map[string]string{
		"ab": "ab", "4da988087016301c023ddeeb": "4da98808", "01a2d4ec-26f4-7c19-9e13-ea10b16eaed9": "01a2d4ec-26f4",
	} {
		if got := ShortID(id); got != want {
			t.Errorf("ShortID(%q) = %q, want %q", id, got, want)
		}
	}
}

func TestRowsAreCountedOnceWhateverTheStreamJoins(t *testing.T) {
	queued := func(revision int64, rows ...client.RowView) client.Frame {
		c := &client.Control{Queue: &client.QueueView{Revision: revision, Rows: rows}}
		for i := range rows {
			rows[i].Lane, c.FollowUp = queue.FollowUp, append(c.FollowUp, "text "+rows[i].ID)
		}
		return client.Frame{Payload: c}
	}
	chunk := func(kind, data string) client.Frame {
		return client.Frame{Chunk: &client.Chunk{Type: kind, Data: json.RawMessage(data)}}
	}
	tracker := newTracker()
	tracker.expect(5, []queue.Row{{ID: "a", Text: "/new"}, {ID: "b"}, {ID: "c"}})
	var got []string
	for _, frame := range []client.Frame{
		queued(4),
		chunk("data-pier-dispatch", `{"rowId":"a"}`),
		chunk("data-pier-message", `{"role":"user","rowId":"b","content":[{"text":"whole"}]}`),
		queued(8, client.RowView{ID: "b", InFlight: true}, client.RowView{ID: "c"}, client.RowView{ID: "added"}),
		queued(9, client.RowView{ID: "c", InFlight: true}, client.RowView{ID: "added"}),
		chunk("data-pier-dispatch", `{"rowId":"c"}`),
		queued(11), // a quick row has left before its receipt comes
		chunk("data-pier-dispatch", `{"rowId":"added"}`),
	} {
		for _, e := range tracker.read(frame) {
			got = append(got, fmt.Sprintf("%d/%d %s", e.N, e.Of, e.Text))
		}
	}
	if want := "1/3 /new, 2/3 whole, 3/4 text c, 4/4 text added"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}

func TestALateYesDoesNotApproveTheNextQuestion(t *testing.T) {
	synctest.Test(t, answerLate) // its clock stands still
}

func answerLate(t *testing.T) {
	var screen strings.Builder
	question := client.Dialog{Method: dialog.Confirm, ExpiresAt: time.Now().Add(time.Minute)}
	a := asker{screen: terminal.NewScreen(&screen), open: []client.Dialog{question, question}}
	a.open[0].ID = "expired"
	a.closed("expired")
	a.answer(t.Context(), nil, "", "yes", true) // sending would need a client
	if !a.asking() || !strings.Contains(screen.String(), "was not sent") {
		t.Errorf("the screen shows %q", &screen)
	}
}

type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) await(t *testing.T, text string, times int) {
	t.Helper()
	polltest.Until(t, text, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return strings.Count(s.text.String(), text) >= times
	})
}

func TestQuestionsAreAnsweredAtTheKeyboard(t *testing.T) {
	s, ctx := servertest.New(t), pitest.Context(t)
	servertest.Configure(t, s.World, `{"mode":"ask","unattended":{"gateTimeoutMs":600000}}`)
	id := s.NewSession(t)
	keyboard, keys := io.Pipe()
	defer keys.Close()
	var screen sharedText
	long := strings.Repeat("x", 600)
	ended := make(chan error, 1)
	go func() {
		_, err := New(Options{Out: &screen, Notes: &screen, Keyboard: keyboard}).Follow(ctx, s.Client, id, func() ([]queue.Row, error) {
			_, err := s.Send(ctx, id, client.Prompt{Message: "!hold typing\n!bash touch refused # " + long + "\n!bash touch approved"})
			return nil, err
		})
		ended <- err
	}()

	// A write returns once the line before it was taken.
	for _, early := range []string{"yes", "", ""} {
		fmt.Fprintln(keys, early)
	}
	s.Model.Release("typing")
	screen.await(t, long, 1)
	fmt.Fprintln(keys, "no")
	screen.await(t, "touch approved", 2)
	fmt.Fprintln(keys, "yes")

	err := <-ended
	_, approved := os.Stat(filepath.Join(s.Cwd, "approved"))
	if _, refused := os.Stat(filepath.Join(s.Cwd, "refused")); cmp.Or(err, approved) != nil || refused == nil {
		t.Errorf("following: %v; approved: %v; refused: %v", err, approved, refused)
	}
}
