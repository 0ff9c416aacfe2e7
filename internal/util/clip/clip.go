// Package clip shortens a text, and marks the cut with an ellipsis. It never
// splits a character. The limits do not count the ellipsis.
package clip

import "strings"

// Bytes keeps the start of a text, within so many bytes.
func Bytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// LastBytes keeps the end of a text, within so many bytes.
func LastBytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-limit:], "")
}

// Characters keeps so many characters from the start of a text.
func Characters(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return strings.TrimRight(text[:i], " ") + "…"
		}
	}
	return text
}

// Line is Characters for the text on one line, with single spaces. It stops
// reading at the first word past the limit.
func Line(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, r := range word {
			if line = append(line, r); len(line) > limit {
				return Characters(string(line), limit)
			}
		}
	}
	return string(line)
}
