import { rest } from "../lib/rest";
import { useLoad } from "../ui/load";

const everyMs = 2000;

/** Reads a value again and again, one read at a time, while the page is in view. */
export function usePoll<T>(read: (signal: AbortSignal) => Promise<T>, dependencies: unknown[]) {
  const loaded: ReturnType<typeof useLoad<T>> = useLoad(async (signal) => {
    try {
      return await read(signal);
    } finally {
      rest(everyMs)
        .then(inView)
        .then(() => signal.aborted || loaded.reload());
    }
  }, dependencies);
  return loaded;
}

/** Waits until the page is in view. A hidden tab asks nothing, as a browser has few connections for each host. */
export async function inView() {
  if (document.hidden)
    await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
}
