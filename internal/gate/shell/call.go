package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

// call follows a simple command.
func (a *analysis) call(c *syntax.CallExpr, before world) []world {
	args := a.fields(c.Args, &before)
	w := before
	for _, assignment := range c.Assigns {
		a.assignment(assignment, &w, binding{exported: len(args) > 0})
	}
	if len(args) == 0 {
		return []world{w}
	}
	var after []world
	if f := w.find(args[0] + "()"); f != nil && f.body != nil {
		after = a.function(f.body, args[1:], w)
	} else {
		after = a.builtin(args, w)
	}
	// Assignments before a command hold only for that command.
	for i := range after {
		for b := w.vars; b != before.vars; b = b.next {
			if after[i].vars == w.vars {
				after[i].vars = before.vars
				break
			}
			a.restore(&after[i], before, func(other *binding) bool { return other == b })
		}
	}
	return after
}

// launch follows a program in a process of its own, and whatever that runs. wrapper is the text of
// the outermost command that has this one as its arguments.
func (a *analysis) launch(run program.Run, w world, wrapper string) world {
	defer a.leave()
	if !a.enter() || !a.afford(len(run.Args)*wordCost) {
		return w
	}
	fed := false // by a file that the line wrote
	stored := func(name string) (string, bool) {
		text, ok := a.stored(name)
		fed = fed || text != ""
		return text, ok
	}
	result := program.Describe(program.Call{
		Args: run.Args, Provided: run.Provided, Stdin: a.stdin,
		Dir: w.dir, Root: a.Dir, Home: a.scalar(&w, "HOME"), Temp: a.scalar(&w, "TMPDIR"),
		Getenv: func(name string) string { return a.scalar(&w, name) },
		Stat:   a.Stat, Stored: stored,
	})
	text := a.spend(strings.Join(run.Args, " "))
	// The environment, or a part of it, ends up before the model unless something else reads it.
	if !a.capturing && strings.Contains(result.Output, word.Secret) && !strings.Contains(text, word.Secret) {
		result.Effects = append(result.Effects, effect.Effect{Kind: effect.Risk, Target: "shows the environment, which holds credentials"})
	}
	c := Command{Text: text, Plain: result.Plain, Local: result.Local, Wrapper: wrapper, Env: a.environment(w), Standing: result.Standing, Effects: result.Effects}
	if !fed {
		c.Exact = a.exact(run.Args, c.Env, w)
	}
	a.scratch(&c, run.Args)
	a.record(c)
	if result.Repository != "" {
		a.made(result.Repository, slices.Contains(run.Args, "--bare"))
	}
	defer func(parent int) { a.parent = parent }(a.parent)
	a.parent = len(a.commands)
	for _, e := range result.Effects {
		if a.spend(e.Target); e.Kind == effect.Write {
			a.store(e.Target, result.Saved)
			for dir := path.Dir(e.Target); len(dir) > 1 && !a.exhausted; dir = path.Dir(dir) {
				a.store(a.spend(dir), "")
			}
		}
	}
	if wrapper == "" {
		wrapper = text
	}
	a.print(&w, result.Output)
	for _, inner := range result.Runs {
		w.out = a.start(inner, w, wrapper).out
	}
	return w
}

// start follows what a program runs.
func (a *analysis) start(run program.Run, w world, wrapper string) world {
	if run.ClearsEnv {
		w.vars = nil
		w.bind(binding{name: "HOME", values: []string{""}, exported: true})
		w.bind(binding{name: "TMPDIR", values: []string{""}, exported: true})
	}
	w.dir = run.Dir
	for _, assignment := range run.Env {
		name, value, _ := strings.Cut(assignment, "=")
		a.assign(&w, binding{name: name, values: []string{value}, exported: true})
	}
	return a.outside(w, a.reading(run.Stdin, func() []world {
		if !run.IsScript {
			return []world{a.launch(run, w, wrapper)}
		}
		child := w.child()
		if len(run.Args) > 0 {
			child.bind(binding{name: "0", values: run.Args[:1]})
			child.bind(binding{name: "@", values: run.Args[1:]})
		}
		return a.script(run.Script, child)
	}))
}

// assignment follows name=value. like says how the name is bound.
func (a *analysis) assignment(s *syntax.Assign, w *world, like binding) {
	like.name = s.Name.Value
	old := a.lookup(w, like.name)
	a.expression(s.Index, w)
	switch {
	case s.Naked && like.local:
	case s.Naked:
		like.values = old
	case s.Array != nil:
		if s.Append {
			like.values = append(like.values, old...)
		}
		for _, element := range s.Array.Elems {
			if a.expression(element.Index, w); element.Value != nil {
				like.values = append(like.values, a.fields([]*syntax.Word{element.Value}, w)...)
			}
		}
	case s.Index != nil:
		like.values = []string{word.Any(append([]string{a.value(s.Value, w)}, old...)...)}
	case s.Append:
		like.values = []string{a.scalar(w, like.name) + a.value(s.Value, w)}
	default:
		like.values = []string{a.value(s.Value, w)}
	}
	a.assign(w, like)
}

// assign binds a variable, and records what its value makes later programs do.
func (a *analysis) assign(w *world, b binding) {
	if a.evaluated(b.name); !word.Known(b.name) {
		a.unclear("sets a variable whose name is only known when it runs")
	}
	if old := w.find(b.name); old != nil && old.exported {
		b.exported = true
	}
	value := a.spend(strings.Join(b.values, " "))
	effects, script := program.Variable(b.name, value, w.dir)
	if len(effects) > 0 {
		a.record(Command{Text: b.name + "=" + value, Plain: b.name + "=" + value, Effects: effects})
	}
	if script != "" {
		a.capture(w.child(), func(w world) []world { return a.script(script, w) })
	}
	w.bind(b)
}

// declare follows export, local, declare and their like.
func (a *analysis) declare(c *syntax.DeclClause, w *world) {
	variant := c.Variant.Value
	like := binding{exported: variant == "export", local: variant != "export" && variant != "readonly"}
	if len(c.Args) == 0 || len(c.Args) == 1 && c.Args[0].Value != nil && c.Args[0].Value.Lit() == "-p" {
		*w = a.launch(program.Run{Args: []string{variant}}, *w, "")
	}
	for _, arg := range c.Args {
		if arg.Name != nil {
			a.assignment(arg, w, like)
			continue
		}
		for _, field := range a.fields([]*syntax.Word{arg.Value}, w) {
			a.declareField(field, w, &like)
		}
	}
}

// declareField follows one expanded argument of a declaration: an option, which changes like, or name=value.
func (a *analysis) declareField(field string, w *world, like *binding) {
	if !strings.HasPrefix(field, "-") {
		if name, value, ok := strings.Cut(field, "="); ok || !word.Known(name) {
			a.assign(w, binding{name: name, values: []string{value}, exported: like.exported, local: like.local})
		}
		return
	}
	like.exported = like.exported || strings.Contains(field, "x")
	like.local = like.local && !strings.Contains(field, "g")
	if strings.ContainsAny(field, "nlu") {
		a.unclear("declares a variable that changes what is assigned to it")
	}
}
