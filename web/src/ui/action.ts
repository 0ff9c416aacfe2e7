import { useState } from "preact/hooks";
import { attempt } from "../state/notices";

/** Runs one action at a time and reports its failure. */
export function useAction(): [busy: boolean, run: (action: () => Promise<unknown>) => Promise<void>] {
  const [busy, setBusy] = useState(false);
  async function run(action: () => Promise<unknown>) {
    if (busy) return;
    setBusy(true);
    await attempt(action());
    setBusy(false);
  }
  return [busy, run];
}
