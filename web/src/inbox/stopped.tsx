import type { ComponentChildren } from "preact";
import type { Aside, Session } from "../api/types";
import { t } from "../i18n";
import { ago } from "../i18n/format";
import { explain, isFailedCheck, whyAside } from "../model/pauses";
import { CheckSteps, Restore, Resume } from "../plan/steps";
import { titleOf } from "../state/names";
import { isStuck } from "../state/server";
import { More } from "../ui/button";
import { Icon, type IconName } from "../ui/icon";
import { Link } from "../ui/link";
import { usePortion } from "../ui/portion";

const cardsAtOnce = 30;

/** The sessions that are parked, and the tasks that are set aside. */
export function Stopped({ sessions }: { sessions: Session[] }) {
  const cards = sessions.flatMap((session) => [
    ...(isStuck(session) ? [<Parked key={session.sessionId} session={session} />] : []),
    ...(session.aside ?? []).map((aside) => (
      <SetAside key={`${session.sessionId} ${aside.run}`} session={session} aside={aside} />
    )),
  ]);
  const { shown, left, more } = usePortion(cards, cardsAtOnce);
  return (
    <>
      {shown}
      {left > 0 && <More onClick={more}>{t("{0} more", left)}</More>}
    </>
  );
}

function Parked({ session }: { session: Session }) {
  const { sessionId, pause, pauseReason, updatedAt } = session;
  const { title, detail } = explain(pause, pauseReason);
  return (
    <Card session={session} icon="pause" title={title} at={updatedAt} detail={detail}>
      {isFailedCheck(pause) ? <CheckSteps sessionId={sessionId} /> : <Resume sessionId={sessionId} />}
    </Card>
  );
}

function SetAside({ session, aside }: { session: Session; aside: Aside }) {
  const title = t("Set aside: {0}", aside.text.split("\n", 1)[0] ?? "");
  return (
    <Card session={session} icon="archive" title={title} at={aside.at} detail={whyAside(aside)} view="review">
      <Restore sessionId={session.sessionId} task={aside.task} />
    </Card>
  );
}

interface CardProps {
  session: Session;
  view?: string;
  icon: IconName;
  title: string;
  at: string;
  detail: string;
  children: ComponentChildren;
}

function Card({ session, view, icon, title, at, detail, children }: CardProps) {
  return (
    <article class="card">
      <header>
        <Icon name={icon} />
        <h2>{title}</h2>
        <small>{ago(at)}</small>
      </header>
      <Link class="origin clip" to={{ session: session.sessionId, view }}>
        {titleOf(session.title)}
      </Link>
      <p class="particulars" tabIndex={0}>
        {detail}
      </p>
      <div class="actions">{children}</div>
    </article>
  );
}
