// Puts the server's codes for a pause into the reader's language.

import type { Aside, Pause } from "../api/types";
import { fromServer, type Phrase, t } from "../i18n";
import { withoutColours, withoutEnvelope } from "../lib/plain";

type Tone = "warn" | "bad";
/** The arguments of all codes. A pause has only those that its own wording uses. */
type Args = Record<"row" | "restart" | "limit" | "count" | "variable" | "names" | "folder" | "obstacle", string>;
type Meaning = [title: Phrase, tone?: Tone, particulars?: (args: Args) => string];

const meanings: Record<string, Meaning> = {
  paused: ["Paused"],
  "paused-gracefully": ["Paused", undefined, () => t("The run is paused once its running tools have finished.")],
  "pause-failed": ["The run could not be paused", "warn", () => t("The queue is paused, but the run goes on.")],
  staged: ["Paused", undefined, () => t("The rows are staged.")],
  stopped: ["Stopped", undefined, () => t("You stopped the run.")],
  aborted: ["Stopped", undefined, () => t("The run was aborted.")],
  cancelled: ["Paused", undefined, (a) => t("{0} was cancelled and is now held.", a.row)],
  reworded: ["Paused", undefined, (a) => t("The row that held up the queue now reads {0}.", a.row)],
  "shut-down": ["Paused after a restart", "warn", () => t("pier was stopped with work left.")],
  "restart-with-rows": [
    "Paused after a restart",
    "warn",
    (a) => t("{0} with rows still queued.", fromServer(a.restart)),
  ],
  "restart-in-run": ["Paused after a restart", "warn", (a) => t("{0} in the middle of a run.", fromServer(a.restart))],
  "restart-maybe-ran": [
    "A row may already have run",
    "warn",
    (a) => t("{0} while {1} was running.", fromServer(a.restart), a.row),
  ],
  "restart-maybe-delivered": [
    "A row may already have run",
    "warn",
    (a) => t("{0} while {1} was being delivered.", fromServer(a.restart), a.row),
  ],
  "maybe-ran": ["A row may already have run", "warn", (a) => t("The outcome of {0} is unknown.", a.row)],
  "maybe-delivered": ["A row may already have run", "warn", (a) => t("{0} may already have been delivered.", a.row)],
  "went-through": ["Paused", undefined, (a) => t("{0} went through after all.", a.row)],
  "command-failed": ["A row failed", "bad", (a) => t("{0} failed.", a.row)],
  "not-delivered": ["A row failed", "bad", (a) => t("{0} was not delivered.", a.row)],
  "budget-spent": ["The budget is spent", "warn", (a) => t("The limit was {0}.", a.limit)],
  looping: [
    "The model is going in circles",
    "warn",
    () => t("It keeps repeating the same calls with the same results, although it was told."),
  ],
  "too-many-requests": [
    "Too many requests for one row",
    "warn",
    (a) => t("It has made {0} requests to the model (queue.requestsPerRow).", a.count),
  ],
  unanswered: ["Nobody answered", "warn", () => t("A question went unanswered, so part of the work may not be done.")],
  "unanswered-in-a-row": ["Nobody answered", "warn", (a) => t("{0} questions in a row went unanswered.", a.count)],
  "set-aside-in-a-row": ["Task after task fails", "warn", (a) => t("{0} tasks in a row were set aside.", a.count)],
  "run-failed": ["The run failed", "bad"],
  overflow: ["The conversation is too long", "bad", () => t("It does not fit the model, and could not be compacted.")],
  "incomplete-reply": [
    "The model does not finish its reply",
    "bad",
    (a) => t("It was empty or cut short, {0} times in a row.", a.count),
  ],
  "usage-limit": ["The provider's limit is reached", "warn"],
  proxy: [
    "A proxy is in the way",
    "bad",
    (a) => t("The model is on this machine, but {0} sends its requests to a proxy.", a.variable),
  ],
  "no-model": ["pi has no model", "bad"],
  "pi-start-failed": ["pi could not start", "bad"],
  "pi-exited": ["pi stopped unexpectedly", "bad"],
  "pi-stuck": [
    "pi is stuck",
    "bad",
    (a) => t("pi, or one of its extensions, again made no progress for {0} (deadlines.stallMs).", a.limit),
  ],
  "not-taken": ["pi did not take the request", "bad"],
  "run-dropped": ["pi dropped the run", "bad", () => t("It does so when it cannot write its session file.")],
  "background-overdue": [
    "Background work is overdue",
    "bad",
    (a) => t("The work of {0} did not end within {1} (deadlines.toolMs).", a.names, a.limit),
  ],
  "folder-gone": ["The folder is gone", "bad", (a) => t("It was at {0}.", a.folder)],
  "not-saved": ["The queue could not be saved", "bad"],
  "file-unreadable": ["pi's session file cannot be read or synced", "bad"],
  "file-lost": ["pi's session file is gone", "bad", () => t("It was deleted or replaced during the run.")],
  "file-shared": ["Another program wrote to this session", "bad"],
  "file-branched": [
    "Another program wrote to this session",
    "bad",
    () => t("It went on from an earlier point, which leaves out later turns."),
  ],
};

