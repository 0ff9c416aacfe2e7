import type { ComponentChildren } from "preact";
import type { Aside, Session } from "../api/types";
import { t } from "../i18n";
import { explain, isFailedCheck, whyAside } from "../model/pauses";
import { CheckSteps, Restore, Resume } from "../plan/steps";
import { isStuck } from "../state/server";
import { More } from "../ui/button";
import type { IconName } from "../ui/icon";
import { usePortion } from "../ui/portion";
import { Steady } from "../ui/steady";
import { Card } from "./card";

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
    <StoppedCard session={session} icon="pause" title={title} at={updatedAt} detail={detail}>
      {isFailedCheck(pause) ? <CheckSteps sessionId={sessionId} /> : <Resume sessionId={sessionId} />}
    </StoppedCard>
  );
}

function SetAside({ session, aside }: { session: Session; aside: Aside }) {
  const title = t("Set aside: {0}", aside.text.split("\n", 1)[0] ?? "");
  return (
    <StoppedCard session={session} icon="archive" title={title} at={aside.at} detail={whyAside(aside)} view="review">
      <Restore sessionId={session.sessionId} task={aside.task} />
    </StoppedCard>
  );
}

interface StoppedProps {
  session: Session;
  view?: string;
  icon: IconName;
  title: string;
  at: string;
  detail: string;
  children: ComponentChildren;
}

function StoppedCard({ session, detail, children, ...card }: StoppedProps) {
  return (
    <Card sessionId={session.sessionId} {...card}>
      <p class="particulars" tabIndex={0}>
        {detail}
      </p>
      <Steady subject={card.title}>{children}</Steady>
    </Card>
  );
}
