package cli

import (
	"reflect"
	"slices"
	"strings"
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
	if len(args) > 0 && (!strings.HasPrefix(args[0], "-") || slices.Contains(args, "--help") || slices.Contains(args, "-h")) {
		name = args[0]
	}
	for field := range reflect.TypeFor[commands]().Fields() {
		// Completion describes the other commands.
		if strings.ToLower(field.Name) == name && field.Type != reflect.TypeFor[completeCommand]() {
			return reflect.New(reflect.StructOf([]reflect.StructField{field})).Interface()
		}
	}
	return &commands{}
}
