// Why the queue is not moving, and what to do next.

import { useState } from "preact/hooks";
import type { Operation, Session } from "../api/types";
import { fromServer, t } from "../i18n";
import { clockTime, timeLeft } from "../i18n/format";
import { update } from "../model/actions";
import { changesTo } from "../model/changes";
import { explain, isFailedCheck } from "../model/pauses";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";
import { lazy } from "../ui/lazy";

const FolderPicker = lazy(async () => (await import("../ui/folders")).FolderPicker);
const CheckSteps = lazy(async () => (await import("../plan/steps")).CheckSteps);

export function Standstill({ session }: { session: OpenSession }) {
  const view = session.queue.view.value;
  const wait = session.info.value?.wait;
  const rows = session.queue.rows.value;
  if (!view) return null;
  const held = rows[0]?.paused ? rows[0] : undefined;
  function operate(type: Operation["type"]) {
    session.edit.renew(); // pier may have restarted, and the stream not yet have said so
    return attempt(session.queue.do({ type }));
  }
  const action = (type: Operation["type"], label: string, kind?: "primary") => (
    <Button kind={kind} onClick={() => operate(type)}>
      {label}
    </Button>
  );

  if (view.gracefulPausePending) return <Banner icon="clock" title={t("Pausing after the current tool…")} />;
  if (wait?.for === "retry") {
    const title = t(view.pause?.code === "usage-limit" ? "Waiting for a limit to reset" : "The model is unavailable");
    return (
      <Banner tone="warn" icon="clock" title={title} detail={<Waiting wait={wait} />}>
        {view.paused && action("resume", t("Retry now"), "primary")}
        {view.paused && action("skip", t("Skip this run"))}
      </Banner>
    );
  }
  if (view.paused) {
    const { title, tone, detail } = explain(view.pause, view.pauseReason);
    if (isFailedCheck(view.pause)) {
      return (
        <Banner tone={tone} title={title} detail={detail}>
          <CheckSteps sessionId={session.id} />
        </Banner>
      );
    }
    const gone = view.pause?.code === "folder-gone" ? view.pause.args?.folder : undefined;
    const uncertain = rows.find((row) => row.uncertain);
    return (
      <Banner tone={tone} icon={tone ? "warning" : "pause"} title={title} detail={detail}>
        {gone && <Relocate session={session} from={gone} />}
        {action("resume", t("Resume"), gone ? undefined : "primary")}
        {view.unfinished && action("skip", t("Skip this run"))}
        {uncertain && <Button onClick={changesTo(session, uncertain).remove}>{t("It ran: remove it")}</Button>}
        {held && !uncertain && <Button onClick={changesTo(session, held).remove}>{t("Remove the held row")}</Button>}
      </Banner>
    );
  }
  if (wait?.for === "background") {
    return <Banner icon="clock" title={t("Background work is under way")} detail={<Waiting wait={wait} />} />;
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
  const when = wait.for === "retry" ? "Next try at {0}, in {1}" : "Until {0}, {1} left";
  return (
    <>
      {fromServer(wait.reason)}
      {wait.until && `\n${t(when, clockTime(wait.until), timeLeft(wait.until))}`}
      {wait.for === "background" && `\n${t("Stop ends it.")}`}
    </>
  );
}

/** Points the session at its folder's new place, and goes on there. */
function Relocate({ session, from }: { session: OpenSession; from: string }) {
  const [picking, setPicking] = useState(false);
  async function move(cwd: string) {
    await update(session.id, { cwd });
    await session.queue.do({ type: "resume" });
  }
  return (
    <>
      <Button kind="primary" onClick={() => setPicking(true)}>
        {t("Name its new place")}
      </Button>
      {picking && (
        <FolderPicker
          start={from.replace(/[^/]*$/, "")}
          onPick={(cwd) => attempt(move(cwd))}
          onClose={() => setPicking(false)}
        />
      )}
    </>
  );
}
