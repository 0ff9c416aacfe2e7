import type { ComponentChildren } from "preact";
import type { Need, Report } from "../api/types";
import { fromServer, t } from "../i18n";
import { revealed, withoutColours } from "../lib/plain";
import { explain, isFailedCheck, whyAside } from "../model/pauses";
import { CheckSteps, Restore, Resume } from "../plan/steps";
import { navigate } from "../state/route";
import { Output } from "../text/output";
import { Button, More } from "../ui/button";
import { usePortion } from "../ui/portion";
import { backToReview } from "./outcome";

const needsAtOnce = 5;

export function Needs({ report }: { report: Report }) {
  const listed = report.needs.filter(({ kind }) => kind !== "merge"); // that has a bar of its own
  const { shown, left, more } = usePortion(listed, needsAtOnce);
  if (listed.length === 0) return null;
  return (
    <>
      <h2>{t("Needs you")}</h2>
      <ul class="ledger needs">
        {shown.map((need) => {
          const [title, detail, steps, output] = present(need, report);
          return (
            <li key={`${need.kind} ${need.id}`} data-kind={need.kind}>
              <div>
                <b>{title}</b>
                <p class="particulars" tabIndex={0}>
                  {detail}
                </p>
                {output && <Output text={output} fromEnd />}
              </div>
              <div class="actions" onClickCapture={backToReview}>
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

/** A need's own text is English, so where the session has the facts, they are worded in the reader's language. */
function present(
  { kind, id = "", text }: Need,
  { session, tasks }: Report,
): [title: string, detail: string, steps: ComponentChildren, output?: string] {
  const { sessionId, pause } = session;
  switch (kind) {
    case "set-aside": {
      const aside = session.aside?.find(({ task }) => task === id);
      return [
        t("Set aside: {0}", aside?.text.split("\n", 1)[0] ?? id),
        aside ? whyAside(aside) : text,
        <Restore sessionId={sessionId} task={id} />,
        tasks
          .find(({ rowId }) => rowId === id)
          ?.denied?.map(revealed)
          .join("\n"),
      ];
    }
    case "check":
    case "parked": {
      const [error = "", ...output] = (pause?.args?.error ?? "").trim().split("\n");
      const { title, detail } = explain(pause && { ...pause, args: { ...pause.args, error } }, session.pauseReason);
      const steps = isFailedCheck(pause) ? <CheckSteps sessionId={sessionId} /> : <Resume sessionId={sessionId} />;
      return [title, detail, steps, withoutColours(output.join("\n"))];
    }
    default:
      return [
        kind === "question" ? t("This question still waits for an answer") : t("Denied"),
        revealed(fromServer(text)),
        <Button onClick={() => navigate({ view: "inbox" })}>{t("Open the inbox")}</Button>,
      ];
  }
}
