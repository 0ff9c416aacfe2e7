package planfile

import (
	"slices"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/queue"
)

const notesIntro = "\n\nThe rest is context from the plan. The task to do now is the one above."

// notes are context for the tasks of one section, as are those of the sections above it.
type notes struct {
	above *notes
	texts []string
	// toldIn is the last conversation to be given them, counted from one.
	toldIn int
}

// piece is the text of a row, with its marks.
type piece struct {
	text  string
	notes *notes
}

// add makes the rows. Each conversation is given each note once, in the first message that it is
// for. It follows the task's own text, from whose start titles and commit messages are made.
func (p *Plan) add(pieces []piece, fresh bool) error {
	pieces = slices.DeleteFunc(pieces, func(piece piece) bool { return readMarks(piece.text).Text == "" })
	for _, piece := range pieces {
		p.Rows = append(p.Rows, readMarks(piece.text))
	}
	begins := make([]bool, len(pieces))
	for _, task := range tasks(p.Rows) {
		begins[task.start] = fresh
	}
	conversation, size := 1, 0
	for i, piece := range pieces {
		row := &p.Rows[i]
		if begins[i] || isNamed("new")(*row) {
			conversation++
		}
		if piece.notes != nil && takesNotes(*row) && row.Text == withoutSteer(piece.text) {
			tell(row, piece.notes, conversation)
		}
		if size += len(row.Text); size > queue.MaxQueueText {
			return errTooLarge
		}
	}
	return nil
}

// takesNotes is false for a command, whose arguments they would become.
func takesNotes(row client.PlanRow) bool {
	_, own := commandOf(row)
	_, pis := PiName(row)
	return !own && !pis
}

func tell(row *client.PlanRow, n *notes, conversation int) {
	var texts []string
	for ; n != nil; n = n.above {
		if n.toldIn != conversation {
			n.toldIn, texts = conversation, slices.Concat(n.texts, texts)
		}
	}
	if len(texts) > 0 {
		row.Text += notesIntro + "\n\n" + strings.Join(texts, "\n\n")
	}
}

// reportUntold lists as skipped the notes that no message was there to take.
func (p *Plan) reportUntold(n *notes) {
	if n.toldIn == 0 && len(n.texts) > 0 {
		p.Skipped = append(p.Skipped, strings.Join(n.texts, "\n\n"))
	}
}

// WithoutContext returns a task's own text, of a row or its start.
func WithoutContext(text string) string {
	own, _, _ := strings.Cut(text, notesIntro)
	if last := strings.LastIndex(own, "\n\n"); own == text && last >= 0 && strings.HasPrefix(notesIntro, own[last:]) {
		return own[:last] // the start ends within the introduction
	}
	return own
}
