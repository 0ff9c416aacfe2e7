// Package planfile reads and writes plans: text files whose parts become rows.
//
// A file is a JSON list of stories, parts between --- lines, sections under task
// headings, check boxes, a list, or one row. Fenced code never splits, and prose
// is never dropped: what is no work is context for the tasks.
package planfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

// The marks with which a row may start.
const (
	steerMark  = "[steer]"
	quotedMark = "[quoted]"
)

// The rules by which a plan is split.
const (
	byStories    = "JSON stories"
	bySeparators = "--- lines"
	byTasks      = "task headings"
	byBoxes      = "check boxes"
	byItems      = "list items"
	byFile       = "whole file"
	byRows       = "given rows"
)

// CheckLines refuses a plan with too many line breaks. The time that reading takes
// goes by lines more than by bytes.
func CheckLines(breaks int) error {
	const millions = 2
	if breaks > millions*1_000_000 {
		return fmt.Errorf("a plan may hold at most %d million lines", millions)
	}
	return nil
}

// errEmpty refuses a file with nothing in it to run or skip.
var errEmpty = errors.New("the plan is empty")

var errTooMany = fmt.Errorf("a plan may hold at most %d rows", queue.MaxRows)

var errTooLarge = fmt.Errorf("a plan may hold at most %d MiB, counting its context each time that it is sent", queue.MaxQueueText>>20)

// Plan is what a file says.
type Plan struct {
	// Title is the first heading or label that is part of no row.
	Title string
	// Rule says what split it.
	Rule string
	// Rows is never nil, and each has its lane.
	Rows []client.PlanRow
	// Skipped holds what is done, and context that has no task to go with.
	Skipped []string
}

// Parse reads a file's bytes: UTF-8, or UTF-16 with a byte order mark.
func Parse(file string) (Plan, error) { return parse(file, client.PlanOptions{}) }

func parse(file string, options client.PlanOptions) (Plan, error) {
	if len(file) > queue.MaxQueueText {
		return Plan{}, fmt.Errorf("a plan may hold at most %d MiB", queue.MaxQueueText>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return Plan{}, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if err := CheckLines(strings.Count(text, "\n")); err != nil {
		return Plan{}, err
	}
	text = colourPattern.ReplaceAllLiteralString(text, "")
	if err := checkText(text); err != nil {
		return Plan{}, err
	}
	plan := Plan{Rows: []client.PlanRow{}}
	plan.Title, text = cutFrontMatter(text)
	if err := plan.split(text, options); err != nil {
		return Plan{}, err
	}
	return plan, plan.check()
}

// split applies the first rule that fits.
func (p *Plan) split(text string, options client.PlanOptions) error {
	separated := holds(text, separator)
	if !separated {
		if found, err := p.stories(tidy(text), options.Fresh); found {
			return err
		}
	} else if !isDocument(text) {
		return p.addTexts(bySeparators, p.sections(text))
	}
	o, err := readOutline(text)
	if err != nil {
		return err
	}
	if separated && o.rule == byItems {
		return p.addTexts(bySeparators, p.sections(text))
	}
	w := o.sort()
	// Prose can stay where it stands in a list only while that is one conversation, and names no commit.
	apart := options != client.PlanOptions{} || slices.ContainsFunc(w.pieces, func(piece piece) bool { return isNamed("new")(readMarks(piece.text)) })
	if len(w.pieces)+len(w.skipped) > 0 && (o.rule == byTasks || o.hasNotes || separated || apart) {
		p.name(w.title)
		p.Rule, p.Skipped = o.rule, w.skipped
		err := p.add(w.pieces, options.Fresh)
		for _, s := range o.sections {
			p.reportUntold(&s.notes)
		}
		return err
	}
	if text = repairNumbering(text); !holds(text, item) {
		return p.addTexts(byFile, []string{tidy(text)})
	}
	all, ok := entries(text)
	if !ok {
		return errTooMany
	}
	return p.addTexts(o.rule, p.items(all))
}

func (p *Plan) addTexts(rule string, texts []string) error {
	pieces := make([]piece, len(texts))
	for i, text := range texts {
		pieces[i].text = text
	}
	p.Rule = rule
	return p.add(pieces, false)
}

func checkText(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return fmt.Errorf("line %d is not UTF-8 text: save the plan as plain text in UTF-8", number)
		}
	}
	return nil
}

