package planfile

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pier/pier/queue"
)

// entry is a top-level item, and the unindented lines above it.
type entry struct {
	above []line
	first line
	body  []string
	exact bool // it would mean something else with prose around it
}

// maxItems leaves room for as many ticked items as rows.
const maxItems = 2 * queue.MaxRows

// entries splits a list, unless it is too long. The last entry has no item: it
// holds what follows the list.
func entries(text string) (all []entry, ok bool) {
	var above []line
	var open *entry // the item that indented lines belong to
	inset := 0      // the indentation of its lines
	for l := range lines(text) {
		if open == nil && len(all) > 0 && all[len(all)-1].resumesAt(l, above) {
			open = &all[len(all)-1]
			for _, between := range above {
				open.body = append(open.body, between.text)
			}
			above, inset = nil, min(inset, l.indent)
		}
		switch {
		case open != nil && open.wrapsTo(l):
			open.body = append(open.body, l.text)
		case open != nil && (l.kind == blank || l.kind == enclosed):
			open.body = append(open.body, dedent(l.text, inset))
		case open != nil && l.indent >= open.first.indent+2:
			if len(open.body) == 1 || open.body[len(open.body)-1] == "" {
				inset = min(inset, l.indent)
			}
			open.body = append(open.body, dedent(l.text, inset))
		case l.kind == item:
			if len(all) == maxItems {
				return nil, false
			}
			all = append(all, entry{above, l, []string{l.content}, isExact(l.content)})
			above, open, inset = nil, &all[len(all)-1], max(l.hang, l.indent+4)
			if l.hang > l.indent && enclosure(l.content) != nil {
				inset = l.hang
			}
		default:
			if open != nil && open.body[len(open.body)-1] == "" {
				above, open.body = append(above, line{kind: blank}), open.body[:max(1, len(open.body)-1)]
			}
			above, open = append(above, l), nil
		}
	}
	return append(all, entry{above: above}), true
}

// wrapsTo reports whether an unindented line goes on with the item's sentence.
func (e *entry) wrapsTo(l line) bool {
	first, _ := utf8.DecodeRuneInString(l.text)
	oneWordLabel := isLabel(tidy(l.text)) && len(strings.Fields(l.text)) == 1
	return l.kind == prose && unicode.IsLower(first) && !oneWordLabel && e.body[len(e.body)-1] != "" && !e.exact
}

// resumesAt reports whether a line is a nested item of this one, although
// unindented prose stands between them.
func (e *entry) resumesAt(l line, between []line) bool {
	return l.kind == item && l.indent >= e.first.indent+2 && !e.first.ticked && !e.exact &&
		!slices.ContainsFunc(between, func(l line) bool { return l.kind == rule || headingLevel(l) > 0 })
}

func isExact(content string) bool {
	return commandPattern.MatchString(content) || backtickedPattern.MatchString(withoutSteer(content)) || strings.Contains(strings.ToLower(content), quotedMark)
}

// commandPattern matches a row that pier or pi runs by name. Prose before it
// would make it a message, and prose after it would become its arguments.
var commandPattern = regexp.MustCompile(`^(?i:\[steer\]\s+)?/[\w:.-]+(?:\s|$)`)

// backtickedPattern matches a row that is nothing but such a command, written as code.
var backtickedPattern = regexp.MustCompile("^`(/[\\w:.-]+(?:\\s[^`]*)?)`$")

func withoutSteer(text string) string {
	if rest, ok := cutMark(text, steerMark); ok {
		return rest
	}
	return text
}

// items returns the text of each unticked item, with the prose around it.
func (p *Plan) items(all []entry) []string {
	var rows [][]string // the pieces of each
	latest := -1        // the last row that can take prose
	waiting := ""       // prose for the next row that can
	var attached bool   // the item above is that last row
	for _, e := range all {
		closing, opening := p.divide(e.above, e.body != nil)
		if latest < 0 {
			opening = paragraphs(closing, opening)
		} else if closing != "" {
			gap := "\n\n"
			if attached && e.above[0].kind == prose {
				gap = "\n" // a wrapped line
			}
			rows[latest] = append(rows[latest], gap, closing)
		}
		waiting = paragraphs(waiting, opening)

		body := tidy(strings.Join(e.body, "\n"))
		attached = false
		switch {
		case body == "":
		case e.first.ticked:
			p.Skipped = append(p.Skipped, body)
		case e.exact || commandPattern.MatchString(body):
			rows = append(rows, []string{body})
		default:
			if rest, steer := cutMark(body, steerMark); steer && waiting != "" {
				waiting, body = steerMark+" "+waiting, rest
			}
			latest, attached = len(rows), true
			rows, waiting = append(rows, []string{paragraphs(waiting, body)}), ""
		}
	}
	switch {
	case waiting == "":
	case latest >= 0:
		rows[latest] = append(rows[latest], "\n\n", waiting)
	case len(rows) > 0 || len(p.Skipped) == 0:
		rows = append(rows, []string{waiting})
	default:
		p.Skipped = append(p.Skipped, waiting) // it went with items that are all done
	}
	texts := make([]string, len(rows))
	for i, pieces := range rows {
		texts[i] = strings.Join(pieces, "")
	}
	return texts
}

// divide takes the titles out of the lines between two items. What stands
// before the first title closes the row above, and the rest opens the one below.
func (p *Plan) divide(between []line, listFollows bool) (closing, opening string) {
	last := len(between) - 1
	for last >= 0 && (between[last].kind == blank || between[last].kind == rule) {
		last--
	}
	var before, after []string
	side := &before
	for i, l := range between[:last+1] {
		text := tidy(l.text)
		alone := i == 0 || between[i-1].kind != prose || isHeading(tidy(between[i-1].text))
		underlined := alone && i+1 < len(between) && isUnderline(between[i+1])
		switch {
		case p.Title != "" && headsOnlyProse(between[i:]):
			*side = append(*side, l.text)
		case listFollows && l.kind == prose && (isHeading(text) || underlined || (i == last && alone && isLabel(text))):
			p.name(text)
			side = &after
		case listFollows && l.kind == rule:
		default:
			*side = append(*side, l.text)
		}
	}
	return tidy(strings.Join(before, "\n")), tidy(strings.Join(after, "\n"))
}

// headsOnlyProse reports whether the first line is a heading whose section has
// text and ends before the list. The text may need it: "## Out of scope".
func headsOnlyProse(lines []line) (hasText bool) {
	level := headingLevel(lines[0])
	for i := 1; level > 0 && i < len(lines); i++ {
		if next := headingLevel(lines[i]); next > 0 && next <= level {
			return hasText
		}
		hasText = hasText || lines[i].kind == prose
	}
	return false
}

// headingLevel is zero for a line that is no heading.
func headingLevel(l line) int {
	if text := tidy(l.text); l.kind == prose && isHeading(text) {
		return len(text) - len(strings.TrimLeft(text, "#"))
	}
	return 0
}

// ticked returns the items of a text that holds only ticked ones and headings.
func ticked(text string) []string {
	all, _ := entries(text) // one that is too long stays a row
	var p Plan
	for _, e := range all {
		if slices.ContainsFunc(e.above, func(l line) bool { return l.kind != blank && headingLevel(l) == 0 }) {
			return nil
		}
	}
	if len(p.items(all)) > 0 {
		return nil
	}
	return p.Skipped
}

func isUnderline(l line) bool {
	return l.kind == rule && strings.Trim(tidy(l.text), "=-") == ""
}

func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}
