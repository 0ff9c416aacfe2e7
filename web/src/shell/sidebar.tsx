import { useEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { drawerOpen, route } from "../state/route";
import { inboxCount, info } from "../state/server";
import { IconButton } from "../ui/button";
import { focus } from "../ui/focus";
import { Icon, type IconName } from "../ui/icon";
import { press } from "../ui/keys";
import { Link } from "../ui/link";
import { Found, Latest } from "./session-list";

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
        {place("clock", t("Schedules"), "schedules")}
        {place("settings", t("Settings"), "settings")}
      </nav>
    </>
  );
}