func (p *Plan) check() error {
	if len(p.Rows)+len(p.Skipped) == 0 {
		return errEmpty
	}
	if len(p.Rows) > queue.MaxRows {
		return errTooMany
	}
	if i := slices.IndexFunc(p.Rows, func(r client.PlanRow) bool { return len(r.Text) > queue.MaxRowText }); i >= 0 {
		return fmt.Errorf("row %d is too long: a row may hold at most %d MiB", i+1, queue.MaxRowText>>20)
	}
	return nil
}

// sections splits a text at its separators.
func (p *Plan) sections(text string) (texts []string) {
	start := 0
	add := func(end int) {
		section := tidy(text[min(start, end):end])
		if done := ticked(section); done != nil {
			p.Skipped = append(p.Skipped, done...)
		} else if section != "" {
			texts = append(texts, section)
		}
	}
	for l := range lines(text) {
		if l.kind == separator && len(texts) <= queue.MaxRows+1 {
			add(l.offset)
			start = l.offset + len(l.text) + 1
		}
	}
	add(len(text))
	// A heading on its own is the title, unless the rows are written that way.
	titlesRest := (len(texts) > 1 && !isHeading(texts[1])) || (len(texts) == 1 && len(p.Skipped) > 0)
	if titlesRest && isHeading(texts[0]) {
		p.name(texts[0])
		return texts[1:]
	}
	return texts
}

func (p *Plan) name(title string) {
	if p.Title == "" {
		p.Title = strings.Trim(title, "#*_:： \t")
	}
}

func readMarks(text string) client.PlanRow {
	row := client.PlanRow{Lane: queue.FollowUp, Text: text}
	if rest, ok := cutMark(text, steerMark); ok {
		row.Lane, row.Text = queue.Steer, rest
	}
	if match := backtickedPattern.FindStringSubmatch(row.Text); match != nil {
		row.Text = tidy(match[1])
	} else if rest, ok := cutMark(row.Text, quotedMark); ok {
		if exact, err := strconv.Unquote(rest); err == nil && utf8.ValidString(exact) {
			row.Text = exact
		}
	}
	return row
}

func cutMark(text, mark string) (rest string, ok bool) {
	if len(text) < len(mark) || !strings.EqualFold(text[:len(mark)], mark) {
		return text, false
	}
	rest = strings.TrimLeftFunc(text[len(mark):], isSpace)
	return rest, len(rest) < len(text)-len(mark) // or it is a link, [steer](…)
}

// Format writes rows so that Parse returns the same ones. A row that would read
// differently, such as one that holds a separator, is quoted.
func Format(rows []client.PlanRow) string {
	file := format(rows, false)
	if isDocument(file) {
		return format(rows, true) // a quoted row shows that the lines separate rows
	}
	return file
}

func format(rows []client.PlanRow, quoteFirst bool) string {
	var file strings.Builder
	for _, row := range rows {
		mark := steerMark + " "
		if row.Lane != queue.Steer {
			mark, row.Lane = "", queue.FollowUp
		}
		part := mark + row.Text + "\n\n---\n"
		// Reading it back with a row after it shows whether it leaves a fence open, or is taken for the title.
		if read, err := Parse(part + "next"); err != nil || len(read.Rows) != 2 || read.Rows[0] != row || quoteFirst && file.Len() == 0 {
			part = mark + quotedMark + " " + strconv.Quote(row.Text) + "\n\n---\n"
		}
		if file.Len() > 0 {
			file.WriteByte('\n')
		}
		file.WriteString(part)
	}
	return file.String()
}
