package dialog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pier/pier/client"
)

// pi's methods that wait for an answer.
const (
	Select  = "select"
	Confirm = "confirm"
	Input   = "input"
	Editor  = "editor"
)

// Who asks: the values of client.Dialog.Kind.
const (
	KindGate      = "gate"
	KindPlan      = "plan"
	KindFeedback  = "feedback"
	KindAsk       = "ask"
	KindExtension = "extension"
)

// How long a yes is remembered: the values of client.Answer.Remember.
const (
	ForSession = "session"
	Always     = "always"
)

// check refuses an answer that does not fit its dialog, or says two things.
func check(d client.Dialog, a client.Answer) error {
	yes := a.Confirmed != nil && *a.Confirmed
	switch {
	case a.Cancelled && (yes || a.Value != nil), a.Confirmed != nil && a.Value != nil:
		return errors.New("give only one of confirmed, value and cancelled")
	case a.Remember != "" && a.Remember != ForSession && a.Remember != Always:
		return fmt.Errorf("remember must be %q or %q", ForSession, Always)
	case a.Remember != "" && (d.Kind != KindGate || !yes):
		return errors.New("only a yes to a tool call can be remembered")
	case a.Cancelled:
		return nil
	case d.Method == Confirm && a.Confirmed == nil:
		return errors.New("a confirm takes confirmed or cancelled")
	case d.Method != Confirm && a.Value == nil:
		return fmt.Errorf("this %s takes value or cancelled", d.Method)
	// The model's own question may be answered in other words than it offered.
	case d.Method == Select && d.Kind != KindAsk && !slices.Contains(d.Options, *a.Value):
		return fmt.Errorf("value must be one of %q", d.Options)
	}
	return nil
}
