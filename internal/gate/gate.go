// Package gate decides whether a tool call runs, waits for a person or is refused.
//
// A call is first reduced to its effects: the commands it runs and the paths it touches. Each effect
// is then judged in one order (self-protection, deny, highConsequence, allow, the built-in list, the
// mode), and the strictest verdict decides the call. The package looks at the disk only through
// Env.FS, to resolve links and globs, and changes nothing.
package gate

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"

	"github.com/pier/pier/internal/gate/effect"
)

// Mode says what runs without asking.
type Mode string

// The modes, strictest first.
const (
	Plan Mode = "plan" // reading; the rest is denied
	Ask  Mode = "ask"  // reading; the rest defers
	Auto Mode = "auto" // ordinary work in the folder and the temp folder
	Open Mode = "open" // everything that the user's own rules do not stop
)

var modes = []Mode{Plan, Ask, Auto, Open}

// ParseMode returns the mode of that name.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains(modes, Mode(name)) {
		return "", fmt.Errorf("unknown mode %q: use plan, ask, auto or open", name)
	}
	return Mode(name), nil
}

// Stricter reports whether m lets less run than other.
func (m Mode) Stricter(other Mode) bool {
	return slices.Index(modes, m) < slices.Index(modes, other)
}

// Kind is the outcome of judging a call.
type Kind string

// The outcomes.
const (
	Allow Kind = "allow"
	Defer Kind = "defer"
	Deny  Kind = "deny"
)

// What can decide a verdict, in the order of precedence.
const (
	SourceError           = "error"
	SourceSelfProtection  = "self-protection"
	SourceDeny            = "deny"
	SourceHighConsequence = "high-consequence"
	SourceAllow           = "allow"
	SourceBuiltIn         = "built-in"
	SourceMode            = "mode"
)

// FS is the gate's view of the disk. Names are absolute paths.
type FS interface {
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	ReadDir(name string) ([]fs.DirEntry, error)
}

// Env is where a call would run. Paths are absolute.
type Env struct {
	Cwd, Home string
	// Temp lists the scratch folders. The first is where mktemp creates files.
	Temp []string
	// Protected lists pier's own files and folders: data, configuration, bridge and cache.
	Protected []string
	// OwnAddrs lists each host:port at which this pier answers. The first is where it listens.
	OwnAddrs []string
	// OwnPID is pier's process id. Zero means this process.
	OwnPID int
	// AgentDir is pi's folder of settings and logins. The default one counts in any case.
	AgentDir string
	// Sandboxed means that a shell call is confined, unless its verdict says Outside.
	Sandboxed bool
	// Private, if set, tells the paths that no confined command could read. A tool that is not confined asks for them.
	Private func(path string) bool
	// Unkept, if set, returns those of a folder's files that a checkpoint would lack. It is asked only about what a call deletes or overwrites.
	Unkept func(folder string, paths []string) ([]string, error)
	// Made, if set, reports whether a file holds only what the session's own calls have written.
	Made func(path string) bool
	// Own, if set, reports whether all that some git commands would discard, one after the other, is the session's own work.
	// It is asked only about a call that discards.
	Own func([]effect.Discard) bool
	// FS is the disk. Nil means the real one.
	FS FS
}

// Call is one tool call as pi reports it.
type Call struct {
	Tool  string
	Input json.RawMessage
	// Own says that the tool is pier's, and not another extension's of the same name.
	Own bool
	Origin
}

// Verdict is the gate's decision on a call, and why.
type Verdict struct {
	Kind Kind
	// Source is one of the Source constants.
	Source string
	// Pattern is the rule that decided or, for the built-in list and self-protection, the command or
	// path that did.
	Pattern string
	Reason  string
	// Preview is the command or path on one line of limited length.
	Preview string
	// Pinned, when not nil, holds the input fields to overwrite so that what was judged is what runs.
	Pinned json.RawMessage
	// Suggest lists the narrowest allow rules that together pass a deferred call. It is empty when no
	// allow rule can.
	Suggest []string
	// Outside says that a shell call leaves the sandbox if it runs, whether it is allowed now or by a person.
	Outside bool
	// Joined says that a line is denied only because it joins a part that may leave the sandbox to one that may not.
	Joined bool
	// ReadOnly says that the call changes nothing.
	ReadOnly bool
	// Unstashes says that the call applies a stash.
	Unstashes bool
	// Writes lists the absolute paths that the call is known to write or delete.
	Writes []string
}
