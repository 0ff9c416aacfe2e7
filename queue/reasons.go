package queue

import "strings"

// Every reason says what happened, then what a person can do about it.
const (
	reasonPaused           = "The queue is paused. Resume to go on."
	reasonPausedGracefully = "The run is paused once its running tools have finished. " + adviceContinue
	reasonAborted          = "The run was aborted. Resume to go on with the next row."
)

// The advice for a run that was cut.
const (
	adviceContinue = "Resume to continue it, or skip to the next row."
	adviceRetry    = "Resume to try it again, or skip to the next row."
	adviceShorten  = "Send /new or switch to a larger model, then resume."
	adviceReplaced = "What you sent since has taken its place. Resume to go on with the next row."
)

var adviseReplaced = strings.NewReplacer(adviceContinue, adviceReplaced, adviceRetry, adviceReplaced, adviceShorten, adviceReplaced)

// withoutCutRun rewords a reason once there is no run left to finish.
func withoutCutRun(reason string) string { return adviseReplaced.Replace(reason) }

// The advice for a row that holds up the queue.
const (
	adviceRejected       = "Edit or remove the row, or resume to try it again."
	adviceMaybeRan       = "Remove the row if it did, or resume to run it again."
	adviceMaybeDelivered = "Remove the row if it was, or resume to send it again."
	adviceCancelled      = "Remove or release the row, then resume."
	adviceGone           = "That row has left the queue. Resume to go on."
)

var adviseGone = strings.NewReplacer(adviceRejected, adviceGone, adviceMaybeRan, adviceGone, adviceMaybeDelivered, adviceGone, adviceCancelled, adviceGone)

// withoutRow rewords a reason that names a row which has been taken out. It goes
// by the text, which is all that a carried pause has.
func withoutRow(reason string, gone Row) string {
	if reason == "" || !strings.Contains(reason, quote(gone)) {
		return reason
	}
	return adviseGone.Replace(reason)
}

func restoredReason(restart string) string {
	return restart + " with rows still queued. Check them, then resume."
}

func cutByRestartReason(restart string) string {
	return restart + " in the middle of a run. " + adviceContinue
}

func inFlightAtRestartReason(restart string, row Row) string {
	return restart + " during a delivery. " + uncertainReason(row, "")
}

func failedReason(cause string) string {
	return explain("The run failed", cause, adviceRetry)
}

func overflowReason(cause string) string {
	return explain("The conversation is too long for the model and could not be compacted", cause, adviceShorten)
}

func storageReason(cause error) string {
	return explain("The queue could not be saved", cause.Error(),
		"Rows that were answered with this error are still in it, so do not send them anew. Repair the store, then resume.")
}

func rejectedReason(row Row, cause string) string {
	verb := " was not delivered"
	if isCommand(row) {
		verb = " failed"
	}
	return explain(quote(row)+verb, cause, adviceRejected)
}

func uncertainReason(row Row, cause string) string {
	if isCommand(row) {
		return explain(quote(row)+" may already have run", cause, adviceMaybeRan)
	}
	return explain(quote(row)+" may already have been delivered", cause, adviceMaybeDelivered)
}

func cancelledReason(row Row) string {
	return quote(row) + " was cancelled and is now held. " + adviceCancelled
}

// explain keeps the advice on the first line. Further lines of the cause, such
// as a command's output, follow it.
func explain(what, cause, advice string) string {
	headline, details, _ := strings.Cut(strings.TrimSpace(cause), "\n")
	if headline = strings.TrimRight(headline, ". \r"); headline != "" {
		what += ": " + headline
	}
	if !strings.HasSuffix(what, "?") && !strings.HasSuffix(what, "!") {
		what += "."
	}
	return strings.TrimSpace(what + " " + advice + "\n" + details)
}

// quote names a row by how it begins.
func quote(row Row) string {
	const most = 60
	text := strings.TrimFunc(row.Text, isBlank)
	start, _, _ := strings.Cut(text[:min(most, len(text))], "\n")
	switch {
	case text == "":
		return "Row " + row.ID
	case start != text:
		start = strings.TrimSpace(strings.ToValidUTF8(start, "")) + "…"
	}
	return `"` + start + `"`
}
