import { get, remove, sessionPath } from "../api/http";
import type { JobList, Session } from "../api/types";
import { fromServer, t } from "../i18n";
import { dateTime } from "../i18n/format";
import { revealed } from "../lib/plain";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { Await, useLoad } from "../ui/load";
import { Modal } from "../ui/modal";

/** How a session's commands are confined, and what they have left running. */
export function Processes({ info, onClose }: { info: Session; onClose(): void }) {
  const path = sessionPath(info.sessionId, "jobs");
  const list = useLoad((signal) => get<JobList>(path, {}, signal), [path, info.status]);
  const [busy, run] = useAction();
  const end = (what: string) => run(() => remove(what).finally(list.reload));
  return (
    <Modal title={t("Jobs and sandbox")} onClose={onClose}>
      {info.sandbox && <Confinement {...info.sandbox} />}
      <Await loaded={list}>
        {({ jobs }) => (
          <>
            {jobs.length === 0 && <p class="placeholder">{t("This session has left nothing running.")}</p>}
            <ul class="items">
              {jobs.map(({ pid, command, startedAt, processes }) => (
                <li key={pid}>
                  <div>
                    <p class="mono verbatim">{revealed(command)}</p>
                    <small>
                      {`PID ${pid}`} · {t("{0} process|processes", processes)} · {dateTime(startedAt)}
                    </small>
                  </div>
                  <Button disabled={busy} onClick={() => end(`${path}/${pid}`)}>
                    {t("End")}
                  </Button>
                </li>
              ))}
            </ul>
            {jobs.length > 1 && (
              <div class="actions">
                <Button kind="danger" disabled={busy} onClick={() => end(path)}>
                  {t("End all")}
                </Button>
              </div>
            )}
          </>
        )}
      </Await>
    </Modal>
  );
}

function Confinement({ state, by = "", gaps, problem = "" }: NonNullable<Session["sandbox"]>) {
  if (state === "off") return <p>{t("The sandbox is off: commands run with your rights.")}</p>;
  if (state === "failed") {
    return (
      <p class="failure">
        {t("The sandbox does not work, so commands run with your rights: {0}", fromServer(problem))}
      </p>
    );
  }
  return (
    <p>
      {t("Commands are confined by {0}.", by)} {gaps && t("That does not stop: {0}", gaps.map(fromServer).join("; "))}
    </p>
  );
}
