package trial

import (
	"context"
	_ "embed" // for the extension
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/scripted"
	"github.com/pier/pier/internal/util/environ"
)

//go:embed extension.mjs
var extensionSource string

// self is what pi tells the trial's extension, even if it cannot run the bridge.
type self struct {
	Version, Home string
	// Files are the program and the script that run.
	Files []string
}

// scratch is one pi in a folder of its own, with the scripted model.
type scratch struct {
	runtime install.Runtime
	options Options
	dir     string
	model   *scripted.Model

	process *pi.Process
	events  chan pi.Event
	self    self
}

func open(r install.Runtime, o Options) (*scratch, error) {
	dir, err := os.MkdirTemp(environ.Get(o.Setup.Environ, "TMPDIR"), "pier-trial-")
	if err != nil {
		return nil, err
	}
	s := &scratch{runtime: r, options: o, dir: dir}
	if s.model, err = scripted.Start(scripted.Options{}); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	err = errors.Join(
		s.model.WriteAgentDir(s.path("agent")), os.Mkdir(s.path("home"), 0o700), os.Mkdir(s.path("project"), 0o700),
		os.WriteFile(s.path("trial.mjs"), []byte(extensionSource), 0o600),
	)
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *scratch) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

func (s *scratch) close() {
	if s.process != nil {
		s.process.Stop()
	}
	_ = s.model.Close()
	_ = os.RemoveAll(s.dir) // it is among the temporary files
}

// hasRoom reports whether the disk still takes more than a trial writes.
func (s *scratch) hasRoom() bool {
	return os.WriteFile(s.path("room"), make([]byte, 256<<10), 0o600) == nil
}

// start returns once pi has completed its handshake, or has ended.
func (s *scratch) start(ctx context.Context) error {
	limit := s.options.Patience
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("pi did not start within %s (deadlines.patienceMs)", limit))
	defer cancel()
	err := s.launch(ctx, s.path("home"))
	// A version manager's launcher looks for pi in the user's home. pi's own folders remain the scratch ones.
	if err != nil && ctx.Err() == nil && s.runtime.Node == "" && s.self.Version == "" {
		return s.launch(ctx, environ.Get(s.options.Setup.Environ, "HOME"))
	}
	return err
}

// withheld matches the variables that hold a key, or could lead pi away from the
// scratch folder and the scripted model. A wrapper may need any other.
var withheld = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(\w*(key|token|secret|password|credentials|_proxy)\w*|PI_CODING_AGENT\w*|BASH_ENV)=`)
})

func (s *scratch) launch(ctx context.Context, home string) (err error) {
	cmd := s.runtime.Command(append(slices.DeleteFunc(slices.Clone(s.options.Setup.Environ), withheld().MatchString),
		"HOME="+home, "TMPDIR="+s.dir, "PWD="+s.path("project"),
		"PI_CODING_AGENT_DIR="+s.path("agent"), "PI_OFFLINE=1", "PIER_TRIAL="+s.dir))
	cmd.Dir = s.path("project")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl+C is for pier, and must not pass for pi's fault
	events := make(chan pi.Event, 4096)                  // many times what a trial causes
	s.events = events
	s.process, err = pi.Start(cmd, pi.Options{
		Bridge: s.path("bridge"), Patience: s.options.Patience,
		Args: []string{
			"-e", s.path("trial.mjs"), "--mode", "rpc", "--session-dir", s.path("sessions"), "--provider", "scripted", "--model", "alpha",
			"--no-extensions", "--no-skills", "--no-prompt-templates", "--no-context-files",
		},
		Listen: func(e pi.Event) {
			select {
			case events <- e:
			default: // the check that waits for it runs out of time
			}
		},
	})
	if err != nil {
		return err
	}
	err = s.process.Ready(ctx)
	data, _ := os.ReadFile(s.path("self.json"))
	_ = json.Unmarshal(data, &s.self) // there is none if pi loaded no extension
	return err
}
