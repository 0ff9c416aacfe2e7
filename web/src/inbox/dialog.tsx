import type { ComponentChildren } from "preact";
import { get, post, sessionPath } from "../api/http";
import type { Answer, Dialog } from "../api/types";
import { fromServer, t } from "../i18n";
import { timeLeft } from "../i18n/format";
import { revealed, withoutColours } from "../lib/plain";
import { refreshInbox } from "../state/server";
import { Markdown } from "../text/markdown";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer } from "../ui/focus";
import { Form } from "../ui/form";
import { Icon } from "../ui/icon";
import { Await, useLoad } from "../ui/load";
import { Menu, MenuItem } from "../ui/menu";
import { Call } from "./call";

type Reply = Omit<Answer, "id">;

const Countdown = ({ until }: { until: string }) => <small role="timer">{t("{0} left", timeLeft(until))}</small>;

/** pier's own questions are put in the reader's language. */
function wording({ kind, title, message = "", tool = "", preview = "" }: Dialog) {
  switch (kind) {
    case "gate": // the message begins with the call, which the card shows whole
      return {
        title: t("Allow {0}?", tool),
        message: revealed(message.slice(preview.length).trim()).replace(/.+/g, fromServer),
      };
    case "plan":
      return { title: t("Approve this plan?"), message };
    case "feedback":
      return { title: t("What should change in the plan?"), message };
    default:
      return { title, message };
  }
}

export function DialogCard({ dialog, origin }: { dialog: Dialog; origin?: ComponentChildren }) {
  const { sessionId, id, kind } = dialog;
  const detailed = kind === "gate" || kind === "plan";
  const whole = useLoad(() => (detailed ? get<Dialog>(sessionPath(sessionId, "dialogs", id)) : undefined), [id]);
  const [busy, run] = useAction();
  function send(reply: Reply) {
    backToComposer();
    return post(sessionPath(sessionId, "ui-response"), { id, ...reply }).finally(refreshInbox);
  }

  const { title, message } = wording(dialog);
  return (
    <article class="card asking" data-pier-dialog={dialog.method}>
      <header>
        <Icon name={kind === "gate" ? "warning" : "inbox"} />
        <h2 class="verbatim">{withoutColours(title)}</h2>
        <Countdown until={dialog.expiresAt} />
      </header>
      {origin}
      {(detailed || message) && (
        <div class="card-body" tabIndex={0}>
          {detailed && (
            <Await loaded={whole}>
              {({ detail, preview = "" }) =>
                kind === "plan" ? (
                  <Markdown text={detail ?? ""} />
                ) : (
                  <Call tool={dialog.tool} text={detail || preview} />
                )
              }
            </Await>
          )}
          {message && <p class={`verbatim ${kind === "gate" ? "why" : ""}`}>{withoutColours(message)}</p>}
        </div>
      )}
      {/* Nothing can be approved before it can be read. */}
      <fieldset disabled={busy || (detailed && !whole.value)}>
        {dialog.method === "confirm" && <Confirm dialog={dialog} answer={(reply) => run(() => send(reply))} />}
        {dialog.method === "select" && <Select dialog={dialog} answer={(reply) => run(() => send(reply))} />}
        {(dialog.method === "input" || dialog.method === "editor") && (
          <Form submit={(field) => send({ value: field("value") })}>
            {dialog.method === "input" ? (
              <input name="value" aria-label={t("Your answer")} autocomplete="off" placeholder={dialog.placeholder} />
            ) : (
              <textarea name="value" aria-label={t("Your answer")} rows={5} defaultValue={dialog.prefill} />
            )}
            <div class="actions">
              <Button onClick={() => run(() => send({ cancelled: true }))}>{t("Dismiss")}</Button>
              <Button kind="primary" type="submit">
                {t("Answer")}
              </Button>
            </div>
          </Form>
        )}
      </fieldset>
    </article>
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
    <div class="actions">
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
    </div>
  );
}

function Select({ dialog, answer }: ChoiceProps) {
  const plan = dialog.kind === "plan";
  return (
    <div class="actions options">
      {dialog.options?.map((value, i) => (
        <Button key={i} kind={plan && i === 0 ? "primary" : undefined} onClick={() => answer({ value })}>
          {plan ? fromServer(value) : withoutColours(value)}
        </Button>
      ))}
      {!plan && (
        <Button kind="quiet" onClick={() => answer({ cancelled: true })}>
          {t("Dismiss")}
        </Button>
      )}
    </div>
  );
}
