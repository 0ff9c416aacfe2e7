import { useMemo } from "preact/hooks";
import type { Budget, Session } from "../api/types";
import { t } from "../i18n";
import { dollars, duration, timeSince } from "../i18n/format";

/** A limit is usually a round time. */
function span(ms: number) {
  if (ms % 3_600_000 === 0 && ms > 0) return t("{0}h", ms / 3_600_000);
  return ms % 60_000 === 0 && ms > 0 && ms < 3_600_000 ? t("{0}m", ms / 60_000) : duration(ms);
}

export const limitsOf = ({ cost, timeMs }: Budget) =>
  [cost && dollars(cost), timeMs && span(timeMs)].filter(Boolean).join(" · ");

/** How much of each limit is used. Between the server's reports, the time of a run is counted here. */
export function BudgetUse({ session }: { session: Session }) {
  const { budget: { cost, timeMs } = {}, budgetUsed = {}, status } = session;
  const reportedAt = useMemo(Date.now, [budgetUsed.timeMs, status, timeMs]);
  const usedMs = (budgetUsed.timeMs ?? 0) + (timeMs && status === "running" ? timeSince(reportedAt) : 0);
  const gauge = (used: number, limit: number, written: (amount: number) => string) => (
    <span>
      <meter value={used} max={limit} high={0.8 * limit} aria-label={t("Budget used")} />
      {written(used)} / {written(limit)}
    </span>
  );
  if (!cost && !timeMs) return null;
  return (
    <span class="budget" title={t("Budget used")}>
      {cost && gauge(budgetUsed.cost ?? 0, cost, dollars)}
      {timeMs && gauge(Math.min(usedMs, timeMs), timeMs, span)}
    </span>
  );
}
