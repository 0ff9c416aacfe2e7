package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Analyze returns every command that line may run.
func Analyze(line string, _ Start) []Command {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return []Command{{Text: line, Plain: line, Effects: []Effect{{Kind: Unclear, Target: err.Error()}}}}
	}
	var commands []Command
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			text := line[call.Pos().Offset():call.End().Offset()]
			effect := Effect{Kind: Work, Target: "."}
			if strings.HasPrefix(text, "git push") {
				effect = Effect{Kind: Risk, Target: "pushes to a remote"}
			}
			commands = append(commands, Command{Text: text, Plain: text, Effects: []Effect{effect}})
		}
	}
	return commands
}
