package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// keeper is the shell script that runs a server. It stops the server at each line
// of input and starts it at the next. It cleans up when the input ends, which
// happens however the test binary does.
const keeper = `
trap '' INT TERM
start() { "$BIN/pg_ctl" start -s -W -l "$PGDATA/../log" -o "$OPTIONS" </dev/null; }
stop() { "$BIN/pg_ctl" stop -s -m immediate; }
cd "$HOME" && printf %s "$PASSWORD" >password &&
	"$BIN/initdb" -U pier -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync >log 2>&1 && start
while read -r _; do stop; read -r _ && start; done
stop; rm -rf "$HOME"
`

// Server is a PostgreSQL server on loopback.
type Server struct {
	// Addr is its host and port.
	Addr          string
	dir, password string
	keeper        *exec.Cmd
	orders        io.WriteCloser
}

var shared = sync.OnceValues(startServer)

// PostgresURL returns the address of a new database, on a server that the tests of
// this binary share.
func PostgresURL(t testing.TB) string {
	t.Helper()
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return server.Database(t)
}

// NewServer starts a server for a test that needs to stop it.
func NewServer(t testing.TB) *Server {
	t.Helper()
	s, err := startServer()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	return s
}

func startServer() (*Server, error) {
	bin, err := postgresPrograms()
	if err != nil {
		return nil, err
	}
	s := &Server{password: rand.Text(), keeper: exec.Command("sh", "-c", keeper)}
	if s.Addr, err = FreeAddr(); err != nil {
		return nil, err
	}
	if s.dir, err = os.MkdirTemp("", "pier-postgres-"); err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(s.Addr)
	s.keeper.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + s.dir, "PGDATA=" + filepath.Join(s.dir, "data"), "BIN=" + bin, "PASSWORD=" + s.password,
		"OPTIONS=-h " + host + " -p " + port + " -k '' -N 300 -c shared_buffers=32MB",
	}
	if s.keeper.SysProcAttr, err = unprivileged(s.dir); err != nil {
		return nil, err
	}
	if s.orders, err = s.keeper.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.keeper.Start(); err != nil {
		return nil, err
	}
	if err := s.await(true); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// unprivileged hands dir to the user nobody if this is root, as whom PostgreSQL
// refuses to run.
func unprivileged(dir string) (*syscall.SysProcAttr, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid) // decimal on every Unix
	gid, _ := strconv.Atoi(nobody.Gid)
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, os.Chown(dir, uid, gid)
}

func (s *Server) close() {
	s.orders.Close()
	_ = s.keeper.Wait() // its status is that of rm
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://pier:%s@%s/%s?sslmode=disable", s.password, s.Addr, database)
}

func (s *Server) exec(sql string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// await waits until the server is up, or down.
func (s *Server) await(up bool) error {
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(25 * time.Millisecond) {
		err := s.exec("SELECT")
		// A server that stops refuses new connections before it has ended the open ones. This file goes last.
		_, statErr := os.Stat(filepath.Join(s.dir, "data", "postmaster.pid"))
		if up && err == nil || !up && errors.Is(statErr, fs.ErrNotExist) {
			return nil
		}
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // the error stands without it
			return fmt.Errorf("PostgreSQL did not obey (%w):\n%s", err, log)
		}
	}
}

// Database returns the address of a new, empty database.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		t.Fatal(err)
	}
	return s.url(name)
}

// Crash ends the server without a checkpoint. The function that it returns starts
// it again, and waits until it has recovered.
func (s *Server) Crash(t testing.TB) (restart func()) {
	t.Helper()
	toggle := func(up bool) {
		_, err := io.WriteString(s.orders, "\n")
		if err == nil {
			err = s.await(up)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	toggle(false)
	return func() { toggle(true) }
}
