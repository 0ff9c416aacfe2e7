package planfile

import (
	"iter"
	"slices"
	"strings"

	"github.com/pier/pier/queue"
)

// work is what an outline has to do, and has done.
type work struct {
	title   string
	pieces  []piece
	skipped []string
}

// sort tells each section's work from its notes.
func (o *outline) sort() (w work) {
	prose := make([]string, len(o.sections))
	for i, s := range o.sections {
		before := len(w.pieces)
		if s.label != "" {
			w.addTask(s, o.labels[s.label])
		} else {
			if w.title == "" {
				w.title = s.title
			}
			prose[i] = o.sortSection(s, &w)
		}
		for above := s; above != nil && len(w.pieces) > before; above = above.parent {
			above.live = true
		}
	}
	for i, s := range o.sections {
		if prose[i] == "" {
			continue
		}
		owner := s
		for owner.parent != nil && (!owner.live || owner == o.sections[1]) { // what follows the title is for all
			owner = owner.parent
		}
		if s.level > 0 {
			prose[i] = strings.Repeat("#", s.level) + " " + s.title + "\n" + prose[i]
		}
		owner.notes.texts = append(owner.notes.texts, prose[i])
		o.hasNotes = o.hasNotes || o.rule == byBoxes && i > 1 && !s.live
	}
	return w
}

// addTask keeps a section whole, but for items that are pier's commands, which follow it.
func (w *work) addTask(s *section, listedAsDone bool) {
	kept, commands := []string{s.title}, []piece{}
	for l := range lines(s.body) {
		if l.kind == item && l.indent < 2 && !l.ticked && isOwnCommand(l.content) {
			commands = append(commands, piece{text: l.content})
		} else {
			kept = append(kept, l.text)
		}
	}
	open, ticked := boxesIn(s.body)
	if listedAsDone || open == 0 && (ticked > 0 || doneHeadingPattern.MatchString(s.title)) || strings.HasPrefix(strings.ToLower(s.title), "[x]") {
		w.skipped = append(w.skipped, s.title)
		return
	}
	text := tidy(strings.TrimSuffix(tidy(strings.Join(kept, "\n")), "\n---"))
	w.pieces = append(append(w.pieces, piece{strings.TrimPrefix(text, "[ ] "), &s.notes}), commands...)
}

func isOwnCommand(text string) bool {
	_, ok := queue.ParseCommand(queue.Row{Text: readMarks(text).Text})
	return ok
}

// lists groups the items that have nothing between them.
func lists(all []entry) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		start := 0
		for i, e := range all {
			ends := i+1 == len(all) || len(all[i+1].above) > 0 || e.body[len(e.body)-1] == "" || all[i+1].body == nil
			if ends && !yield(all[start:i+1]) {
				return
			} else if ends {
				start = i + 1
			}
		}
	}
}

// isWork reports whether a list of a section is made of tasks, done or not.
func (o *outline) isWork(s *section, list []entry) bool {
	if o.rule == byItems {
		return !notesPattern.MatchString(s.title) || s == o.sections[1] && s.level == 1
	}
	if o.rule == byTasks && criteriaPattern.MatchString(s.title) {
		return false
	}
	return slices.ContainsFunc(list, func(e entry) bool {
		open, ticked := e.nestedBoxes()
		return (e.first.boxed || open+ticked > 0) && o.labelOf(e) == ""
	})
}

func (e *entry) nestedBoxes() (open, ticked int) {
	if len(e.body) < 2 {
		return 0, 0
	}
	return boxesIn(strings.Join(e.body[1:], "\n"))
}

// sortSection adds a section's items to the work, and returns the rest of its text.
func (o *outline) sortSection(s *section, w *work) string {
	var rest []string
	takesProse := false // the item above is the last piece, and a message
	for list := range lists(s.entries) {
		listIsWork := o.isWork(s, list)
		for _, e := range list {
			body := tidy(strings.Join(e.body, "\n"))
			isWork := e.body != nil && (listIsWork || isOwnCommand(body))
			if above := proseOf(e.above, isWork); takesProse && above != "" && continues(e.above, above, isWork) {
				w.pieces[len(w.pieces)-1].text += "\n\n" + above
			} else if above != "" {
				rest = append(rest, "", above)
			}
			takesProse = false
			open, ticked := e.nestedBoxes()
			switch {
			case body == "":
			case !isWork:
				o.hasNotes = true
				rest = append(rest, strings.TrimRightFunc(e.first.text+"\n  "+strings.Join(e.body[1:], "\n  "), isSpace))
			case e.first.ticked || o.rule != byItems && !e.first.boxed && open == 0 && ticked > 0:
				w.skipped = append(w.skipped, body)
			default:
				w.pieces, takesProse = append(w.pieces, piece{body, &s.notes}), !isExact(body)
			}
		}
	}
	return tidy(strings.Join(rest, "\n"))
}

// proseOf leaves out horizontal lines, and a label above work.
func proseOf(between []line, workFollows bool) string {
	var texts []string
	for _, l := range between {
		if l.kind != separator && l.kind != rule {
			texts = append(texts, l.text)
		}
	}
	text := tidy(strings.Join(texts, "\n"))
	if last := strings.LastIndex(text, "\n") + 1; workFollows && isLabel(text[last:]) && (last < 2 || text[last-2] == '\n') {
		return tidy(text[:last])
	}
	return text
}

// continues reports whether prose is about the item above it, and not about the whole list.
func continues(between []line, text string, workFollows bool) bool {
	introduces := labelPattern.MatchString(text) || strings.HasPrefix(text, "**")
	return between[0].kind == prose || strings.HasPrefix(text, "```") || workFollows && !introduces
}
