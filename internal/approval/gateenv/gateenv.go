// Package gateenv describes this machine to the gate, so that the server,
// `pier pi` and `pier gate check` protect the same things.
package gateenv

import (
	"cmp"
	"net"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/gate"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/util/environ"
)

// Pier is where one pier keeps its things, and answers.
type Pier struct {
	DataDir, CacheDir, Config string
	// URLs begin with that of the listener, and may hold empty ones.
	URLs []string
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// Env returns the gate's view for a pi with that environment, without a Cwd.
// The default folders are protected too, as another pier may use them.
func (p Pier) Env(piEnviron []string) gate.Env {
	env := gate.Env{
		Home:      environ.Get(piEnviron, "HOME"),
		Temp:      slices.Compact([]string{filepath.Clean(cmp.Or(environ.Get(piEnviron, "TMPDIR"), "/tmp")), "/tmp"}),
		Protected: []string{p.DataDir, p.CacheDir, p.Config, datadir.Default(), config.DefaultPath()},
		AgentDir:  transcript.AgentDir(piEnviron),
		Unkept:    unkeptBy(piEnviron),
	}
	for _, address := range p.URLs {
		if u, err := url.Parse(address); err == nil && u.Host != "" {
			env.OwnAddrs = append(env.OwnAddrs, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), defaultPorts[u.Scheme])))
		}
	}
	return env
}
