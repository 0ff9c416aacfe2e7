import type { Session, SessionPatch } from "../api/types";
import { ModelPicker, ModePicker, ThinkingPicker } from "../composer/pickers";
import { t } from "../i18n";
import { dollars } from "../i18n/format";
import { update } from "../model/actions";
import type { OpenSession } from "../model/session";
import { attempt } from "../state/notices";
import { BudgetUse } from "./budget";

/** A session's mode, model and thinking level, and what it has used. */
export function Tuning({ session }: { session: OpenSession }) {
  const info = session.info.value;
  if (!info) return null;
  const change = (patch: SessionPatch) => attempt(update(session.id, patch));
  return (
    <>
      <ModePicker mode={info.mode} onPick={(mode) => change({ mode })} />
      <ModelPicker offers={session.offers} chosen={info.model} onPick={(model) => change({ model })} />
      <ThinkingPicker offers={session.offers} chosen={info.thinking} onPick={(thinking) => change({ thinking })} />
      <Usage stats={info.stats} />
      <BudgetUse session={info} />
    </>
  );
}

function Usage({ stats: { contextTokens, contextWindow, cost } }: Pick<Session, "stats">) {
  const used = `${Math.round((100 * contextTokens) / contextWindow)}%`;
  const context = t("Context: {0} of {1} tokens", contextTokens, contextWindow);
  return (
    <span class="usage">
      {contextWindow > 0 && (
        <span title={context}>
          <span class="ring" role="img" aria-label={context} style={{ "--used": used }} />
          {used}
        </span>
      )}
      {(contextWindow > 0 || cost > 0) && <span title={t("Cost")}>{dollars(cost)}</span>}
    </span>
  );
}
