import { get } from "../api/http";
import type { Session, SessionPage } from "../api/types";
import { t } from "../i18n";
import { ago } from "../i18n/format";
import { Status } from "../session/status";
import { baseName, titleOf } from "../state/names";
import { attempt } from "../state/notices";
import { route } from "../state/route";
import { loadSessions, olderCursor, sessions } from "../state/server";
import { Link } from "../ui/link";
import { memo } from "../ui/memo";
import { Pages } from "../ui/pages";

export function Latest() {
  return (
    <>
      <Entries list={sessions.value} />
      {olderCursor.value && (
        <button type="button" class="more" onClick={() => attempt(loadSessions(olderCursor.value))}>
          {t("Show older")}
        </button>
      )}
    </>
  );
}

export function Found({ search, archived }: { search: string; archived: boolean }) {
  const read = (cursor?: string) => get<SessionPage>("sessions", { q: search, archived, cursor, limit: 40 });
  return (
    <Pages read={read} version={`${archived} ${sessions.value.length} ${search}`} delayMs={150}>
      {(pages) => {
        const list = pages.flatMap((page) => page.sessions);
        return list.length > 0 ? <Entries list={list} /> : <p class="placeholder">{t("No session matches.")}</p>;
      }}
    </Pages>
  );
}

function Entries({ list }: { list: Session[] }) {
  return (
    <ul>
      {list.map((session) => (
        <Entry key={session.sessionId} session={session} current={session.sessionId === route.value.session} />
      ))}
    </ul>
  );
}

const Entry = memo(({ session, current }: { session: Session; current: boolean }) => (
  <li>
    <Link class="entry" to={{ session: session.sessionId }} current={current}>
      <span class="clip" dir="auto">
        {titleOf(session.title)}
      </span>
      <small>{ago(session.updatedAt)}</small>
      <small class="entry-facts">
        <Status session={session} />
        {session.queued > 0 && <span>{t("{0} queued", session.queued)}</span>}
        <span class="clip">{baseName(session.cwd)}</span>
        {session.terminal && <span>{t("terminal")}</span>}
      </small>
      {session.snippet && <small class="clamp">{session.snippet}</small>}
    </Link>
  </li>
));
