package confine

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/pier/pier/internal/sandbox"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/fspath"
)

const (
	// layoutLife is how long it may take the walls to notice a new tool or cache.
	layoutLife = 30 * time.Second
	// idleLife is how long it takes to forget a session or a folder that runs nothing.
	idleLife = 7 * 24 * time.Hour
)

// registry holds values for as long as they are asked for.
type registry[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]registered[V]
}

type registered[V any] struct {
	value *V
	used  time.Time
}

func (r *registry[K, V]) get(key K, create func() *V) *V {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[K]registered[V]{}
	}
	value := r.entries[key].value
	if value == nil {
		maps.DeleteFunc(r.entries, func(_ K, e registered[V]) bool { return time.Since(e.used) > idleLife })
		value = create()
	}
	r.entries[key] = registered[V]{value, time.Now()}
	return value
}

// drop forgets a value, unless it is still needed.
func (r *registry[K, V]) drop(key K, needed func(*V) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if value := r.entries[key].value; value != nil && !needed(value) {
		delete(r.entries, key)
	}
}

type sessionKey struct {
	keeper *sandbox.Keeper
	id     string
}

var states registry[sessionKey, state]

// state is what a session keeps from call to call.
type state struct {
	// name is its scratch folder's, and secret lets its commands have commits signed.
	name, secret string

	mu     sync.Mutex
	sites  map[string]site
	layout *layout
	built  time.Time

	turns turns

	noting sync.Mutex
	// untold is for the model, of what was put back between its calls.
	untold clip.Tail
}

func (s Shell) state() *state {
	return states.get(sessionKey{s.Keeper, s.Session}, func() *state {
		name := sha256.Sum256(fmt.Appendf(nil, "%s %p %s", scratchSalt, s.Keeper, s.Session))
		return &state{name: hex.EncodeToString(name[:5]), secret: rand.Text(), sites: map[string]site{}}
	})
}

// scratchSalt makes the name of a session's scratch folder hard to guess, and yet the same after Forget.
var scratchSalt = rand.Text()

// Forget frees what is kept for a session that runs no more calls, unless it has jobs or the model has yet to hear of something.
func (s Shell) Forget() {
	hasJobs := s.Keeper.HasJobs(s.Session)
	states.drop(sessionKey{s.Keeper, s.Session}, func(kept *state) bool {
		if hasJobs || kept.isFollowed() || kept.hasUntold() {
			return true
		}
		signers.Delete(kept.secret)
		return false
	})
}

func (s *state) hasUntold() bool {
	s.noting.Lock()
	defer s.noting.Unlock()
	return len(s.untold) > 0
}

// siteOf looks only once for each pin, so that no command can move the folder or its repository by a link.
func (s *state) siteOf(scope Scope) site {
	s.mu.Lock()
	defer s.mu.Unlock()
	at, known := s.sites[scope.Cwd]
	if _, pinned := pinOf(scope.Env); !known || pinned != "" && pinned != at.folder {
		at.folder = cmp.Or(pinned, resolve(from("/", scope.Cwd)))
		at.repository = repositoryOf(at.folder, resolve(scope.Home))
		at.nested = nestedIn(at.folder)
		s.sites[scope.Cwd] = at
	}
	return at
}

func (s *state) layoutOf(scope Scope, variables []string, at site) *layout {
	s.mu.Lock()
	defer s.mu.Unlock()
	scope.Confined, scope.Sandboxed, scope.Unasked = true, true, false
	scope.Unkept, scope.Own = nil, nil // two functions never compare equal
	if s.layout == nil || time.Since(s.built) > layoutLife || s.layout.site.folder != at.folder ||
		!slices.Equal(variables, s.layout.variables) || !reflect.DeepEqual(scope, s.layout.scope) {
		s.layout, s.built = newLayout(scope, variables, at), time.Now()
	}
	return s.layout
}

// scratchIn returns the session's own folder for temporary files. Those of all sessions
// share a parent, so that it is open even in a temp folder to which nothing can be added.
func (s *state) scratchIn(scope Scope) string {
	temp := append(slices.Clip(scope.Temp), os.TempDir())[0]
	parent := filepath.Join(temp, fmt.Sprint("pier-", os.Geteuid()))
	if !makeOwn(parent) { // another user took the name
		parent = temp
	}
	dir := filepath.Join(parent, s.name)
	if os.Mkdir(dir, 0o700) == nil && parent != temp {
		sweepOnce.Do(func() { go sweep(parent) })
	}
	return dir
}

func makeOwn(dir string) bool {
	var info syscall.Stat_t
	if syscall.Lstat(dir, &info) != nil {
		return os.Mkdir(dir, 0o700) == nil || fspath.Exists(dir) && makeOwn(dir)
	}
	return info.Mode&syscall.S_IFMT == syscall.S_IFDIR && int(info.Uid) == os.Geteuid()
}

var sweepOnce sync.Once

// sweep removes old scratch folders that are empty. A session that comes back makes its own again.
func sweep(parent string) {
	for _, name := range names(parent) {
		if info, err := os.Lstat(filepath.Join(parent, name)); err == nil && time.Since(info.ModTime()) > 24*time.Hour {
			_ = syscall.Rmdir(filepath.Join(parent, name)) // one that holds anything stays
		}
	}
}

// inside returns the environment of a confined command.
func (l *layout) inside(pairs []string, scratch string) []string {
	var changes []string
	if len(l.scope.Temp) > 0 && l.Throughout(l.temp) != sandbox.Write {
		changes = append(changes, "TMPDIR="+scratch)
	}
	if l.variable("XDG_RUNTIME_DIR") != "" {
		changes = append(changes, "XDG_RUNTIME_DIR="+scratch)
	}
	if l.spare != "" { // Chromium does not start unless it can write its settings
		changes = append(changes, "XDG_CACHE_HOME="+l.spare, "CHROME_CONFIG_HOME="+l.spare)
	}
	if l.npmrc != "" && place(scratch, "npmrc", l.npmrc) == nil {
		changes = append(changes, "npm_config_userconfig", "NPM_CONFIG_USERCONFIG="+filepath.Join(scratch, "npmrc"))
	}
	return with(withoutCredentials(pairs, l.scope.Grants.Variables), changes...)
}

// withoutLogins keeps the lines of npm's settings that say where packages come from.
func withoutLogins(text string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), holdsCredential.MatchString), "")
}

// place writes a file below a folder in which a command may have left links.
func place(dir, name, content string) error {
	if read(filepath.Join(dir, name)) == content && content != "" {
		return nil
	}
	root, err := openScratch(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return replace(root, name, entry{mode: 0o700, content: content})
}

// openScratch follows no link in the last two steps of the path, which a command could replace.
func openScratch(dir string) (*os.Root, error) {
	parent := filepath.Dir(dir)
	return openExactly(filepath.Join(resolve(filepath.Dir(parent)), filepath.Base(parent), filepath.Base(dir)))
}

// private returns pier's data folder, which no command can reach.
func (l *layout) private() (string, error) {
	dir := resolve(l.scope.dataDir())
	return dir, os.MkdirAll(dir, 0o700)
}
