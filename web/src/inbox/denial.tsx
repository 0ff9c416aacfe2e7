import type { ComponentChildren } from "preact";
import { post, sessionPath } from "../api/http";
import type { Denial } from "../api/types";
import { fromServer, t } from "../i18n";
import { ago } from "../i18n/format";
import { withoutColours } from "../lib/plain";
import { refreshInbox } from "../state/server";
import { Markdown } from "../text/markdown";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer } from "../ui/focus";
import { Form } from "../ui/form";
import { Icon } from "../ui/icon";
import { Call } from "./call";

/** pier can run a command of pi's own shell again, and no other call. */
const canRetry = ({ tool, where }: Denial) => tool === "bash" && where !== "extension";

function heading({ question, tool }: Denial) {
  if (!question) return t("Nobody answered, so {0} was denied", tool);
  return question === "plan" ? t("This plan still waits for an answer") : t("This question still waits for an answer");
}

function Subject({ denial }: { denial: Denial }) {
  const text = denial.detail || denial.preview;
  if (denial.question === "plan") return <Markdown text={text} />;
  if (denial.question) return <p class="verbatim">{withoutColours(text)}</p>;
  return (
    <>
      <Call tool={denial.tool} text={text} />
      {!canRetry(denial) && <p class="why">{t("Only the agent can make this call. Ask it to try again.")}</p>}
      {canRetry(denial) && denial.where !== "sandbox" && (
        <p class="why">{t("The whole line runs outside the sandbox, with your logins.")}</p>
      )}
    </>
  );
}

export function DenialCard({ denial, origin }: { denial: Denial; origin?: ComponentChildren }) {
  const [busy, run] = useAction();
  function settle(how: "retry" | "dismiss", value?: string) {
    backToComposer();
    return post(sessionPath(denial.sessionId, how), { traceId: denial.id, value }).finally(refreshInbox);
  }

  const plan = denial.question === "plan";
  const dismiss = <Button onClick={() => run(() => settle("dismiss"))}>{t("Dismiss")}</Button>;
  return (
    <article class="card">
      <header>
        <Icon name="clock" />
        <h2>{heading(denial)}</h2>
        <small>{ago(denial.at)}</small>
      </header>
      {origin}
      <div class="card-body" tabIndex={0}>
        <Subject denial={denial} />
      </div>
      <fieldset disabled={busy}>
        {denial.question && !denial.options ? (
          <Form submit={(field) => settle("retry", field("value"))}>
            <input name="value" aria-label={t("Your answer")} autocomplete="off" />
            <div class="actions">
              {dismiss}
              <Button kind="primary" type="submit">
                {t("Answer")}
              </Button>
            </div>
          </Form>
        ) : (
          <div class={denial.options ? "actions options" : "actions"}>
            {denial.options?.map((value, i) => (
              <Button
                key={i}
                kind={plan && i === 0 ? "primary" : undefined}
                onClick={() => run(() => settle("retry", value))}
              >
                {plan ? fromServer(value) : withoutColours(value)}
              </Button>
            ))}
            {dismiss}
            {canRetry(denial) && (
              <Button kind="primary" onClick={() => run(() => settle("retry"))}>
                {t("Allow and retry")}
              </Button>
            )}
          </div>
        )}
      </fieldset>
    </article>
  );
}
