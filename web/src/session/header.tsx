import { useState } from "preact/hooks";
import { apiUrl, get } from "../api/http";
import { t } from "../i18n";
import { archive, fork } from "../model/actions";
import type { OpenSession } from "../model/session";
import { placeOf, shortPath, titleOf } from "../state/names";
import { attempt } from "../state/notices";
import { inWorkspace, navigate, route } from "../state/route";
import { Icon } from "../ui/icon";
import { lazy } from "../ui/lazy";
import { Link } from "../ui/link";
import { Menu, MenuItem, MenuLink } from "../ui/menu";
import { PageHeader } from "../ui/page-header";
import type { TerminalList } from "../workspace/types";
import { Status } from "./status";

const Archiving = lazy(async () => (await import("./archiving")).Archiving);
const Options = lazy(async () => (await import("./options")).Options);

export function Header({ session }: { session: OpenSession }) {
  const [options, setOptions] = useState(false);
  const [archiving, setArchiving] = useState(false);
  const { id } = session;
  const info = session.info.value;
  const reviewing = route.value.view === "review";
  const archived = info?.status === "archived";
  const atWork = info?.busy || info?.status === "waiting";
  async function archiveOrAsk() {
    const inUse = atWork || (await get<TerminalList>(session.path("terminals"))).terminals.length > 0;
    if (inUse) setArchiving(true);
    else await archive(id);
  }
  const subtitle = info && (
    <>
      <Status session={info} />
      <span class="clip" title={info.cwd}>
        {placeOf(info, shortPath)}
      </span>
    </>
  );
  return (
    <PageHeader title={info ? titleOf(info.title) : t("Loading…")} subtitle={subtitle}>
      <nav class="tabs" aria-label={t("Views")}>
        <Link to={{ session: id }} current={!reviewing && !inWorkspace(route.value)}>
          {t("Chat")}
        </Link>
        <Link to={{ session: id, view: "review" }} current={reviewing}>
          {t("Review")}
        </Link>
        <Link class="workspace-tab" to={{ session: id, view: "files" }} current={inWorkspace(route.value)}>
          <Icon name="folder" />
          <span>{t("Workspace")}</span>
        </Link>
      </nav>
      <Menu label={t("Session actions")}>
        <MenuItem label={t("Rename")} disabled={archived} onPick={() => setOptions(true)} />
        <MenuItem label={t("Budget and rules")} disabled={archived} onPick={() => setOptions(true)} />
        <MenuItem label={t("Jobs and sandbox")} onPick={() => navigate({ session: id, view: "jobs" })} />
        <MenuItem label={t("Fork")} onPick={() => attempt(fork(id))} />
        <MenuLink label={t("Export")} href={apiUrl(session.path("export"))} />
        <MenuItem label={t("Archive")} disabled={!info || archived} onPick={() => attempt(archiveOrAsk())} />
      </Menu>
      {options && info && <Options info={info} onClose={() => setOptions(false)} />}
      {archiving && <Archiving id={id} atWork={atWork} onClose={() => setArchiving(false)} />}
    </PageHeader>
  );
}
