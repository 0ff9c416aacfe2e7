package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pier/pier/internal/gate/program"
	"github.com/pier/pier/internal/gate/word"
)

// folderStack names the binding that holds what pushd saved.
const folderStack = "DIRSTACK"

// builtin follows a command that may change the shell itself. All others are programs.
func (a *analysis) builtin(args []string, w world) []world {
	name, rest := args[0], args[1:]
	if (name == "command" || name == "builtin") && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		defer a.leave()
		if !a.enter() {
			return []world{w}
		}
		return a.builtin(rest, w)
	}
	if name == "printf" && len(rest) > 1 && rest[0] == "-v" {
		text := a.capture(w, func(w world) []world { return a.builtin(append([]string{name}, rest[2:]...), w) })
		a.assign(&w, binding{name: rest[1], values: []string{text}})
		return []world{w}
	}
	// Every builtin is listed as a command too, so that rules apply to it.
	w = a.launch(program.Run{Args: args}, w, "")
	switch name {
	case "cd", "pushd", "popd":
		return a.changeFolder(name, rest, w)
	case "eval":
		return a.script(strings.Join(rest, " "), w)
	case "source", ".":
		return a.source(rest, w)
	case "exit":
		w.halt = exited
	case "return":
		w.halt = returned
	case "break", "continue":
		w.halt = leftLoop
	case "read", "mapfile", "readarray", "getopts":
		a.read(name, rest, &w)
	case "set":
		a.set(rest, &w)
	case "shift":
		a.shift(rest, &w)
	case "unset":
		for _, variable := range operands(rest, "") {
			a.evaluated(variable)
			w.bind(binding{name: variable + "()"})
			w.bind(binding{name: variable})
		}
	case "export", "declare", "typeset", "local", "readonly":
		like := binding{exported: name == "export"}
		for _, field := range rest {
			a.declareField(field, &w, &like)
		}
	case "test", "[", "let":
		a.evaluated(strings.Join(rest, " "))
	case "trap":
		if given := operands(rest, ""); len(given) > 1 && given[0] != "-" {
			a.script(given[0], w)
		}
	case "alias":
		for _, definition := range rest {
			if _, code, ok := strings.Cut(definition, "="); ok {
				a.script(code+" "+word.Unknown, w)
			}
		}
	}
	return []world{w}
}

// operands drops a builtin's leading options, of which the valued letters take the next argument.
func operands(args []string, valued string) []string {
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		}
		if len(args) > 0 && strings.Contains(valued, option[len(option)-1:]) {
			args = args[1:]
		}
	}
	return args
}

func (a *analysis) changeFolder(name string, args []string, w world) []world {
	moved, target := w, a.scalar(&w, "HOME")
	given := operands(args, "")
	if len(given) > 0 {
		target = given[0]
	}
	var stack []string
	if b := w.find(folderStack); b != nil {
		stack = b.values
	}
	switch {
	case name == "popd" && len(stack) == 0:
		return []world{w}
	case name != "cd" && (len(given) != len(args) || name == "pushd" && len(given) == 0 || strings.HasPrefix(target, "+")):
		target = word.Unknown
	case name == "popd":
		target = stack[0]
		moved.bind(binding{name: folderStack, values: stack[1:]})
	case name == "pushd":
		moved.bind(binding{name: folderStack, values: slices.Concat([]string{word.Join(a.Dir, w.dir)}, stack)})
	case target == "-":
		target = a.scalar(&w, "OLDPWD")
	}
	moved.bind(binding{name: "OLDPWD", values: []string{word.Join(a.Dir, w.dir)}})
	// The shell takes ".." off the path as written, unless it is told to follow links first.
	if moved.dir = a.spend(word.Join(w.dir, target)); word.Wild(moved.dir) {
		moved.dir = word.Unknown
	} else if inside, ok := strings.CutPrefix(moved.dir+"/", a.Dir+"/"); !slices.Contains(args, "-P") {
		if moved.dir = path.Clean(moved.dir); ok {
			moved.dir = path.Clean("./" + inside)
		}
	}
	if moved.status, w.status = succeeded, failed; a.surelyFolder(moved.dir) {
		return []world{moved}
	}
	return []world{moved, w}
}

// source follows a file that the line wrote. Any other is a script like those that programs run.
func (a *analysis) source(args []string, w world) []world {
	if len(args) == 0 {
		return []world{w}
	}
	if word.Wild(args[0]) {
		a.unclear("runs a script that is only known when it runs")
	}
	w.bind(binding{name: program.Sourced, values: []string{a.spend(a.scalar(&w, program.Sourced) + " " + path.Base(args[0]))}, exported: true})
	if args[0] == "/dev/stdin" {
		return a.script(a.stdin, w)
	}
	if code, ok := a.stored(word.Join(w.dir, args[0])); ok {
		return a.script(code, w)
	}
	return []world{w}
}

func (a *analysis) read(name string, args []string, w *world) {
	valued := "dinNptu"
	if name != "read" {
		valued = "CcdnOsu"
	}
	names, value := operands(args, valued), word.Line(a.stdin)
	if name == "getopts" {
		names, value = append(slices.Clone(names), "OPTARG"), word.Unknown
	}
	if len(names) == 0 {
		names = []string{"REPLY", "MAPFILE"}
	}
	if value == "" || len(names) > 1 && value != word.Name {
		value = word.Any(append(strings.Fields(value), word.Derived(value))...)
	}
	for _, variable := range names {
		a.assign(w, binding{name: variable, values: []string{value}})
	}
}

func (a *analysis) set(args []string, w *world) {
	if given := operands(args, "o"); len(given) > 0 && !strings.HasPrefix(given[0], "+") || slices.Contains(args, "--") {
		w.bind(binding{name: "@", values: given})
	}
}

func (a *analysis) shift(args []string, w *world) {
	values, n := a.lookup(w, "@"), 1
	if len(args) > 0 {
		n, _ = strconv.Atoi(args[0])
	}
	if n <= 0 || !word.Known(strings.Join(values[:min(n, len(values))], "")) {
		values = []string{word.Any(values...)}
	} else if n <= len(values) {
		values = values[n:]
	}
	w.bind(binding{name: "@", values: values})
}
