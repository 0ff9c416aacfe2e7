package follow

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/gist"
)

func (f *Follower) show(ctx context.Context, c *client.Client, id string, e event) {
	// Both screens may be one terminal, where the status line must stay last.
	if e.Type != typeDelta || (!f.o.JSON && strings.Contains(e.Text, "\n")) {
		f.notes.Status("")
	}
	if !f.o.JSON {
		f.print(e)
	} else if e.Type != typeDelta {
		_ = f.out.JSON(e) // nobody is left to tell that the output has closed
	}
	switch e.Type {
	case typeDialog:
		f.asker.add(ctx, c, id, *e.Dialog)
	case typeDialogClosed:
		f.asker.closed(e.Dialog.ID)
	}
}

func (f *Follower) print(e event) {
	switch e.Type {
	case typeDelta:
		rest := e.Text
		for line, more, whole := strings.Cut(rest, "\n"); whole; line, more, whole = strings.Cut(rest, "\n") {
			f.out.Print(terminal.Plain, f.partial.String()+line+"\n")
			f.partial.Reset()
			rest = more
		}
		f.partial.WriteString(rest)
	case typeReply:
		f.endLine()
	case typeRow:
		if strings.HasPrefix(e.Text, client.OwnPrefix) { // its first line says what it is for
			e.Text, _, _ = strings.Cut(e.Text, "\n")
		}
		f.out.Brief(terminal.Bold, fmt.Sprintf("[%d/%d] ", e.N, e.Of), e.Text)
	case typeCheck:
		f.printCheck(e)
	case typeNotice:
		f.printNotice(e)
	case typeTool:
		f.out.Brief(terminal.Faint, "  → ", e.Tool+" "+e.Text)
	case typeFailure:
		f.out.Brief(terminal.Red, "  ✗ ", e.Text)
	case typeWarning:
		f.out.Print(terminal.Yellow, "Warning: "+e.Text)
	case typeNote:
		f.out.Print(terminal.Yellow, "pier told the model: "+e.Text)
	case typeStatus:
		// A question speaks for itself, and so does the summary of a run that ends here.
		s := f.tracker.session
		if e.Status != client.StatusRunning && s.Dialogs == 0 && (f.o.Forever || !f.tracker.settled(s)) {
			f.out.Print(terminal.Yellow, strings.TrimSuffix(fmt.Sprintf("(%s) %s", e.Status, e.reason()), " "))
		}
	}
}

func (f *Follower) printCheck(e event) {
	const shownLines = 5
	if *e.Passed {
		f.out.Print(terminal.Green, "  ✓ The check passed.")
		return
	}
	lines := strings.Split(e.Text, "\n")
	f.out.Brief(terminal.Red, "  ✗ The check failed: ", lines[0])
	for _, line := range lines[max(1, len(lines)-shownLines):] {
		f.out.Brief(terminal.Faint, "    ", line)
	}
}

func (f *Follower) printNotice(e event) {
	switch e.Level {
	case "error":
		f.out.Print(terminal.Red, e.Text)
	case "warning":
		f.out.Print(terminal.Yellow, e.Text)
	default:
		f.out.Print(terminal.Plain, e.Text)
	}
}

func (e event) reason() string {
	return gist.WaitReason(client.Wait{Reason: e.Text, Until: e.Until}, time.Now())
}

func (f *Follower) endLine() {
	if f.partial.Len() > 0 {
		f.notes.Status("")
		f.out.Print(terminal.Plain, f.partial.String())
		f.partial.Reset()
	}
}

func (f *Follower) showProgress() {
	if !f.asker.asking() { // or it would erase what is being typed
		f.notes.Status(f.tracker.progress(time.Since(f.since)))
	}
}

// ShowDialog writes a question in full.
func ShowDialog(screen *terminal.Screen, d client.Dialog) {
	screen.Print(terminal.Yellow, d.Title)
	if d.Message != "" && d.Message != d.Detail {
		screen.Print(terminal.Plain, d.Message)
	}
	if d.Detail != "" && !strings.Contains(d.Title, d.Detail) && (d.Message == d.Detail || !strings.Contains(d.Message, d.Detail)) {
		screen.Print(terminal.Plain, d.Detail)
	}
	for i, option := range d.Options {
		screen.Printf(terminal.Plain, "  %d. %s", i+1, option)
	}
}

// ShortID returns enough of an id to tell it from the others. pi's own sessions
// have UUIDs that start with the time, and eight digits of that last a minute.
func ShortID(id string) string {
	length := 8
	if strings.IndexByte(id, '-') == length {
		length = len("01234567-89ab")
	}
	return id[:min(len(id), length)]
}
