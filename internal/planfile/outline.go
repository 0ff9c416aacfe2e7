package planfile

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// A task's heading starts with its label, after any decoration. A step is a task only where there are no others.
	taskPattern = regexp.MustCompile(`^[^\pL\pN]*(?:[xX]\][^\pL\pN]*)?(?:\d+[.)]\s+)?((?i:task|(?:user )?story|ticket)[ #-]*(?:[A-Z]{0,4}-?\d+(?:\.\d+)*[a-z]?|[A-Z])\b|(?:T|US)-?\d+(?:\.\d+)*\b|(?:任务|タスク) ?\d+(?:\.\d+)*)`)
	stepPattern = regexp.MustCompile(`^[^\pL\pN]*(?:[xX]\][^\pL\pN]*)?((?i:step) \d+(?:\.\d+)*)`)

	boxedHeadingPattern = regexp.MustCompile(`^(?:[-*] )?\[[ xX]\] (.+)`)
	doneHeadingPattern  = regexp.MustCompile(`(?i)\[x\]|✅|^~~.*~~|[(\[](?:done|completed?)[)\]]|[-–—] (?:done|completed)$`)

	phasePattern    = regexp.MustCompile(`(?i)^[^\pL]*(?:phase|milestone|stage|chunk|sprint) \w`)
	toDoPattern     = regexp.MustCompile(`(?i)^[^\pL]*(?:to[ -]?do|tasks|next|next steps|remaining)[^\pL]*$`)
	notesPattern    = regexp.MustCompile(`(?i)^[^\pL]*(?:notes?|overview|context|background|constraints|conventions|references|non-goals|out of scope|not now)[^\pL]*$`)
	criteriaPattern = regexp.MustCompile(`(?i)criteria|checklist|verification|validation|definition of done|self-review`)
)

// section is a heading and the text up to the next one. That of a task takes in its subsections.
type section struct {
	parent *section
	level  int
	title  string
	body   string
	start  int // the offset of its body

	label   string // of a task
	entries []entry
	live    bool // there is work left in it, or below it
	notes   notes
}

// sectionsOf splits a text at its headings. The first section has none, and is above all others.
func sectionsOf(text string, task *regexp.Regexp) []*section {
	all := []*section{{}}
	open := func(at, start, level int, title string) {
		last := all[len(all)-1]
		if last.label != "" && level > last.level {
			return
		}
		last.body = text[last.start:at]
		s := &section{parent: last, level: level, title: title, start: min(start, len(text))}
		for s.parent.level >= level {
			s.parent = s.parent.parent
		}
		s.notes.above = &s.parent.notes
		if task != nil {
			if match := task.FindStringSubmatch(title); match != nil {
				s.label = strings.ToLower(match[1])
			}
		}
		all = append(all, s)
	}
	before, alone := line{kind: blank}, false
	for l := range lines(text) {
		end := l.offset + len(l.text) + 1
		if level := headingLevel(l); level > 0 && l.indent < 2 {
			open(l.offset, end, level, tidy(tidy(l.text)[level:]))
			l.kind = blank
		} else if alone && isUnderline(l) {
			open(before.offset, end, 2-min(1, strings.Count(l.text, "=")), tidy(before.text))
		}
		before, alone = l, before.kind == blank && l.kind == prose && l.indent < 2
	}
	last := all[len(all)-1]
	last.body = text[last.start:]
	return all
}

// outline is a plan whose headings and boxes tell its work from its notes.
type outline struct {
	sections []*section
	rule     string
	// labels holds those of the tasks, and whether a list of them has each ticked.
	labels map[string]bool
	// hasNotes says that there are lists or sections that are no work.
	hasNotes bool
}

func readOutline(text string) (*outline, error) {
	all := sectionsOf(text, nil)
	for _, pattern := range []*regexp.Regexp{taskPattern, boxedHeadingPattern, stepPattern} {
		if !slices.ContainsFunc(all, func(s *section) bool { return pattern.MatchString(s.title) }) {
			continue
		}
		o := &outline{sections: sectionsOf(text, pattern), rule: byTasks, labels: map[string]bool{}}
		if err := o.split(); err != nil {
			return nil, err
		}
		if o.tasksDecide() && (pattern != stepPattern || len(o.labels) > 1) {
			return o, nil
		}
	}
	if repaired := repairNumbering(text); repaired != text {
		all = sectionsOf(repaired, nil)
	}
	o := &outline{sections: all, rule: byItems}
	err := o.split()
	if o.boxesDecide() {
		o.rule = byBoxes
	}
	return o, err
}

