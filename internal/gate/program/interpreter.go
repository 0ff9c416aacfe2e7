package program

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/word"
)

func (d *description) shell(a arguments) {
	args := a.texts()
	for len(args) > 0 && !a.has("--") && (args[0] == "-" || strings.HasPrefix(args[0], "+")) {
		// Options that begin with a plus ended the parsing too early.
		s, _ := lookup(d.name)
		if len(args) > 1 && strings.HasSuffix(args[0], "o") {
			args = args[1:]
		}
		rest := s.parse(args[1:], func(operand, int) bool { return true })
		a.options, args = slices.Concat(a.options, rest.options), rest.texts()
	}
	switch {
	case a.has("-c --command") && len(args) > 0:
		d.script(args[0], args[1:]...)
	case a.has("-n") && !a.has("-i"):
		d.take(asMention, first(args))
	case len(args) == 0 || a.has("-s"):
		d.script(d.Stdin, append([]string{d.name}, args...)...).Stdin = ""
	default:
		if code, _ := d.Stored(d.path(args[0])); strings.HasPrefix(args[0], "/dev/") && !word.Known(code+d.Stdin) {
			d.script(code + d.Stdin)
		}
		d.execute(args[0], args[1:], true)
	}
}

// interpreter handles the languages that take code as an option's value, a file or their input.
// The tables give the options that hold code the role "code".
func (d *description) interpreter(a arguments) {
	var code []string
	for _, o := range a.options {
		if o.role == asCode {
			code = append(code, o.value)
		}
	}
	args := a.texts()
	switch {
	case len(code) > 0:
		d.code(strings.Join(code, "\n"))
		for _, arg := range args {
			if a.has("-i") {
				d.take(asWrite, arg)
			} else if d.use(arg); d.name == "perl" || d.name == "ruby" {
				d.take(asRead, arg)
			}
		}
	case d.name == "python" && a.has("-m"):
		at := slices.IndexFunc(a.all, word.Set(`-m* -?m*`).Has)
		_, module, _ := strings.Cut(a.all[max(at, 0)], "m")
		d.run(slices.DeleteFunc(slices.Concat([]string{module}, a.all[at+1:]), func(arg string) bool { return arg == "" })...).Provided = true
	case len(args) == 0 || args[0] == "-":
		d.code(d.Stdin)
	case strings.Contains(args[0], "://"):
		d.risk(effect.RunsFetched)
	default:
		d.execute(args[0], args[1:], false)
	}
}

// inline handles a subcommand that takes code as an option's value, an operand or its input.
func (d *description) inline(a arguments) {
	d.code(strings.Join(slices.Concat(a.values("-c --command"), a.texts(), []string{d.Stdin}), "\n"))
}

func (d *description) flock(a arguments) {
	switch args := a.texts(); {
	case len(args) > 2 && (args[1] == "-c" || args[1] == "--command"):
		d.script(args[2])
	case len(args) > 1:
		d.run(args[1:]...)
	}
}
