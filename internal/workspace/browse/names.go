package browse

import (
	"strings"
	"unicode/utf8"
)

// A name is any bytes, and JSON holds only text. So a byte that is not UTF-8 is
// written as one of the last 256 code points, which are for private use.
const byteRunes = 0x10FF00

// spell makes text of a name.
func spell(name string) string {
	var text strings.Builder
	for name != "" {
		r, size := utf8.DecodeRuneInString(name)
		if r >= byteRunes || r == utf8.RuneError && size == 1 {
			r, size = byteRunes+rune(name[0]), 1
		}
		text.WriteRune(r)
		name = name[size:]
	}
	return text.String()
}

// unspell reverses spell.
func unspell(text string) string {
	var name []byte
	for _, r := range text {
		if r >= byteRunes {
			name = append(name, byte(r-byteRunes))
		} else {
			name = utf8.AppendRune(name, r)
		}
	}
	return string(name)
}
