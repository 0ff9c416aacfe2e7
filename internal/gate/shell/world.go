package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

// world is the shell's state on one path through the line. Copying it forks the path.
type world struct {
	dir    string // as in an Effect
	vars   *binding
	out    string // what was printed, while that is captured
	status status
	halt   halt
}

// status is what is known of the last command's exit status.
type status int8

const (
	failed status = iota - 1
	either
	succeeded
)

// halt says why a path runs no further statement for now.
type halt uint8

const (
	running halt = iota
	leftLoop
	returned
	exited
)

// binding gives a name its value and hides earlier bindings of it. It never changes, so worlds share it.
// The positional parameters are named "@", and a function's name ends in "()".
type binding struct {
	name            string
	values          []string
	body            *syntax.Stmt
	exported, local bool
	next            *binding
}

func (w *world) bind(b binding) {
	b.next = w.vars
	w.vars = &b
}

func (w *world) find(name string) *binding {
	for b := w.vars; b != nil; b = b.next {
		if b.name == name {
			return b
		}
	}
	return nil
}

// lookup returns the elements of a variable.
func (a *analysis) lookup(w *world, name string) []string {
	if b := w.find(name); b != nil {
		return b.values
	}
	var value string
	switch name {
	case "@":
		return nil
	case "IFS":
		value = " \t\n"
	case "HOME":
		value = a.Home
	case "PWD":
		value = word.Join(a.Dir, w.dir)
	case "TMPDIR":
		value = a.Temp
	case "PPID":
		value = effect.Parent
	case "?", "#", "$", "!", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "BASHPID", "PIPESTATUS", "OSTYPE":
		value = word.Name
	default:
		value = program.Inherited(name, a.Home)
	}
	return []string{value}
}

func (a *analysis) scalar(w *world, name string) string {
	if values := a.lookup(w, name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// restore gives the chosen names that were bound since the earlier world their earlier values.
func (a *analysis) restore(w *world, earlier world, chosen func(*binding) bool) {
	for b := w.vars; b != nil && b != earlier.vars; b = b.next {
		if chosen(b) {
			old := earlier.find(b.name)
			w.bind(binding{name: b.name, values: a.lookup(&earlier, b.name), exported: old != nil && old.exported})
		}
	}
}

// child returns the world of a new shell process, which sees only what was exported.
func (w world) child() world {
	c := world{dir: w.dir, out: w.out}
	seen := map[string]bool{}
	for b := w.vars; b != nil; b = b.next {
		if !seen[b.name] && (b.exported || b.name == "HOME" || b.name == "TMPDIR") {
			c.bind(*b)
		}
		seen[b.name] = true
	}
	return c
}

// settle drops repeated worlds, and merges the rest if there are too many to follow apart.
func (a *analysis) settle(worlds []world) []world {
	if len(worlds) <= 1 {
		return worlds
	}
	var kept []world
	for _, w := range worlds {
		i := slices.IndexFunc(kept, func(k world) bool { k.status = w.status; return k == w })
		switch {
		case i < 0:
			kept = append(kept, w)
		case kept[i].status != w.status:
			kept[i].status = either
		}
	}
	if len(kept) <= maxWorlds {
		return kept
	}
	var merged []world
	for halt := running; halt <= exited; halt++ {
		if alike := slices.DeleteFunc(slices.Clone(kept), func(w world) bool { return w.halt != halt }); len(alike) > 0 {
			merged = append(merged, a.merge(alike))
		}
	}
	return merged
}

// merge returns one world that stands for all of them. It keeps the first one's bindings, as the
// same pointer, if those already stand for the others'.
func (a *analysis) merge(worlds []world) world {
	merged := worlds[0]
	merged.status, merged.out = either, output(worlds)
	seen := map[string]bool{}
	for _, w := range worlds {
		merged.dir = word.Any(merged.dir, w.dir)
		for b := w.vars; b != nil && !a.exhausted; b = b.next {
			if a.spend(b.name); !seen[b.name] {
				seen[b.name] = true
				a.mergeName(&merged, worlds, b.name)
			}
		}
	}
	return merged
}

func (a *analysis) mergeName(merged *world, worlds []world, name string) {
	first := merged.find(name)
	values, same := a.lookup(merged, name), true
	var all []string
	for _, w := range worlds {
		b, other := w.find(name), a.lookup(&w, name)
		same = same && slices.Equal(values, other) && (b == first || (b == nil || b.body == nil) && (first == nil || first.body == nil))
		all = append(all, other...)
	}
	if same {
		return
	}
	if widened := []string{word.Any(all...)}; !slices.Equal(widened, values) || first != nil && first.body != nil {
		merged.bind(binding{name: name, values: widened, exported: first != nil && first.exported})
	}
}

// output returns one word for what any of the worlds printed.
func output(worlds []world) string {
	out := worlds[0].out
	for _, w := range worlds[1:] {
		if w.out != out {
			out = word.Any(word.Line(out), word.Line(w.out))
		}
	}
	return out
}
