package standalone

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cli/terminal"
	"github.com/pier/pier/internal/pi"
)

// terminalDialogs puts a board's questions to a person through pi's own dialogs.
type terminalDialogs struct {
	process *pi.Process
	board   *dialog.Board

	screen  sync.Mutex // pi shows one dialog at a time
	dismiss sync.Map   // dialog id → context.CancelFunc
}

func (t *terminalDialogs) changed(opened *client.Dialog, closedID string) {
	if opened == nil {
		if dismiss, ok := t.dismiss.LoadAndDelete(closedID); ok {
			dismiss.(context.CancelFunc)()
		}
		return
	}
	ctx, dismiss := context.WithCancel(context.Background())
	t.dismiss.Store(opened.ID, dismiss)
	go t.settle(ctx, *opened)
}

// settle asks until the board takes an answer, or no longer wants one.
func (t *terminalDialogs) settle(ctx context.Context, d client.Dialog) {
	t.screen.Lock()
	defer t.screen.Unlock()
	for {
		answer, err := t.ask(ctx, d)
		if err != nil {
			if ctx.Err() == nil { // pi cannot show dialogs, so nobody could answer
				t.board.CancelAll()
			}
			return
		}
		answer.ID = d.ID
		if err := t.board.Answer(answer); errors.Is(err, dialog.ErrInvalid) {
			t.process.Notify(printable(err.Error()), "error")
		} else {
			return
		}
	}
}

func (t *terminalDialogs) ask(ctx context.Context, d client.Dialog) (client.Answer, error) {
	title, message := printable(d.Title), printable(d.Message)
	switch {
	case d.Kind == dialog.KindGate && len(d.Remember) > 0:
		message += "\nRule to remember: " + printable(strings.Join(d.Remember, ", "))
	case d.Kind == dialog.KindPlan: // pi's transcript shows only its first ten lines
		message = strings.TrimSpace(printable(d.Detail) + "\n\n" + message)
	}
	if labels, answers := choices(d); labels != nil {
		label, _, err := t.process.Dialog(ctx, dialog.Select, title, message, labels)
		switch i := slices.Index(labels, label); {
		case err != nil || i < 0:
			return client.Answer{Cancelled: true}, err
		case i < len(answers):
			return answers[i], nil
		}
	}
	text, given, err := t.process.Dialog(ctx, dialog.Input, title, message, nil)
	if !given {
		return client.Answer{Cancelled: true}, err
	}
	return client.Answer{Value: &text}, err
}

// choices returns what a person can pick, and the answer that each pick gives.
// A label beyond the answers leads to typing one.
func choices(d client.Dialog) (labels []string, answers []client.Answer) {
	offer := func(label string, answer client.Answer) {
		labels, answers = append(labels, printable(label)), append(answers, answer)
	}
	if d.Kind == dialog.KindGate {
		offer("Allow once", client.Answer{Confirmed: new(true)})
		if len(d.Remember) > 0 {
			offer("Allow for this session", client.Answer{Confirmed: new(true), Remember: dialog.ForSession})
			offer("Allow always", client.Answer{Confirmed: new(true), Remember: dialog.Always})
		}
		offer("Deny", client.Answer{Confirmed: new(false)})
	}
	for _, option := range d.Options {
		offer(option, client.Answer{Value: &option})
	}
	if d.Kind == dialog.KindAsk && labels != nil {
		labels = append(labels, "Type another answer")
	}
	return labels, answers
}

// printable keeps a model's or a repository's text from steering the terminal.
func printable(text string) string { return strings.ReplaceAll(terminal.Clean(text), "\t", " ") }
