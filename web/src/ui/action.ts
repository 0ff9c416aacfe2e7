import { useRef, useState } from "preact/hooks";
import { attempt } from "../state/notices";

/** Runs one action at a time and reports its failure. */
export function useAction(): [busy: boolean, run: (action: () => Promise<unknown>) => Promise<void>] {
  const [busy, once] = useOneAtATime();
  return [busy, async (action) => void (await once(() => attempt(action())))];
}

/** While the promise that one call returned is pending, further calls are dropped. */
export function useOneAtATime(): [busy: boolean, once: (call: () => unknown) => unknown] {
  const pending = useRef(false); // state would be stale for two calls within one frame
  const [busy, setBusy] = useState(false);
  function mark(now: boolean) {
    pending.current = now;
    setBusy(now);
  }
  function once(call: () => unknown) {
    if (pending.current) return;
    const result = call();
    if (!(result instanceof Promise)) return result;
    mark(true);
    return result.finally(() => mark(false));
  }
  return [busy, once];
}
