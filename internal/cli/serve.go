package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/pier/pier/internal/server"
)

const (
	defaultListen = "127.0.0.1:3141"
	// stopTime is less than the 30 seconds that most supervisors wait before they kill.
	stopTime = 25 * time.Second
)

type serveCommand struct {
	Listen string `default:"${listen}" placeholder:"HOST:PORT" help:"Where to listen (${default}). Port 0 picks a free one."`
	hostFlags
	DB        string     `placeholder:"URL" help:"A PostgreSQL database to share with other nodes, in place of SQLite."`
	Advertise string     `placeholder:"URL" help:"Where other nodes reach this one."`
	PublicURL string     `placeholder:"URL" help:"Where people reach pier, if through a proxy."`
	Token     string     `placeholder:"TOKEN" help:"The token to take, if not one that pier makes. Prefer the variable, which other users cannot see."`
	NoOpen    bool       `help:"Do not open a browser."`
	LogLevel  slog.Level `default:"info" placeholder:"LEVEL" help:"debug, info, warn or error."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

func (c *serveCommand) Run(ctx context.Context, con *console) error {
	return c.serve(ctx, con, c.options(con), nil)
}

func (c *serveCommand) options(con *console) server.Options {
	level := &slog.HandlerOptions{Level: c.LogLevel}
	var logs slog.Handler = slog.NewTextHandler(con.err, level)
	if c.LogFormat == "json" {
		logs = slog.NewJSONHandler(con.err, level)
	}
	return server.Options{
		Listen: c.Listen, DataDir: c.DataDir, Config: c.Config, Pi: c.Pi, DB: c.DB, Advertise: c.Advertise, PublicURL: c.PublicURL,
		Token: c.Token, Warm: true, Schedules: true, Version: version(), Progress: con.err, Log: slog.New(logs),
	}
}

func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// serve runs a server until a signal comes. A second signal ends pier at once.
// prepare, if there is one, is called before anybody is invited.
func (c *serveCommand) serve(ctx context.Context, con *console, o server.Options, prepare func(context.Context, *server.Server)) error {
	signalled, restore := signal.NotifyContext(ctx, endingSignals()...)
	defer restore()
	// A log whose reader has gone must not end the work. Ignoring the signal would reach pi too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	s, err := server.Start(signalled, o)
	if err != nil {
		return err
	}
	if _, err := os.Stat(c.Config); c.Config != "" && err != nil { // it may be a typo, or a file yet to be written
		o.Log.Warn("the settings file does not exist, so the defaults apply until it does", "config", c.Config)
	}
	if prepare != nil {
		prepare(signalled, s)
	}
	fmt.Fprintln(con.out, s.URL())
	c.invite(signalled, con, s, o.Log)
	go server.ShrinkAtRest(signalled)
	select {
	case <-signalled.Done():
	case err = <-s.Failed():
	}
	restore()
	o.Log.Info("stopping")
	ctx, cancel := context.WithTimeout(ctx, stopTime)
	defer cancel()
	return errors.Join(err, s.Close(ctx))
}

// invite gives a person the way in. Only a terminal is shown the token itself:
// logs are kept, and other users can read a browser's arguments.
func (c *serveCommand) invite(ctx context.Context, con *console, s *server.Server, log *slog.Logger) {
	if !term.IsTerminal(int(con.err.Fd())) {
		log.Info("listening", "url", s.PublicURL(), "version", version())
		if c.Token != "" { // whoever chose it has the way in
			return
		}
		if pairing, err := s.Pair(ctx); err == nil {
			fmt.Fprintf(con.out, "Open %s (it works once, for ten minutes; `pier pair` makes another)\n", pairing.URL)
		}
		return
	}
	fmt.Fprintf(con.err, "Open %s/?token=%s\n", s.PublicURL(), url.QueryEscape(s.Token()))
	opener := "xdg-open"
	if runtime.GOOS == "darwin" {
		opener = "open"
	} else if cmp.Or(os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY")) == "" {
		return // xdg-open would put a text browser on this terminal
	}
	if c.NoOpen {
		return
	}
	go func() {
		pairing, err := s.Pair(ctx)
		if err == nil {
			browser := exec.Command(opener, s.URL()+"/?token="+pairing.Code)
			browser.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of the reach of Ctrl-C
			err = browser.Run()
		}
		if err != nil {
			log.Debug("no browser was opened", "err", err)
		}
	}()
}
