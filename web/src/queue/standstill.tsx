// Why the queue is not moving, and what to do next.

import type { Operation, Session } from "../api/types";
import { fromServer, type Phrase, t } from "../i18n";
import { timeLeft } from "../i18n/format";
import { withoutEnvelope } from "../lib/plain";
import { changesTo } from "../model/changes";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";

const pauses: Record<string, [title: Phrase, tone?: "warn" | "bad"]> = {
  stop: ["Stopped"],
  restore: ["Paused after a restart", "warn"],
  error: ["The run failed", "bad"],
  uncertain: ["A row may already have run", "warn"],
  rejected: ["A row failed", "bad"],
  storage: ["The queue could not be saved", "bad"],
  conflict: ["Another program wrote to this session", "bad"],
  unattended: ["Nobody answered", "warn"],
  budget: ["The budget is spent", "warn"],
};

export function Standstill({ session }: { session: OpenSession }) {
  const view = session.queue.view.value;
  const wait = session.info.value?.wait;
  const rows = session.queue.rows.value;
  if (!view) return null;
  const held = rows[0]?.paused ? rows[0] : undefined;
  const action = (type: Operation["type"], label: string, kind?: "primary") => (
    <Button kind={kind} onClick={() => attempt(session.queue.do({ type }))}>
      {label}
    </Button>
  );

  if (view.gracefulPausePending) return <Banner icon="clock" title={t("Pausing after the current tool…")} />;
  if (wait?.for === "retry") {
    return (
      <Banner tone="warn" icon="clock" title={t("The model is unavailable")} detail={<Waiting wait={wait} />}>
        {view.paused && action("resume", t("Retry now"), "primary")}
        {view.paused && action("skip", t("Skip this run"))}
      </Banner>
    );
  }
  if (view.paused) {
    const [title, tone] = pauses[view.pauseCause ?? ""] ?? ["Paused"];
    const reason = view.pauseReason?.replace(`${title}: `, "") ?? "";
    const detail = fromServer(view.errorHold ? withoutEnvelope(reason) : reason);
    const uncertain = rows.find((row) => row.uncertain);
    return (
      <Banner tone={tone} icon={tone ? "warning" : "pause"} title={t(title)} detail={detail}>
        {action("resume", t("Resume"), "primary")}
        {view.unfinished && action("skip", t("Skip this run"))}
        {uncertain && <Button onClick={changesTo(session, uncertain).remove}>{t("It ran: remove it")}</Button>}
        {held && !uncertain && <Button onClick={changesTo(session, held).remove}>{t("Remove the held row")}</Button>}
      </Banner>
    );
  }
  if (wait?.for === "row" || wait?.for === "worker") {
    return (
      <Banner icon="clock" title={t("Waiting")} detail={<Waiting wait={wait} />}>
        {wait.for === "row" && action("cancel-gate", t("Stop waiting"))}
      </Banner>
    );
  }
  if (!held) return null;
  return (
    <Banner icon="pause" title={t("The next row is held")} detail={t("The rows behind it wait too.")}>
      <Button onClick={changesTo(session, held).toggleHold}>{t("Release")}</Button>
    </Banner>
  );
}

function Waiting({ wait }: { wait: NonNullable<Session["wait"]> }) {
  const left = wait.until && timeLeft(wait.until);
  return (
    <>
      {fromServer(wait.reason)}
      {left && `\n${wait.for === "retry" ? t("Next try in {0}", left) : t("{0} left", left)}`}
    </>
  );
}
