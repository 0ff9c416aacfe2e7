// The server's time. Deadlines and dates come from its clock, and this device's may be minutes off.
import { signal } from "@preact/signals";

const aheadMs = signal(0);

/** A component that calls this is drawn again when the estimate is corrected. */
export const serverNow = () => Date.now() + aheadMs.value;

/**
 * Learns from a response that has just come. Its date was taken after the request left, and cut to whole seconds.
 * That bounds the difference of the clocks, and the estimate moves no further than it must.
 */
export function learnTime({ headers }: Response, askedAt: number) {
  const date = Date.parse(headers.get("Date") ?? "");
  const mayBeCached = !headers.get("Cache-Control")?.includes("no-store");
  if (mayBeCached || Number.isNaN(date)) return;
  aheadMs.value = Math.min(Math.max(aheadMs.peek(), date - Date.now()), date + 1000 - askedAt);
}
