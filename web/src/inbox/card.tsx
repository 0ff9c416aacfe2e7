import type { ComponentChildren } from "preact";
import { t } from "../i18n";
import { ago, timeLeft } from "../i18n/format";
import { placeOf, shortPath, titleOf } from "../state/names";
import { route } from "../state/route";
import { inbox, sessions } from "../state/server";
import { Icon, type IconName } from "../ui/icon";
import { Link } from "../ui/link";

interface CardProps {
  sessionId: string;
  /** The view of the session that its link opens. */
  view?: string;
  icon: IconName;
  title: string;
  /** The open dialog that it shows, if any. */
  dialog?: { method: string; expiresAt: string };
  /** When it happened. */
  at?: string;
  children: ComponentChildren;
}

const Countdown = ({ until }: { until: string }) => <small role="timer">{t("{0} left", timeLeft(until))}</small>;

function Origin({ sessionId, view }: Pick<CardProps, "sessionId" | "view">) {
  const { titles, folders } = inbox.value;
  const listed = sessions.value.find((session) => session.sessionId === sessionId);
  return (
    <p class="origin">
      {route.value.session !== sessionId && (
        <Link class="clip" to={{ session: sessionId, view }}>
          {titleOf(titles[sessionId] ?? listed?.title)}
        </Link>
      )}
      <small>{listed ? placeOf(listed, shortPath) : shortPath(folders[sessionId] ?? "")}</small>
    </p>
  );
}

/** Something that needs a person. It says first whose it is and in which folder. */
export function Card({ sessionId, view, icon, title, dialog, at, children }: CardProps) {
  return (
    <article class={`card ${dialog ? "asking" : ""}`} data-pier-dialog={dialog?.method}>
      <header>
        <Icon name={icon} />
        <h2 class="verbatim">{title}</h2>
        {dialog && <Countdown until={dialog.expiresAt} />}
        {at && <small>{ago(at)}</small>}
      </header>
      <Origin sessionId={sessionId} view={view} />
      {children}
    </article>
  );
}
