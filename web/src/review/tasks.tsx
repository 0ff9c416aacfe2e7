import { useState } from "preact/hooks";
import type { Aside, Report, TaskReport } from "../api/types";
import { fromServer, t } from "../i18n";
import { dollars, duration } from "../i18n/format";
import { withFileNames } from "../lib/attached";
import { revealed, withoutColours } from "../lib/plain";
import { whyAside } from "../model/pauses";
import { Markdown } from "../text/markdown";
import { More } from "../ui/button";
import { Fold } from "../ui/fold";
import { usePortion } from "../ui/portion";
import { Counts } from "./files";
import { Remarks } from "./outcome";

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

export function Tasks({ report: { tasks, session } }: { report: Report }) {
  const [chosen, choose] = useState<Outcome>();
  const having = (outcome?: Outcome) => tasks.filter((task) => !outcome || task.outcome === outcome);
  const present = (Object.keys(outcomes) as Outcome[]).filter((outcome) => having(outcome).length > 0);
  const only = present.find((outcome) => outcome === chosen);
  const { shown, left, more } = usePortion(having(only), tasksAtOnce);
  return (
    <>
      <h2>{t("Report")}</h2>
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
          <Fold key={task.rowId} class="task" summary={<Summary task={task} />}>
            <Detail task={task} aside={session.aside?.find((aside) => aside.task === task.rowId)} />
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

function Summary({ task }: { task: TaskReport }) {
  const { text, reply, check, files = [], commit, denied = [] } = task;
  const [outcome, tone] = outcomes[task.outcome];
  return (
    <span class="run-summary">
      <span class="clip" dir="auto">
        {withFileNames(text)}
      </span>
      <span class={`tag ${tone}`}>{t(outcome)}</span>
      {reply && (
        <span class="last-words clip" dir="auto">
          {reply.trim().split("\n").at(-1)}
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

function Detail({ task, aside }: { task: TaskReport; aside?: Aside }) {
  const { rowId, text, reason, remarks, reply, check, files = [], denied = [] } = task;
  return (
    <>
      <p class="verbatim quiet-text">
        {rowId} · {withFileNames(text)}
      </p>
      {reason && <p class="remark">{aside ? whyAside(aside) : fromServer(reason)}</p>}
      <Remarks remarks={remarks} />
      {reply && <Markdown text={reply} />}
      {check && (
        <pre class="output" tabIndex={0}>
          {`$ ${revealed(check.command)}\n${withoutColours(check.output ?? "")}`.trim()}
        </pre>
      )}
      <Named label={t("Changed files")} names={files.map((file) => file.path)} />
      <Named label={t("Denied calls")} names={denied} />
    </>
  );
}

function Named({ label, names }: { label: string; names: string[] }) {
  if (names.length === 0) return null;
  return (
    <div>
      <small>{label}</small>
      <ul class="named" tabIndex={0} aria-label={label}>
        {names.map((name, i) => (
          <li key={i}>
            <code>{revealed(name)}</code>
          </li>
        ))}
      </ul>
    </div>
  );
}
