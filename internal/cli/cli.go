// Package cli is pier's command line.
//
// A command is a struct whose Run method may take a context.Context and a
// *console. No signal ends that context: a command that must tidy up asks for
// signals itself.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/datadir"
)

// commands lists pier's commands, in the order of its help.
type commands struct {
	Pi      piCommand      `cmd:"" passthrough:"" help:"Run pi itself, with the gate, plans and ask. Every argument goes to pi."`
	Migrate migrateCommand `cmd:"" help:"Move the data folder into PostgreSQL, for several machines."`
}

// exitCode, returned by a command, ends pier with that status and no message.
type exitCode int

const (
	exitFailed exitCode = 1
	exitUsage  exitCode = 2
	exitParked exitCode = 3
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// usageError is a mistake in the arguments that only the command can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// console is the standard streams.
type console struct{ in, out, err *os.File }

// Main runs the command that args name, and returns the exit status.
func Main(args []string) int {
	con := &console{os.Stdin, os.Stdout, os.Stderr}
	parser := kong.Must(&commands{},
		kong.Name("pier"),
		kong.Description("Queue work for the pi coding agent, walk away, and steer or approve from anywhere."),
		kong.DefaultEnvars("PIER"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"dataDir": datadir.Default()},
		kong.BindTo(context.Background(), (*context.Context)(nil)),
		kong.Bind(con),
	)
	command, err := parser.Parse(args)
	if err != nil {
		help := "pier"
		if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context != nil && failed.Context.Selected() != nil {
			if node := failed.Context.Selected(); node != parser.Model.DefaultCmd {
				help = node.FullPath()
			}
		}
		return report(con, usagef("%w (see `%s --help`)", err, help))
	}
	return report(con, command.Run())
}

func report(con *console, err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(con.err, "pier:", err)
	if _, ok := errors.AsType[usageError](err); ok {
		return int(exitUsage)
	}
	return int(exitFailed)
}

type dataFlag struct {
	DataDir string `type:"path" default:"${dataDir}" placeholder:"DIR" help:"Where pier keeps its state."`
}

type configFlag struct {
	Config string `type:"path" placeholder:"FILE" help:"The settings file, if not the one in the XDG config folder."`
}

// hostFlags belong to the commands that start pi.
type hostFlags struct {
	dataFlag
	configFlag
	Pi string `placeholder:"PATH" help:"The pi to run, if not the one on PATH or pier's own copy."`
}

// clientFlags belong to the commands that call a server.
type clientFlags struct {
	dataFlag
	URL   string `placeholder:"URL" help:"The server, if not the one on this machine."`
	Token string `placeholder:"TOKEN" help:"The server's token. Prefer the variable, which other users cannot see."`
}

// connect returns a client of the named server, or else of the one that holds
// the data folder. If that is none, the error wraps datadir.ErrNoServer.
func (f clientFlags) connect() (*client.Client, error) {
	url, token := strings.TrimRight(f.URL, "/"), f.Token
	if url == "" || token == "" {
		local, err := datadir.Running(f.DataDir)
		switch {
		case err == nil && (url == "" || url == local.URL): // its token goes nowhere else
			url, token = local.URL, local.Token
		case url != "":
			return nil, usagef("set PIER_TOKEN to the token of the server at %s", url)
		case errors.Is(err, datadir.ErrNoServer):
			return nil, fmt.Errorf("%w: start it with `pier`, or set PIER_URL and PIER_TOKEN", err)
		default:
			return nil, err
		}
	}
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return nil, usagef("--url must look like http://127.0.0.1:3141, not %q", url)
	}
	c := client.New(url, token)
	c.RetryFor = 3 * time.Second // outlasts a restart, and soon reports a wrong address
	return c, nil
}
