// Package word represents shell words that are only partly known before a command runs.
//
// A word is a plain string in which private-use characters stand for the unknown parts. Joining,
// splitting and passing words to nested shells therefore need no special cases.
package word

import (
	"strings"
	"unicode/utf8"
)

// The placeholders. Each says where the missing text will come from.
const (
	// Name is a number, a file name or a relative path that stays below its folder. It is never an option.
	Name = "\ue000"
	// Unknown is any text at all.
	Unknown = "\ue001"
	// Content is text read from a file.
	Content = "\ue002"
	// Secret is the value of a variable that is named like a credential.
	Secret = "\ue003"
	// Fetched is text that was downloaded or decoded.
	Fetched = "\ue004"
)

func isPlaceholder(r rune) bool { return r >= '\ue000' && r <= '\ue004' }

func isWild(r rune) bool { return r != '\ue000' && isPlaceholder(r) }

// Known reports whether all of s is known.
func Known(s string) bool { return !strings.ContainsFunc(s, isPlaceholder) }

// Wild reports whether a part of s could be any text.
func Wild(s string) bool { return strings.ContainsFunc(s, isWild) }

// StartsWild reports whether s could begin with any text, and so be an option or an absolute path.
func StartsWild(s string) bool { return strings.IndexFunc(s, isWild) == 0 }

// Prefix returns the known start of s.
func Prefix(s string) string {
	if i := strings.IndexFunc(s, isPlaceholder); i >= 0 {
		return s[:i]
	}
	return s
}

// IsGlob reports whether s has characters that the shell matches against file names.
func IsGlob(s string) bool { return strings.ContainsAny(s, "*?[") }

// Literal makes outside text safe to use as a word: it cannot pose as a harmless placeholder.
func Literal(s string) string { return strings.ReplaceAll(s, Name, Unknown) }

// Derived returns the placeholder for text computed from s in an unknown way.
func Derived(s string) string {
	for _, origin := range [...]string{Fetched, Secret, Content} {
		if strings.Contains(s, origin) {
			return origin
		}
	}
	return Unknown
}

// Show writes s for people and for rules, with an ellipsis for each unknown part.
func Show(s string) string {
	return strings.Map(func(r rune) rune {
		if isPlaceholder(r) {
			return '…'
		}
		return r
	}, s)
}

// Match reports whether all of s matches pattern, in which * is any text, ? is one character and
// a backslash makes the next character literal.
func Match(pattern, s string) bool {
	var retryPattern, retryText string
	starred := false
	for s != "" {
		switch {
		case pattern == "*":
			return true
		case strings.HasPrefix(pattern, "*"):
			pattern = pattern[1:]
			retryPattern, retryText, starred = pattern, s, true
		case strings.HasPrefix(pattern, "?"):
			pattern, s = pattern[1:], afterRune(s)
		case len(pattern) > 1 && pattern[0] == '\\' && pattern[1] == s[0]:
			pattern, s = pattern[2:], s[1:]
		case pattern != "" && pattern[0] != '\\' && pattern[0] == s[0]:
			pattern, s = pattern[1:], s[1:]
		case starred:
			retryText = afterRune(retryText)
			pattern, s = retryPattern, retryText
		default:
			return false
		}
	}
	return strings.Trim(pattern, "*") == ""
}

func afterRune(s string) string {
	_, size := utf8.DecodeRuneInString(s)
	return s[size:]
}

// Set is a list of patterns for Match, separated by white space. Being a constant, it costs
// nothing when the program starts.
type Set string

// Has reports whether s matches one of the patterns.
func (set Set) Has(s string) bool {
	for pattern := range strings.FieldsSeq(string(set)) {
		if Match(pattern, s) {
			return true
		}
	}
	return false
}

// Any returns one word that stands for any of the words.
func Any(words ...string) string {
	same, tame := true, true
	for _, w := range words {
		same, tame = same && w == words[0], tame && isTame(w)
	}
	switch {
	case len(words) == 0:
		return ""
	case same:
		return words[0]
	case tame:
		return Name
	}
	return Derived(strings.Join(words, ""))
}

// Line returns one word that stands for any line of text.
func Line(text string) string { return Any(strings.Split(strings.TrimRight(text, "\n"), "\n")...) }

// isTame reports whether Name can stand for s without hiding an option, a hidden file, a way out of
// the folder or all that is in it.
func isTame(s string) bool {
	s = strings.TrimPrefix(s, "./")
	return !Wild(s) && strings.Trim(s, "*?") != "" && !strings.ContainsAny(s[:1], "-/.~") && !strings.Contains(s, "/.")
}

// Join returns name as seen from dir. Unlike path.Join it keeps "..", whose meaning depends on links.
func Join(dir, name string) string {
	switch {
	case dir == "" || dir == "." || strings.HasPrefix(name, "/"):
		return name
	case name == "" || name == ".":
		return dir
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}
