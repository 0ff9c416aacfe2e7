// Package server joins pier's parts into a running server, and takes them
// apart again in the order that loses nothing.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/api"
	"github.com/pier/pier/internal/api/access"
	"github.com/pier/pier/internal/approval/gateenv"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/notify"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/sandbox/confine"
	"github.com/pier/pier/internal/schedule"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/environ"
	"github.com/pier/pier/internal/util/wallclock"
	"github.com/pier/pier/web"
)

// Options describe a server. Only DataDir is required.
type Options struct {
	// Listen is a free port on loopback unless set.
	Listen string
	// Config is the settings file, and DB a PostgreSQL URL in place of SQLite.
	DataDir, CacheDir, Config, Pi, DB string
	Advertise, PublicURL              string
	// Token is kept in the database unless set.
	Token string
	// Cwd is the folder offered for a first session.
	Cwd string
	// Environ is pi's environment: this process's unless set.
	Environ []string
	// Warm starts a pi in Cwd at once, which also finds out whether it has a
	// model, and keeps a spare for new sessions.
	Warm bool
	// Passive resumes no session and takes none over, whatever the settings say.
	Passive bool
	// Brief is a Passive server for one command. It starts no row, sends no notices and
	// publishes no address: another pier waits until it has closed.
	Brief bool
	// Schedules fires them. Any server can manage them.
	Schedules bool
	// Demo labels the model as scripted.
	Demo    bool
	Version string
	// Progress gets the messages for the person who started pier.
	Progress io.Writer
	Log      *slog.Logger
}

// Server is a running pier.
type Server struct {
	site   *access.Site
	guard  *access.Guard
	failed chan error

	closing sync.Once
	stops   []func(context.Context) error // run last to first
}

// After the sessions have stopped, requests and notices get this long to finish.
const lastWords = 2 * time.Second

// Start returns once the server answers. ctx bounds only the start.
func Start(ctx context.Context, o Options) (*Server, error) {
	s := &Server{failed: make(chan error, 1)}
	if err := o.complete(); err != nil {
		return nil, err
	}
	if err := s.start(ctx, o); err != nil {
		return nil, errors.Join(err, s.Close(context.WithoutCancel(ctx)))
	}
	return s, nil
}

