package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pier/pier/internal/config/datadir"
)

func newParser(grammar any) *kong.Kong {
	return kong.Must(grammar,
		kong.Name("pier"),
		kong.Description("Queue work for the pi coding agent, walk away, and steer or approve from anywhere."),
		kong.DefaultEnvars("PIER"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.Vars{"listen": defaultListen, "dataDir": datadir.Default()},
	)
}

// parse returns the command that args name, with its fields set.
//
// It keeps clear of kong's Parse, Validate and Run. They look methods up by a
// name that the linker cannot see, so it would keep every exported method in
// the program, which adds a tenth to its size.
func parse(args []string) (runner, error) {
	args = canonical(args)
	parser := newParser(grammar(args))
	args = commandFirst(parser.Model.Node, args)
	chosen, err := choose(parser, args)
	if err != nil {
		return nil, misuse(parser.Model.Node, args, err)
	}
	return chosen, nil
}

func choose(parser *kong.Kong, args []string) (runner, error) {
	trace, err := kong.Trace(parser, args)
	if err != nil {
		return nil, err
	} else if trace.Error != nil {
		return nil, trace.Error
	}
	if slices.ContainsFunc(trace.Path, func(step *kong.Path) bool { return step.Flag == parser.Model.HelpFlag }) {
		return helpCommand{trace}, nil
	}
	if err := trace.Reset(); err != nil { // to the variables and the defaults
		return nil, err
	}
	if _, err := trace.Apply(); err != nil {
		return nil, err
	}
	node := cmp.Or(trace.Selected(), parser.Model.Node)
	chosen, ok := node.Target.Addr().Interface().(runner)
	if !ok {
		return nil, errors.New("name a command")
	}
	for _, value := range node.Values() {
		if err := check(value); err != nil {
			return nil, err
		}
	}
	if flags, ok := chosen.(interface{ validate() error }); ok {
		return chosen, flags.validate()
	}
	return chosen, nil
}

// check refuses a value that is missing, or is none of its choices.
func check(v *kong.Value) error {
	if v.Required && !v.Set {
		return fmt.Errorf("%s is missing", v.ShortSummary())
	}
	if given := reflect.Indirect(v.Target); v.Enum != "" && given.IsValid() && !v.EnumMap()[given.String()] {
		return fmt.Errorf("%s must be one of %s, not %q", strings.Trim(v.ShortSummary(), "[]"), strings.Join(v.EnumSlice(), ", "), given)
	}
	return nil
}

type helpCommand struct{ about *kong.Context }

func (c helpCommand) Run(context.Context, *console) error { return c.about.PrintUsage(false) }

// misuse adds to a refusal the help that explains it.
func misuse(root *kong.Node, args []string, err error) error {
	if len(args) > 0 && !isFlag(args[0]) && child(root, args[0]) == nil { // kong takes it for an argument of serve
		err = fmt.Errorf("there is no command %q", args[0])
	}
	help := root.Name
	for node, i := root, 0; i < len(args) && child(node, args[i]) != nil; i++ {
		node = child(node, args[i])
		help += " " + node.Name
	}
	return usagef("%w (see `%s --help`)", err, help)
}
