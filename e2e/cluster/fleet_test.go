package cluster

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
)

const token = "the-fleet's-token"

// fleet is some nodes on one database.
type fleet struct {
	t        testing.TB
	database string
	cwd      string
	nodes    []*node
}

// node is a machine, with a pier that can be ended and started again.
type node struct {
	*client.Client
	t      testing.TB
	binary string
	world  *pitest.World
	link   *storetest.Link
	// db is the database as pier is told of it. Empty means SQLite.
	db, addr, url string
	process       *exec.Cmd
}

// newFleet starts nothing yet.
func newFleet(t testing.TB, database string, size int, lease time.Duration) *fleet {
	f := &fleet{t: t, database: database, cwd: must(filepath.EvalSymlinks(t.TempDir()))}
	for range size {
		n := &node{t: t, binary: pitest.Binary(t), world: pitest.New(t), link: storetest.NewLink(t, database), addr: must(storetest.FreeAddr())}
		n.db, n.url = n.link.URL, "http://"+n.addr
		n.Client = client.New(n.url, token)
		n.RetryFor, n.HTTP = 0, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
		n.configure(lease, false)
		t.Cleanup(n.close)
		f.nodes = append(f.nodes, n)
	}
	return f
}

func (n *node) configure(lease time.Duration, resume bool) {
	pitest.WriteFile(n.t, filepath.Join(n.world.Home, ".config", "pier", "config.json"), fmt.Sprintf(`{
		"cluster": {"leaseMs": %d}, "queue": {"resumeAfterRestart": %t},
		"deadlines": {"patienceMs": %[3]d}, "unattended": {"gateTimeoutMs": %[3]d}
	}`, lease.Milliseconds(), resume, pitest.Patience.Milliseconds()))
}

// start starts the nodes together.
func (f *fleet) start() *fleet {
	var starting sync.WaitGroup
	for _, n := range f.nodes {
		starting.Go(func() {
			if err := n.start(); err != nil {
				f.t.Error(err)
			}
		})
	}
	if starting.Wait(); f.t.Failed() {
		f.t.FailNow()
	}
	return f
}

func (n *node) command(args ...string) *exec.Cmd {
	command := exec.Command(n.binary, args...)
	command.Env, command.Dir = slices.Concat(n.world.Environ, []string{"PIER_TOKEN=" + token}), n.world.Cwd
	return command
}

func (n *node) logPath() string { return filepath.Join(n.world.Home, "pier.log") }

// start returns once pier listens.
func (n *node) start() error {
	log := must(os.OpenFile(n.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	process := n.command("serve", "--no-open", "--listen", n.addr, "--db", n.db)
	process.Stderr = log
	out := bufio.NewReader(must(process.StdoutPipe()))
	if err := process.Start(); err != nil {
		return err
	}
	n.process = process
	if _, err := out.ReadString('\n'); err != nil {
		return fmt.Errorf("the node at %s did not start: %w", n.url, err)
	}
	go io.Copy(io.Discard, out) //nolint:errcheck // it ends with the process
	return nil
}

func (n *node) signal(s syscall.Signal) { check(n.t, n.process.Process.Signal(s)) }

// end returns pier's failure, if it reported one.
func (n *node) end(s syscall.Signal) error {
	n.signal(s)
	defer func() { n.process = nil }()
	return n.process.Wait()
}

func (n *node) close() {
	if n.process != nil {
		n.signal(syscall.SIGCONT)
		if err := n.end(syscall.SIGTERM); err != nil {
			n.t.Errorf("the node at %s ended with %v", n.url, err)
		}
	}
	if log, _ := os.ReadFile(n.logPath()); n.t.Failed() {
		lines := strings.SplitAfter(string(log), "\n")
		n.t.Logf("the log of %s ends:\n%s", n.url, strings.Join(lines[max(0, len(lines)-40):], ""))
	}
}

// insist repeats a call on random nodes, under one key, until one of them answers.
func insist[T any](f *fleet, call func(ctx context.Context, n *node, key string) (T, error)) (T, error) {
	key, began := fmt.Sprint(rand.Uint64()), time.Now()
	for attempt := 1; ; attempt++ {
		// Giving up early leaves the request under way on one node while it is repeated on another.
		ctx, cancel := context.WithTimeout(client.WithKey(f.t.Context(), key), time.Duration(attempt)*300*time.Millisecond)
		value, err := call(ctx, f.nodes[rand.IntN(len(f.nodes))], key)
		cancel()
		if err == nil || status(err) != 0 && status(err) != http.StatusServiceUnavailable || time.Since(began) > pitest.Patience || f.t.Context().Err() != nil {
			return value, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// status is zero for a call that got no answer.
func status(err error) int {
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		return refusal.Status
	}
	return 0
}

// ask returns the rows of a query, each as a T.
func ask[T any](f *fleet, scan pgx.RowToFunc[T], sql string, args ...any) []T {
	f.t.Helper()
	conn, err := pgx.Connect(f.t.Context(), f.database)
	check(f.t, err)
	defer conn.Close(f.t.Context())
	rows, _ := conn.Query(f.t.Context(), sql, args...) // CollectRows returns the error
	values, err := pgx.CollectRows(rows, scan)
	check(f.t, err)
	return values
}

func (f *fleet) count(from string, args ...any) int {
	f.t.Helper()
	return ask(f, pgx.RowTo[int], `SELECT COUNT(*) FROM `+from, args...)[0]
}

// owner returns the node that holds a session's lease, or nil.
func (f *fleet) owner(sessionID string) *node {
	urls := ask(f, pgx.RowTo[string], `SELECT url FROM leases JOIN nodes ON id = node_id WHERE session_id = $1`, sessionID)
	for _, n := range f.nodes {
		if len(urls) == 1 && n.url == urls[0] {
			return n
		}
	}
	return nil
}

// prompts returns what the user said in a session, oldest first.
func (n *node) prompts(ctx context.Context, sessionID string) (texts []string, err error) {
	page, err := n.Messages(ctx, sessionID, client.Page{Limit: 500})
	if page.NextCursor != "" {
		return nil, errors.New("the transcript is longer than any that these tests make")
	}
	for _, message := range page.Messages {
		if message.Role == "user" {
			texts = append(texts, message.Content[0].Text)
		}
	}
	return texts, err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
