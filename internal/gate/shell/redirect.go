package shell

import (
	"net"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

// redirected follows the command of a statement with its redirections in place.
func (a *analysis) redirected(s *syntax.Stmt, w world) []world {
	if len(s.Redirs) == 0 {
		return a.command(s.Cmd, w)
	}
	stdin, diverted := a.stdin, false
	var sinks []string
	for _, r := range s.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = a.document(r, &w)
			continue
		case syntax.WordHdoc:
			stdin = a.value(r.Word, &w) + "\n"
			continue
		}
		reads := r.Op == syntax.RdrIn || r.Op == syntax.DplIn
		stdout := !reads && (r.N == nil || r.N.Value == "1")
		diverted = diverted || stdout
		for _, target := range a.fields([]*syntax.Word{r.Word}, &w) {
			if (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(target, "0123456789-") == "" {
				continue
			}
			name := word.Join(w.dir, target)
			if reads || r.Op == syntax.RdrInOut {
				stdin = a.open(effect.Effect{Kind: effect.Read, Target: name})
			}
			if !reads {
				a.open(effect.Effect{Kind: effect.Write, Target: name, Amends: r.Op == syntax.AppOut || r.Op == syntax.AppAll})
			}
			if stdout {
				sinks = append(sinks, name)
			}
		}
	}
	if s.Cmd == nil {
		a.print(&w, stdin) // as in $(<file)
	}
	if !diverted {
		return a.reading(stdin, func() []world { return a.command(s.Cmd, w) })
	}
	var after []world
	text := a.capture(w, func(w world) []world {
		after = a.reading(stdin, func() []world { return a.command(s.Cmd, w) })
		return after
	})
	for _, name := range sinks {
		a.store(name, text)
	}
	for i := range after {
		after[i].out = w.out
	}
	return after
}

// open records that a redirection opens a path, and returns the text that can be read from it.
func (a *analysis) open(e effect.Effect) string {
	name := e.Target
	if strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/") {
		host, port, _ := strings.Cut(name[len("/dev/tcp/"):], "/")
		a.note(effect.Effect{Kind: effect.Connect, Target: net.JoinHostPort(host, port)})
		if !program.IsLocalHost(host) {
			a.note(effect.Effect{Kind: effect.Risk, Target: effect.OpensConnection})
		}
		return word.Fetched
	}
	a.note(e)
	if text, ok := a.stored(name); ok || name == "/dev/null" {
		return text
	}
	return word.Content
}

func (a *analysis) document(r *syntax.Redirect, w *world) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return a.spend(r.Hdoc.Lit())
	}
	return a.joined(r.Hdoc.Parts, w, inDocument)
}

func (a *analysis) key(name string) string { return path.Clean(word.Join(a.Dir, name)) }

// store remembers text as one of the things that a file may hold.
func (a *analysis) store(name, text string) {
	if key := a.key(name); key != "/dev/null" {
		a.files[key] = a.spend(a.files[key] + text)
	}
}

// stored returns what a file is known to hold: what the line itself put there, or pier.
func (a *analysis) stored(name string) (string, bool) {
	if text, ok := a.files[a.key(name)]; ok {
		return text, true
	}
	if a.IsPier != nil && a.IsPier(name) {
		return program.Pier, true
	}
	return "", false
}

// surelyFolder reports whether a change to the folder will succeed: it exists, or the line makes it.
func (a *analysis) surelyFolder(name string) bool {
	if _, isDir := a.Stat(name); isDir || !word.Known(name) {
		return true
	}
	_, made := a.files[a.key(name)]
	return made
}
