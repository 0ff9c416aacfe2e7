package cli

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/acp"
)

type acpCommand struct {
	conductFlags
	hostingFlags
}

func (*acpCommand) Help() string {
	return `An editor starts this command, and speaks to it on its standard streams. It uses the running server, where work goes on when the editor leaves. Without one it hosts the sessions itself, and parks them on leaving.

    pier acp
    pier acp --mode ask --max-cost 5`
}

func (a *acpCommand) Run(ctx context.Context, con *console) error {
	choices, err := a.session()
	if err != nil {
		return err
	}
	choices.Env = a.environ()
	// An editor that has closed its end must not end the process before the work is parked.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, endingSignals()...)
	signalled, restore := signal.NotifyContext(ctx, endingSignals()...)
	defer restore()

	hosts := &succession{hostingFlags: a.hostingFlags, con: con}
	open := acp.Serve(signalled, con.in, con.out, acp.Options{
		Server: hosts.use, Choices: choices, Version: version(),
		Log: slog.New(slog.NewTextHandler(con.err, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	return hosts.end().close(ctx, con, signals, open...)
}

// succession gives a long command a server at all times. It finds or starts one on first
// use, and another whenever that one has gone.
type succession struct {
	hostingFlags
	con *console

	mu      sync.Mutex
	current host // without a client while there is none
	ended   bool
}

func (s *succession) use(ctx context.Context, use func(*client.Client) error) error {
	for gone := (host{}); ; {
		h, err := s.after(ctx, gone)
		if err != nil {
			return err
		}
		if err = use(h.Client); ctx.Err() != nil || !s.client().lost(h, err) {
			return err
		}
		gone = h
	}
}

// after returns the present server, or a new one if that is the one that has gone.
func (s *succession) after(ctx context.Context, gone host) (_ host, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return host{}, errors.New("pier is ending")
	}
	if s.current.Client == nil || s.current.Client == gone.Client {
		if s.current, err = s.host(ctx, s.con, false); err == nil {
			s.noteIdleFlags(s.con, s.current)
		}
	}
	return s.current, err
}

// end returns the last server.
func (s *succession) end() host {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	return s.current
}
