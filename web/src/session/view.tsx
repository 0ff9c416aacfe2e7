import { useState } from "preact/hooks";
import { apiUrl, post } from "../api/http";
import { Composer } from "../composer/composer";
import type { Deliver } from "../composer/draft";
import { t } from "../i18n";
import { Cards } from "../inbox/view";
import { QueuePanel } from "../queue/panel";
import { PageHeader } from "../shell/header";
import { attempt } from "../state/notices";
import { route } from "../state/route";
import { shortPath } from "../state/server";
import { titleOf } from "../text/format";
import { TranscriptView } from "../transcript/view";
import { Banner } from "../ui/banner";
import { Button, Link } from "../ui/button";
import { lazy } from "../ui/lazy";
import { Menu, MenuItem, MenuLink } from "../ui/menu";
import { archive, fork, update } from "./actions";
import { Advice } from "./advice";
import type { OpenSession } from "./open";
import { Pickers } from "./pickers";
import { Status } from "./status";

const Review = lazy(async () => (await import("../review/view")).Review);
const Options = lazy(async () => (await import("./options")).Options);

export function SessionView({ session }: { session: OpenSession }) {
  if (session.missing.value) {
    return (
      <>
        <PageHeader title={t("No such session")} />
        <p class="placeholder">
          <Link to={{}}>{t("New session")}</Link>
        </p>
      </>
    );
  }

  const deliver: Deliver = (via, prompt, key) => {
    if (via !== "follow_up" || !session.busy.value) session.transcript.following.value = true;
    return post(session.path(via), prompt, key);
  };
  const archived = session.status.value === "archived";
  return (
    <div class={`session ${archived ? "archived" : ""}`}>
      <Header session={session} />
      {route.value.view === "review" ? <Review session={session} /> : <TranscriptView session={session} />}
      <div class="attention column">
        <Cards sessionId={session.id} />
        <Advice session={session} />
      </div>
      {!archived && <QueuePanel session={session} />}
      <div class="dock column">
        {archived ? (
          <Banner icon="archive" title={t("This session is archived.")}>
            <Button onClick={() => attempt(update(session.id, { archived: false }))}>{t("Restore")}</Button>
          </Banner>
        ) : (
          <Composer draft={session.draft} deliver={deliver} offers={session.offers} session={session}>
            <Pickers session={session} />
          </Composer>
        )}
      </div>
    </div>
  );
}

function Header({ session }: { session: OpenSession }) {
  const [options, setOptions] = useState(false);
  const { id } = session;
  const info = session.info.value;
  const reviewing = route.value.view === "review";
  const archived = info?.status === "archived";
  const subtitle = info && (
    <>
      <Status session={info} />
      <span class="clip" title={info.cwd}>
        {shortPath(info.cwd)}
      </span>
    </>
  );
  return (
    <PageHeader title={info ? titleOf(info) : t("Loading…")} subtitle={subtitle}>
      <nav class="tabs" aria-label={t("Views")}>
        <Link to={{ session: id }} current={!reviewing}>
          {t("Chat")}
        </Link>
        <Link to={{ session: id, view: "review" }} current={reviewing}>
          {t("Review")}
        </Link>
      </nav>
      <Menu label={t("Session actions")}>
        <MenuItem label={t("Rename")} disabled={archived} onPick={() => setOptions(true)} />
        <MenuItem label={t("Budget and rules")} disabled={archived} onPick={() => setOptions(true)} />
        <MenuItem label={t("Fork")} onPick={() => attempt(fork(id))} />
        <MenuLink label={t("Export")} href={apiUrl(session.path("export"))} />
        <MenuItem label={t("Archive")} disabled={archived} onPick={() => attempt(archive(id))} />
      </Menu>
      {options && info && <Options info={info} onClose={() => setOptions(false)} />}
    </PageHeader>
  );
}
