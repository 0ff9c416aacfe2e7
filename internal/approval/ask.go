package approval

import (
	"context"
	"errors"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
)

// ask puts the model's own question to a person.
func (a *Approver) ask(ctx context.Context, question string, options []string) (string, error) {
	const onYourOwn = "; do not assume a yes: go on only with what is safe without an answer"
	switch {
	case strings.TrimSpace(question) == "":
		return "", errors.New("the question is empty")
	case a.options.Host == Nobody:
		return "", errors.New(nobodyToAsk + onYourOwn)
	}
	d := client.Dialog{Method: dialog.Input, Kind: dialog.KindAsk, Title: question}
	if len(options) > 0 {
		d.Method, d.Options = dialog.Select, options
	}
	limit := a.settings().Unattended.DialogTimeoutMs.Duration()
	outcome := a.await(ctx, a.post(d, limit), nil)
	switch answer, _ := outcome.Value(); {
	case strings.TrimSpace(answer) != "":
		return "The human answered: " + answer, nil
	case outcome.Ending == dialog.Answered:
		return "", errors.New("the human at the host gave no answer" + onYourOwn)
	case outcome.Ending == dialog.Silent:
		return "", errors.New("no answer from the host within " + spell(limit) + onYourOwn)
	}
	return "", errors.New(stopped)
}
