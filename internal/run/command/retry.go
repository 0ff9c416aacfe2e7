package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/sandbox"
)

// retryName is not among the queue's commands, as only the inbox writes such a row.
const retryName = "retry"

// RetryRow is the text of the row that runs a denied command. Only the id counts: the preview is for the reader.
func RetryRow(traceID, preview string) string {
	return fmt.Sprintf("/pier:%s %s # %s", retryName, traceID, preview)
}

// RetriedPrefix begins the message that tells the model what became of that command.
const RetriedPrefix = client.OwnPrefix + "The user has now allowed a command of yours that was denied"

// Retrier runs the command that a verdict denied, and returns what became of it.
// inShell makes a line ready to run, and printed has the end of its output.
type Retrier func(ctx context.Context, traceID string, inShell func(line string) sandbox.Command, printed fmt.Stringer) (result string, err error)

func (r Runner) retry(ctx context.Context, args string) (string, error) {
	shell, err := r.Host.Shell(ctx)
	if err != nil {
		return "", err
	}
	var output lastBytes
	traceID, _, _ := strings.Cut(args, " ")
	result, err := r.Retry(ctx, traceID, func(line string) sandbox.Command { return r.inShell(shell, line, &output) }, &output)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return result, err
}