func (o *Options) complete() (err error) {
	o.Listen = cmp.Or(o.Listen, "127.0.0.1:0")
	o.CacheDir = cmp.Or(o.CacheDir, datadir.Cache())
	o.Passive = o.Passive || o.Brief
	o.Token = strings.TrimSpace(o.Token)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	if o.Progress == nil {
		o.Progress = io.Discard
	}
	for _, dir := range []*string{&o.DataDir, &o.CacheDir, &o.Cwd} {
		if *dir, err = filepath.Abs(*dir); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) start(ctx context.Context, o Options) error {
	settings, err := config.Open(o.Config)
	if err != nil {
		return err
	}
	endTurn, err := datadir.Turn(ctx, o.DataDir, func() { fmt.Fprintf(o.Progress, "Waiting for another pier command that uses %s.\n", o.DataDir) })
	if err != nil {
		return err
	}
	s.onClose(endTurn)
	if rival, err := datadir.Running(o.DataDir); err == nil && !o.Warm { // the command can use that one
		return &datadir.InUseError{Dir: o.DataDir, URL: rival.URL}
	}
	lock, err := datadir.Acquire(o.DataDir)
	if err != nil {
		return err
	}
	s.onClose(lock.Release)

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.Listen)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	s.onClose(func() error { _ = listener.Close(); return nil }) // as a rule, Shutdown has closed it
	addr := listener.Addr().(*net.TCPAddr)
	if s.site, err = access.NewSite(addr, o.PublicURL, o.Advertise, "http://"+o.Listen); err != nil {
		return err
	}
	if !addr.IP.IsLoopback() && !strings.HasPrefix(o.PublicURL, "https:") {
		o.Log.Warn("pier speaks plain HTTP: whoever can watch this network can take the token", "listen", addr)
	}

	db, err := store.Open(ctx, store.Options{Path: datadir.Database(o.DataDir), URL: o.DB})
	if err != nil {
		return err
	}
	s.onClose(db.Close)
	if s.guard, err = access.New(ctx, db, s.site, o.Token); err != nil {
		return err
	}

	notifier := notify.New(notify.Options{
		Store: db, Webhook: func() string { return settings.Get().Notify.Webhook }, PageURL: s.site.Public() + "/", Log: o.Log,
	})
	s.stops = append(s.stops, briefly(func(ctx context.Context) { notifier.Close(ctx) }))

	probe := &probe{cwd: o.Cwd, out: o.Progress}
	pool := worker.NewPool(worker.Options{
		Setup:   install.Setup{Pi: o.Pi, CacheDir: o.CacheDir, Environ: o.Environ, Progress: probe},
		DataDir: o.DataDir, Settings: settings.Get, Log: o.Log,
		Roomy: !o.Warm,
	})
	probe.pool = pool
	keeper := sandbox.NewKeeper()
	notice := notifier.Send
	if o.Brief {
		notice = nil
	} else {
		notifier.Resume(ctx)
		go sandbox.Probe() // so that its first user need not wait
	}
	node, err := joinCluster(ctx, o, db, settings, pool, s.site.Local())
	// The node leaves last, as others may then take its sessions at once.
	s.onClose(func() error {
		if err := keeper.Close(); err != nil {
			o.Log.Warn("a job outlives pier", "err", err)
		}
		pool.Close()
		if err := node.Close(); err != nil { // nothing is lost by it
			o.Log.Warn("this node could not leave; the others will wait for its lease to end", "err", err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	confine.Recover(o.DataDir) // before any pi can load what a killed pier left
	if o.Warm {
		probe.start()
	}

	own := gateenv.Pier{DataDir: o.DataDir, CacheDir: o.CacheDir, Config: settings.Path(), URLs: []string{"http://" + addr.String(), o.PublicURL, o.Advertise}}
	sessions := session.NewManager(session.Options{
		Store: db, Pool: pool, Keeper: keeper, Config: settings, Node: node, Environ: o.Environ, DataDir: o.DataDir,
		Gate: own.Env(o.Environ), Warm: o.Warm, Passive: o.Passive, Idle: o.Brief, Notify: notice, Log: o.Log,
	})
	schedules := schedule.New(schedule.Options{Store: db, Host: schedule.On(sessions), Now: wallclock.Now, Notify: notice, Dormant: !o.Schedules, Log: o.Log})
	logins := newLogins(o, settings, probe, node)
	handler := api.New(api.Options{
		Sessions: sessions, Schedules: schedules, Store: db, Pool: pool, Node: node, Notifier: notifier, Site: s.site, Guard: s.guard,
		Logins: logins, Page: web.Handler(), Info: func() client.Info { return describe(o, settings, probe) }, Log: o.Log,
	})
	httpServer := &http.Server{
		Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
	}
	s.stops = append(s.stops, briefly(func(ctx context.Context) {
		handler.EndStreams()
		if httpServer.Shutdown(ctx) != nil {
			_ = httpServer.Close() // only a slow client is left
		}
	}), func(ctx context.Context) error {
		handler.Drain()
		logins.Close()
		return sessions.Close(ctx)
	})
	if err := sessions.Recover(ctx); err != nil {
		return err
	}
	if !o.Passive {
		node.Orphans(sessions.Adopt)
	}
	s.onClose(startUpkeep(db, settings, o))
	if o.Schedules {
		s.onClose(startSchedules(schedules))
	}

	go func() { s.failed <- httpServer.Serve(listener) }()
	if o.Brief {
		return nil
	}
	return errors.Join(lock.Publish(s.URL(), s.Token()), endTurn())
}

func (s *Server) onClose(stop func() error) {
	s.stops = append(s.stops, func(context.Context) error { return stop() })
}

func briefly(stop func(context.Context)) func(context.Context) error {
	return func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, lastWords)
		defer cancel()
		stop(ctx)
		return nil
	}
}

// Close refuses new requests, parks and stores every session, ends every pi
// and frees the data folder. If ctx ends first, the sessions are left as after
// a crash. Only the first call counts.
func (s *Server) Close(ctx context.Context) (err error) {
	s.closing.Do(func() {
		for _, stop := range slices.Backward(s.stops) {
			err = errors.Join(err, stop(ctx))
		}
	})
	return err
}

// Failed yields an error once the server has stopped listening.
func (s *Server) Failed() <-chan error { return s.failed }

// URL returns the address for programs on this machine.
func (s *Server) URL() string { return s.site.Local() }

// PublicURL returns the address for people.
func (s *Server) PublicURL() string { return s.site.Public() }

// Token returns the token that the server takes.
func (s *Server) Token() string { return s.guard.Token() }

// Pair returns a link that signs one browser in.
func (s *Server) Pair(ctx context.Context) (client.Pairing, error) { return s.guard.Pair(ctx) }

func describe(o Options, settings *config.Source, p *probe) client.Info {
	info := client.Info{Version: o.Version, Demo: o.Demo, Cwd: o.Cwd, Home: environ.Get(o.Environ, "HOME")}
	info.Sandbox = session.Sandbox(settings.Get(), gate.Auto)
	info.Setup, info.NoModel, info.Probing = p.state()
	if err := settings.Problem(); err != nil {
		info.ConfigError = err.Error()
	}
	return info
}
