package program

import (
	"slices"
	"strings"

	"github.com/pier/pier/internal/gate/word"
)

// arguments are a program's options and operands.
type arguments struct {
	all      []string
	options  []option
	operands []operand
	// open says that an argument is unknown, and could be any option.
	open bool
}

type option struct {
	name, value string
	role        role // "" if the table does not list the option
}

type operand struct {
	text string
	at   int // in all
	// after is the unlisted option just before it. If there is one, this may be its value instead.
	after string
}

// parse reads arguments as most programs do. It stops at the operand for which last says so, and
// takes all from there on as operands.
func (s *spec) parse(args []string, last func(operand, int) bool) arguments {
	a := arguments{all: args}
	after, ended := "", false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case ended:
			a.operands = append(a.operands, operand{text: arg, at: i})
		case arg == "--":
			ended = true
			a.options = append(a.options, option{name: arg, role: asFlag})
		case len(arg) < 2 || arg[0] != '-':
			o := operand{arg, i, after}
			a.open, ended = a.open || word.StartsWild(arg), last(o, len(a.operands))
			a.operands = append(a.operands, o)
			after = ""
		default:
			options, wantsValue := s.parseOption(arg)
			final := &options[len(options)-1]
			if after = ""; final.role == "" && !strings.Contains(arg, "=") {
				after = arg
			}
			if wantsValue && i+1 < len(args) {
				i++
				final.value = args[i]
			}
			a.open = a.open || word.Wild(final.name)
			a.options = append(a.options, options...)
		}
	}
	return a
}

// parseOption returns the options in one argument, and whether the next argument is the last one's value.
func (s *spec) parseOption(arg string) (options []option, wantsValue bool) {
	name, value, attached := strings.Cut(arg, "=")
	r, listed := s.options[name]
	long := strings.HasPrefix(name, "--")
	if long && !listed {
		for full, fullRole := range s.options {
			if fullRole.acts() && abbreviates(name, full) {
				name, r = full, fullRole
			}
		}
	}
	options = []option{{name, value, r}}
	if long || listed || len(name) == 2 {
		return options, r != "" && r != asFlag && !attached
	}
	// A word after one dash may be a long option or a run of short ones, so it counts as both.
	for i := 1; i < len(arg) && (isLetter(arg[i]) || arg[i] >= '0' && arg[i] <= '9'); i++ {
		short := "-" + arg[i:i+1]
		r := s.options[short]
		if r != "" && r != asFlag {
			return append(options, option{short, arg[i+1:], r}), i+1 == len(arg)
		}
		options = append(options, option{name: short, role: r})
	}
	return options, false
}

// abbreviates reports whether name is short for a long option, as GNU programs and git accept.
func abbreviates(name, full string) bool {
	return len(name) > 3 && strings.HasPrefix(name, "--") && strings.HasPrefix(full, name)
}

// has reports whether one of the options is given.
func (a arguments) has(names word.Set) bool { return len(a.values(names)) > 0 }

// values returns the value of each of the options that is given.
func (a arguments) values(names word.Set) []string {
	var values []string
	for _, o := range a.options {
		if names.Has(o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// texts returns the operands.
func (a arguments) texts() []string {
	texts := make([]string, len(a.operands))
	for i, o := range a.operands {
		texts[i] = o.text
	}
	return texts
}

// fit says how well a pattern matches.
type fit uint8

const (
	misses fit = iota
	mayFit     // it depends on a word that is not known yet
	fits
)

// match returns how well the rule's best pattern fits, and the operands that it leaves.
func (r rule) match(a arguments) (best fit, rest []operand) {
	// A rule that asks for care also takes abbreviations, and looks past what may be an option's value.
	wary := r.outcome != "reads" && r.outcome != "works"
	for _, pattern := range r.patterns {
		f, left := matchOperands(pattern, a.operands, wary)
		for _, t := range pattern {
			if t.isOption && f != misses {
				f = min(f, t.matchOption(a, wary))
			}
		}
		if f > best {
			best, rest = f, left
		}
	}
	return best, rest
}

func (t token) matchOption(a arguments, wary bool) fit {
	given := slices.ContainsFunc(a.options, func(o option) bool {
		return slices.ContainsFunc(t.globs, func(glob string) bool {
			if name, value, ok := strings.Cut(glob, "="); ok {
				return o.name == name && word.Match(value, strings.ToLower(o.value))
			}
			named := word.Match(glob, o.name) || wary && !t.negated && o.role == "" && abbreviates(o.name, glob)
			return named && o.value != "false" && o.value != "none"
		})
	})
	switch {
	case given != t.negated:
		return fits
	case a.open && !t.negated:
		return mayFit
	}
	return misses
}

func matchOperands(pattern []token, operands []operand, wary bool) (fit, []operand) {
	for len(pattern) > 0 && pattern[0].isOption {
		pattern = pattern[1:]
	}
	if len(pattern) == 0 {
		return fits, operands
	}
	switch pattern[0].globs[0] {
	case "$end":
		if len(operands) == 0 {
			return fits, nil
		}
		return misses, nil
	case "...":
		for i := range operands {
			if f, rest := matchOperands(pattern[1:], operands[i:], false); f == fits {
				return f, rest
			}
		}
		return misses, nil
	}
	best, rest := misses, operands
	for i, o := range operands[:min(len(operands), maxSkipped+1)] {
		if f := pattern[0].matchOperand(o.text); f > best {
			if then, left := matchOperands(pattern[1:], operands[i+1:], wary); min(f, then) > best {
				best, rest = min(f, then), left
			}
		}
		if !wary || o.after == "" {
			break
		}
	}
	return best, rest
}

const maxSkipped = 8 // operands in a row that may each be an option's value

func (t token) matchOperand(text string) fit {
	known := word.Prefix(text)
	best := misses
	for _, glob := range t.globs {
		switch {
		case glob == "$unknown" && known != text, word.Match(glob, text):
			return fits
		case known != text && strings.HasPrefix(glob, known):
			best = mayFit
		}
	}
	return best
}
