package run

import "github.com/pier/pier/queue"

// The pauses that the rules for runs, and their hosts, park for.
var (
	pauseStopped = queue.Pause{Cause: queue.CauseStop, Code: "stopped", Advice: queue.AdviceNextRow}
	pauseAborted = queue.Pause{Cause: queue.CauseStop, Code: "aborted", Advice: queue.AdviceContinue}
	pauseClosed  = queue.Pause{Cause: queue.CauseRestore, Code: "shut-down", Advice: queue.AdviceResume}
	// PauseStaged is for rows that a person has lined up to run later.
	PauseStaged = queue.Pause{Cause: queue.CauseUser, Code: "staged", Advice: "run-rows"}

	pauseBudget   = queue.Pause{Cause: queue.CauseBudget, Code: "budget-spent", Advice: "renew-budget"}
	pauseLooping  = queue.Pause{Cause: queue.CauseRunaway, Code: "looping", Advice: "redirect"}
	pauseRequests = queue.Pause{Cause: queue.CauseRunaway, Code: "too-many-requests", Advice: "more-requests"}
	// PauseUnanswered follows a row in which a question went unanswered.
	PauseUnanswered = queue.Pause{Cause: queue.CauseUnattended, Code: "unanswered", Advice: "see-questions"}
	pauseSilences   = queue.Pause{Cause: queue.CauseUnattended, Code: "unanswered-in-a-row", Advice: "see-questions"}

	pauseIncomplete = queue.Pause{Cause: queue.CauseError, Code: "incomplete-reply", Advice: queue.AdviceRetry}
	pauseLimit      = queue.Pause{Cause: queue.CauseError, Code: "usage-limit", Advice: queue.AdviceRetry}
	pauseProxy      = queue.Pause{Cause: queue.CauseError, Code: "proxy", Advice: "bypass-proxy"}
	pauseStuck      = queue.Pause{Cause: queue.CauseError, Code: "pi-stuck", Advice: queue.AdviceRetry}
	pauseBackground = queue.Pause{Cause: queue.CauseError, Code: "background-overdue", Advice: queue.AdviceContinue}
	pauseDropped    = queue.Pause{Cause: queue.CauseError, Code: "run-dropped", Advice: "free-space"}
	pauseNotTaken   = queue.Pause{Cause: queue.CauseError, Code: "not-taken", Advice: "try-again"}
	pauseExited     = queue.Pause{Cause: queue.CauseError, Code: "pi-exited", Advice: "rows-kept"}
	pauseNoStart    = queue.Pause{Cause: queue.CauseError, Code: "pi-start-failed", Advice: "rows-kept"}
	pauseNoModel    = queue.Pause{Cause: queue.CauseError, Code: "no-model", Advice: "log-in"}
	pauseNoFolder   = queue.Pause{Cause: queue.CauseError, Code: "folder-gone", Advice: "move-session"}

	pauseUnreadable = queue.Pause{Cause: queue.CauseStorage, Code: "file-unreadable", Advice: "try-again"}
	pauseFileLost   = queue.Pause{Cause: queue.CauseConflict, Code: "file-lost", Advice: "restore-file"}
	pauseFileShared = queue.Pause{Cause: queue.CauseConflict, Code: "file-shared", Advice: "close-other"}
	pauseBranched   = queue.Pause{Cause: queue.CauseConflict, Code: "file-branched", Advice: "choose-branch"}
)

// Wording puts those pauses into English.
var Wording = queue.Wording{
	"stopped":             "You stopped the run",
	"shut-down":           "pier was stopped with work left",
	"staged":              "The rows are staged",
	"budget-spent":        "The budget of {limit} is spent",
	"looping":             "The model keeps repeating the same calls with the same results, although it was told",
	"too-many-requests":   "This row has made {count} requests to the model (queue.requestsPerRow)",
	"unanswered":          "A question went unanswered, so part of the work may not be done",
	"unanswered-in-a-row": "{count} questions in a row went unanswered",
	"set-aside-in-a-row":  "{count} tasks in a row were set aside",
	"incomplete-reply":    "The model's reply was empty or cut short, {count} times in a row",
	"usage-limit":         "The provider's limit is reached",
	"proxy":               "The model is on this machine, but {variable} sends its requests to a proxy",
	"pi-stuck":            "pi, or one of its extensions, again made no progress for {limit} (deadlines.stallMs)",
	"background-overdue":  "The background work of {names} did not end within {limit} (deadlines.toolMs)",
	"run-dropped":         "pi dropped the run, as it does when it cannot write its session file",
	"not-taken":           "pi did not take the request",
	"pi-exited":           "pi ended unexpectedly",
	"pi-start-failed":     "pi could not start",
	"no-model":            "pi has no model",
	"folder-gone":         "The folder {folder} is gone",
	"file-unreadable":     "pi's session file cannot be read or synced",
	"file-lost":           "pi's session file was deleted or replaced during the run",
	"file-shared":         "Another program is writing to this session",
	"file-branched":       "Another program has continued this conversation from an earlier point, which leaves out later turns",

	"run-rows":      "Resume to run them.",
	"renew-budget":  "Resume to allow as much again, or change the budget.",
	"redirect":      "Send it a message, resume to let it go on, or skip to the next row.",
	"more-requests": "Resume to allow as many again, or skip to the next row.",
	"see-questions": "Look at the inbox, then resume.",
	"see-report":    "Look at the report for what they have in common, then resume.",
	"not-set-aside": "The task could not be set aside ({obstacle}). Resume to try it again, or skip to the next row.",
	"bypass-proxy":  "Add the model's host to NO_PROXY, start pier again, and resume.",
	"free-space":    "Free some disk space, then resume.",
	"try-again":     "Resume to try again.",
	"rows-kept":     "The rows are kept; resume to try again.",
	"log-in":        "Log in on the page, under Settings, or with `pier pi` and /login, then resume.",
	"move-session":  "Put it back, or name its new place with `pier set --cwd`, then resume.",
	"restore-file":  "Resume to go on with what is there now, or in a new conversation if nothing is.",
	"close-other":   "Close it there, then resume.",
	"choose-branch": "Close it there, then resume to go on from its turn. /tree in pi leads back to the others.",
}

// What the model is told. The prefix sets it apart from what a person says.
const (
	noteLooping = "[pier] You are repeating the same tool calls and getting the same results. Repeating them again will not help. " +
		"Try another approach, or stop and say what is in the way. If you are waiting for something, sleep between your checks."
	noteIncomplete = "[pier] Your last reply was empty or was cut short. Go on from where it stopped. If the work is done, say so."
	noteLostWork   = "[pier] Background work that you started was interrupted, and may never report. It may have done part of its job. " +
		"Check that, then finish what is missing."
	noteReplaced = "[pier] The agent's process stopped making progress, and was restarted. A call without a result may have done " +
		"part of its work. Check that, then go on."
)
