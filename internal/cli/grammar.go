package cli

import (
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// canonical respells `pier help COMMAND` and `pier --version`.
func canonical(args []string) []string {
	switch {
	case len(args) > 0 && args[0] == "help":
		return slices.Concat(args[1:], []string{"--help"})
	case slices.Equal(args, []string{"--version"}):
		return []string{"version"}
	}
	return args
}

// grammar returns the commands that kong must know to parse args: as a rule only
// the one they name. Building all of them would take longer than most take to run.
func grammar(args []string) any {
	name := "serve"
	if len(args) > 0 && (!isFlag(args[0]) || slices.ContainsFunc(args, leadsElsewhere)) {
		name = args[0]
	}
	if field, ok := commandField(name); ok {
		return reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface()
	}
	return &commands{}
}

// leadsElsewhere reports whether a word among serve's flags may ask for something else.
func leadsElsewhere(word string) bool {
	_, isCommand := commandField(word)
	return isCommand || word == "--help" || word == "-h"
}

func commandField(name string) (reflect.StructField, bool) {
	return reflect.TypeFor[commands]().FieldByNameFunc(func(field string) bool { return strings.ToLower(field) == name })
}

// commandFirst respells `pier --url X queue add` as `pier queue add --url X`.
// kong takes a flag only after the command that has it.
func commandFirst(node *kong.Node, args []string) []string {
	var names, flags []string
	rest := args
	for len(rest) > 0 && len(node.Children) > 0 {
		taken := 1
		if next := child(node, rest[0]); next != nil {
			node, names = next, append(names, rest[0])
		} else if isFlag(rest[0]) {
			if valueOf(node, rest[0]) != nil {
				taken = min(2, len(rest))
			}
			flags = append(flags, rest[:taken]...)
		} else {
			break
		}
		rest = rest[taken:]
	}
	if node.Passthrough { // it would hand pier's flags to pi
		return args
	}
	return slices.Concat(names, flags, rest)
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") && word != "-" && word != "--" }

func child(node *kong.Node, name string) *kong.Node {
	for _, c := range node.Children {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c
		}
	}
	return nil
}

// valueOf describes the value that follows a flag of a command, or of one below it.
// It returns nil if none does.
func valueOf(node *kong.Node, word string) *kong.Value {
	for _, flag := range node.Flags {
		if (word == "--"+flag.Name || word == "-"+string(flag.Short)) && !flag.IsBool() {
			return flag.Value
		}
	}
	for _, c := range node.Children {
		if value := valueOf(c, word); value != nil {
			return value
		}
	}
	return nil
}
