package shell

import (
	"path"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/pier/pier/internal/gate/word"
)

const maxBraced = 64 // words of one brace expansion that are kept apart

// quoting lists the characters that a backslash escapes in some part of a word. Empty means all.
type quoting string

const (
	unquoted   quoting = ""
	inQuotes   quoting = "$`\"\\\n"
	inDocument quoting = "$`\\\n"
)

// splitter gathers the fields of one word.
type splitter struct {
	fields []string
	open   bool // the last field takes further text
	whole  bool // expansions are not split, as in an assignment
}

func (s *splitter) add(text string) {
	if !s.open {
		s.fields, s.open = append(s.fields, text), true
		return
	}
	s.fields[len(s.fields)-1] += text
}

// split adds the result of an unquoted expansion.
func (s *splitter) split(text, separators string) {
	for text != "" {
		end := strings.IndexAny(text, separators)
		if end < 0 {
			s.add(text)
			return
		}
		if end > 0 {
			s.add(text[:end])
		}
		text, s.open = text[end+1:], false
	}
}

// fields expands words into arguments. Globs stay as they are.
func (a *analysis) fields(words []*syntax.Word, w *world) []string {
	fields := make([]string, 0, len(words))
	for _, original := range words {
		braced := *original
		if !hasBrace(original) || !syntax.SplitBraces(&braced) {
			s := splitter{fields: fields}
			a.expand(&s, original.Parts, w, unquoted)
			fields = s.fields
			continue
		}
		var s splitter
		for each, err := range expand.BracesSeq(nil, &braced) {
			if a.exhausted = a.exhausted || err != nil; a.exhausted {
				break
			}
			s.open = false
			a.expand(&s, each.Parts, w, unquoted)
		}
		if len(s.fields) > maxBraced {
			s.fields = append(s.fields[:maxBraced], word.Any(s.fields[maxBraced:]...))
		}
		fields = append(fields, s.fields...)
	}
	return fields
}

func hasBrace(w *syntax.Word) bool {
	for _, part := range w.Parts {
		if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, "{") {
			return true
		}
	}
	return false
}

// value expands a word into one string, as an assignment does.
func (a *analysis) value(of *syntax.Word, w *world) string {
	if of == nil {
		return ""
	}
	return a.joined(of.Parts, w, unquoted)
}

func (a *analysis) joined(parts []syntax.WordPart, w *world, q quoting) string {
	s := splitter{whole: true}
	a.expand(&s, parts, w, q)
	return strings.Join(s.fields, " ")
}

func (a *analysis) expand(s *splitter, parts []syntax.WordPart, w *world, q quoting) {
	for i, part := range parts {
		if len(s.fields) > 0 && i > 0 {
			a.spend(s.fields[len(s.fields)-1]) // adding to a field copies it
		}
		if a.exhausted {
			return
		}
		switch p := part.(type) {
		case *syntax.Lit:
			text := p.Value
			if i == 0 && q == unquoted {
				text = a.tilde(text, w)
			}
			s.add(a.spend(unescape(text, q)))
		case *syntax.SglQuoted:
			s.add(a.spend(singleQuoted(p)))
		case *syntax.DblQuoted:
			if len(p.Parts) == 0 {
				s.add("")
			}
			a.expand(s, p.Parts, w, inQuotes)
		case *syntax.ParamExp:
			a.insert(s, a.parameter(p, w), w, q)
		case *syntax.CmdSubst:
			text := a.capture(*w, func(w world) []world { return a.list(p.Stmts, []world{w}) })
			a.insert(s, []string{strings.TrimRight(text, "\n")}, w, q)
		case *syntax.ArithmExp:
			a.expression(p.X, w)
			s.add(word.Name)
		case *syntax.ProcSubst:
			s.add(a.processFile(p, *w))
		case *syntax.ExtGlob:
			if strings.ContainsAny(p.Pattern.Value, "$`") {
				a.unclear("has a substitution inside a pattern")
			}
			s.add("*")
		default:
			a.unclear("uses shell syntax that the gate does not know")
		}
	}
}

// insert adds the elements that an expansion gave.
func (a *analysis) insert(s *splitter, elements []string, w *world, q quoting) {
	for i, element := range elements {
		if s.open = s.open && i == 0; q != unquoted || s.whole {
			s.add(a.spend(element))
			continue
		}
		separators := a.scalar(w, "IFS")
		if !word.Known(separators) {
			element = word.Derived(element)
		}
		s.split(a.spend(element), separators)
	}
}

// processFile follows <(…) or >(…), and returns the name of its pipe.
func (a *analysis) processFile(p *syntax.ProcSubst, w world) string {
	name, stdin := "/dev/fd/"+strconv.Itoa(10+len(a.files)%90), a.stdin
	if p.Op == syntax.CmdOut {
		stdin = word.Unknown
	}
	a.store(name, a.capture(w, func(w world) []world {
		return a.reading(stdin, func() []world { return a.list(p.Stmts, []world{w}) })
	}))
	return name
}

// tilde expands a ~ at the start of a word or after its first "=". Where the shell would leave the
// latter alone, many programs expand it themselves.
func (a *analysis) tilde(text string, w *world) string {
	start := 0
	if !strings.HasPrefix(text, "~") {
		if start = strings.Index(text, "=~/") + 1; start == 0 {
			return text
		}
	}
	user, _, _ := strings.Cut(text[start+1:], "/")
	var dir string
	switch user {
	case "":
		dir = a.scalar(w, "HOME")
	case "+":
		dir = a.scalar(w, "PWD")
	case "-":
		dir = a.scalar(w, "OLDPWD")
	case path.Base(a.Home):
		dir = a.Home
	default:
		dir = "/home/" + user
	}
	return text[:start] + dir + text[start+1+len(user):]
}

func unescape(text string, q quoting) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) && (q == unquoted || strings.IndexByte(string(q), text[i+1]) >= 0) {
			if i++; text[i] == '\n' {
				continue
			}
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

func singleQuoted(p *syntax.SglQuoted) string {
	if !p.Dollar {
		return p.Value
	}
	text, _, err := expand.Format(&expand.Config{}, p.Value, nil)
	if err != nil {
		return word.Unknown
	}
	text, _, _ = strings.Cut(text, "\x00")
	return word.Literal(text)
}
