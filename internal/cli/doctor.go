package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/trial"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/run/command"
	"github.com/pier/pier/internal/session"
	"github.com/pier/pier/internal/store"
	"github.com/pier/pier/internal/util/spell"
)

// checkTime bounds each check that waits for a server, a database or a pi that has started.
const checkTime = 30 * time.Second

type doctorCommand struct {
	clientFlags
	configFlag
	Pi  string `placeholder:"PATH" help:"The pi to check, if not the one on PATH or pier's own copy."`
	DB  string `placeholder:"URL" help:"The PostgreSQL database to check, in place of SQLite."`
	Cwd string `type:"existingdir" default:"." placeholder:"DIR" help:"The folder whose settings count."`
	jsonFlag
}

func (*doctorCommand) Help() string {
	return `It starts pi, and installs it if need be, but asks none of your models anything. It exits with 1 if a check fails. With the --url of another machine, it asks only that server.`
}

// diagnosis is the result of one check.
type diagnosis struct {
	Check  string `json:"check"`
	State  string `json:"state"`
	Detail string `json:"detail"`
}

// The states of a check. Only the last keeps pier from working.
const (
	healthy = "ok"
	notable = "note"
	broken  = "fail"
)

type checkup []diagnosis

func (c *checkup) add(check, state, format string, args ...any) {
	*c = append(*c, diagnosis{check, state, fmt.Sprintf(format, args...)})
}

// failed records an error, and reports whether there was one.
func (c *checkup) failed(check string, err error) bool {
	if err != nil {
		c.add(check, broken, "%v", err)
	}
	return err != nil
}

func (d *doctorCommand) Run(ctx context.Context, con *console) error {
	ctx, restore := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restore()
	var c checkup
	c.add("pier", healthy, "%s", version())
	served := d.checkServer(ctx, &c)
	if address, err := url.Parse(d.URL); err == nil && program.IsLocalHost(address.Hostname()) {
		if !served {
			d.checkDatabase(ctx, &c)
		}
		settings := d.checkConfig(&c)
		if !served {
			c.checkSandbox(session.Sandbox(settings, gate.Auto))
		}
		d.checkPi(ctx, con, settings, &c)
	}
	err := d.show(con, c, func(screen *terminal.Screen) {
		styles := map[string]terminal.Style{notable: terminal.Yellow, broken: terminal.Red}
		for _, found := range c {
			screen.Printf(styles[found.State], "%-4s  %-8s  %s", found.State, found.Check, found.Detail)
		}
	})
	if err == nil && slices.ContainsFunc(c, func(found diagnosis) bool { return found.State == broken }) {
		return exitFailed
	}
	return err
}

// checkServer reports whether there is a server, which then answers for the database and the sandbox.
func (d *doctorCommand) checkServer(ctx context.Context, c *checkup) bool {
	asking, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	local, _ := datadir.Running(d.DataDir) // connect says what is wrong
	address := cmp.Or(strings.TrimRight(d.URL, "/"), local.URL)
	if c.failed("database", storageFault(asking, address)) {
		return true
	}
	server, err := d.connect()
	if errors.Is(err, datadir.ErrNoServer) {
		c.add("server", notable, "not running: start it with `pier`. `pier run` needs none")
		return false
	}
	if c.failed("server", err) {
		return true
	}
	info, err := server.Info(asking)
	switch {
	case c.failed("server", err):
		return true
	case info.ConfigError != "":
		c.add("server", broken, "keeps its last good settings: %s", info.ConfigError)
	case info.NoModel:
		c.add("server", broken, "its pi has no model: give it a login or a key")
	case info.Setup != "":
		c.add("server", notable, "%s", info.Setup)
	case info.Version != version():
		c.add("server", notable, "runs another version, %s", info.Version)
	default:
		c.add("server", healthy, "answers")
	}
	c.checkSandbox(info.Sandbox)
	_, err = server.Sessions(asking, client.SessionQuery{Limit: 1})
	if err == nil && address == local.URL {
		// The server has read only the pages that it needed, and keeps those in memory.
		err = d.checkFile(ctx)
	}
	if !c.failed("database", err) {
		c.add("database", healthy, "the server reads it")
	}
	return true
}

// storageFault returns why a server can store nothing, if it says so. It asks without
// the token, which is gone if the data folder is. Other failures are left to the next check.
func storageFault(ctx context.Context, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/healthz", nil)
	if err != nil {
		return nil
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4096)) // a part names no fault
	for _, fault := range []error{store.ErrMoved, store.ErrDamaged} {
		if strings.Contains(string(answer), fault.Error()) {
			return fault
		}
	}
	return nil
}

// checkFile reads all of SQLite's file, if there is one in use.
func (d *doctorCommand) checkFile(ctx context.Context) error {
	file := datadir.Database(d.DataDir)
	if _, err := os.Stat(file); d.DB != "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return store.CheckFile(ctx, file)
}

