package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/util/environ"
)

type dataFlag struct {
	DataDir string `type:"path" default:"${dataDir}" placeholder:"DIR" help:"Where pier keeps its state."`
}

type configFlag struct {
	Config string `type:"path" placeholder:"FILE" help:"The settings file, if not the one in the XDG config folder."`
}

type piFlag struct {
	Pi string `placeholder:"PATH" help:"The pi to run, if not the one on PATH or pier's own copy."`
}

// storeFlags belong to the commands that host a server if none runs.
type storeFlags struct {
	configFlag
	DB string `placeholder:"URL" help:"The PostgreSQL database, if pier's state is not in the data folder."`
}

// hostFlags belong to the commands that start pi.
type hostFlags struct {
	dataFlag
	configFlag
	piFlag
}

// hostingFlags belong to the commands that work on the running server, or else host one.
type hostingFlags struct {
	hostFlags
	DB    string `placeholder:"URL" help:"The PostgreSQL database, if pier's state is not in the data folder."`
	URL   string `placeholder:"URL" help:"Run on this server."`
	Token string `placeholder:"TOKEN" help:"That server's token. Prefer the variable, which other users cannot see."`
}

// hosting returns the flags with which a command that found no server hosts the session itself.
func (f storeFlags) hosting(from clientFlags, pi piFlag) hostingFlags {
	return hostingFlags{hostFlags: hostFlags{from.dataFlag, f.configFlag, pi}, DB: f.DB, Token: from.Token}
}

func (f hostingFlags) client() clientFlags { return clientFlags{f.dataFlag, f.URL, f.Token} }

// environ returns the caller's environment for its sessions. A server named by --url gets none:
// the environment holds keys, and that server may be someone else's.
func (f hostingFlags) environ() []string {
	if f.URL != "" {
		return nil
	}
	return environ.WithoutSecrets(os.Environ())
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

// orZero reads a flag that is nil unless given. Optional flags with choices are
// pointers, or kong would want the empty default among the choices.
func orZero[T any](flag *T) (value T) {
	if flag != nil {
		return *flag
	}
	return value
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
