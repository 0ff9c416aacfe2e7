import type { ComponentChildren } from "preact";
import type { Need, Report, Session } from "../api/types";
import { fromServer, t } from "../i18n";
import { revealed } from "../lib/plain";
import { explain, isFailedCheck, whyAside } from "../model/pauses";
import { CheckSteps, Restore, Resume } from "../plan/steps";
import { navigate } from "../state/route";
import { Button, More } from "../ui/button";
import { focus } from "../ui/focus";
import { usePortion } from "../ui/portion";

const needsAtOnce = 25;

export function Needs({ report: { needs, session }, onMerge }: { report: Report; onMerge(): void }) {
  const { shown, left, more } = usePortion(needs, needsAtOnce);
  return (
    <>
      <h2>{t("Needs you")}</h2>
      <ul class="ledger needs">
        {shown.map((need) => {
          const [title, detail, steps] = present(need, session, onMerge);
          return (
            <li key={`${need.kind} ${need.id}`}>
              <div>
                <b>{title}</b>
                <p class="particulars" tabIndex={0}>
                  {detail}
                </p>
              </div>
              {/* The button is about to vanish, and the keyboard should go on from here. */}
              <div class="actions" onClickCapture={() => need.kind !== "merge" && focus(".review")}>
                {steps}
              </div>
            </li>
          );
        })}
      </ul>
      {left > 0 && <More onClick={more}>{t("{0} more", left)}</More>}
    </>
  );
}

/** A need's own text is English, so it is worded from the session where that has the facts. */
function present(
  { kind, id = "", text }: Need,
  session: Session,
  onMerge: () => void,
): [string, string, ComponentChildren] {
  const { sessionId, worktree } = session;
  switch (kind) {
    case "set-aside": {
      const aside = session.aside?.find(({ task }) => task === id);
      return [
        t("Set aside: {0}", aside?.text.split("\n", 1)[0] ?? id),
        aside ? whyAside(aside) : text,
        <Restore sessionId={sessionId} task={id} />,
      ];
    }
    case "check":
    case "parked": {
      const { title, detail } = explain(session.pause, session.pauseReason);
      return [
        title,
        detail,
        isFailedCheck(session.pause) ? <CheckSteps sessionId={sessionId} /> : <Resume sessionId={sessionId} />,
      ];
    }
    case "merge":
      return [
        t("The work is not merged"),
        `${worktree?.branch} → ${worktree?.base}`,
        <Button onClick={onMerge}>{t("Merge the work…")}</Button>,
      ];
    default:
      return [
        kind === "question" ? t("This question still waits for an answer") : t("Denied"),
        revealed(fromServer(text)),
        <Button onClick={() => navigate({ view: "inbox" })}>{t("Open the inbox")}</Button>,
      ];
  }
}
