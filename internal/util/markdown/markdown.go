// Package markdown quotes text, so that nothing in it is read as markup.
package markdown

import "strings"

// Code returns a line as a code span.
func Code(line string) string {
	marks := backticks(line, 1)
	if len(marks) > 1 {
		line = " " + line + " "
	}
	return marks + line + marks
}

// Fenced returns a text as a code block, without a newline at the end.
func Fenced(language, text string) string {
	marks := backticks(text, 3)
	return marks + language + "\n" + strings.TrimRight(text, "\n") + "\n" + marks
}

// backticks returns at least so many, and more than the text has in a row.
func backticks(text string, least int) string {
	marks := strings.Repeat("`", least)
	for _, rest, found := strings.Cut(text, marks); found; _, rest, found = strings.Cut(rest, marks) {
		after := strings.TrimLeft(rest, "`")
		marks, rest = marks+rest[:len(rest)-len(after)]+"`", after
	}
	return marks
}
