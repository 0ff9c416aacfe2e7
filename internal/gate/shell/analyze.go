package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/effect"
)

// Analyze returns every command that line may run.
func Analyze(line string, _ Start) []Command {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return []Command{{Text: line, Plain: line, Effects: []effect.Effect{{Kind: effect.Unclear, Target: err.Error()}}}}
	}
	var commands []Command
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			text := line[call.Pos().Offset():call.End().Offset()]
			e := effect.Effect{Kind: effect.Work, Target: "."}
			if strings.HasPrefix(text, "git push") {
				e = effect.Effect{Kind: effect.Risk, Target: "pushes to a remote"}
			}
			commands = append(commands, Command{Text: text, Plain: text, Effects: []effect.Effect{e}})
		}
	}
	return commands
}
