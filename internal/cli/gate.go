package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/pier/pier/internal/approval"
	"github.com/pier/pier/internal/approval/gateenv"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
)

type gateCommand struct {
	Check gateCheck `cmd:"" help:"Say whether a command would run, ask or be denied. It runs nothing."`
}

type gateCheck struct {
	Command []string   `arg:"" help:"The shell command, best in single quotes. With --tool, a path or the tool's JSON input."`
	Mode    *gate.Mode `enum:"plan,ask,auto,open" placeholder:"MODE" help:"plan, ask, auto or open, if not the mode of new sessions."`
	Cwd     string     `type:"path" default:"." placeholder:"DIR" help:"The session's folder."`
	Tool    string     `default:"bash" placeholder:"NAME" help:"The tool that is called, if not the shell."`
	configFlag
	dataFlag
	jsonFlag
}

func (*gateCheck) Help() string {
	return `The first word of the output is allow, defer or deny. The exit status is 0 for all three.

    pier gate check -- 'npm test && git push'
    pier gate check --mode plan -- 'sed -i s/a/b/ main.go'
    pier gate check --tool read -- ~/.ssh/config`
}

func (c *gateCheck) Run(_ context.Context, con *console) error {
	source, err := config.Open(c.Config)
	if err != nil {
		return err
	}
	defer con.noteMissingConfig(c.Config) // the verdict stays the first word
	call, err := c.call()
	if err != nil {
		return err
	}
	v, sandboxed, err := approval.Try(source, c.env(source), orZero(c.Mode), call)
	if err != nil {
		return err
	}
	runs := call.Tool == "bash" && gate.Kind(v.Kind) != gate.Deny
	return c.show(con, v, func(screen *terminal.Screen) {
		screen.Printf(terminal.Plain, "%s  %s", v.Kind, v.Reason)
		screen.Printf(terminal.Plain, "  mode     %s\n  source   %s", v.Mode, v.Source)
		if v.Pattern != "" {
			screen.Printf(terminal.Plain, "  pattern  %s", v.Pattern)
		}
		switch {
		case v.Confined:
			screen.Printf(terminal.Plain, "  runs     confined")
		case runs && sandboxed:
			screen.Printf(terminal.Plain, "  runs     outside the sandbox")
		case runs:
			screen.Printf(terminal.Plain, "  runs     without a sandbox")
		}
		for _, rule := range v.Suggest {
			screen.Printf(terminal.Plain, "  to pass  %s", rule)
		}
	})
}

func (c *gateCheck) call() (gate.Call, error) {
	text := strings.Join(c.Command, " ")
	switch {
	case c.Tool == "bash":
		return gate.ShellCall(text), nil
	case strings.HasPrefix(text, "{"):
		return gate.Call{Tool: c.Tool, Input: json.RawMessage(text)}, nil
	}
	input, err := json.Marshal(map[string]string{"path": text})
	return gate.Call{Tool: c.Tool, Input: input}, err
}

// env describes this machine as a session of its server would see it.
func (c *gateCheck) env(source *config.Source) gate.Env {
	server, _ := datadir.Running(c.DataDir) // there may be none
	own := gateenv.Pier{DataDir: c.DataDir, CacheDir: datadir.Cache(), Config: source.Path(), URLs: []string{cmp.Or(server.URL, "http://"+defaultListen)}}
	env := own.Env(os.Environ())
	env.Cwd, env.OwnPID = c.Cwd, server.PID
	return env
}
