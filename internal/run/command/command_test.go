package command

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/queue"
)

func peer(id, cwd string, status client.Status, awaits ...string) Peer {
	p := Peer{Session: client.Session{SessionID: id, Title: "Title " + id, Cwd: cwd, Status: status}}
	if len(awaits) > 0 {
		p.Awaits = &awaits[0]
	}
	return p
}

func TestWhomAnAwaitWaitsFor(t *testing.T) {
	const running, waiting, done = client.StatusRunning, client.StatusWaiting, client.StatusDone
	for name, c := range map[string]struct {
		selector string
		others   []Peer
		want     string // ids, or part of the error
	}{
		"the folder's others":     {"", []Peer{peer("b", "/here", running), peer("c", "/there", running), peer("d", "/here", done)}, "b"},
		"a title in any case":     {"title C", []Peer{peer("b", "/here", running), peer("c", "/there", running)}, "c"},
		"an id before a prefix":   {"b", []Peer{peer("bb", "/here", running), peer("b", "/here", running)}, "b"},
		"a prefix of two":         {"b", []Peer{peer("b1", "/here", running), peer("b2", "/here", running)}, "use an id"},
		"nobody of that name":     {"z", nil, "no session"},
		"itself":                  {"me", nil, "cannot wait for itself"},
		"a parked peer":           {"b", []Peer{peer("b", "/here", client.StatusParked)}, "is parked"},
		"a cycle of three":        {"b", []Peer{peer("b", "/x", waiting, "c"), peer("c", "/y", waiting, "me")}, "neither would ever go on"},
		"a cycle of other peers":  {"b", []Peer{peer("b", "/x", waiting, "c"), peer("c", "/y", waiting, "b")}, "b"},
		"two that await a folder": {"", []Peer{peer("b", "/here", waiting, "")}, "neither would ever go on"},
	} {
		self := peer("me", "/here", waiting, c.selector)
		left, err := stillWorking(self, append(c.others, self))
		got := ""
		for _, p := range left {
			got += p.SessionID
		}
		if err == nil && got != c.want || err != nil && (len(c.want) < 5 || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestAModelIsNeverGuessed(t *testing.T) {
	models := []client.Model{{ID: "a/fast"}, {ID: "a/large"}, {ID: "b/large"}}
	for name, want := range map[string]string{"FAST": "a/fast", "b/large": "b/large", "large": "", "fas": "", "": ""} {
		got, err := chooseModel(models, name)
		if got != want || want == "" && !strings.Contains(err.Error(), "b/large") {
			t.Errorf("%q chose %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestNoPartOfARowIsIgnored(t *testing.T) {
	for text, want := range map[string]string{
		"/new\nPort the parser": "a row of its own",
		"/reload and go on":     "a row of its own",
		"/fabric prewalk now":   "a row of its own",
		"/pier:verfy make":      "no command /verfy",
	} {
		c, _ := queue.ParseCommand(queue.Row{Text: text})
		if _, err := (Runner{}).Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// slowHost takes a moment to show a wait.
type slowHost struct{ Host }

func (slowHost) Waiting(client.Wait) { time.Sleep(time.Millisecond) }

func (slowHost) Sleeping(context.Context, time.Time) error { return nil }

func (slowHost) Shell(context.Context) (pi.Shell, error) { return pi.Shell{}, nil }

func TestASleepMayLastTheWholeLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner := Runner{Host: slowHost{}, WaitLimit: 8 * time.Hour}
		if _, err := runner.Run(t.Context(), queue.Command{Name: "sleep", Scope: "pier", Args: "8h"}); err != nil {
			t.Error(err)
		}
	})
}

func TestVerify(t *testing.T) {
	keeper := sandbox.NewKeeper()
	defer keeper.Close()
	verify := func(ctx context.Context, _ string, c sandbox.Command) (int, error) { return keeper.Run(ctx, "", c) }
	for line, want := range map[string]struct{ output, failure string }{
		"cat; echo fine":            {"fine\n", ""},
		"sleep 600 & echo left":     {"left\n", ""},
		`printf 'a\0\377'; exit 3`:  {"a\uFFFD", "exit status 3\na\uFFFD"},
		"seq 100000 >&2; echo last": {"100000\nlast\n", ""},
	} {
		runner := Runner{Host: slowHost{}, Cwd: t.TempDir(), Environ: os.Environ(), Verify: verify}
		output, err := runner.Run(t.Context(), queue.Command{Name: "verify", Scope: "pier", Args: line})
		if !strings.HasSuffix(output, want.output) || len(output) > clip.TailSize || (err == nil) != (want.failure == "") || err != nil && err.Error() != want.failure {
			t.Errorf("%s: %.80q, %v", line, output, err)
		}
	}
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, errors.New("no result within 1ms"))
	defer cancel()
	_, err := Runner{Host: slowHost{}, Environ: os.Environ(), Verify: verify}.Run(ctx, queue.Command{Name: "verify", Scope: "pier", Args: "sleep 600"})
	if err == nil || !strings.Contains(err.Error(), "no result within 1ms") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestCommitNeedsCheckpoints(t *testing.T) {
	_, err := Runner{Host: slowHost{}}.Run(t.Context(), queue.Command{Name: "commit", Scope: "pier"})
	if err == nil || !strings.Contains(err.Error(), "`pier pi` takes none") {
		t.Errorf("without them: %v", err)
	}
}
