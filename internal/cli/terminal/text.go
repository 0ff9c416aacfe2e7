// Package terminal shows text to a person at a terminal, or to a pipe.
//
// Whatever it is given may come from a model or a file, and stays text: it
// cannot move the cursor, hide itself or reorder the line that a person approves.
package terminal

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/width"
)

// Clean spells out every control character but newline and tab.
func Clean(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, r)
		case unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line returns the start of a text, clean, on one line of at most so many columns.
func Line(text string, columns int) string {
	var out []byte
	used, fits := 0, 0 // fits is the length that leaves a column for the ellipsis
	for word := range strings.FieldsSeq(text) {
		if len(out) > 0 {
			word = " " + word
		}
		for _, r := range Clean(word) {
			if used += runeWidth(r); used > columns {
				return string(out[:fits]) + "…"
			}
			if out = append(out, string(r)...); used < columns {
				fits = len(out)
			}
		}
	}
	return string(out)
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

func textWidth(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// Duration spells a length of time in its two largest units.
func Duration(d time.Duration) string {
	switch s := int(max(d, 0).Round(time.Second).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 86400:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	default:
		return fmt.Sprintf("%dd%02dh", s/86400, s/3600%24)
	}
}