// split finds the items of each section that is no task.
func (o *outline) split() error {
	items := 0
	for _, s := range o.sections {
		ok := true
		if s.label != "" {
			o.labels[s.label] = false
			items++
		} else if tidy(s.body) != "" {
			s.entries, ok = entries(s.body)
			items += len(s.entries) - 1
		}
		if !ok || items > maxItems {
			return errTooMany
		}
	}
	return nil
}

// tasksDecide is false where such headings only comment on boxes that stand elsewhere.
func (o *outline) tasksDecide() bool {
	inside, outside := 0, 0
	for _, s := range o.sections {
		if s.label != "" {
			open, ticked := boxesIn(s.body)
			inside += open + ticked
		}
		for _, e := range s.entries {
			if label := o.labelOf(e); label != "" {
				o.labels[label] = o.labels[label] || e.first.ticked
			} else if e.first.boxed && !criteriaPattern.MatchString(s.title) {
				outside++
			}
		}
	}
	return inside > 0 || outside <= len(o.labels)
}

// labelOf returns the task that an item merely lists.
func (o *outline) labelOf(e entry) string {
	if match := taskPattern.FindStringSubmatch(e.first.content); match != nil {
		if _, known := o.labels[strings.ToLower(match[1])]; known {
			return strings.ToLower(match[1])
		}
	}
	return ""
}

// boxesDecide is false for a plain list in which only what is done has a box.
func (o *outline) boxesDecide() bool {
	ticked, plainWork := false, false
	for _, s := range o.sections {
		for list := range lists(s.entries) {
			if slices.ContainsFunc(list, func(e entry) bool { return e.first.boxed && !e.first.ticked }) {
				return true
			}
			boxed := slices.ContainsFunc(list, func(e entry) bool { return e.first.boxed })
			plain := slices.ContainsFunc(list, func(e entry) bool { return e.first.content != "" && !e.first.ticked })
			plainWork = plainWork || plain && (boxed && !ticked || toDoPattern.MatchString(s.title))
			ticked = ticked || boxed
		}
	}
	return ticked && !plainWork
}

func boxesIn(text string) (open, ticked int) {
	for l := range lines(text) {
		if l.boxed && l.ticked {
			ticked++
		} else if l.boxed {
			open++
		}
	}
	return open, ticked
}

// isDocument reports whether the --- lines of a text only decorate it: it has a title and an
// opening, and its other parts are sections under that title. Otherwise they separate rows.
func isDocument(text string) bool {
	var top, parts, headed, headings, tasksInPart int
	var hasOpening, grouped bool
	opens := true
	for l := range lines(text) {
		if l.kind == separator {
			opens, tasksInPart = true, 0
		}
		if l.kind == separator || l.kind == blank || l.kind == enclosed || strings.HasPrefix(l.text, "<!--") {
			continue
		}
		level, title := headingLevel(l), strings.TrimLeft(tidy(l.text), "# ")
		isTask, isPhase := level > 0 && taskPattern.MatchString(title), level > 0 && phasePattern.MatchString(title)
		if level > 0 {
			headings++
		}
		if isTask {
			tasksInPart++
		}
		grouped = grouped || tasksInPart > 1 || parts > 0 && (isPhase || level > 0 && notesPattern.MatchString(title))
		switch {
		case !opens && parts == 1 && headings == 1 && l.boxed && !l.ticked:
			return false
		case !opens:
			hasOpening = hasOpening || parts == 1
		case parts == 0:
			if top = level; level == 0 || isTask || isPhase {
				return false
			}
		case isExact(tidy(l.text)) || strings.HasPrefix(strings.ToLower(title), steerMark):
			return false
		case level > top || isTask || isPhase:
			headed++
		case level > 0:
			return false
		}
		if opens {
			parts, opens = parts+1, false
		}
	}
	return headed > 0 && 2*headed >= parts-1 && (hasOpening || grouped)
}
