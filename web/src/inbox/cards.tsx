import type { ComponentChildren } from "preact";
import { get, post, sessionPath } from "../api/http";
import type { Answer, Denial, Dialog } from "../api/types";
import { t } from "../i18n";
import { ago, timeLeft } from "../i18n/format";
import { revealed, withoutColours } from "../lib/plain";
import { refreshInbox } from "../state/server";
import { Code } from "../text/code";
import { Markdown } from "../text/markdown";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer } from "../ui/focus";
import { Form } from "../ui/form";
import { Icon } from "../ui/icon";
import { Await, useLoad } from "../ui/load";
import { Menu, MenuItem } from "../ui/menu";

type Reply = Omit<Answer, "id">;

/** A call as it would run: a command, a diff or a tool's arguments. */
function Call({ tool, text }: { tool?: string; text: string }) {
  const language = tool === "edit" || tool === "write" ? "diff" : undefined;
  return <Code text={revealed(text)} language={language} />;
}

const Countdown = ({ until }: { until: string }) => <small role="timer">{t("{0} left", timeLeft(until))}</small>;

export function DialogCard({ dialog, origin }: { dialog: Dialog; origin?: ComponentChildren }) {
  const { sessionId, id, kind } = dialog;
  const detailed = kind === "gate" || kind === "plan";
  const whole = useLoad(() => (detailed ? get<Dialog>(sessionPath(sessionId, "dialogs", id)) : undefined), [id]);
  const [busy, run] = useAction();
  function send(reply: Reply) {
    backToComposer();
    return post(sessionPath(sessionId, "ui-response"), { id, ...reply }).finally(refreshInbox);
  }

  let { title, message = "" } = dialog;
  if (kind === "gate")
    [title, message] = [t("Allow {0}?", dialog.tool ?? ""), message.slice(dialog.preview?.length).trim()];
  if (kind === "plan") title = t("Approve this plan?");
  if (kind === "feedback") title = t("What should change in the plan?");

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

/** The options of a plan, in the reader's language. The answer is still the server's own text. */
function planOption(option: string) {
  const mode = /^Approve, and work in (\w+) mode$/.exec(option)?.[1];
  if (mode) return t("Approve, and work in {0} mode", mode);
  return option === "Keep planning" || option === "Approve, but ask before each change" ? t(option) : option;
}

function Select({ dialog, answer }: ChoiceProps) {
  const plan = dialog.kind === "plan";
  return (
    <div class="actions options">
      {dialog.options?.map((value, i) => (
        <Button key={i} kind={plan && i === 0 ? "primary" : undefined} onClick={() => answer({ value })}>
          {plan ? planOption(value) : withoutColours(value)}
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

export function DenialCard({ denial, origin }: { denial: Denial; origin?: ComponentChildren }) {
  const [busy, run] = useAction();
  const settle = (how: "retry" | "dismiss") => () => {
    backToComposer();
    run(() => post(sessionPath(denial.sessionId, how), { traceId: denial.id }).finally(refreshInbox));
  };
  return (
    <article class="card">
      <header>
        <Icon name="clock" />
        <h2>{t("Nobody answered, so {0} was denied", denial.tool)}</h2>
        <small>{ago(denial.at)}</small>
      </header>
      {origin}
      <div class="card-body" tabIndex={0}>
        <Call tool={denial.tool} text={denial.detail || denial.preview} />
      </div>
      <fieldset class="actions" disabled={busy}>
        <Button onClick={settle("dismiss")}>{t("Dismiss")}</Button>
        <Button kind="primary" onClick={settle("retry")}>
          {t("Allow and retry")}
        </Button>
      </fieldset>
    </article>
  );
}
