package planfile

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind int

const (
	prose     kind = iota
	blank          // nothing but space
	enclosed       // within a fence or a comment, after its first line
	separator      // ---
	rule           // any other horizontal line, or a heading's underline
	item           // of a list, at any depth
)

type line struct {
	kind   kind
	offset int
	text   string
	indent int // in columns

	// Of an item:
	content string // what follows its bullet and box
	hang    int    // the column of what follows its bullet
	ticked  bool
	boxed   bool // ticked or not. A green tick is no box, as it also adorns prose.
}

var (
	// The bullets of Markdown, and those that word processors and chats put in
	// their place. Chinese and Japanese numbering has no space after it.
	bulletPattern = regexp.MustCompile(`^(?:(?:[-*+•◦‣⁃▪●○·–—\x{f0b7}]|\d{1,9}[.)]|\(\d{1,9}\))(?:[\t\p{Zs}]+|$)|(?:[•・]|\d{1,4}[、）]|（\d{1,4}）)[\t\p{Zs}]*)`)
	boxPattern    = regexp.MustCompile(`^(?:\[\p{Zs}?\]|☐|(\[\p{Zs}?[xX✓✔]\p{Zs}?\]|[☑☒✅]\x{fe0f}?))(?:[\t\p{Zs}]+|$)`)
	// Boxes for work that is under way or optional. They stay in the text, which they qualify.
	otherBoxPattern = regexp.MustCompile(`^(?:\[[-~/]\]|\[(?: |([xX]))\]\\?\*)\s`)
	rulePattern     = regexp.MustCompile(`^(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,}|={3,})$`)
	fencePattern    = regexp.MustCompile("^(?:(`{3,})[^`]*$|(~{3,}))")

	// A plan piped from another program may come coloured, bullets and all.
	colourPattern = regexp.MustCompile(`\x1b\[[\d;]*m`)

	headingPattern = regexp.MustCompile(`^#{1,6}[\t\p{Zs}][^\n]*$`)
	labelPattern   = regexp.MustCompile(`[:：][*_]*$`)

	// Front matter is told from a first row by the keys that editors write.
	frontMatterPattern = regexp.MustCompile(`^\s*---[ \t]*\n((?:[\w-]+:(?:[ \t].*)?\n(?:[ \t].*\n|- .*\n)*\n*)+)---[ \t]*(?:\n|$)`)
	editorKeyPattern   = regexp.MustCompile(`(?im)^(?:title|description|date|tags|author|aliases|created|updated|layout):`)
	titleKeyPattern    = regexp.MustCompile(`(?im)^title:[ \t"']*(.*?)[ \t"']*$`)
)

// lines classifies each line of a text.
func lines(text string) iter.Seq[line] {
	return func(yield func(line) bool) {
		var closes func(trimmed string) bool // set within a fence or a comment
		offset := 0
		for raw := range strings.SplitSeq(text, "\n") {
			l := line{kind: enclosed, offset: offset, text: raw}
			offset += len(raw) + 1
			trimmed := strings.TrimFunc(raw, isSpace)
			if closes == nil {
				l.classify(trimmed)
				if l.kind == item {
					trimmed = l.content
				}
				closes = enclosure(trimmed)
			} else if closes(trimmed) {
				closes = nil
			}
			if !yield(l) {
				return
			}
		}
	}
}

func (l *line) classify(trimmed string) {
	l.indent = columns(l.text[:len(l.text)-len(strings.TrimLeftFunc(l.text, isSpace))])
	first, _ := utf8.DecodeRuneInString(trimmed)
	switch {
	case trimmed == "":
		l.kind = blank
	case unicode.IsLetter(first):
		l.kind = prose
	case trimmed == "---":
		l.kind = separator
	case rulePattern.MatchString(trimmed):
		l.kind = rule
	default:
		bullet := bulletPattern.FindString(trimmed)
		l.kind, l.content, l.hang = item, trimmed[len(bullet):], l.indent+columns(bullet)
		if box := boxPattern.FindStringSubmatch(l.content); box != nil {
			l.content, l.ticked = l.content[len(box[0]):], box[1] != ""
			l.boxed = !strings.Contains(box[0], "✅")
		} else if bullet == "" {
			l.kind = prose
		} else if box := otherBoxPattern.FindStringSubmatch(l.content); box != nil {
			l.boxed, l.ticked = true, box[1] != ""
		}
	}
}

// enclosure returns the test for the end of what a line opens, if anything.
func enclosure(opening string) func(string) bool {
	if strings.HasPrefix(opening, "<!--") && !strings.Contains(opening, "-->") {
		return func(text string) bool { return strings.Contains(text, "-->") }
	}
	match := fencePattern.FindStringSubmatch(opening)
	if match == nil {
		return nil
	}
	fence := match[1] + match[2]
	return func(text string) bool { return strings.HasPrefix(text, fence) && strings.Trim(text, fence[:1]) == "" }
}

func holds(text string, wanted kind) bool {
	for l := range lines(text) {
		if l.kind == wanted {
			return true
		}
	}
	return false
}

func cutFrontMatter(text string) (title, rest string) {
	match := frontMatterPattern.FindStringSubmatch(text)
	if match == nil || !editorKeyPattern.MatchString(match[1]) {
		return "", text
	}
	if key := titleKeyPattern.FindStringSubmatch(match[1]); key != nil {
		title = key[1]
	}
	return title, text[len(match[0]):]
}

func isHeading(text string) bool { return headingPattern.MatchString(text) }

// isLabel tells "Tasks:" from a sentence that gives an instruction.
func isLabel(text string) bool {
	const maxWords, maxLength = 5, 40
	return utf8.RuneCountInString(text) <= maxLength && len(strings.Fields(text)) <= maxWords && labelPattern.MatchString(text)
}

// isSpace includes the invisible characters that joined or pasted files carry.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func advance(column int, r rune) int {
	switch r {
	case '\t':
		return column + 4 - column%4
	case '\u3000':
		return column + 2
	case '\uFEFF', '\u200B':
		return column
	}
	return column + 1
}

func columns(text string) (n int) {
	for _, r := range text {
		n = advance(n, r)
	}
	return n
}

// dedent removes up to n columns of a line's indentation.
func dedent(text string, n int) string {
	column := 0
	for i, r := range text {
		if column >= n || !isSpace(r) {
			return text[i:]
		}
		column = advance(column, r)
	}
	return ""
}

func tidy(text string) string { return strings.TrimFunc(text, isSpace) }
