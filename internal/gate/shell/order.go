package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/word"
)

// InOrder reports whether each git command of a line is over before anything that is written after it begins.
func InOrder(line string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return false
	}
	ordered := true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.WhileClause, *syntax.ForClause, *syntax.FuncDecl, *syntax.ProcSubst, *syntax.CoprocClause:
			ordered = false
		case *syntax.Stmt:
			ordered = ordered && !n.Background
		case *syntax.BinaryCmd:
			if n.Op == syntax.Pipe || n.Op == syntax.PipeAll {
				ordered = ordered && !strings.Contains(line[n.X.Pos().Offset():n.X.End().Offset()], "git")
			}
		case *syntax.CallExpr:
			ordered = ordered && (len(n.Args) == 0 || !word.Set(`trap eval source . alias builtin command`).Has(n.Args[0].Lit()) && n.Args[0].Lit() != "")
		}
		return ordered
	})
	return ordered
}
