package terminal

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\n\tb 👩\u200d💻":       "a\n\tb 👩\u200d💻",
		"rm -rf x\rls":            `rm -rf x\x0dls`,
		"\x1b[2J\u009b2J\x7f":     `\x1b[2J\x9b2J\x7f`,
		"cat \u202etxt.hs\u2028x": `cat \u202etxt.hs\u2028x`,
		"\x9b2J":                  "\ufffd2J",
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
		var copied strings.Builder
		if err := copyClean(&copied, strings.NewReader(text)); err != nil || copied.String() != want {
			t.Errorf("%q is copied as %q, %v", text, &copied, err)
		}
	}
}

func TestLine(t *testing.T) {
	for text, want := range map[string]string{"a\n\tb  c": "a b c", "abcdef": "abcd…", "修复测试": "修复…", "e\u0301e\u0301eee": "e\u0301e\u0301eee"} {
		if got := Line(text, 5); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestDuration(t *testing.T) {
	got := []string{
		Duration(-time.Second), Duration(59600 * time.Millisecond), Duration(61 * time.Minute), Duration(50 * time.Hour),
	}
	if want := "0s, 1m00s, 1h01m, 2d02h"; strings.Join(got, ", ") != want {
		t.Errorf("got %q", got)
	}
}

func TestAPipeGetsNoStatusAndNoColour(t *testing.T) {
	var out strings.Builder
	s := NewScreen(&out)
	s.Status("working")
	s.Table([]string{"A", "B"}, [][]string{{"修复", "x\ny"}, {"\a", ""}})
	if want := "A     B\n修复  x y\n\\x07\n"; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func TestTheStatusLineStaysLast(t *testing.T) {
	var out strings.Builder
	s := &Screen{out: &out, columns: func() int { return 6 }}
	s.Status("working")
	s.Status("working")
	s.Print(Red, "line")
	s.Status("")
	if want := eraseLine + "work…" + eraseLine + "line\nwork…" + eraseLine; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}
}

func FuzzOutputStaysText(f *testing.F) {
	f.Add("\x1b]0;x\a\u009b\u202e\x7f\r修复")
	f.Fuzz(func(t *testing.T, text string) {
		var printed, encoded strings.Builder
		NewScreen(&printed).Print(Bold, text)
		var decoded string
		if NewScreen(&encoded).JSON(text) != nil || json.Unmarshal([]byte(encoded.String()), &decoded) != nil || (utf8.ValidString(text) && decoded != text) {
			t.Errorf("%q reads back as %q", text, decoded)
		}
		acts := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if all := printed.String() + encoded.String() + Line(text, 10); strings.ContainsFunc(all, acts) || textWidth(Line(text, 10)) > 10 {
			t.Errorf("got %q", all)
		}
	})
}
