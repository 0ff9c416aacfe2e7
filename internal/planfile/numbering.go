package planfile

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	numberPattern = regexp.MustCompile(`^(\d{1,4})[.)](?:[\t\p{Zs}]|([^\d\s.][^\s\p{Zs}]*))`)
	letterPattern = regexp.MustCompile(`^\(?([a-zA-Z])[.)][\t\p{Zs}]`)
)

// numbered is a top-level line that starts with a number or a letter of its own.
type numbered struct {
	ordinal int
	letter  bool
	word    string // that follows a number without a space
	// Putting repair in place of the bytes from start to end makes the line an item.
	start, end int
	repair     string
}

// repairNumbering rewrites "a) Fix" and "1.Fix" as items. A sentence may start that
// way too, so a line counts only if it and its neighbour are numbered in a row.
func repairNumbering(text string) string {
	var repaired strings.Builder
	done := 0
	all := numberedLines(text)
	for i, n := range all {
		if n.repair != "" && (i > 0 && all[i-1].leadsTo(n) || i+1 < len(all) && n.leadsTo(all[i+1])) {
			repaired.WriteString(text[done:n.start])
			repaired.WriteString(n.repair)
			done = n.end
		}
	}
	return repaired.String() + text[done:]
}

// leadsTo is false for names such as 1.txt and 2.txt, or 1.x and 2.x.
func (n numbered) leadsTo(next numbered) bool {
	names := n.word != "" && n.word == next.word && n.word[0] >= 'a' && n.word[0] <= 'z'
	return n.letter == next.letter && n.ordinal+1 == next.ordinal && !names
}

// numberedLines leaves out letters below a list of another kind, where they are the
// parts of an item.
func numberedLines(text string) (all []numbered) {
	top, lettered := -1, false // the indentation and the kind of the first list
	for l := range lines(text) {
		if l.kind != prose && l.kind != item || len(all) > maxItems {
			continue
		}
		n, ok := readNumber(l)
		if top < 0 && (l.kind == item || ok && n.ordinal == 1) {
			top, lettered = l.indent, n.letter
		}
		if ok && top >= 0 && l.indent < top+2 && (lettered || !n.letter) {
			all = append(all, n)
		}
	}
	return all
}

func readNumber(l line) (n numbered, ok bool) {
	text := strings.TrimLeftFunc(l.text, isSpace)
	at := l.offset + len(l.text) - len(text)
	if match := letterPattern.FindStringSubmatchIndex(text); match != nil {
		letter := unicode.ToLower(rune(text[match[2]]))
		return numbered{ordinal: int(letter-'a') + 1, letter: true, start: at, end: at + match[3] + 1, repair: "1)"}, true
	}
	match := numberPattern.FindStringSubmatch(text)
	if match == nil {
		return n, false
	}
	n.ordinal, _ = strconv.Atoi(match[1]) // at most four digits
	if n.word = match[2]; n.word != "" {
		n.start = at + len(match[1]) + 1
		n.end, n.repair = n.start, " "
	}
	return n, true
}
