import { useEffect, useState } from "preact/hooks";
import { get, post, removeIfThere } from "../api/http";
import type { Firing, Schedule, ScheduleList } from "../api/types";
import { fromServer, sentencesFetched, t } from "../i18n";
import { dateTime } from "../i18n/format";
import { baseName, shortPath } from "../state/names";
import { notify } from "../state/notices";
import { info, sessions } from "../state/server";
import { Button, More } from "../ui/button";
import { Form } from "../ui/form";
import { Link } from "../ui/link";
import { Await, useLoad } from "../ui/load";
import { Modal } from "../ui/modal";
import { PageHeader } from "../ui/page-header";
import { usePortion } from "../ui/portion";
import { Step } from "../ui/step";
import { AddSchedule } from "./add";

/** The stream does not report a firing that started nothing. */
const rereadMs = 20_000;
const cardsAtOnce = 100;

export function Schedules() {
  const [adding, setAdding] = useState(false);
  const list = useLoad((signal) => get<ScheduleList>("schedules", {}, signal), [sessions.value.length]);
  useEffect(() => {
    const timer = setInterval(list.reload, rereadMs);
    return () => clearInterval(timer);
  }, []);
  const cwd = info.value?.cwd;
  return (
    <>
      <PageHeader title={t("Schedules")}>
        <Button kind="primary" onClick={() => setAdding(true)}>
          {t("Add a schedule")}
        </Button>
      </PageHeader>
      <div class="scroller">
        <div class="column cards">
          <Await loaded={list}>{({ schedules }) => <Cards schedules={schedules} onChange={list.reload} />}</Await>
        </div>
      </div>
      {adding && cwd && <AddSchedule cwd={cwd} onAdd={list.reload} onClose={() => setAdding(false)} />}
    </>
  );
}

function Cards({ schedules, onChange }: { schedules: Schedule[]; onChange(): void }) {
  const { shown, left, more } = usePortion(schedules, cardsAtOnce);
  if (schedules.length === 0) {
    return (
      <p class="placeholder">{t("A schedule starts a plan or a message by itself, each time in a new session.")}</p>
    );
  }
  return (
    <>
      {shown.map((schedule) => (
        <Card key={schedule.id} schedule={schedule} onChange={onChange} />
      ))}
      {left > 0 && <More onClick={more}>{t("{0} more", left)}</More>}
    </>
  );
}

function Card({ schedule, onChange }: { schedule: Schedule; onChange(): void }) {
  const { id, cron, zone, session, next, last, dormant } = schedule;
  const [removing, setRemoving] = useState(false);
  const name = schedule.name || session.title || baseName(session.cwd);
  const path = `schedules/${encodeURIComponent(id)}`;

  async function fire(key: string) {
    const { problem } = await post<Firing>(`${path}/now`, {}, key).finally(onChange);
    await sentencesFetched();
    notify(problem ? { text: fromServer(problem), error: true } : { text: t("Started.") });
  }

  async function discard() {
    await removeIfThere(path);
    setRemoving(false);
    onChange();
  }

  return (
    <article class="card schedule">
      <header>
        <h2 dir="auto">{name}</h2>
      </header>
      <dl>
        <dt>{t("When")}</dt>
        <dd>
          <code>{cron}</code> {zone}
        </dd>
        <dt>{t("Folder")}</dt>
        <dd>{shortPath(session.cwd)}</dd>
        <dt>{t("Next")}</dt>
        <dd>{next ? dateTime(next) : t("Never")}</dd>
        <dt>{t("Last")}</dt>
        <dd>{last ? <Last {...last} /> : t("Not yet")}</dd>
      </dl>
      {dormant && <p class="remark">{t("Schedules fire only while “pier serve” runs.")}</p>}
      <div class="actions">
        <Button onClick={() => setRemoving(true)}>{t("Remove")}</Button>
        <Step label={t("Run now")} act={fire} />
      </div>
      {removing && (
        <Modal title={t("Remove {0}", name)} onClose={() => setRemoving(false)}>
          <Form submit={discard}>
            <p>{t("Its plan is deleted with it. Its sessions stay.")}</p>
            <div class="actions">
              <Button onClick={() => setRemoving(false)}>{t("Cancel")}</Button>
              <Button kind="primary" type="submit">
                {t("Remove")}
              </Button>
            </div>
          </Form>
        </Modal>
      )}
    </article>
  );
}

function Last({ at, sessionId, problem }: Firing) {
  return (
    <>
      {sessionId ? <Link to={{ session: sessionId, view: "review" }}>{dateTime(at)}</Link> : dateTime(at)}
      {problem && <p class="minus sentence">{fromServer(problem)}</p>}
    </>
  );
}
