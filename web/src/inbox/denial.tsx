import type { Denial } from "../api/types";
import { fromServer, t } from "../i18n";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer } from "../ui/focus";
import { Steady } from "../ui/steady";
import { Card } from "./card";
import { settle } from "./replies";
import { Call, Plan, Why } from "./subject";

/** pier can run a command of pi's own shell again, and no other call. */
const canRetry = ({ tool, where }: Denial) => tool === "bash" && where !== "extension";

function DeniedCall({ denial }: { denial: Denial }) {
  return (
    <>
      <Why lines={denial.why ?? ""} />
      {canRetry(denial) && denial.where !== "sandbox" && (
        <p class="why">{t("The whole line runs outside the sandbox, with your logins.")}</p>
      )}
      <Call tool={denial.tool} text={denial.detail || denial.preview} />
      {!canRetry(denial) && <small>{t("Only the agent can make this call. Ask it to try again.")}</small>}
    </>
  );
}

/** A call or a plan that nobody answered in time. */
export function DenialCard({ denial }: { denial: Denial }) {
  const { sessionId, tool, at, question, detail = "", options } = denial;
  const [busy, run] = useAction();
  function choose(how: "retry" | "dismiss", value?: string) {
    backToComposer();
    return run(() => settle(denial, how, value));
  }

  const title = question ? t("This plan still waits for an answer") : t("Nobody answered, so {0} was denied", tool);
  return (
    <Card sessionId={sessionId} icon="clock" title={title} at={at}>
      {question ? <Plan text={detail} /> : <DeniedCall denial={denial} />}
      <Steady class={options && "options"} disabled={busy}>
        {options?.map((value, i) => (
          <Button key={i} kind={i === 0 ? "primary" : undefined} onClick={() => choose("retry", value)}>
            {fromServer(value)}
          </Button>
        ))}
        <Button onClick={() => choose("dismiss")}>{t("Dismiss")}</Button>
        {canRetry(denial) && (
          <Button kind="primary" onClick={() => choose("retry")}>
            {t("Allow and retry")}
          </Button>
        )}
      </Steady>
    </Card>
  );
}
