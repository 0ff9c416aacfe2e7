import { post } from "../api/http";
import { Composer } from "../composer/composer";
import { t } from "../i18n";
import { Cards } from "../inbox/view";
import { update } from "../model/actions";
import type { Deliver } from "../model/draft";
import type { OpenSession } from "../model/session";
import { QueuePanel } from "../queue/panel";
import { attempt } from "../state/notices";
import { inWorkspace, route } from "../state/route";
import { TranscriptView } from "../transcript/view";
import { Banner } from "../ui/banner";
import { Button } from "../ui/button";
import { lazy } from "../ui/lazy";
import { Link } from "../ui/link";
import { PageHeader } from "../ui/page-header";
import { Advice } from "./advice";
import { Header } from "./header";
import { Tuning } from "./tuning";

const Review = lazy(async () => (await import("../review/view")).Review);
const Workspace = lazy(async () => (await import("../workspace/view")).Workspace);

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
    if (via !== "follow_up" || !session.busy.value) session.transcript.follow();
    return post(session.path(via), prompt, key);
  };
  const archived = session.status.value === "archived";
  const Main = inWorkspace(route.value) ? Workspace : route.value.view === "review" ? Review : TranscriptView;
  return (
    <div class={`session ${archived ? "archived" : ""}`}>
      <Header session={session} />
      <Main session={session} />
      <div class="attention column">
        <Cards sessionId={session.id} withoutDenials={Main === Review} />
        <Advice session={session} />
      </div>
      {!archived && <QueuePanel session={session} />}
      <div class="dock column">
        {archived ? (
          <Banner icon="archive" title={t("This session is archived.")}>
            <Button onClick={() => attempt(update(session.id, { archived: false }))}>{t("Restore")}</Button>
          </Banner>
        ) : (
          route.value.view !== "terminal" && (
            <Composer draft={session.draft} deliver={deliver} offers={session.offers} session={session}>
              <Tuning session={session} />
            </Composer>
          )
        )}
      </div>
    </div>
  );
}
