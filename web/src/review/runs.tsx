import { get } from "../api/http";
import type { Run, Trace } from "../api/types";
import { fromServer, t } from "../i18n";
import { dateTime, dollars, duration } from "../i18n/format";
import { withFileNames } from "../lib/attached";
import { revealed, withoutColours } from "../lib/plain";
import type { OpenSession } from "../model/session";
import { Markdown } from "../text/markdown";
import { Fold } from "../ui/fold";
import { Await, useLoad } from "../ui/load";
import { Pages } from "../ui/pages";
import { Counts, Files } from "./files";
import { sum } from "./sum";

const outcomes = {
  running: ["Running", "live"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  stopped: ["Stopped", ""],
  interrupted: ["Interrupted", "warn"],
} as const;

export function Runs({ session, runs }: { session: OpenSession; runs: Run[] }) {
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
        {withFileNames(run.text)}
      </span>
      <span class={`tag ${tone}`}>{t(outcome)}</span>
      <small>
        <span>{dateTime(run.startedAt)}</span>
        {run.outcome !== "running" && <span>{duration(run.durationMs)}</span>}
        <span>{dollars(run.cost)}</span>
        {files.length > 0 && (
          <span>
            {t("{0} file|files", files.length + (run.omitted ?? 0))} <Counts files={files} />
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
        {({ files = [], omitted }) =>
          files.length > 0 && <Files files={files} omitted={omitted} open={files.length <= 3} />
        }
      </Await>
      {run.allowed + run.denied > 0 && (
        <Pages
          read={(before, signal) => get<Trace>(session.path("trace"), { row: run.rowId, before }, signal)}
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
            <small>
              {[fromServer(source), pattern && revealed(pattern), fromServer(reason)].filter(Boolean).join(" · ")}
            </small>
          </div>
        </li>
      ))}
    </ul>
  );
}
