import { useEffect, useState } from "preact/hooks";
import { get } from "../api/http";
import type { Session, SessionPage } from "../api/types";
import { t } from "../i18n";
import { Status } from "../session/status";
import { attempt } from "../state/notices";
import { drawerOpen, route } from "../state/route";
import { inboxCount, info, loadSessions, olderCursor, sessions } from "../state/server";
import { ago, baseName, titleOf } from "../text/format";
import { IconButton, Link } from "../ui/button";
import { Icon, type IconName } from "../ui/icon";
import { focus, press } from "../ui/keys";
import { Pages } from "../ui/load";
import { memo } from "../ui/memo";

function closeDrawer() {
  if (!drawerOpen.value) return false;
  drawerOpen.value = false;
  requestAnimationFrame(() => focus(".open-drawer"));
}

export function Sidebar() {
  const [search, setSearch] = useState("");
  const [archived, setArchived] = useState(false);
  const { session, view } = route.value;
  useEffect(() => {
    if (drawerOpen.value && !document.activeElement?.closest(".sidebar")) focus(".close-drawer");
  }, [drawerOpen.value]);

  const place = (icon: IconName, label: string, to?: string, count = 0) => (
    <Link class="place" to={{ view: to }} current={!session && view === to}>
      <Icon name={icon} />
      {label}
      {count > 0 && <span class="count">{count}</span>}
    </Link>
  );
  return (
    <>
      <div class="scrim" aria-hidden="true" onClick={closeDrawer} />
      <nav class="sidebar" aria-label={t("Sessions")} onKeyDown={(event) => press(event, { Escape: closeDrawer })}>
        <div class="brand">
          <img src="icon.svg" alt="" width={24} height={24} />
          <b>pier</b>
          {info.value?.demo && <span class="tag warn">{t("Scripted demo")}</span>}
          <IconButton class="icon-button close-drawer" icon="close" label={t("Close")} onClick={closeDrawer} />
        </div>
        {place("plus", t("New session"))}
        {place("inbox", t("Inbox"), "inbox", inboxCount.value)}
        <div class="search">
          <Icon name="search" />
          <input
            type="search"
            aria-label={t("Search sessions")}
            placeholder={archived ? t("Search the archive") : t("Search")}
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
          <IconButton
            icon="archive"
            label={t("Show archived sessions")}
            aria-pressed={archived}
            onClick={() => setArchived(!archived)}
          />
        </div>
        <div class="sessions">
          {search.trim() || archived ? <Found search={search.trim()} archived={archived} /> : <Latest />}
        </div>
        {place("settings", t("Settings"), "settings")}
      </nav>
    </>
  );
}

function Latest() {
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

function Found({ search, archived }: { search: string; archived: boolean }) {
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
        {titleOf(session)}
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
