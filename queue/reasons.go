package queue

import (
	"cmp"
	"maps"
	"strings"
)

// Pause says why a queue is paused. Programs read its codes; Wording makes the
// sentence for people. A Pause that the queue has returned must not be changed.
type Pause struct {
	Cause Cause `json:"cause"`
	// Code names what happened, and Args fill in its details. The argument "error"
	// is another program's own text, and "rowId" the row that holds up the queue.
	Code string            `json:"code"`
	Args map[string]string `json:"args,omitempty"`
	// Advice names what a person can do about it.
	Advice string `json:"advice,omitempty"`
}

// CodeStated is the code of a pause that has only a sentence, as its argument "text".
const CodeStated = "stated"

func stated(cause Cause, reason string) Pause {
	if reason == "" {
		return Pause{Cause: cause, Code: codePaused, Advice: AdviceResume}
	}
	return Pause{Cause: cause, Code: CodeStated, Args: map[string]string{"text": reason}}
}

const (
	codePaused           = "paused"
	codePausedGracefully = "paused-gracefully"
	codeCommandFailed    = "command-failed"
	codeNotDelivered     = "not-delivered"
	codeCancelled        = "cancelled"
	codeReworded         = "reworded"
)

// Advice that a host may give too. The queue replaces the last two once another
// message has taken the place of the run.
const (
	AdviceResume   = "resume"
	AdviceNextRow  = "next-row"
	AdviceContinue = "continue-run"
	AdviceRetry    = "retry-run"
)

// AdviceRepair marks the pause of a check that ran and failed, for as long as its row is unchanged.
const AdviceRepair = "repair-check"

const (
	adviceEditRow  = "edit-row"
	adviceShorten  = "shorten"
	adviceReplaced = "run-replaced"
	adviceRowGone  = "row-gone"
	adviceRelease  = "release-row"
)

// Wording maps the codes of pauses and of advice to English. {NAME} stands for an argument.
type Wording map[string]string

// OwnWording returns the wording of the queue's own codes.
func OwnWording() Wording { return maps.Clone(ownWording) }

var ownWording = Wording{
	codePaused:                "The queue is paused",
	codePausedGracefully:      "The run is paused once its running tools have finished",
	"pause-failed":            "The queue is paused, but the run could not be",
	"aborted":                 "The run was aborted",
	"restart-with-rows":       "{restart} with rows still queued",
	"restart-in-run":          "{restart} in the middle of a run",
	"restart-maybe-ran":       "{restart} during a delivery. {row} may already have run",
	"restart-maybe-delivered": "{restart} during a delivery. {row} may already have been delivered",
	"run-failed":              "The run failed",
	"overflow":                "The conversation is too long for the model and could not be compacted",
	"not-saved":               "The queue could not be saved",
	codeCommandFailed:         "{row} failed",
	codeNotDelivered:          "{row} was not delivered",
	"maybe-ran":               "{row} may already have run",
	"maybe-delivered":         "{row} may already have been delivered",
	"went-through":            "{row} went through after all",
	codeReworded:              "The row that held up the queue now reads {row}",
	codeCancelled:             "{row} was cancelled and is now held",

	AdviceResume:          "Resume to go on.",
	AdviceNextRow:         "Resume to go on with the next row.",
	AdviceContinue:        "Resume to continue it, or skip to the next row.",
	AdviceRetry:           "Resume to try it again, or skip to the next row.",
	adviceShorten:         "Send /new or switch to a larger model, then resume.",
	adviceReplaced:        "What you sent since has taken its place. Resume to go on with the next row.",
	adviceRowGone:         "That row has left the queue. Resume to go on.",
	"stop-or-resume":      "Stop the run, or resume.",
	"check-rows":          "Check them, then resume.",
	"repair-store":        "Rows that were answered with this error are still in it, so do not send them anew. Repair the store, then resume.",
	AdviceRepair:          "Have the agent repair it, skip it, or resume to check again.",
	adviceEditRow:         "Edit or remove the row, or resume to try it again.",
	"remove-if-ran":       "Remove the row if it did, or resume to run it again.",
	"remove-if-delivered": "Remove the row if it was, or resume to send it again.",
	adviceRelease:         "Remove or release the row, then resume.",
}

// Sentence says what happened and then, still on the first line, what to do.
// Further lines of the error, such as a command's output, follow. w need only
// have the host's codes.
func (w Wording) Sentence(p Pause) string {
	if p.Code == CodeStated {
		return p.Args["text"]
	}
	var pairs []string
	for name, value := range p.Args {
		pairs = append(pairs, "{"+name+"}", value)
	}
	word := func(code string) string {
		return strings.NewReplacer(pairs...).Replace(cmp.Or(w[code], ownWording[code], code))
	}
	what := word(p.Code)
	headline, details, _ := strings.Cut(strings.TrimSpace(p.Args["error"]), "\n")
	if headline = strings.TrimRight(headline, ". \r"); headline != "" {
		what += ": " + headline
	}
	if !strings.HasSuffix(what, "?") && !strings.HasSuffix(what, "!") {
		what += "."
	}
	return strings.TrimSpace(what + " " + word(p.Advice) + "\n" + details)
}

// With returns the pause with one more argument, unless its value is empty.
func (p Pause) With(name, value string) Pause {
	if value != "" {
		args := map[string]string{}
		maps.Copy(args, p.Args)
		args[name] = value
		p.Args = args
	}
	return p
}

func (p Pause) about(row Row) Pause { return p.With("row", quote(row)).With("rowId", row.ID) }

func rejectedPause(row Row, cause string) Pause {
	p := Pause{Cause: CauseRejected, Code: codeNotDelivered, Advice: adviceEditRow}
	if isCommand(row) {
		p.Code = codeCommandFailed
	}
	return p.about(row).With("error", cause)
}

func uncertainPause(row Row, cause string) Pause {
	p := Pause{Cause: CauseUncertain, Code: "maybe-delivered", Advice: "remove-if-delivered"}
	if isCommand(row) {
		p.Code, p.Advice = "maybe-ran", "remove-if-ran"
	}
	return p.about(row).With("error", cause)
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
