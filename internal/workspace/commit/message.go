package commit

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const width = 72

var (
	// leadingMarks are those of headings, quotes, lists and checklists.
	leadingMarks = regexp.MustCompile(`^(\s*(#{1,6}\s|>|[-*+]\s|\d{1,3}[.)]\s|\[[ xX]\]\s))+`)
	// inlineMarks has the text of code, a link or emphasis as a group. Underscores and lone stars are more often part of a name.
	inlineMarks = regexp.MustCompile("`+([^`]+)`+" + `|!?\[([^\]]+)\]\([^)\s]*\)|\B\*{1,3}(\w(?:[^*]*[^*\s/])?)\*{1,3}\B|~~([^~]+)~~`)
	sentenceEnd = regexp.MustCompile(`\pL{3}[.!?] \p{Lu}`)
)

// Message makes a commit's message from a task, or returns "" if that has no words.
func Message(task string) string {
	task = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\uFEFF' {
			return -1
		}
		return r
	}, task)
	var subject string
	for !strings.ContainsFunc(subject, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) || strings.HasPrefix(subject, "```") {
		if task == "" {
			return ""
		}
		subject, task, _ = strings.Cut(task, "\n")
		subject = inlineMarks.ReplaceAllString(leadingMarks.ReplaceAllString(subject, ""), "$1$2$3$4")
		subject = strings.Join(strings.Fields(subject), " ")
	}
	if utf8.RuneCountInString(subject) > width {
		if at := sentenceEnd.FindStringIndex(subject); at != nil && utf8.RuneCountInString(subject[:at[1]]) <= width {
			end := strings.LastIndexByte(subject[:at[1]], ' ')
			subject, task = subject[:end], wrapped(subject[end+1:])+"\n"+task
		} else {
			start, _ := cut(subject, width-1)
			subject, task = strings.TrimRight(start, ".,:;")+"…", wrapped(subject)+"\n"+task
		}
	}
	return strings.TrimSpace(strings.TrimRight(subject, ".:") + "\n\n" + strings.Trim(task, "\n"))
}

// cut ends a line within so many characters, at a space if there is one.
func cut(line string, limit int) (start, rest string) {
	runes := []rune(line)
	if len(runes) <= limit {
		return line, ""
	}
	if at := strings.LastIndexByte(string(runes[:limit+1]), ' '); at > 0 {
		return line[:at], line[at+1:]
	}
	return string(runes[:limit]), string(runes[limit:])
}

// wrapped breaks a line between words.
func wrapped(line string) string {
	var lines []string
	for word := range strings.FieldsSeq(line) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return strings.Join(lines, "\n")
}
