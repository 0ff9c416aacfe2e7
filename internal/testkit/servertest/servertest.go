// Package servertest gives tests a real server on real pi, in their own
// process or as the pier binary, together with a client.
package servertest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/testkit/pitest"
)

// Token is the token of every server that this package starts.
const Token = "token-of-the-tests"

// Server is a running server and a client of it. It stops with the test, and
// shows its log if that failed.
type Server struct {
	*client.Client
	*pitest.World
	URL string
	// Process is nil unless the server was spawned.
	Process *os.Process

	log  log
	wait func() error // returns once a spawned server has ended
	stop func() error
}

// New starts a server in a new world.
func New(t testing.TB, changes ...func(*server.Options)) *Server {
	t.Helper()
	return Start(t, pitest.New(t), changes...)
}

// Start starts a server in this process, on the world's data folder.
func Start(t testing.TB, w *pitest.World, changes ...func(*server.Options)) *Server {
	t.Helper()
	s := &Server{World: w}
	o := server.Options{
		DataDir: w.DataDir, CacheDir: w.CacheDir, Config: settingsFile(t, w), Token: Token, Cwd: w.Cwd, Environ: w.Environ,
		Progress: &s.log, Log: slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	for _, change := range changes {
		change(&o)
	}
	running, err := server.Start(pitest.Context(t), o)
	if err != nil {
		t.Fatal(err)
	}
	s.stop = sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), pitest.Patience)
		defer cancel()
		return running.Close(ctx)
	})
	s.attach(t, running.URL())
	return s
}

// Spawn runs the pier binary with args, such as "serve" or "demo", on a free port.
func Spawn(t testing.TB, w *pitest.World, args ...string) *Server {
	t.Helper()
	s := &Server{World: w}
	cmd := exec.Command(pitest.Binary(t), args...)
	cmd.Env = slices.Concat(w.Environ, []string{"PIER_LISTEN=127.0.0.1:0", "PIER_TOKEN=" + Token, "PIER_CONFIG=" + settingsFile(t, w), "PIER_LOG_LEVEL=debug"})
	cmd.Dir, cmd.Stderr = w.Cwd, &s.log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s.Process, s.wait = cmd.Process, sync.OnceValue(cmd.Wait)
	s.stop = sync.OnceValue(func() error {
		_ = cmd.Process.Signal(syscall.SIGTERM) // if it has ended, wait says how
		return s.wait()
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatalf("pier did not start: %v\n%s", s.stop(), s.Log())
	}
	s.attach(t, strings.TrimSpace(url))
	return s
}

func (s *Server) attach(t testing.TB, url string) {
	s.URL, s.Client = url, client.New(url, Token)
	s.HTTP, s.RetryFor = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}, 0
	t.Cleanup(func() {
		s.HTTP.CloseIdleConnections()
		if err := s.stop(); err != nil {
			t.Errorf("stop the server: %v", err)
		}
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.Log())
		}
	})
}

// Stop stops the server in order, as SIGTERM does.
func (s *Server) Stop(t testing.TB) {
	t.Helper()
	s.HTTP.CloseIdleConnections()
	if err := s.stop(); err != nil {
		t.Fatal(err)
	}
}

// Kill ends a spawned server with SIGKILL.
func (s *Server) Kill(t testing.TB) {
	t.Helper()
	if err := s.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = s.wait() // it says that it was killed
	s.stop = func() error { return nil }
}

// Configure writes the world's settings: the given JSON object, with more
// patience for a loaded machine. A running server takes them up.
func Configure(t testing.TB, w *pitest.World, settings string) {
	t.Helper()
	var all map[string]any
	if err := json.Unmarshal([]byte(settings), &all); err != nil {
		t.Fatal(err)
	}
	deadlines, _ := all["deadlines"].(map[string]any)
	if deadlines == nil {
		deadlines = map[string]any{}
	}
	if all["deadlines"] = deadlines; deadlines["patienceMs"] == nil {
		deadlines["patienceMs"] = pitest.Patience.Milliseconds()
	}
	text, _ := json.Marshal(all) // it came from JSON
	pitest.WriteFile(t, settingsPath(w), string(text))
}

func settingsPath(w *pitest.World) string {
	return filepath.Join(w.Home, ".config", "pier", "config.json")
}

func settingsFile(t testing.TB, w *pitest.World) string {
	if _, err := os.Stat(settingsPath(w)); err != nil {
		Configure(t, w, "{}")
	}
	return settingsPath(w)
}

// NewSession creates a session in the world's project.
func (s *Server) NewSession(t testing.TB) string {
	t.Helper()
	id, err := s.Create(pitest.Context(t), client.NewSession{Cwd: s.Cwd})
	if err != nil {
		t.Fatal(err)
	}
	return id
}

// Await returns a session once its stream shows it meeting a condition. The
// stream may lag behind a reply that the test has already had, so the session
// is also read afresh.
func (s *Server) Await(t testing.TB, id string, met func(client.Session) bool) (last client.Session) {
	t.Helper()
	ctx := pitest.Context(t)
	for frame, err := range s.Events(ctx, id) {
		if err == nil && (frame.Payload == nil || frame.Payload.Snapshot == nil) {
			continue
		}
		now := last
		if err == nil {
			now, err = s.Session(ctx, id)
		}
		if err != nil {
			t.Fatalf("%v; the session was last %+v", err, last)
		}
		if last = now; met(now) {
			break
		}
	}
	return last
}

// AwaitStatus returns a session once it has a status and no run under way, unless that is the status.
func (s *Server) AwaitStatus(t testing.TB, id string, status client.Status) client.Session {
	t.Helper()
	active := status == client.StatusRunning || status == client.StatusWaiting
	return s.Await(t, id, func(now client.Session) bool { return now.Status == status && (active || !now.Busy) })
}

// Reply is an answer to Raw.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

func (r Reply) String() string { return fmt.Sprintf("%d %.500s", r.Status, strings.TrimSpace(r.Body)) }

// Raw sends a request such as "POST /api/sessions" with the token, and nothing
// else that headers, given as name and value, do not add. An empty value removes one.
func (s *Server) Raw(t testing.TB, request, body string, headers ...string) Reply {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(pitest.Context(t), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+Token)
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Del(headers[i]); headers[i+1] != "" {
			r.Header.Set(headers[i], headers[i+1])
		}
	}
	r.Host = r.Header.Get("Host")
	response, err := s.HTTP.Transport.RoundTrip(r) // follows no redirect
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return Reply{response.StatusCode, response.Header, string(text)}
}

// Alive reports whether a process runs. One that only awaits its parent does not.
func Alive(pid string) bool {
	state, err := exec.Command("ps", "-o", "stat=", "-p", strings.TrimSpace(pid)).Output()
	return err == nil && !bytes.HasPrefix(bytes.TrimSpace(state), []byte("Z"))
}

// Log returns what the server has logged and said so far.
func (s *Server) Log() string {
	s.log.mu.Lock()
	defer s.log.mu.Unlock()
	return s.log.text.String()
}

type log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}
