import { t } from "../i18n";
import { titleOf } from "../state/names";
import { inbox, inboxCount } from "../state/server";
import { lazy } from "../ui/lazy";
import { Link } from "../ui/link";
import { PageHeader } from "../ui/page-header";
import { DenialCard } from "./denial";
import { DialogCard } from "./dialog";

const Stopped = lazy(async () => (await import("./stopped")).Stopped);

/** An answered card gives its place to the next, which the second half of a double click must not answer. */
function dropRepeatedClick(event: MouseEvent) {
  if (event.detail > 1) event.stopPropagation();
}

/** What needs a person: in one session, or in all, each with a link to its own. */
export function Cards({ sessionId }: { sessionId?: string }) {
  const { dialogs, denials, sessions, titles } = inbox.value;
  const wanted = (item: { sessionId: string }) => !sessionId || item.sessionId === sessionId;
  const origin = (id: string) =>
    !sessionId && (
      <Link class="origin clip" to={{ session: id }}>
        {titleOf(titles[id])}
      </Link>
    );
  return (
    <div class="cards" onClickCapture={dropRepeatedClick}>
      {dialogs.filter(wanted).map((dialog) => (
        <DialogCard key={dialog.id} dialog={dialog} origin={origin(dialog.sessionId)} />
      ))}
      {denials.filter(wanted).map((denial) => (
        <DenialCard key={denial.id} denial={denial} origin={origin(denial.sessionId)} />
      ))}
      {!sessionId && sessions.length > 0 && <Stopped sessions={sessions} />}
    </div>
  );
}

export function InboxView() {
  return (
    <>
      <PageHeader title={t("Inbox")} />
      <div class="scroller">
        <div class="column">
          {inboxCount.value === 0 && (
            <p class="placeholder">
              {t("Nothing needs you. Approvals, plans and questions from every session appear here.")}
            </p>
          )}
          <Cards />
        </div>
      </div>
    </>
  );
}