const advice: Record<string, Phrase | ((args: Args) => string)> = {
  resume: "Resume to go on.",
  "next-row": "Resume to go on with the next row.",
  "continue-run": "Resume to continue it, or skip to the next row.",
  "retry-run": "Resume to try it again, or skip to the next row.",
  shorten: "Send /new or switch to a larger model, then resume.",
  "run-replaced": "What you sent since has taken its place. Resume to go on with the next row.",
  "row-gone": "That row has left the queue. Resume to go on.",
  "stop-or-resume": "Stop the run, or resume.",
  "check-rows": "Check them, then resume.",
  "repair-store":
    "Rows that were answered with this error are still in it, so do not send them anew. Repair the store, then resume.",
  "repair-check": "Have the agent repair it, go on without it, or check again.",
  "edit-row": "Edit or remove the row, or resume to try it again.",
  "remove-if-ran": "Remove the row if it ran, or resume to run it again.",
  "remove-if-delivered": "Remove the row if it arrived, or resume to send it again.",
  "release-row": "Remove or release the row, then resume.",
  "run-rows": "Resume to run them.",
  "renew-budget": "Resume to allow as much again, or change the budget.",
  redirect: "Send it a message, resume to let it go on, or skip to the next row.",
  "more-requests": "Resume to allow as many again, or skip to the next row.",
  "see-questions": "Look at the inbox, then resume.",
  "see-report": "Look at the report for what they have in common, then resume.",
  "not-set-aside": (a) =>
    t(
      "The task could not be set aside ({0}). Resume to try it again, or skip to the next row.",
      fromServer(a.obstacle),
    ),
  "bypass-proxy": "Add the model's host to NO_PROXY, start pier again, and resume.",
  "free-space": "Free some disk space, then resume.",
  "try-again": "Resume to try again.",
  "rows-kept": "The rows are kept; resume to try again.",
  "log-in": "Log in under Settings, Providers, then resume.",
  "move-session": "Name its new place, or put it back and resume.",
  "restore-file": "Resume to go on with what is there now, or in a new conversation if nothing is.",
  "close-other": "Close it there, then resume.",
  "choose-branch": "Close it there, then resume to go on from its turn. /tree in pi leads back to the others.",
};

/** A banner has room for the end of a check's output. The transcript has the rest. */
const checkLinesShown = 2;

/** A pause that has only a sentence, as in an older session, or a code that this page does not know, shows `reason`. */
export function explain(pause: Pause | undefined, reason = ""): { title: string; tone?: Tone; detail: string } {
  const meaning = meanings[pause?.code ?? ""];
  if (!pause || !meaning) {
    const asked = pause?.cause === "user" || pause?.cause === "stop";
    return { title: t("Paused"), tone: asked ? undefined : "warn", detail: reason };
  }
  const [title, tone, particulars] = meaning;
  const step = advice[pause.advice ?? ""];
  // The advice comes before a command's output, which may be long.
  const said = (pause.args?.error ?? "").trim();
  // Only a provider wraps its errors. That of a rejected row comes from pier or from a command, and stays as it is.
  const [error, ...output] = fromServer(pause.cause === "rejected" ? said : withoutEnvelope(said)).split("\n");
  const args = pause.args as Args;
  const next = typeof step === "string" ? t(step) : step?.(args);
  const shown = isFailedCheck(pause) ? output.slice(-checkLinesShown) : output;
  const lines = [particulars?.(args), error, next, withoutColours(shown.join("\n"))];
  return { title: t(title), tone, detail: lines.filter(Boolean).join("\n") };
}

/** Why a task was set aside. The pause's advice no longer holds. */
export function whyAside({ pause, reason }: Pick<Aside, "pause" | "reason">): string {
  const [title, , particulars] = meanings[pause.code] ?? [];
  return particulars?.((pause.args ?? {}) as Args) ?? (title ? t(title) : fromServer(reason));
}

/** Whether a check that ran and failed has parked the queue. */
export const isFailedCheck = (pause?: Pause) => pause?.advice === "repair-check";
