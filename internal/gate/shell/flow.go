package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/word"
)

const maxUnrolled = 32 // items of a for loop that are followed one by one

func (a *analysis) binary(c *syntax.BinaryCmd, w world) []world {
	if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
		piped := a.capture(w, func(w world) []world { return a.statement(c.X, w) })
		return []world{a.outside(w, a.reading(piped, func() []world { return a.statement(c.Y, w) }))}
	}
	needed := succeeded
	if c.Op == syntax.OrStmt {
		needed = failed
	}
	return a.where(decided(a.statement(c.X, w)), c.Y, func(w world) bool { return w.status == needed })
}

// decided splits each world whose status is open in two.
func decided(worlds []world) []world {
	for i, w := range worlds {
		if w.status == either {
			worlds[i].status, w.status = succeeded, failed
			worlds = append(worlds, w)
		}
	}
	return worlds
}

func (a *analysis) conditional(c *syntax.IfClause, worlds []world) []world {
	if len(c.Cond) == 0 {
		return a.list(c.Then, worlds)
	}
	tested := decided(a.list(c.Cond, worlds))
	having := func(s status) []world {
		if chosen := slices.DeleteFunc(slices.Clone(tested), func(w world) bool { return w.status != s }); len(chosen) > 0 {
			return chosen
		}
		return []world{{dir: tested[0].dir, vars: tested[0].vars, halt: exited}}
	}
	then, otherwise := a.list(c.Then, having(succeeded)), having(failed)
	if c.Else != nil {
		otherwise = a.conditional(c.Else, otherwise)
	} else {
		for i := range otherwise {
			otherwise[i].status = succeeded
		}
	}
	return a.settle(append(then, otherwise...))
}

func (a *analysis) cases(c *syntax.CaseClause, w world) []world {
	a.value(c.Word, &w)
	after, entering := []world{w}, []world{w}
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			a.value(pattern, &w)
		}
		done := a.list(item.Stmts, entering)
		if after = append(after, done...); item.Op != syntax.Break {
			entering = a.settle(slices.Concat(entering, done))
		}
	}
	return a.settle(after)
}

func (a *analysis) forLoop(c *syntax.ForClause, w world) []world {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		a.expression(c.Loop, &w)
		return a.loop(w, nil, c.Do)
	}
	items := a.lookup(&w, "@")
	if iter.InPos.IsValid() {
		items = a.fields(iter.Items, &w)
	}
	if len(items) == 0 || len(items) > maxUnrolled {
		items = []string{word.Any(append(items, word.Name)...)}
	}
	var left []world
	worlds := []world{w}
	for _, item := range items {
		var next []world
		for _, w := range worlds {
			if w.halt != running {
				left = append(left, w)
				continue
			}
			a.assign(&w, binding{name: iter.Name.Value, values: []string{item}})
			// A glob or an unknown word stands for any number of items.
			if word.IsGlob(item) || !word.Known(item) || c.Select {
				next = append(next, a.loop(w, nil, c.Do)...)
				continue
			}
			for _, w := range a.list(c.Do, []world{w}) {
				if w.halt == leftLoop {
					w.halt = running
					left = append(left, w)
				}
				next = append(next, w)
			}
		}
		worlds = a.settle(next)
	}
	return a.settle(append(worlds, left...))
}

// loop follows a body that runs any number of times, until another pass could show nothing new.
func (a *analysis) loop(w world, condition, body []*syntax.Stmt) []world {
	var left []world
	for range maxPasses {
		passed := []world{w}
		tested := a.list(condition, []world{w})
		for _, after := range slices.Concat(tested, a.list(body, tested)) {
			if after.halt == running || after.halt == leftLoop {
				passed = append(passed, after)
			} else {
				left = append(left, after)
			}
		}
		widened := a.merge(passed)
		if widened.dir == w.dir && widened.vars == w.vars {
			widened.out = w.out + repeated(passed, len(w.out))
			return a.settle(append(left, widened))
		}
		widened.out = w.out
		w = widened
	}
	a.exhausted = true
	return []world{w}
}

// repeated returns what a loop prints, given the worlds after one pass and the length of the output before it.
func repeated(passed []world, before int) string {
	var printed []string
	for _, w := range passed {
		if len(w.out) > before {
			printed = append(printed, word.Line(w.out[before:]))
		}
	}
	if len(printed) == 0 {
		return ""
	}
	return word.Any(printed...) + "\n"
}

// function follows a call of a function.
func (a *analysis) function(body *syntax.Stmt, args []string, caller world) []world {
	a.called[body] = true
	w := caller
	w.bind(binding{name: "@", values: args, local: true})
	after := a.statement(body, w)
	for i := range after {
		a.restore(&after[i], caller, func(b *binding) bool { return b.local })
		if after[i].halt == returned {
			after[i].halt = running
		}
	}
	return after
}
