import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { get } from "../api/http";
import type { FileChange, Run, RunPage, Trace } from "../api/types";
import { fromServer, t } from "../i18n";
import { dateTime, dollars, duration } from "../i18n/format";
import { revealed, withoutColours } from "../lib/plain";
import { stored } from "../lib/stored";
import type { OpenSession } from "../model/session";
import { Markdown } from "../text/markdown";
import { Output } from "../text/output";
import { Button } from "../ui/button";
import { Fold } from "../ui/fold";
import { Await } from "../ui/load";
import { Pages, ShowOlder } from "../ui/pages";
import { areFew, Counts, Files } from "./files";
import { useLive } from "./live";
import { Remarks } from "./outcome";
import { isReversal, isRewound, textOf, titleOf } from "./record";
import { Again, type Offer, Rewind } from "./rewind";
import { UndoButton } from "./undo";

const outcomes = {
  running: ["Running", "live"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  stopped: ["Stopped", ""],
  interrupted: ["Interrupted", "warn"],
} as const;

export function Runs({ session }: { session: OpenSession }) {
  const [wanted, setWanted] = useState(1);
  async function read() {
    const pages: RunPage[] = [];
    do pages.push(await get<RunPage>(session.path("runs"), { before: pages.at(-1)?.nextCursor }));
    while (pages.length < wanted && pages.at(-1)?.nextCursor);
    return pages;
  }
  return (
    <Await loaded={useLive(session, "runs", read, [session.workVersion.value, wanted])}>
      {(pages) => (
        <>
          <Ledger session={session} pages={pages} />
          {pages.at(-1)?.nextCursor && <ShowOlder onClick={() => setWanted(pages.length + 1)} />}
        </>
      )}
    </Await>
  );
}

function Ledger({ session, pages }: { session: OpenSession; pages: RunPage[] }) {
  const offer: Offer = useMemo(() => stored(`again:${session.id}`, null), [session]);
  const [rewinding, setRewinding] = useState<string>();
  const runs = pages.flatMap((page) => page.runs);
  if (!pages[0] || runs.length === 0) return <p class="quiet-text">{t("Nothing has run yet.")}</p>;
  const shared = { session, runs, offer };
  return (
    <>
      <Totals totals={pages[0].totals} />
      {session.status.value !== "archived" && <Again {...shared} />}
      <div class="ledger">
        {runs.map((run) => {
          const rewound = isRewound(run, runs);
          return (
            <Fold
              key={run.rowId}
              class="run"
              name={`${session.id} run ${run.rowId}`}
              summary={<RunSummary run={run} rewound={rewound} />}
            >
              <Actions session={session} run={run} rewound={rewound} onRewind={() => setRewinding(run.rowId)} />
              <RunDetail session={session} run={run} />
            </Fold>
          );
        })}
      </div>
      {rewinding && <Rewind {...shared} rowId={rewinding} onClose={() => setRewinding(undefined)} />}
    </>
  );
}

function Totals({ totals }: Pick<RunPage, "totals">) {
  const figure = (name: string, value: ComponentChildren) => (
    <div>
      <dt>{name}</dt>
      <dd>{value}</dd>
    </div>
  );
  return (
    <dl class="totals">
      {figure(t("Done"), `${totals.done} / ${totals.runs}`)}
      {figure(t("Time"), duration(totals.durationMs))}
      {figure(t("Cost"), dollars(totals.cost))}
      {figure(t("Lines"), <Counts files={[totals]} />)}
      {totals.denied > 0 && figure(t("Denied"), totals.denied)}
    </dl>
  );
}

const isSettled = (session: OpenSession, run: Run) => session.status.value !== "archived" && run.outcome !== "running";
const hasChanges = (run: Run) => !!(run.checkpoints && run.files && !run.untracked);

interface ActionsProps {
  session: OpenSession;
  run: Run;
  rewound: boolean;
  onRewind(): void;
}

function Actions({ session, run, rewound, onRewind }: ActionsProps) {
  if (!isSettled(session, run)) return null;
  const label = rewound ? t("Undo the rewind") : run.undoneBy ? t("Redo") : t("Undo");
  return (
    <div class="actions">
      {(run.undoneBy || run.conversations || hasChanges(run)) && (
        <UndoButton session={session} label={label} rowId={run.undoneBy ?? run.rowId} />
      )}
      {!rewound && !isReversal(run) && <Button onClick={onRewind}>{t("Rewind to before it…")}</Button>}
    </div>
  );
}

function RunSummary({ run, rewound }: { run: Run; rewound: boolean }) {
  const [outcome, tone] = run.undoneBy ? ([rewound ? "Rewound" : "Undone", ""] as const) : outcomes[run.outcome];
  const files = run.files ?? [];
  return (
    <span class={`run-summary ${run.undoneBy ? "undone" : ""}`}>
      <span class="clip" dir="auto">
        {textOf(run)}
      </span>
      <span class={`tag ${tone}`}>{t(outcome)}</span>
      <small>
        <span>{run.rowId}</span>
        <span>{dateTime(run.startedAt)}</span>
        {run.outcome !== "running" && <span>{duration(run.durationMs)}</span>}
        {!isReversal(run) && <span>{dollars(run.cost)}</span>}
        {files.length > 0 && (
          <span>
            {t("{0} file|files", files.length + (run.omitted ?? 0))} <Counts files={files} />
          </span>
        )}
        {run.commit && <code title={run.commit}>{run.commit.slice(0, 8)}</code>}
        {run.untracked && <span class="minus">{t("Changes not recorded")}</span>}
        {run.allowed > 0 && <span>{t("{0} allowed", run.allowed)}</span>}
        {run.denied > 0 && <span class="minus">{t("{0} denied", run.denied)}</span>}
      </small>
    </span>
  );
}

function RunDetail({ session, run }: { session: OpenSession; run: Run }) {
  const source = { id: `run ${run.rowId}`, title: titleOf(textOf(run)) };
  const version = [run.outcome, run.checkpoints?.after];
  const whole = useLive(session, source.id, () => get<Run>(session.path("runs", run.rowId)), version);
  const prose = run.outcome === "done" && !run.text.startsWith("/");
  const undoFile = ({ path }: FileChange) =>
    isSettled(session, run) &&
    hasChanges(run) &&
    !run.undoneBy &&
    run.files?.length !== 1 && (
      <UndoButton session={session} label={t("Undo this file")} rowId={run.rowId} path={path} />
    );
  return (
    <>
      {run.untracked && <p class="remark">{t("Its changes were not all recorded: {0}", fromServer(run.untracked))}</p>}
      <Remarks remarks={(whole.value ?? run).remarks} />
      {run.detail && (prose ? <Markdown text={run.detail} /> : <Output text={withoutColours(run.detail)} fromEnd />)}
      <Await loaded={whole}>
        {({ files, omitted }) => (
          <Files
            session={session}
            source={source}
            files={files}
            omitted={omitted}
            open={areFew(files)}
            action={undoFile}
          />
        )}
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
