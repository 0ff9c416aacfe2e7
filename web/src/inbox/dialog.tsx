import { get, sessionPath } from "../api/http";
import type { Dialog } from "../api/types";
import { fromServer, t } from "../i18n";
import { revealed, withoutColours } from "../lib/plain";
import { attempt } from "../state/notices";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer } from "../ui/focus";
import { Await, useLoad } from "../ui/load";
import { Menu, MenuItem } from "../ui/menu";
import { Steady } from "../ui/steady";
import { Card } from "./card";
import { keepPlanning } from "./questions";
import { type Reply, reply } from "./replies";
import { Call, Plan, Why } from "./subject";

/** pier's own questions are put in the reader's language. */
function heading({ kind, title, tool = "" }: Dialog) {
  if (kind === "gate") return t("Allow {0}?", tool);
  return kind === "plan" ? t("Approve this plan?") : title;
}

/** An open dialog that is answered with a button. */
export function DialogCard({ dialog }: { dialog: Dialog }) {
  const { sessionId, id, kind, method, tool, message = "", preview = "" } = dialog;
  const gate = kind === "gate";
  const detailed = gate || kind === "plan";
  const whole = useLoad(() => (detailed ? get<Dialog>(sessionPath(sessionId, "dialogs", id)) : undefined), [id]);
  const [busy, run] = useAction();
  function answer(given: Reply) {
    backToComposer();
    return run(() => reply(dialog, given));
  }

  const Choices = method === "confirm" ? Confirm : Select;
  return (
    <Card
      sessionId={sessionId}
      icon={gate ? "warning" : "inbox"}
      title={withoutColours(heading(dialog))}
      dialog={dialog}
    >
      {/* The message is a preview of the call, and then the reasons. The whole call is shown below. */}
      {gate && <Why lines={message.slice(preview.length)} />}
      {detailed && (
        <Await loaded={whole}>
          {({ detail = "" }) => (gate ? <Call tool={tool} text={detail || preview} /> : <Plan text={detail} />)}
        </Await>
      )}
      {!gate && message && <p class="verbatim">{withoutColours(message)}</p>}
      {/* Nothing can be approved before it can be read. */}
      <Steady class={method === "select" ? "options" : ""} disabled={busy || (detailed && !whole.value)}>
        <Choices dialog={dialog} answer={answer} />
      </Steady>
    </Card>
  );
}

interface ChoiceProps {
  dialog: Dialog;
  answer(reply: Reply): unknown;
}

function Confirm({ dialog, answer }: ChoiceProps) {
  const gate = dialog.kind === "gate";
  const rules = revealed(dialog.remember?.join(", ") ?? "");
  return (
    <>
      {rules && (
        <Menu label={t("For later calls")} face={t("Remember")}>
          <MenuItem
            label={t("Allow for this session")}
            hint={rules}
            onPick={() => answer({ confirmed: true, remember: "session" })}
          />
          <MenuItem
            label={t("Always allow")}
            hint={rules}
            onPick={() => answer({ confirmed: true, remember: "always" })}
          />
        </Menu>
      )}
      <Button onClick={() => answer({ confirmed: false })}>{gate ? t("Deny") : t("No")}</Button>
      <Button kind="primary" onClick={() => answer({ confirmed: true })}>
        {gate ? t("Allow") : t("Yes")}
      </Button>
    </>
  );
}

function Select({ dialog, answer }: ChoiceProps) {
  const plan = dialog.kind === "plan";
  const { options = [] } = dialog;
  // A plan's first option approves it, and its last sends it back.
  const pick = (value: string) =>
    plan && value === options.at(-1) ? attempt(keepPlanning(dialog, value)) : answer({ value });
  return (
    <>
      {options.map((value, i) => (
        <Button key={i} kind={plan && i === 0 ? "primary" : undefined} onClick={() => pick(value)}>
          {plan ? fromServer(value) : withoutColours(value)}
        </Button>
      ))}
      {!plan && (
        <Button kind="quiet" onClick={() => answer({ cancelled: true })}>
          {t("Dismiss")}
        </Button>
      )}
    </>
  );
}
