package session

import (
	"slices"
	"strings"
	"sync"
	"unique"

	"github.com/pier/pier/internal/session/record"
	"github.com/pier/pier/internal/util/environ"
)

// environs holds the environments that sessions were given. They may hold
// secrets, so they last as long as this process and no longer.
type environs struct {
	server []string
	byID   sync.Map // session id → unique.Handle[string], joined by NUL; empty if it is the server's
}

func checkEnviron(pairs []string) error {
	for i, pair := range pairs {
		if strings.IndexByte(pair, '=') < 1 || strings.ContainsRune(pair, 0) {
			return invalid("env", "entry %d of env is not NAME=value", i)
		}
	}
	return nil
}

func (e *environs) set(id string, given []string) {
	own := environ.OfCaller(given, e.server)
	if len(given) == 0 || slices.Equal(own, environ.OfCaller(e.server, e.server)) {
		own = nil // so that it can have a pi that is ready
	}
	e.byID.Store(id, unique.Make(strings.Join(own, "\x00")))
}

// lost reports whether a session was given an environment that this process does not have.
func (e *environs) lost(r record.Record) bool {
	_, held := e.byID.Load(r.SessionID)
	return r.OwnEnv && !held
}

// of returns a session's own environment, or nil if it has the server's.
func (e *environs) of(id string) []string {
	if held, ok := e.byID.Load(id); ok && held.(unique.Handle[string]).Value() != "" {
		return strings.Split(held.(unique.Handle[string]).Value(), "\x00")
	}
	return nil
}

// inForce returns a session's own environment, or else the server's.
func (e *environs) inForce(id string) []string {
	if own := e.of(id); own != nil {
		return own
	}
	return e.server
}

func (s *Session) environ() []string { return s.manager.environs.inForce(s.id) }
