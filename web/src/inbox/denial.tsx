import type { ComponentChildren } from "preact";
import { post, sessionPath } from "../api/http";
import type { Denial } from "../api/types";
import { t } from "../i18n";
import { ago } from "../i18n/format";
import { refreshInbox } from "../state/server";
import { useAction } from "../ui/action";
import { Button } from "../ui/button";
import { backToComposer } from "../ui/focus";
import { Icon } from "../ui/icon";
import { Call } from "./call";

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
