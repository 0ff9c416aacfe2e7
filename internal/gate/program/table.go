package program

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

//go:embed tables/*.txt
var tables embed.FS

// spec is one section of a table: a family of programs, or of their subcommands.
type spec struct {
	names   []string
	options map[string]role
	rules   []rule
	subs    map[string]*spec

	// commandAt is how many operands come before a wrapped command, whose options are its own; or -1.
	commandAt int
	// hasVerbs says that the first operand is a subcommand, and hinges that an option can make the
	// program do more than read.
	hasVerbs, hinges bool
}

// rule says what a program does when one of the patterns matches its arguments.
type rule struct {
	outcome  string
	roles    []role // of the operands that the pattern leaves
	prints   string
	handler  string
	patterns [][]token
}

func (r rule) isOnOptions() bool { return len(r.patterns[0]) > 0 && r.patterns[0][0].isOption }

// token is one condition of a pattern: on an option, or on the next operand.
type token struct {
	globs             []string
	isOption, negated bool
}

// specs parses the tables on first use, so that commands which judge nothing do not pay for it.
// They are part of the program, and a test parses them, so a fault in one is a bug.
var specs = sync.OnceValue(func() map[string]*spec {
	parsed, err := parseTables(tables)
	if err != nil {
		panic(err)
	}
	return parsed
})

// lookup finds a program, also under a name with a version or a target, as in python3.12,
// mkfs.ext4, netlify-cli and aarch64-linux-gnu-gcc. Case does not count, because on macOS it does not.
func lookup(name string) (*spec, bool) {
	name = strings.ToLower(name)
	all := specs()
	if s, ok := all[name]; ok {
		return s, true
	}
	candidates := []string{strings.TrimRight(name, "0123456789.-"), strings.TrimPrefix(name, "aws-")}
	for _, suffix := range []string{".exe", ".phar", "-cli", "cli", "-tools"} {
		candidates = append(candidates, strings.TrimSuffix(name, suffix))
	}
	if family, _, ok := strings.Cut(name, "."); ok {
		candidates = append(candidates, family+".*")
	}
	if strings.Count(name, "-") >= 3 {
		candidates = append(candidates, name[strings.LastIndexByte(name, '-')+1:])
	}
	for _, candidate := range candidates {
		if s, ok := all[candidate]; ok {
			return s, true
		}
	}
	return nil, false
}

// name returns the one of the spec's names that a program goes by.
func (s *spec) name(given string) string {
	if given = strings.ToLower(given); slices.Contains(s.names, given) {
		return given
	}
	return s.names[0]
}

func parseTables(files fs.FS) (map[string]*spec, error) {
	names, err := fs.Glob(files, "tables/*.txt")
	if err != nil {
		return nil, err
	}
	root := &spec{subs: map[string]*spec{}}
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		open := []*spec{root} // the section being read, after those that hold it
		for line := range strings.Lines(strings.ReplaceAll(string(data), "\n  ", " ")) {
			switch line = strings.TrimSpace(line); {
			case line == "" || line[0] == '#':
			case line[0] == '[':
				open, err = parseHeading(line, open)
			case len(open) == 1:
				err = errors.New("it is outside any section")
			default:
				err = open[len(open)-1].parseLine(line)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %q: %w", name, line, err)
			}
		}
	}
	return root.subs, nil
}

func parseHeading(line string, open []*spec) ([]*spec, error) {
	heading := line[1 : len(line)-1]
	names := strings.TrimLeft(heading, ">")
	depth := len(heading) - len(names)
	if depth >= len(open) {
		return nil, errors.New("it has no section above it")
	}
	parent, s := open[depth], &spec{names: strings.Fields(names), options: map[string]role{}, subs: map[string]*spec{}, commandAt: -1}
	parent.hasVerbs = true
	for _, name := range s.names {
		if parent.subs[name] != nil {
			return nil, fmt.Errorf("%s is listed twice", name)
		}
		parent.subs[name] = s
	}
	return append(open[:depth+1], s), nil
}

func (s *spec) parseLine(line string) error {
	left, right, _ := strings.Cut(line, ":")
	words := strings.Fields(left)
	if line[0] == '-' {
		r := role(strings.TrimSpace(right))
		for _, option := range words {
			s.options[option] = r
		}
		s.hinges = s.hinges || r.acts()
		return r.check()
	}
	r := rule{outcome: words[0]}
	if _, ok := outcomes[r.outcome]; !ok {
		return fmt.Errorf("%s is not an outcome", r.outcome)
	}
	for _, w := range words[1:] {
		switch w[0] {
		case '>':
			r.prints = w[1:]
		case '&':
			r.handler = w[1:]
		default:
			if err := role(strings.TrimSuffix(w, "+")).check(); err != nil {
				return err
			}
			if role(w).wraps() {
				s.commandAt = len(r.roles)
			}
			r.roles = append(r.roles, role(w))
		}
	}
	for pattern := range strings.SplitSeq(right, "|") {
		var tokens []token
		for text := range strings.FieldsSeq(pattern) {
			globs, negated := strings.CutPrefix(text, "!")
			t := token{strings.Split(globs, ","), globs[0] == '-', negated}
			s.hasVerbs, s.hinges = s.hasVerbs || !t.isOption && len(tokens) == 0 && isLetter(text[0]), s.hinges || t.isOption && r.outcome != "reads"
			tokens = append(tokens, t)
		}
		r.patterns = append(r.patterns, tokens)
	}
	s.rules = append(s.rules, r)
	return nil
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
