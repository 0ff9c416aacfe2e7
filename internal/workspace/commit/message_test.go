package commit

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestMessage(t *testing.T) {
	long := strings.Repeat("word ", 15)
	for task, want := range map[string]string{
		" \n":      "",
		"---\n```": "",
		"\n- [ ] Fix `a_b` in **the** [parser](http://x).\n\n# why\nso": "Fix a_b in the parser\n\n# why\nso",
		"Match *.go and __init__.py, 2 * 3 * 4 \x1b":                    "Match *.go and __init__.py, 2 * 3 * 4",
		"```\ncode\n```":              "code\n\n```",
		"Do this first. Then " + long: "Do this first\n\nThen " + long[:64] + "\nword word",
		long:                          long[:69] + "…\n\n" + long[:69] + "\nword",
		strings.Repeat("字", 73):       strings.Repeat("字", 71) + "…\n\n" + strings.Repeat("字", 73),
	} {
		if got := Message(task); got != want {
			t.Errorf("%q gives %q, not %q", task, got, want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	f.Add("- [ ] Fix `a` in **the** [parser](x). Then " + strings.Repeat("word ", 15) + "\n\nwhy")
	f.Add("```\n\x00\xff" + strings.Repeat("字", 73))
	f.Fuzz(func(t *testing.T, task string) {
		message := Message(task)
		subject, body, _ := strings.Cut(message, "\n")
		if !utf8.ValidString(message) || strings.ContainsRune(message, 0) || utf8.RuneCountInString(subject) > width || body != "" && body[0] != '\n' {
			t.Fatalf("%q is no message for git", message)
		}
	})
}
