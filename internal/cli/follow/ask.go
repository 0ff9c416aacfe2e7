package follow

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/cli/terminal"
)

// lateAnswer is how long after a question has closed a typed line may still be meant for it, and is not sent.
const lateAnswer = 2 * time.Second

// asker puts open questions to the keyboard, one at a time. A line counts only
// for the question that was on the screen while it was typed.
type asker struct {
	screen   *terminal.Screen
	typed    <-chan string // nil without a keyboard
	open     []client.Dialog
	vanished time.Time
}

func typedLines(keyboard io.Reader) <-chan string {
	if keyboard == nil {
		return nil
	}
	lines := make(chan string)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(keyboard); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return lines
}

func (a *asker) asking() bool { return len(a.open) > 0 }

func (a *asker) add(ctx context.Context, c *client.Client, sessionID string, brief client.Dialog) {
	// Nobody is asked to approve what they have not seen in full.
	d, err := c.Dialog(ctx, sessionID, brief.ID)
	if client.HasCode(err, client.CodeNotFound) {
		return // it has closed
	}
	if err != nil || a.typed == nil {
		if err != nil {
			d = brief
		}
		ShowDialog(a.screen, d)
		a.screen.Printf(terminal.Faint, "Answer within %s on the page, or with: %s", terminal.Duration(time.Until(d.ExpiresAt)), Commands(d))
		return
	}
	if a.open = append(a.open, d); len(a.open) == 1 {
		a.next()
	}
}

// Commands says which commands answer a question.
func Commands(d client.Dialog) string {
	if d.Method == dialog.Confirm || d.Kind == dialog.KindPlan {
		return fmt.Sprintf("pier approve %s, or pier deny %[1]s", ShortID(d.ID))
	}
	return "pier answer " + ShortID(d.ID) + " TEXT"
}

func (a *asker) next() {
	if a.asking() {
		ShowDialog(a.screen, a.open[0])
		a.prompt()
	}
}

func (a *asker) prompt() {
	d, choices := a.open[0], "Type your answer"
	switch {
	case d.Kind == dialog.KindGate && len(d.Remember) > 0:
		choices = fmt.Sprintf("Type yes, no, or session to allow %s from now on", strings.Join(d.Remember, ", "))
	case d.Method == dialog.Confirm:
		choices = "Type yes or no"
	case d.Method == dialog.Select && d.Kind == dialog.KindAsk:
		choices = "Type a number, or your own answer"
	case d.Method == dialog.Select:
		choices = "Type a number"
	}
	a.screen.Printf(terminal.Bold, "%s (%s left):", choices, terminal.Duration(time.Until(d.ExpiresAt)))
}

func (a *asker) closed(id string) {
	i := slices.IndexFunc(a.open, func(d client.Dialog) bool { return d.ID == id })
	if i < 0 {
		return
	}
	if a.open = slices.Delete(a.open, i, i+1); i == 0 {
		a.vanished = time.Now()
		a.screen.Print(terminal.Faint, "That question has closed.")
		a.next()
	}
}

func (a *asker) answer(ctx context.Context, c *client.Client, sessionID, line string, more bool) {
	if !more {
		a.typed, a.open = nil, nil
	}
	if !a.asking() {
		return
	}
	answer, err := Interpret(a.open[0], line)
	if time.Since(a.vanished) < lateAnswer {
		err = errors.New("that may have been meant for the last question, so it was not sent")
	}
	if err == nil {
		err = c.Answer(ctx, sessionID, answer)
	}
	if err != nil {
		a.screen.Print(terminal.Red, err.Error())
		a.prompt()
		return
	}
	a.open = a.open[1:]
	a.next()
}

// Interpret turns what a person typed into the answer to a question.
func Interpret(d client.Dialog, typed string) (client.Answer, error) {
	answer, typed := client.Answer{ID: d.ID}, strings.TrimSpace(typed)
	word := strings.ToLower(typed)
	number, _ := strconv.Atoi(typed) // zero names no option
	option := slices.IndexFunc(d.Options, func(o string) bool { return strings.EqualFold(o, typed) })
	switch {
	case typed == "":
		return answer, errors.New("an empty line answers nothing")
	case d.Kind == dialog.KindGate && (word == "s" || word == dialog.ForSession):
		answer.Confirmed, answer.Remember = new(true), dialog.ForSession
	case d.Method == dialog.Confirm && slices.Contains([]string{"y", "yes", "n", "no"}, word):
		answer.Confirmed = new(word[0] == 'y')
	case d.Method == dialog.Confirm:
		return answer, errors.New("the answer must be yes or no")
	case option >= 0:
		answer.Value = &d.Options[option]
	case number >= 1 && number <= len(d.Options):
		answer.Value = &d.Options[number-1]
	case d.Method == dialog.Select && d.Kind != dialog.KindAsk:
		return answer, fmt.Errorf("the answer must be a number from 1 to %d", len(d.Options))
	default:
		answer.Value = &typed
	}
	return answer, nil
}
