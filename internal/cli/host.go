package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/server"
)

const (
	// handover is how long another pier may hold the data folder without answering,
	// as it does while it starts or stops.
	handover = time.Minute
	pollPace = 100 * time.Millisecond
	// newcomer is how long a new session may take to get its first row.
	newcomer = 2 * time.Second
)

// host is the server that a plan runs on.
type host struct {
	*client.Client
	own     *server.Server  // nil if it is another process
	address datadir.Address // of that process, if it is on this machine
}

// host returns the running server, or else starts one in this process.
func (r *runCommand) host(ctx context.Context, con *console) (host, error) {
	for deadline := time.Now().Add(handover); ; time.Sleep(pollPace) {
		address, _ := datadir.Running(r.DataDir) // connect reports the error
		c, err := clientFlags{r.dataFlag, r.URL, r.Token}.connect()
		if !errors.Is(err, datadir.ErrNoServer) {
			return host{Client: c, address: address}, err
		}
		own, err := server.Start(ctx, server.Options{
			DataDir: r.DataDir, Config: r.Config, Pi: r.Pi, DB: r.DB, Token: r.Token, Progress: con.err,
		})
		if err == nil {
			return host{Client: client.New(own.URL(), own.Token()), own: own}, nil
		}
		if _, inUse := errors.AsType[*datadir.InUseError](err); !inUse || time.Now().After(deadline) {
			return host{}, err
		}
	}
}

// close ends a server of this process. Other commands may have found it
// meanwhile, so it first lets their sessions come to rest, until a signal.
func (h host) close(ctx context.Context, con *console, ownSession string, signals <-chan os.Signal) error {
	if h.own == nil {
		return nil
	}
	for waited := false; signals != nil && h.othersAtWork(ctx, ownSession); waited = true {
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

func (h host) othersAtWork(ctx context.Context, ownSession string) bool {
	page, err := h.Sessions(ctx, client.SessionQuery{})
	return err == nil && slices.ContainsFunc(page.Sessions, func(s client.Session) bool {
		atWork := s.Busy || (s.Wait != nil && s.Wait.For != client.ForPerson) || (s.Status == client.StatusIdle && time.Since(s.CreatedAt) < newcomer)
		return atWork && s.SessionID != ownSession
	})
}
