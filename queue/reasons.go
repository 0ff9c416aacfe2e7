package queue

import "strings"

// Every reason says what happened, then what a person can do about it.
const (
	reasonPaused           = "The queue is paused. Resume to go on."
	reasonPausedGracefully = "The run is paused once its running tools have finished. Resume to continue it, or skip to the next row."
	reasonAborted          = "The run was aborted. Resume to go on with the next row."
	reasonRestored         = "The host restarted with rows still queued. Check them, then resume."
	reasonCutByRestart     = "The host restarted in the middle of a run. Resume to finish it, or skip to the next row."
)

func failedReason(cause string) string {
	return explain("The run failed", cause, "Resume to try it again, or skip to the next row.")
}

func overflowReason(cause string) string {
	return explain("The conversation is too long for the model and could not be compacted", cause,
		"Send /new or switch to a larger model, then resume.")
}

func storageReason(cause error) string {
	return explain("The queue could not be saved", cause.Error(), "Free some space or repair the store, then resume.")
}

func rejectedReason(row Row, cause string) string {
	verb := " was not delivered"
	if isCommand(row) {
		verb = " failed"
	}
	return explain(quote(row)+verb, cause, "Edit or remove the row, or resume to try it again.")
}

func uncertainReason(row Row, cause string) string {
	if isCommand(row) {
		return explain(quote(row)+" may already have run", cause, "Remove the row if it did, or resume to run it again.")
	}
	return explain(quote(row)+" may already have been delivered", cause, "Remove the row if it was, or resume to send it again.")
}

func cancelledReason(row Row) string {
	return quote(row) + " was cancelled and is now held. Remove or release the row, then resume."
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
