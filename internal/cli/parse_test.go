package cli

import (
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandRunsOrHasSubcommands(t *testing.T) {
	var visit func(*kong.Node)
	visit = func(node *kong.Node) {
		if _, runs := node.Target.Addr().Interface().(runner); runs != (len(node.Children) == 0) {
			t.Errorf("%s has %d subcommands, and runs: %t", node.FullPath(), len(node.Children), runs)
		}
		for _, c := range node.Children {
			visit(c)
		}
	}
	visit(newParser(&commands{}).Model.Node)
}
