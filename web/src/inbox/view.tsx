import { useLayoutEffect } from "preact/hooks";
import { t } from "../i18n";
import { inbox, inboxCount, inboxRead } from "../state/server";
import { lazy } from "../ui/lazy";
import { PageHeader } from "../ui/page-header";
import { DenialCard } from "./denial";
import { DialogCard } from "./dialog";
import { QuestionCard } from "./question";
import { expected, questions, takesText } from "./questions";

const Stopped = lazy(async () => (await import("./stopped")).Stopped);

/** A card that changes its place in the list is put into the document anew, which takes the focus from it. */
function useKeptFocus() {
  const focused = document.activeElement as HTMLElement | null;
  useLayoutEffect(() => {
    if (document.activeElement === document.body) focused?.focus();
  });
}

/** What needs a person, in one session or in all. A view that lists the denied calls itself leaves them out. */
export function Cards({ sessionId, withoutDenials }: { sessionId?: string; withoutDenials?: boolean }) {
  useKeptFocus();
  if (!inboxRead.value) return null;
  const { dialogs, denials, sessions } = inbox.value;
  const wanted = (item: { sessionId: string }) => !sessionId || item.sessionId === sessionId;
  const cards = [
    ...dialogs
      .filter((dialog) => wanted(dialog) && !takesText(dialog) && !expected.value[dialog.id])
      .map((dialog) => <DialogCard key={`open ${dialog.id}`} dialog={dialog} />),
    ...questions.value.filter(wanted).map((question) => <QuestionCard key={question.key} question={question} />),
    ...denials
      .filter((denial) => !withoutDenials && wanted(denial) && denial.question !== "ask")
      .map((denial) => <DenialCard key={`denied ${denial.id}`} denial={denial} />),
  ];
  return (
    <div class="cards">
      {cards}
      {!sessionId && sessions.length > 0 && <Stopped sessions={sessions} />}
    </div>
  );
}

export function InboxView() {
  const empty = inboxCount.value === 0 && questions.value.length === 0;
  return (
    <>
      <PageHeader title={t("Inbox")} />
      <div class="scroller">
        <div class="column">
          {!inboxRead.value && <p class="placeholder">{t("Loading…")}</p>}
          {inboxRead.value && empty && (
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
