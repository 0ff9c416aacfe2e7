package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/server"
)

const (
	// handover is how long another pier may hold the data folder without answering,
	// as it does while it stops.
	handover = time.Minute
	pollPace = 100 * time.Millisecond
	// newcomer is how long a new session may take to get its first row.
	newcomer = 2 * time.Second
)

// host is the server that a command uses.
type host struct {
	*client.Client
	own     *server.Server  // nil if it is another process
	address datadir.Address // of that process, if it is on this machine
}

// host returns the running server, or else starts one in this process.
func (f clientFlags) host(ctx context.Context, con *console, o server.Options) (host, error) {
	o.DataDir, o.Token, o.Progress = cmp.Or(o.DataDir, f.DataDir), f.Token, con.err
	for deadline := time.Now().Add(handover); ; {
		address, _ := datadir.Running(f.DataDir) // connect reports the error
		c, err := f.connect()
		if !errors.Is(err, datadir.ErrNoServer) {
			return host{Client: c, address: address}, err
		}
		own, err := server.Start(ctx, o)
		if err == nil {
			return host{Client: client.New(own.URL(), own.Token()), own: own}, nil
		}
		if _, inUse := errors.AsType[*datadir.InUseError](err); !inUse || time.Now().After(deadline) {
			return host{}, err
		}
	}
}

func (f hostingFlags) host(ctx context.Context, con *console, passive bool) (host, error) {
	return f.client().host(ctx, con, server.Options{Config: f.Config, Pi: f.Pi, DB: f.DB, Passive: passive})
}

// noteIdleFlags warns when --config or --pi has no effect, so that nobody relies on rules that are not in force.
func (f hostingFlags) noteIdleFlags(con *console, h host) {
	if h.own == nil && f.Config+f.Pi != "" {
		con.note("A pier is running already, with its own settings and pi: --config and --pi do not apply.")
	} else {
		con.noteMissingConfig(f.Config)
	}
}

// lost reports whether an error came from a local server that has gone or moved.
func (f clientFlags) lost(h host, err error) bool {
	if _, finished := errors.AsType[exitCode](err); err == nil || finished || h.own != nil || f.URL != "" {
		return false
	}
	now, err := datadir.Running(f.DataDir)
	return errors.Is(err, datadir.ErrNoServer) || (err == nil && now != h.address)
}

// visit lends use the running server, or else a brief one in this process. Other commands
// wait for that one, so use must print nothing: a pager would hold them all up.
// use is called again, with the same key, if its server leaves.
func (f storeFlags) visit(ctx context.Context, con *console, from clientFlags, use func(context.Context, host) error) error {
	ctx, restore := signal.NotifyContext(client.WithKey(ctx, rand.Text()), endingSignals()...)
	defer restore()
	o := server.Options{Config: f.Config, DB: f.DB, Brief: true}
	if _, err := from.connect(); errors.Is(err, datadir.ErrNoServer) && f.unused(from.DataDir) {
		// pi's own sessions can be read all the same.
		if o.DataDir, err = os.MkdirTemp("", "pier-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.DataDir)
	}
	for {
		h, err := from.host(ctx, con, o)
		if err != nil {
			return err
		}
		if err = use(ctx, h); ctx.Err() != nil || !from.lost(h, err) {
			restore() // a second signal ends pier at once
			return cmp.Or(err, h.close(context.WithoutCancel(ctx), con, nil))
		}
	}
}

// unused reports whether a data folder holds nothing of pier's.
func (f storeFlags) unused(dir string) bool {
	if f.DB == "" {
		dir = datadir.Database(dir)
	}
	_, err := os.Stat(dir)
	return errors.Is(err, fs.ErrNotExist)
}

// close ends a server of this process. Other commands may have found it
// meanwhile, so it first lets their sessions come to rest, until a signal.
func (h host) close(ctx context.Context, con *console, signals <-chan os.Signal, ownSessions ...string) error {
	if h.own == nil {
		return nil
	}
	for waited := false; signals != nil && h.othersAtWork(ctx, ownSessions); waited = true {
		if !waited {
			con.note("Other sessions run in this process, so it stays until they rest. Ctrl-C parks them.")
		}
		select {
		case <-signals:
			signals = nil
		case <-time.After(pollPace):
		}
	}
	h.HTTP.CloseIdleConnections() // or the server would wait for one that was never used
	return h.own.Close(ctx)
}

func (h host) othersAtWork(ctx context.Context, ownSessions []string) bool {
	page, err := h.Sessions(ctx, client.SessionQuery{})
	return err == nil && slices.ContainsFunc(page.Sessions, func(s client.Session) bool {
		atWork := s.Busy || (s.Wait != nil && s.Wait.For != client.ForPerson) || (s.Status == client.StatusIdle && time.Since(s.CreatedAt) < newcomer)
		return atWork && !slices.Contains(ownSessions, s.SessionID)
	})
}
