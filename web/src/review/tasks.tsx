import { useState } from "preact/hooks";
import { get } from "../api/http";
import type { Report, TaskDiff, TaskReport } from "../api/types";
import { fromServer, t } from "../i18n";
import { dollars, duration } from "../i18n/format";
import { withFileNames } from "../lib/attached";
import { revealed, withoutColours } from "../lib/plain";
import { whyAside } from "../model/pauses";
import type { OpenSession } from "../model/session";
import { Restore } from "../plan/steps";
import { Markdown } from "../text/markdown";
import { Output } from "../text/output";
import { More } from "../ui/button";
import { Fold } from "../ui/fold";
import { Await } from "../ui/load";
import { usePortion } from "../ui/portion";
import { areFew, Counts, Files } from "./files";
import { useLive } from "./live";
import { backToReview, Named, Remarks } from "./outcome";
import { titleOf } from "./record";
import { sum } from "./sum";
import { UndoButton } from "./undo";

const tasksAtOnce = 25;

const outcomes = {
  done: ["Done", "good"],
  running: ["Running", "live"],
  "set-aside": ["Set aside", "warn"],
  failed: ["Failed", "bad"],
  stopped: ["Stopped", ""],
  restored: ["Restored", ""],
  undone: ["Undone", ""],
  queued: ["Queued", ""],
} as const;

type Outcome = TaskReport["outcome"];

export function Tasks({ session, report }: { session: OpenSession; report: Report }) {
  const { tasks } = report;
  const [chosen, choose] = useState<Outcome>();
  const having = (outcome?: Outcome) => tasks.filter((task) => !outcome || task.outcome === outcome);
  const present = (Object.keys(outcomes) as Outcome[]).filter((outcome) => having(outcome).length > 0);
  const only = present.find((outcome) => outcome === chosen);
  const { shown, left, more } = usePortion(having(only), tasksAtOnce);
  return (
    <>
      <h2>
        {t("Report")}{" "}
        <small>
          {duration(sum(tasks, (task) => task.durationMs))} · {dollars(report.session.stats.cost)}
        </small>
      </h2>
      {present.length > 1 && (
        <div class="tabs tally">
          {[undefined, ...present].map((outcome) => (
            <button key={outcome ?? ""} type="button" aria-pressed={outcome === only} onClick={() => choose(outcome)}>
              {t(outcome ? outcomes[outcome][0] : "All")} {t("({0})", having(outcome).length)}
            </button>
          ))}
        </div>
      )}
      <div class="ledger">
        {shown.map((task) => (
          <Fold
            key={task.rowId}
            class="task"
            name={`${session.id} task ${task.rowId}`}
            summary={<Summary task={task} />}
          >
            <Detail
              session={session}
              task={task}
              inInbox={report.session.aside?.some((aside) => aside.task === task.rowId)}
            />
          </Fold>
        ))}
        {left > 0 && <More onClick={more}>{t("{0} more", left)}</More>}
      </div>
    </>
  );
}

function checked({ passed, repairs }: NonNullable<TaskReport["check"]>) {
  if (!repairs) return t(passed ? "Check passed" : "Check failed");
  return t(passed ? "Check passed after {0} repair|repairs" : "Check failed after {0} repair|repairs", repairs);
}

/** A reply's last line that has any words, without the commonest marks of Markdown. */
const lastWords = (reply: string) =>
  reply
    .replace(/\*\*|`/g, "")
    .trim()
    .split("\n")
    .at(-1);

function Summary({ task }: { task: TaskReport }) {
  const { text, reply, check, files = [], commit, denied = [] } = task;
  const [outcome, tone] = outcomes[task.outcome];
  return (
    <span class="run-summary">
      <span class="clamp" dir="auto">
        {titleOf(withFileNames(text))}
      </span>
      <span class={`tag ${tone}`}>{t(outcome)}</span>
      {reply && (
        <span class="last-words clip" dir="auto">
          {lastWords(reply)}
        </span>
      )}
      {task.outcome !== "queued" && (
        <small>
          {check && <span class={check.passed ? "plus" : "minus"}>{checked(check)}</span>}
          {task.outcome !== "running" && <span>{duration(task.durationMs)}</span>}
          <span>{dollars(task.cost)}</span>
          {files.length > 0 && (
            <span>
              {t("{0} file|files", files.length)} <Counts files={files} />
            </span>
          )}
          {commit && <code title={commit}>{commit.slice(0, 8)}</code>}
          {denied.length > 0 && <span class="minus">{t("{0} denied", denied.length)}</span>}
        </small>
      )}
    </span>
  );
}

interface DetailProps {
  session: OpenSession;
  task: TaskReport;
  /** It is set aside, and has not been dismissed. */
  inInbox?: boolean;
}

function Detail({ session, task, inInbox }: DetailProps) {
  const { text, reason, pause, remarks, reply, check, files = [], denied = [] } = task;
  const asked = withFileNames(text);
  return (
    <>
      {asked !== titleOf(asked) && <p class="verbatim quiet-text">{asked}</p>}
      {reason && <p class="remark">{pause ? whyAside({ pause, reason }) : fromServer(reason)}</p>}
      <Remarks remarks={remarks} />
      {reply && <Markdown text={reply} />}
      {check && <Output text={`$ ${revealed(check.command)}\n${withoutColours(check.output ?? "")}`.trim()} fromEnd />}
      {denied.length > 0 && (
        <div>
          <small>{t("Denied calls")}</small>
          <Named names={denied} />
        </div>
      )}
      {files.length > 0 && <Changes session={session} task={task} />}
      {session.status.value !== "archived" && (
        <div class="actions" onClickCapture={() => task.outcome === "set-aside" && backToReview()}>
          <Steps session={session} task={task} inInbox={inInbox} />
        </div>
      )}
    </>
  );
}

function Steps({ session, task: { rowId, outcome, files, undoneBy }, inInbox }: DetailProps) {
  if (outcome === "set-aside") return <Restore sessionId={session.id} task={rowId} dismissed={!inInbox} />;
  if (undoneBy) return <UndoButton session={session} label={t("Redo the task")} rowId={undoneBy} />;
  if (!files || !["done", "failed", "stopped"].includes(outcome)) return null;
  return <UndoButton session={session} label={t("Undo the task")} rowId={rowId} task />;
}

function Changes({ session, task }: DetailProps) {
  const source = { id: `task ${task.rowId}`, title: titleOf(withFileNames(task.text)) };
  const read = () => get<TaskDiff>(session.path("tasks", task.rowId, "diff"));
  return (
    <Await loaded={useLive(session, source.id, read, [JSON.stringify(task.files)])}>
      {({ files, omitted, remarks }) => (
        <>
          <Remarks remarks={remarks} />
          {files && <small>{t("Choose a line to comment on it.")}</small>}
          <Files session={session} source={source} files={files} omitted={omitted} open={areFew(files)} />
        </>
      )}
    </Await>
  );
}
