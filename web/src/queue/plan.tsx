import { useState } from "preact/hooks";
import { post } from "../api/http";
import type { Plan, Staged } from "../api/types";
import { t } from "../i18n";
import type { Queue } from "../model/queue";
import { PlanDialog } from "../plan/dialog";
import { notify } from "../state/notices";
import { Check } from "../ui/fields";

export function AddPlan({ queue, onClose }: { queue: Queue; onClose(): void }) {
  const [paused, setPaused] = useState(true);

  async function add(plan: Plan, key: string) {
    const { rowIds, skipped } = await post<Staged>(queue.path("stage"), { ...plan, paused }, key);
    const ticked = skipped?.length ? ` ${t("{0} ticked item|items left out.", skipped.length)}` : "";
    notify({ text: t("{0} row|rows added.", rowIds.length) + ticked });
  }

  return (
    <PlanDialog
      title={t("Add a plan")}
      action={t("Add to the queue")}
      keptAs={queue.sessionId}
      besides={paused}
      submit={add}
      onClose={onClose}
    >
      <Check label={t("Pause the queue, so that I can look first")} value={paused} onChange={setPaused} />
    </PlanDialog>
  );
}
