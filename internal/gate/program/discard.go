package program

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

// wholeTree is the pathspec for every file of a repository.
const wholeTree = ":/"

// Discards reports whether a risk is that of discarding work.
func Discards(risk string) bool { return risk == outcomes["discards"] }

// discardOptions are all that such a command may have. Any other may reach further, as -x does, or bring in another commit.
var discardOptions = map[string]word.Set{
	"checkout": `-q --quiet -f --force`,
	"restore":  `-q --quiet -W --worktree -S --staged --source=HEAD`,
	"reset":    `-q --quiet --hard`,
	"clean":    `-q --quiet -f --force -d`,
}

// gitDiscard returns what git's arguments throw away, or nil unless they do only that.
func gitDiscard(args []string) *effect.Discard {
	for len(args) > 2 && args[0] == "-C" {
		args = args[2:]
	}
	verb := first(args)
	if discardOptions[verb] == "" || slices.ContainsFunc(args, func(arg string) bool { return !word.Known(arg) }) {
		return nil
	}
	before, paths, dashes := args[1:], []string(nil), slices.Index(args, "--")
	if dashes >= 0 {
		before, paths = args[1:dashes], args[dashes+1:]
	}
	var options, operands []string
	for _, arg := range before {
		switch {
		case word.IsGlob(arg): // it may turn into an option
			return nil
		case strings.HasPrefix(arg, "--"):
			options = append(options, arg)
		case len(arg) > 1 && arg[0] == '-':
			for _, letter := range arg[1:] {
				options = append(options, "-"+string(letter))
			}
		default:
			operands = append(operands, arg)
		}
	}
	forces := len(slices.DeleteFunc(slices.Clone(options), func(o string) bool { return o != "-f" && o != "--force" }))
	if forces > 1 || slices.ContainsFunc(options, func(o string) bool { return !discardOptions[verb].Has(o) }) {
		return nil
	}

	d := &effect.Discard{}
	namesHead := (verb == "checkout" || verb == "reset") && first(operands) == "HEAD"
	if namesHead {
		operands = operands[1:]
	}
	d.Paths = slices.Concat(operands, paths)
	switch {
	case verb == "clean":
		d.What = effect.Untracked
	case verb == "restore":
		if hasWord(options, "-S --staged --source=HEAD") {
			d.What = effect.Uncommitted
		}
	case len(operands) > 0 && (verb == "reset" || dashes >= 0 || forces > 0 && operands[0] != "."): // it names a commit, or may
		return nil
	case len(d.Paths) == 0:
		d.What, d.Paths = effect.Uncommitted, []string{wholeTree}
	case namesHead:
		d.What = effect.Uncommitted
	default:
		d.MayBeCommit = len(operands) > 0
	}
	if slices.ContainsFunc(d.Paths, word.IsGlob) {
		d.Paths = []string{wholeTree} // the shell and git read a glob differently
	}
	return d
}
