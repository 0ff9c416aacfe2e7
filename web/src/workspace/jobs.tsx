import { get, remove } from "../api/http";
import type { JobList, Session } from "../api/types";
import { fromServer, t } from "../i18n";
import { dateTime } from "../i18n/format";
import { revealed } from "../lib/plain";
import type { OpenSession } from "../model/session";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { Await } from "../ui/load";
import { usePoll } from "./poll";
import { hostOf, linkTo } from "./ports";
import type { Job } from "./types";

/** How a session's commands are confined, and what they have left running. */
export function Jobs({ session }: { session: OpenSession }) {
  const path = session.path("jobs");
  const sandbox = session.info.value?.sandbox;
  const list = usePoll((signal) => get<JobList>(path, {}, signal), [path, session.status.value]);
  const [busy, run] = useAction();
  const end = (what: string) => run(() => remove(what).finally(list.reload));
  return (
    <div class="scroller" tabIndex={0}>
      <div class="column">
        {sandbox && <Confinement {...sandbox} />}
        <Await loaded={list}>
          {({ jobs, node }) => (
            <>
              {jobs.length === 0 && <p class="placeholder">{t("This session has left nothing running.")}</p>}
              <ul class="items">
                {jobs.map(({ pid, command, startedAt, processes, ports }) => (
                  <li key={pid}>
                    <div>
                      <p class="mono verbatim">{revealed(command)}</p>
                      <small>
                        {`PID ${pid}`} · {t("{0} process|processes", processes)} · {dateTime(startedAt)}
                      </small>
                      {ports && <Ports ports={ports} node={node} />}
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
      </div>
    </div>
  );
}

function Ports({ ports, node }: { ports: NonNullable<Job["ports"]>; node?: string }) {
  return (
    <p class="ports">
      {t("Listens on")}
      {ports.map((at) => {
        const label = `${hostOf(at.address)}:${at.port}`;
        const link = linkTo(at, new URL(location.href), node);
        return link ? (
          <a key={label} href={link} target="_blank" rel="noopener noreferrer">
            {label}
          </a>
        ) : (
          <span key={label}>{label}</span>
        );
      })}
    </p>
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
      {t("Commands are confined by {0}.", fromServer(by))}{" "}
      {gaps && t("That does not stop: {0}", gaps.map(fromServer).join("; "))}
    </p>
  );
}
