package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
	"github.com/pier/pier/internal/util/markdown"
	"github.com/pier/pier/internal/util/spell"
)

// The most files and denied calls that are named for a task.
const listed = 20

// Markdown renders a report. offer spells the words of a Need as one line for a shell.
//
// Foreign text goes through plain, code or fenced, and only the last may begin a line.
func Markdown(r client.Report, offer func(words ...string) string) string {
	var d document
	d.block("# Report: %s", plain(cmp.Or(r.Session.Title, r.Session.SessionID)))
	d.block("%s", r.Summary)
	var waiting []string
	for _, t := range r.Tasks {
		if t.Outcome == queued {
			waiting = append(waiting, "- "+plain(t.RowID+": "+titleOf(t.Text)))
		} else {
			d.task(t)
		}
	}
	if waiting != nil {
		d.block("## Still queued\n\n%s", strings.Join(waiting, "\n"))
	}
	if r.Session.Status == client.StatusParked && byPerson(pauseOf(r.Session)) {
		d.block("The queue is paused. To go on:\n\n    %s", offer("run"))
	}
	if len(r.Needs) > 0 {
		d.block("## What needs you")
	}
	for _, need := range r.Needs {
		d.block("**%s:** %s\n\n    %s", needLabels[need.Kind], plain(need.Text), offer(need.Command...))
		switch need.Kind {
		case needCheck:
			d.block("Or, to pass over the check:\n\n    %s", offer("run", "--skip"))
		case setAside:
			d.block("Or, to do without it:\n\n    %s", offer("dismiss", need.ID))
		}
	}
	return strings.TrimSuffix(d.String(), "\n")
}

var needLabels = map[string]string{
	needQuestion: "Question", needDenial: "Denied", needCheck: "Check", needParked: "Parked", setAside: "Task", needMerge: "Merge",
}

type document struct{ strings.Builder }

func (d *document) block(format string, args ...any) { fmt.Fprintf(d, format+"\n\n", args...) }

func (d *document) task(t client.TaskReport) {
	d.block("## %s: %s", inWords(t.Outcome), plain(titleOf(t.Text)))
	took := (time.Duration(t.DurationMs) * time.Millisecond).Round(time.Second)
	facts := []string{fmt.Sprintf("Row: %s, %s, %s", plain(t.RowID), took, spell.Dollars(t.Cost))}
	if t.Reason != "" {
		facts = append(facts, "Why: "+plain(t.Reason))
	}
	if t.Check != nil {
		facts = append(facts, "Check: "+checkInWords(*t.Check))
	}
	if t.Commit != "" {
		facts = append(facts, "Commit: "+code(t.Commit[:min(len(t.Commit), 8)]))
	}
	if len(t.Files) > 0 {
		facts = append(facts, "Files: "+some(t.Files, func(f client.FileChange) string {
			return fmt.Sprintf("%s (%s, +%d -%d)", code(f.Path), f.Status, f.Added, f.Removed)
		}))
	}
	if len(t.Denied) > 0 {
		facts = append(facts, "Denied: "+some(t.Denied, code))
	}
	for _, remark := range t.Remarks {
		facts = append(facts, "Note: "+plain(remark))
	}
	d.block("- %s", strings.Join(facts, "\n- "))
	if t.Reply != "" {
		d.block("The reply ends:\n\n%s", markdown.Fenced("text", t.Reply))
	}
	if t.Check != nil && t.Check.Output != "" {
		d.block("The check's output ends:\n\n%s", markdown.Fenced("text", t.Check.Output))
	}
}

func checkInWords(c client.CheckReport) string {
	words := code(c.Command) + " did not pass"
	if c.Passed {
		words = code(c.Command) + " passed"
	}
	if c.Repairs > 0 {
		words += " after " + spell.Count(c.Repairs, "repair")
	}
	return words
}

func some[T any](items []T, word func(T) string) string {
	var words []string
	for _, item := range items[:min(len(items), listed)] {
		words = append(words, word(item))
	}
	if more := len(items) - listed; more > 0 {
		words = append(words, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(words, ", ")
}

// plain makes text one line, in which nothing is markup.
func plain(text string) string {
	var escaped strings.Builder
	for _, r := range clip.Line(text, textKept) {
		if strings.ContainsRune("\\`*_[]<>&~#$", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}

func code(text string) string { return markdown.Code(cmp.Or(clip.Line(text, textKept), " ")) }
