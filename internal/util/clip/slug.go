package clip

import (
	"strings"
	"unicode"
)

// Slug makes a short name for a branch or a file from a title in any language.
// It keeps only the words, in lower case and joined by hyphens.
func Slug(title string) (name string) {
	const most = 48 // bytes
	for word := range strings.FieldsFuncSeq(strings.ToLower(title), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) }) {
		switch {
		case name == "":
			name = Bytes(word, most)
		case len(name)+len(word) < most:
			name += "-" + word
		default:
			return name
		}
	}
	return name
}
