import { get } from "../api/http";
import type { Session, SessionPage } from "../api/types";
import { t } from "../i18n";
import { ago } from "../i18n/format";
import { literally } from "../lib/literally";
import { Status } from "../session/status";
import { baseName, placeOf, titleOf } from "../state/names";
import { attempt } from "../state/notices";
import { route } from "../state/route";
import { loadSessions, olderCursor, sessions } from "../state/server";
import { Link } from "../ui/link";
import { memo } from "../ui/memo";
import { Pages, ShowOlder } from "../ui/pages";

export function Latest() {
  return (
    <>
      <Entries list={sessions.value} />
      {olderCursor.value && <ShowOlder onClick={() => attempt(loadSessions(olderCursor.value))} />}
    </>
  );
}

export function Found({ search, archived }: { search: string; archived: boolean }) {
  const read = (cursor: string | undefined, signal: AbortSignal) =>
    get<SessionPage>("sessions", { q: search, archived, cursor, limit: 40 }, signal);
  return (
    <Pages read={read} version={`${archived} ${sessions.value.length} ${search}`}>
      {(pages) => {
        const list = pages.flatMap((page) => page.sessions).map(asItIsNow);
        return list.length > 0 ? (
          <Entries list={list} search={search} />
        ) : (
          <p class="placeholder">{t("No session matches.")}</p>
        );
      }}
    </Pages>
  );
}

/** A search is not repeated at every change, but its hits follow their sessions. */
function asItIsNow(hit: Session): Session {
  return { ...(sessions.value.find(({ sessionId }) => sessionId === hit.sessionId) ?? hit), snippet: hit.snippet };
}

function Entries({ list, search }: { list: Session[]; search?: string }) {
  return (
    <ul>
      {list.map((session) => (
        <Entry
          key={session.sessionId}
          session={session}
          current={session.sessionId === route.value.session}
          search={search}
        />
      ))}
    </ul>
  );
}

const Entry = memo(({ session, current, search }: { session: Session; current: boolean; search?: string }) => (
  <li>
    <Link class="entry" to={{ session: session.sessionId, snippet: session.snippet, words: search }} current={current}>
      <span class="clip" dir="auto">
        {titleOf(session.title)}
      </span>
      <small>{ago(session.updatedAt)}</small>
      <small class="entry-facts">
        <Status session={session} />
        {session.queued > 0 && <span>{t("{0} queued", session.queued)}</span>}
        <span class="clip">{placeOf(session, baseName)}</span>
        {session.terminal && <span>{t("terminal")}</span>}
      </small>
      {search && session.snippet && <small class="clamp">{marked(session.snippet, search)}</small>}
    </Link>
  </li>
));

/** Marks the words that were searched for. */
function marked(text: string, search: string) {
  const words = new RegExp(`(${search.split(/\s+/).map(literally).join("|")})`, "i");
  return text.split(words).map((piece, i) => (i % 2 ? <mark key={i}>{piece}</mark> : piece));
}
