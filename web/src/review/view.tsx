import { get } from "../api/http";
import type { FileChange, FolderDiff, Run, RunPage, Trace } from "../api/types";
import { t } from "../i18n";
import type { OpenSession } from "../session/open";
import { Diff } from "../text/diff";
import { dateTime, dollars, duration, revealed, withoutColours } from "../text/format";
import { Markdown } from "../text/markdown";
import { Fold } from "../ui/fold";
import { Await, Pages, useLoad } from "../ui/load";

const outcomes = {
  running: ["Running", "live"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  stopped: ["Stopped", ""],
  interrupted: ["Interrupted", "warn"],
} as const;

const fileStatuses = { added: "Added", modified: "Modified", deleted: "Deleted", renamed: "Renamed" } as const;

const sum = <T,>(items: T[], amount: (item: T) => number) => items.reduce((total, item) => total + amount(item), 0);

export function Review({ session }: { session: OpenSession }) {
  const version = `${session.status.value} ${session.busy.value} ${session.info.value?.queued}`;
  const folder = useLoad(() => get<FolderDiff>(session.path("diff")), [version]);
  return (
    <section class="scroller review" tabIndex={0} aria-label={t("Review")}>
      <div class="column">
        <h2>{t("Runs")}</h2>
        <Pages read={(before) => get<RunPage>(session.path("runs"), { before })} version={version}>
          {(pages) => <Runs session={session} runs={pages.flatMap((page) => page.runs)} />}
        </Pages>
        <h2>
          {t("Uncommitted changes")} {folder.value?.branch && <code class="tag">{folder.value.branch}</code>}
        </h2>
        <Await loaded={folder}>
          {({ git, files }) =>
            files.length > 0 ? (
              <Files files={files} />
            ) : (
              <p class="quiet-text">
                {git ? t("Everything is committed.") : t("This folder is not in a git repository.")}
              </p>
            )
          }
        </Await>
      </div>
    </section>
  );
}

function Runs({ session, runs }: { session: OpenSession; runs: Run[] }) {
  if (runs.length === 0) return <p class="quiet-text">{t("Nothing has run yet.")}</p>;
  const totals = [
    [t("Done"), `${runs.filter((run) => run.outcome === "done").length} / ${runs.length}`],
    [t("Time"), duration(sum(runs, (run) => run.durationMs))],
    [t("Cost"), dollars(sum(runs, (run) => run.cost))],
    [t("Denied"), sum(runs, (run) => run.denied)],
  ];
  return (
    <>
      <dl class="totals">
        {totals.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div class="ledger">
        {runs.map((run) => (
          <Fold key={run.rowId} class="run" summary={<RunSummary run={run} />}>
            <RunDetail session={session} run={run} />
          </Fold>
        ))}
      </div>
    </>
  );
}

function RunSummary({ run }: { run: Run }) {
  const [outcome, tone] = outcomes[run.outcome];
  const files = run.files ?? [];
  return (
    <span class="run-summary">
      <span class="clip" dir="auto">
        {run.text}
      </span>
      <span class={`tag ${tone}`}>{t(outcome)}</span>
      <small>
        <span>{dateTime(run.startedAt)}</span>
        {run.outcome !== "running" && <span>{duration(run.durationMs)}</span>}
        <span>{dollars(run.cost)}</span>
        {files.length > 0 && (
          <span>
            {t("{0} file|files", files.length)} <Counts files={files} />
          </span>
        )}
        {run.allowed > 0 && <span>{t("{0} allowed", run.allowed)}</span>}
        {run.denied > 0 && <span class="minus">{t("{0} denied", run.denied)}</span>}
      </small>
    </span>
  );
}

function RunDetail({ session, run }: { session: OpenSession; run: Run }) {
  const whole = useLoad(() => get<Run>(session.path("runs", run.rowId)), [run.outcome]);
  const prose = run.outcome === "done" && !run.text.startsWith("/");
  return (
    <>
      {run.detail &&
        (prose ? (
          <Markdown text={run.detail} />
        ) : (
          <pre class="output" tabIndex={0}>
            {withoutColours(run.detail)}
          </pre>
        ))}
      <Await loaded={whole}>
        {({ files = [] }) => files.length > 0 && <Files files={files} open={files.length <= 3} />}
      </Await>
      {run.allowed + run.denied > 0 && (
        <Pages
          read={(before) => get<Trace>(session.path("trace"), { row: run.rowId, before })}
          version={run.allowed + run.denied}
        >
          {(pages) => <Verdicts entries={pages.toReversed().flatMap((page) => page.entries)} />}
        </Pages>
      )}
    </>
  );
}

function Verdicts({ entries }: Pick<Trace, "entries">) {
  return (
    <ul class="verdicts" aria-label={t("The gate's verdicts")}>
      {entries.map(({ id, kind, tool, preview, source, pattern, reason }) => (
        <li key={id}>
          <span class={`tag ${kind === "deny" ? "bad" : ""}`}>{kind === "deny" ? t("Denied") : t("Allowed")}</span>
          <div>
            <code>
              <b>{tool}</b> {revealed(preview)}
            </code>
            <small>{[source, pattern, reason].filter(Boolean).join(" · ")}</small>
          </div>
        </li>
      ))}
    </ul>
  );
}

function Counts({ files }: { files: FileChange[] }) {
  return (
    <span class="counts">
      <span class="plus">+{sum(files, (file) => file.added)}</span>{" "}
      <span class="minus">−{sum(files, (file) => file.removed)}</span>
    </span>
  );
}

function Files({ files, open }: { files: FileChange[]; open?: boolean }) {
  return (
    <div class="ledger">
      {files.map((file) => {
        const summary = (
          <>
            <code class="path">{revealed(file.path)}</code>
            <small>{t(fileStatuses[file.status])}</small>
            <Counts files={[file]} />
          </>
        );
        return (
          <Fold key={file.path} class="file" summary={summary} open={open}>
            {file.diff && <Diff text={file.diff} />}
            {(file.truncated || !file.diff) && (
              <p class="quiet-text">
                {file.truncated ? t("The diff is too long to show whole.") : t("There is no text to compare.")}
              </p>
            )}
          </Fold>
        );
      })}
    </div>
  );
}
