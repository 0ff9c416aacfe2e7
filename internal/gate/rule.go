package gate

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/pier/pier/internal/gate/effect"
	"github.com/pier/pier/internal/gate/shell"
	"github.com/pier/pier/internal/gate/word"
	"github.com/pier/pier/internal/util/fspath"
)

// Rules are the user's lists, already merged for one mode.
type Rules struct{ Allow, HighConsequence, Deny []string }

// Policy is compiled Rules. It is immutable and safe for concurrent use.
type Policy struct{ allow, high, deny []rule }

// subject is what a rule is about.
type subject string

const (
	commands subject = ""
	reads    subject = "read"
	writes   subject = "write"
	tools    subject = "tool"
	// These two only allow.
	exact     subject = "exactly" // its glob is plain text: a whole line, or one command as shell.Command.Exact has it
	variables subject = "env"
)

type rule struct {
	text    string // as the user wrote it
	subject subject
	glob    string
}

// CheckRule reports what is wrong with a rule, if anything.
func CheckRule(text string) error {
	_, err := parseRule(text)
	return err
}

// CheckRestriction is CheckRule for a deny or highConsequence rule.
func CheckRestriction(text string) error {
	_, err := parseRestriction(text)
	return err
}

func parseRestriction(text string) (rule, error) {
	r, err := parseRule(text)
	if err == nil && (r.subject == exact || r.subject == variables) {
		err = fmt.Errorf("rule %q: %s(…) can only be used under allow", text, r.subject)
	}
	return r, err
}

// Compile checks the rules and prepares them for judging.
func Compile(rules Rules) (*Policy, error) {
	var problems []error
	compile := func(list string, texts []string, parse func(string) (rule, error)) []rule {
		parsed := make([]rule, len(texts))
		for i, text := range texts {
			var err error
			if parsed[i], err = parse(text); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", list, err))
			}
		}
		return parsed
	}
	p := &Policy{
		allow: compile("allow", rules.Allow, parseRule),
		high:  inBothForms(compile("highConsequence", rules.HighConsequence, parseRestriction)),
		deny:  inBothForms(compile("deny", rules.Deny, parseRestriction)),
	}
	if problems != nil {
		return nil, errors.Join(problems...)
	}
	return p, nil
}

// inBothForms adds a twin to each rule whose accents can be written another way, as macOS does in
// the names of files. Nobody can see which form a rule has.
func inBothForms(rules []rule) []rule {
	for _, r := range rules {
		for _, form := range []norm.Form{norm.NFC, norm.NFD} {
			if glob := form.String(r.glob); glob != r.glob {
				rules = append(rules, rule{r.text, r.subject, glob})
			}
		}
	}
	return rules
}

