package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// The limits bound the work on one line. A line beyond any of them is Unclear.
const (
	maxLine   = 128 << 10 // the longest argument that Linux passes to a shell
	maxSteps  = 10_000    // statements followed
	maxText   = 4 << 20   // bytes of expanded words
	wordCost  = 32        // bytes that each word counts for, beyond its length
	maxDepth  = 100       // statements and wrappers inside each other
	maxWorlds = 8         // paths followed apart before they are merged
	maxPasses = 6         // passes through a loop until its variables settle
)

// analysis follows one line.
type analysis struct {
	Start
	commands []Command
	// files holds the text that the line itself puts into files, by absolute path.
	files map[string]string
	// called says of each function whether a call of it was followed.
	called    map[*syntax.Stmt]bool
	functions []definition

	// repositories are the scratch ones that the line makes, and madeRemote says that one is bare.
	repositories []string
	madeRemote   bool

	parent    int    // as in a Command
	stdin     string // the text on the standard input of the present statement
	capturing bool   // whether anything reads its standard output

	steps, text, depth int
	exhausted          bool
}

type definition struct {
	body *syntax.Stmt
	in   world
}

// Analyze returns every command that line may run.
func Analyze(line string, start Start) []Command {
	a := analysis{Start: start, files: map[string]string{}, called: map[*syntax.Stmt]bool{}}
	a.script(word.Literal(line), world{dir: "."})
	// Something unseen, such as a trap or a child shell, may still call the other functions.
	for i := 0; i < len(a.functions); i++ {
		if f := a.functions[i]; !a.called[f.body] {
			a.function(f.body, []string{word.Unknown}, f.in)
		}
	}
	if a.exhausted {
		a.unclear("is too long or too deeply nested to follow")
	}
	return a.commands
}

// note records effects that belong to no program.
func (a *analysis) note(effects ...effect.Effect) {
	a.record(Command{Effects: effects})
}

func (a *analysis) unclear(why string) { a.note(effect.Effect{Kind: effect.Unclear, Target: why}) }

// enter takes one step into a statement or a wrapper, if the limits allow it. leave undoes it.
func (a *analysis) enter() bool {
	a.steps++
	a.depth++
	a.exhausted = a.exhausted || a.steps > maxSteps || a.depth > maxDepth
	return !a.exhausted
}

func (a *analysis) leave() { a.depth-- }

// spend counts text against the limit, and returns it if it fits.
func (a *analysis) spend(text string) string {
	if !a.afford(len(text) + wordCost) {
		return ""
	}
	return text
}

func (a *analysis) afford(cost int) bool {
	a.text += cost
	a.exhausted = a.exhausted || a.text > maxText
	return a.text <= maxText
}

// script follows shell code in the present shell.
func (a *analysis) script(code string, w world) []world {
	switch {
	case len(code) > maxLine:
		a.exhausted = true
		return []world{w}
	case strings.Contains(code, word.Fetched):
		a.note(effect.Effect{Kind: effect.Risk, Target: effect.RunsFetched})
	case word.Wild(code):
		a.unclear("runs code that is only known when it runs")
	}
	// The shell runs each line before it reads the next, so what precedes a syntax error counts.
	statements, err := parse(a.spend(code))
	if err != nil {
		a.unclear("is not shell code that the gate can read: " + word.Show(err.Error()))
	}
	return a.list(statements, []world{w})
}

// list follows statements that run one after the other.
func (a *analysis) list(statements []*syntax.Stmt, worlds []world) []world {
	for _, s := range statements {
		worlds = a.where(worlds, s, func(world) bool { return true })
	}
	return worlds
}

// where follows a statement in the worlds that reach it. One that none reaches still counts, in case
// the shell sees a way to it that the analysis does not.
func (a *analysis) where(worlds []world, s *syntax.Stmt, reaches func(world) bool) []world {
	var after []world
	reached := false
	for _, w := range worlds {
		if w.halt != running || !reaches(w) {
			after = append(after, w)
			continue
		}
		reached = true
		after = append(after, a.statement(s, w)...)
	}
	if !reached {
		w := worlds[0]
		w.halt = running
		a.statement(s, w)
	}
	return a.settle(after)
}

// statement returns the worlds that may hold after s. There is always at least one.
func (a *analysis) statement(s *syntax.Stmt, w world) []world {
	defer a.leave()
	if !a.enter() {
		return []world{w}
	}
	w.status = either
	after := a.redirected(s, w)
	if s.Background {
		return []world{a.outside(w, after)}
	}
	if s.Negated {
		for i := range after {
			after[i].status = -after[i].status
		}
	}
	return after
}

// outside returns w as it is after a child process that ended in one of the worlds.
func (a *analysis) outside(w world, child []world) world {
	w.out, w.status = output(child), either
	return w
}

// capture follows a child process and returns what it prints.
func (a *analysis) capture(w world, child func(world) []world) string {
	was := a.capturing
	a.capturing, w.out = true, ""
	defer func() { a.capturing = was }()
	return output(child(w))
}

// reading follows something with the given text on its standard input.
func (a *analysis) reading(stdin string, follow func() []world) []world {
	was := a.stdin
	a.stdin = stdin
	defer func() { a.stdin = was }()
	return follow()
}

func (a *analysis) print(w *world, text string) {
	if a.capturing && text != "" {
		w.out = a.spend(w.out + text)
	}
}

func (a *analysis) command(command syntax.Command, w world) []world {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return a.call(c, w)
	case *syntax.BinaryCmd:
		return a.binary(c, w)
	case *syntax.Block:
		return a.list(c.Stmts, []world{w})
	case *syntax.Subshell:
		w = a.outside(w, a.list(c.Stmts, []world{w}))
	case *syntax.IfClause:
		return a.conditional(c, []world{w})
	case *syntax.CaseClause:
		return a.cases(c, w)
	case *syntax.WhileClause:
		return a.loop(w, c.Cond, c.Do)
	case *syntax.ForClause:
		return a.forLoop(c, w)
	case *syntax.FuncDecl:
		if c.Name != nil {
			w.bind(binding{name: c.Name.Value + "()", body: c.Body})
		}
		a.functions = append(a.functions, definition{c.Body, w})
	case *syntax.DeclClause:
		a.declare(c, &w)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return a.statement(c.Stmt, w)
		}
	case *syntax.CoprocClause:
		a.reading(word.Unknown, func() []world { return a.statement(c.Stmt, w) })
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		a.expression(c, &w)
	default:
		a.unclear("uses shell syntax that the gate does not know")
	}
	return []world{w}
}
