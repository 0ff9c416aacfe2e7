package crash

import (
	"database/sql"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
	_ "modernc.org/sqlite" // to break pier's database from outside

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/queue"
)

// fillDisk makes the writes of some processes fail past an offset in any file.
// Unlike a small file system, that needs no privilege.
func fillDisk(t *testing.T, offset int64, pids ...int) (free func()) {
	var usual unix.Rlimit
	check(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))
	limit := func(to uint64) {
		for _, pid := range pids {
			if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: to, Max: usual.Max}, nil); !errors.Is(err, unix.ESRCH) {
				check(t, err)
			}
		}
	}
	limit(uint64(offset))
	return func() { limit(usual.Cur) }
}

func breakStore(h *host) (repair func()) {
	db, err := sql.Open("sqlite", datadir.Database(h.DataDir)+"?_pragma=busy_timeout(60000)")
	check(h.t, err)
	_, err = db.Exec(`CREATE TRIGGER broken BEFORE UPDATE ON queues BEGIN SELECT RAISE(ABORT, 'the store is broken'); END`)
	check(h.t, err)
	return func() {
		_, err := db.Exec(`DROP TRIGGER broken`)
		check(h.t, errors.Join(err, db.Close()))
	}
}

func (h *host) followUp(id, text string) error {
	_, err := h.FollowUp(client.WithKey(pitest.Context(h.t), url.QueryEscape(text)), id, client.Prompt{Message: text})
	return err
}

// holdRun starts a run that waits for Release("run"), and queues a row behind it.
func (h *host) holdRun() (id string) {
	id = h.NewSession(h.t)
	check(h.t, errors.Join(h.followUp(id, "!hold run"), h.followUp(id, "second"), h.Model.Held(pitest.Context(h.t), "run")))
	return id
}

func (h *host) resume(id string) error {
	_, err := h.Operate(pitest.Context(h.t), id, queue.Operation{Type: queue.OpResume})
	return err
}

func (h *host) expectSaid(want ...string) {
	h.t.Helper()
	if got, err := userMessages(h.AgentDir); err != nil || !slices.Equal(got, want) {
		h.t.Fatalf("pi's files hold %q (%v), want %q", got, err, want)
	}
}

func expectUnavailable(t *testing.T, err error) {
	t.Helper()
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Status != http.StatusServiceUnavailable {
		t.Fatalf("got %v, want status 503", err)
	}
}

func TestAFailedWriteParksAndDoublesNothing(t *testing.T) {
	t.Parallel()
	fullDisk := func(h *host) func() { return fillDisk(h.t, 0, h.Process.Pid) }
	for name, test := range map[string]struct {
		fault   func(*host) (repair func())
		restart bool
	}{
		"full disk":              {fullDisk, false},
		"full disk, then killed": {fullDisk, true},
		"failing store":          {breakStore, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, pitest.New(t))
			id := h.holdRun()
			repair := test.fault(h)
			expectUnavailable(t, h.followUp(id, "third"))
			h.Model.Release("run")
			if parked := h.AwaitStatus(t, id, client.StatusParked); !strings.Contains(parked.PauseReason, "could not be saved") {
				t.Errorf("the reason is %q", parked.PauseReason)
			}
			expectUnavailable(t, h.resume(id))
			expectUnavailable(t, h.followUp(id, "third"))
			h.AwaitStatus(t, id, client.StatusParked)
			h.expectSaid("!hold run")

			if test.restart {
				h.killPier()
			} else {
				repair()
			}
			check(t, errors.Join(h.followUp(id, "third"), h.resume(id)))
			h.AwaitStatus(t, id, client.StatusDone)
			h.expectSaid("!hold run", "second", "third")
		})
	}
}

// pi says nothing of a write that failed, and its next one would cut off the conversation.
func TestADiskThatFillsUnderPiLosesNothing(t *testing.T) {
	t.Parallel()
	w := pitest.New(t)
	w.Extension(t, "survive", `export default () => { process.on("SIGXFSZ", () => {}); };`) // a full disk sends no signal
	h := newHost(t, w)
	id, said := h.holdRun(), []string{"!hold run", "second"}
	h.Model.Release("run")
	file := h.AwaitStatus(t, id, client.StatusDone).SessionFile
	for _, test := range []struct {
		row    string
		room   int64
		reason string
	}{
		{"no room for the row", 0, "did not store it"},
		{"room for a part of the row", 100, "did not store it"},
		{"room for a part of the reply\n!stream 500", 1000, "cannot write its session file"},
	} {
		info, err := os.Stat(file)
		check(t, err)
		free := fillDisk(t, info.Size()+test.room, h.pis()...)
		check(t, h.followUp(id, test.row))
		if reason := h.Await(t, id, func(s client.Session) bool { return !s.Busy }).PauseReason; !strings.Contains(reason, test.reason) {
			t.Errorf("%s: the reason is %q", test.row, reason)
		}
		free()
		check(t, h.resume(id))
		h.AwaitStatus(t, id, client.StatusDone)
		said = append(said, test.row)
		h.expectSaid(said...)
		if requests := h.Model.Requests(); !slices.Equal(requests[len(requests)-1].Texts("user"), said) {
			t.Errorf("the model was last sent %q, want %q", requests[len(requests)-1].Texts("user"), said)
		}
	}
}