func parseRule(text string) (rule, error) {
	r := rule{text: text, glob: squeeze(text)}
	if name, rest, ok := strings.Cut(strings.TrimSpace(text), "("); ok && isLetters(name) {
		glob, closed := strings.CutSuffix(rest, ")")
		r.subject, r.glob = subject(strings.ToLower(name)), strings.TrimSpace(glob)
		if !slices.Contains([]subject{reads, writes, tools, exact, variables}, r.subject) {
			return r, fmt.Errorf("rule %q: %s(…) is not a kind of rule: use read(GLOB), write(GLOB), tool(GLOB), env(NAME), exactly(LINE) or a glob over a command, such as \"git push*\"", text, name)
		}
		if !closed {
			return r, fmt.Errorf("rule %q lacks its closing parenthesis", text)
		}
	}
	switch trailing := len(r.glob) - len(strings.TrimRight(r.glob, `\`)); {
	case r.glob == "":
		return r, fmt.Errorf("rule %q is empty", text)
	case trailing%2 == 1 && r.subject != exact:
		return r, fmt.Errorf("rule %q ends in a backslash that escapes nothing", text)
	case (r.subject == reads || r.subject == writes) && !doublestar.ValidatePattern(r.glob):
		return r, fmt.Errorf("rule %q has an unclosed bracket or brace", text)
	}
	return r, nil
}

func isLetters(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) })
}

// squeeze puts s on one line with single spaces.
func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

// matchesText matches a command. "make *" also matches a bare "make".
func (r rule) matchesText(text string) bool {
	return word.Match(r.glob, text) || strings.HasSuffix(r.glob, " *") && word.Match(r.glob, text+" ")
}

// head is the literal start of a rule over commands.
func (r rule) head() string {
	if i := strings.IndexAny(r.glob, "*?"); i >= 0 {
		return r.glob[:i]
	}
	return r.glob
}

// stops reports whether a restricting rule applies to the command, however that is spelled.
func (r rule) stops(c *part) bool {
	if r.subject == tools {
		return word.Match(r.glob, c.tool)
	}
	return r.subject == commands && c.Text != "" && (r.matchesText(c.text) || r.matchesText(c.plain) || c.folded != "" && r.matchesText(c.folded))
}

// isWritten reports whether a rule has shell syntax that the text of a command no longer has.
func (r rule) isWritten() bool {
	program, _, _ := strings.Cut(r.glob, " ")
	return r.subject == commands && (strings.ContainsAny(r.glob, `|&<>"'$`) || strings.Contains(program, "="))
}

// at returns the policy for a home folder. A command's text has that folder where the line had ~,
// so each rule over commands with such a word gets a twin that has it too.
func (p *Policy) at(home string) Policy {
	withTwins := func(rules []rule) []rule {
		for _, r := range rules {
			if r.subject == commands && strings.Contains(" "+r.glob, " ~") {
				r.glob = strings.ReplaceAll(" "+r.glob, " ~", " "+escape(home))[1:]
				rules = append(slices.Clip(rules), r)
			}
		}
		return rules
	}
	return Policy{withTwins(p.allow), withTwins(p.high), withTwins(p.deny)}
}

// mayStop reports whether the unknown words of a command could make a restricting rule apply.
func (r rule) mayStop(c *part) bool {
	if r.subject != commands || !word.Wild(c.Plain) {
		return false
	}
	known := word.Prefix(c.Plain)
	return strings.HasPrefix(r.head(), known)
}

// namesCommand reports whether this is a rule about a command, and not about a tool or a path.
func (r rule) namesCommand() bool {
	return r.text != "" && (r.subject == commands || r.subject == exact)
}

// isBroad reports whether the rule covers commands that it does not spell out.
func (r rule) isBroad() bool { return r.text != "" && r.subject != exact && r.head() != r.glob }

// opens reports whether an allow rule covers the command. A rule over a wrapper covers the wrapped
// command only if it spells out that command's start: "sudo apt *" does, and "timeout *" does not.
// What is unclear may lie in the options that the plain text leaves out, so that text does not open it.
func (r rule) opens(c *part, unclear bool) bool {
	switch {
	case r.subject == tools:
		return word.Match(r.glob, c.tool)
	case r.subject == exact:
		return r.glob == c.line || r.glob == c.Exact && !unclear
	case r.subject != commands || c.Text == "":
		return false
	case r.matchesText(c.text), !c.Local && !unclear && r.matchesText(c.plain):
		return true
	}
	wrapper := shown(c.Wrapper)
	return strings.HasSuffix(wrapper, c.text) && len(r.head()) > len(wrapper)-len(c.text) && r.matchesText(wrapper)
}

// concerns reports whether the rule is about paths with this kind of effect.
func (r rule) concerns(kind effect.Kind) bool {
	return r.subject == reads && kind <= effect.Read || r.subject == writes && (kind == effect.Write || kind == effect.Delete)
}

// anchor splits a rule over paths into the folder where it starts and a glob below that. As in
// .gitignore, a glob without a slash matches at any depth. A restricting rule that begins so, or
// with "**", holds everywhere; an allow rule holds only in the session's folder.
func (r rule) anchor(d *disk, restricting bool) (base, glob string) {
	glob, base = strings.TrimSuffix(r.glob, "/"), d.env.Cwd
	switch {
	case glob == "~" || strings.HasPrefix(glob, "~/"):
		base, glob = d.env.Home, "."+glob[1:]
	case path.IsAbs(r.glob):
		base, glob = "/", "."+glob
	case glob != "." && glob != ".." && !strings.Contains(glob, "/"), strings.HasPrefix(glob, "**/"):
		if restricting {
			base = "/"
		}
		return base, "**/" + glob
	}
	literal, glob := doublestar.SplitPattern(glob)
	if !strings.ContainsAny(glob, `*?[{\`) {
		literal, glob = path.Join(literal, glob), "**"
	}
	return path.Join(base, literal), glob
}

// covers reports whether the rule matches the place or a folder above it. An allow rule must match
// where the path really leads; a restricting rule may also match it as written.
func (r rule) covers(d *disk, p place, restricting bool) bool {
	base, glob := r.anchor(d, restricting)
	matches := func(base, name string) bool {
		if restricting && d.isMac() {
			base, name, glob = folded(base), folded(name), strings.ToLower(glob)
		}
		rest, ok := below(base, name)
		return ok && (doublestar.MatchUnvalidated(glob, rest) || doublestar.MatchUnvalidated(glob+"/**", rest))
	}
	if restricting {
		return matches(base, p.written) || matches(d.resolve(base), p.real)
	}
	// A confined command can put a link where the rule starts, and pi's file tools would follow it unconfined.
	start := d.resolve(base)
	return !p.wild && matches(start, p.real) && (!d.env.Sandboxed || !d.isRedirected(base, start))
}

// startsBelow reports whether the rule names something that exists inside the folder at p.
func (r rule) startsBelow(d *disk, p place) bool {
	base, _ := r.anchor(d, true)
	exists, _ := d.stat(base)
	return exists && (fspath.Within(p.real, d.resolve(base)) || d.isMac() && fspath.Within(folded(p.real), folded(d.resolve(base))))
}

// opener returns the most telling of the allow rules that cover a command, or the zero rule.
func (p Policy) opener(c *part, unclear bool) rule {
	for _, kind := range []func(rule) bool{
		func(r rule) bool { return r.subject == exact && r.glob == c.line },
		func(r rule) bool { return r.subject == exact },
		func(r rule) bool { return r.subject == commands },
		func(r rule) bool { return r.subject == tools },
	} {
		if i := slices.IndexFunc(p.allow, func(r rule) bool { return kind(r) && r.opens(c, unclear) }); i >= 0 {
			return p.allow[i]
		}
	}
	return rule{}
}

// exactly makes the rule that covers only that line or command, or "" if it is too long to be worth one.
func exactly(line string) string {
	if line == "" || len(line) > shell.MaxExact {
		return ""
	}
	return string(exact) + "(" + line + ")"
}

// firstMatch returns the text of the first of the rules that matches, or "".
func firstMatch(rules []rule, matches func(rule) bool) string {
	if i := slices.IndexFunc(rules, matches); i >= 0 {
		return rules[i].text
	}
	return ""
}

// escape makes a rule's glob that matches only s.
func escape(s string) string {
	var b strings.Builder
	for i, r := range s {
		if strings.ContainsRune(`\*?[]{}(`, r) || r == '~' && (i == 0 || s[i-1] == ' ') {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