func (d *doctorCommand) checkDatabase(ctx context.Context, c *checkup) {
	file := datadir.Database(d.DataDir)
	name := "SQLite, " + file
	if d.DB != "" {
		name = "PostgreSQL" // its URL may hold a password
	} else if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		if datadir.Used(d.DataDir) {
			c.add("database", notable, "%s is gone, though pier has run here: unless that was with --db, restore a backup, or pier starts with no sessions", file)
		} else {
			c.add("database", healthy, "%s, to be made on first use", name)
		}
		return
	}
	if c.failed("database", d.checkFile(ctx)) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	db, err := store.Open(ctx, store.Options{Path: file, URL: d.DB})
	if c.failed("database", err) {
		return
	}
	_, _, err = db.Sessions(ctx, store.Query{Limit: 1})
	if !c.failed("database", errors.Join(err, db.Close())) {
		c.add("database", healthy, "%s", name)
	}
}

// checkConfig returns the folder's settings or, if they are broken, the defaults.
func (d *doctorCommand) checkConfig(c *checkup) *config.Config {
	source, err := config.Open(d.Config)
	if c.failed("config", err) {
		return config.Default()
	}
	settings, err := source.For(d.Cwd)
	if c.failed("config", err) {
		return config.Default()
	}
	c.add("config", healthy, "%s, mode %s", source.Path(), settings.Limit(settings.Mode))
	for _, note := range settings.Notes {
		c.add("config", notable, "%s", note)
	}
	return settings
}

// checkPi starts pi as a server would. Its data and session go to a scratch folder, so that a
// running server and the user's list of sessions are left alone.
func (d *doctorCommand) checkPi(ctx context.Context, con *console, settings *config.Config, c *checkup) {
	scratch, err := os.MkdirTemp("", "pier-doctor-")
	if c.failed("pi", err) {
		return
	}
	defer os.RemoveAll(scratch)
	pool := worker.NewPool(worker.Options{
		Setup: install.Setup{
			Pi: d.Pi, CacheDir: datadir.Cache(), Environ: append(os.Environ(), "PI_CODING_AGENT_SESSION_DIR="+scratch), Progress: con.err,
		},
		DataDir:  scratch,
		Settings: func() *config.Config { return settings },
	})
	defer pool.Close()
	if _, err := pool.Runtime(ctx); c.failed("pi", err) {
		return
	}
	w, startErr := pool.Acquire(ctx, worker.Want{Cwd: d.Cwd})
	// A pi that fails its handshake is replaced, so only now is it known which one is in use.
	if runtime, err := pool.Runtime(ctx); !c.failed("pi", err) {
		c.describe(ctx, runtime)
	}
	if c.failed("bridge", startErr) {
		return
	}
	defer w.Discard()
	info := w.Info()
	c.add("bridge", healthy, "pi %s completed the handshake", info.Version)
	if info.SkippedResources {
		c.add("trust", notable, "pi skips this folder's own settings and extensions until you trust it")
	}
	c.checkModels(ctx, w)
	c.checkTools(info.Tools, settings)
}

func (c *checkup) describe(ctx context.Context, runtime trial.Choice) {
	if runtime.Node == "" {
		c.add("node", healthy, "pi brings its own")
	} else if printed, err := exec.CommandContext(ctx, runtime.Node, "--version").Output(); !c.failed("node", err) {
		c.add("node", healthy, "%s, %s", strings.TrimSpace(string(printed)), runtime.Node)
	}
	c.add("pi", healthy, "%s, %s", cmp.Or(runtime.Version(), "a wrapper"), runtime.Pi)
	if runtime.Note != "" {
		c.add("pi", notable, "%s", runtime.Note)
	}
}

func (c *checkup) checkModels(ctx context.Context, w *worker.Worker) {
	if !w.Info().HasModel {
		c.add("models", broken, "pi has none: run `pier pi` and type /login, or set a key such as ANTHROPIC_API_KEY")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	models, listErr := command.Models(ctx, w.Process)
	state, stateErr := w.State(ctx)
	if !c.failed("models", errors.Join(listErr, stateErr)) {
		c.add("models", healthy, "%s; new sessions use %s", spell.Count(len(models), "model"), state.Model)
	}
}

func (c *checkup) checkTools(tools []string, settings *config.Config) {
	policy, err := gate.Compile(settings.Rules(settings.Mode))
	if c.failed("tools", err) {
		return
	}
	mode := settings.Limit(settings.Mode)
	if unknown := policy.Unknown(tools); len(unknown) > 0 && mode != gate.Open {
		c.add("tools", notable, "%s would need approval: add rules such as \"tool(%s)\" to modes.%s.allow", strings.Join(unknown, ", "), unknown[0], mode)
		return
	}
	c.add("tools", healthy, "none would ask for being unknown; an MCP server's come later, and `pier status` lists them")
}
