// What a person can do about work that has stopped. The queue, the report and the inbox offer the same.
import { post, sessionPath } from "../api/http";
import type { Operation, Restored } from "../api/types";
import { t } from "../i18n";
import { operate } from "../model/queue";
import { notify } from "../state/notices";
import { Step } from "../ui/step";

const operating = (sessionId: string, type: Operation["type"]) => (key: string) => operate(sessionId, { type }, key);

export function Resume({ sessionId }: { sessionId: string }) {
  return <Step kind="primary" label={t("Resume")} act={operating(sessionId, "resume")} />;
}

export function CheckSteps({ sessionId }: { sessionId: string }) {
  const repair = (key: string) => post(sessionPath(sessionId, "repair"), {}, key);
  return (
    <>
      <Step kind="primary" label={t("Hand it to the agent")} act={repair} />
      <Step label={t("Pass over")} act={operating(sessionId, "skip")} />
      <Step label={t("Check again")} act={operating(sessionId, "resume")} />
    </>
  );
}

export function Restore({ sessionId, task, dismissed }: { sessionId: string; task: string; dismissed?: boolean }) {
  async function restore(key: string) {
    const { conflicts } = await post<Restored>(sessionPath(sessionId, "runs", task, "restore"), {}, key);
    const text = conflicts?.length
      ? t("It conflicts with later work in {0} file|files, so the agent is given its diff.", conflicts.length)
      : t("The task is restored, and queued to go on.");
    notify({ text });
  }
  const dismiss = (key: string) => post(sessionPath(sessionId, "dismiss"), { traceId: task }, key);
  return (
    <>
      {!dismissed && <Step label={t("Dismiss")} act={dismiss} />}
      <Step kind="primary" label={t("Restore")} act={restore} />
    </>
  );
}
