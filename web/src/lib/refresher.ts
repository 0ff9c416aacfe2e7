import { retryLater } from "./retry";

/**
 * Wraps a read so that one runs at a time, and asking during it reads once more.
 * A read that throws is tried again in the background: whoever asked does not wait for that, and sees no failure.
 */
export function refresher(read: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let stale = false;
  let failures = 0;
  let retry: ReturnType<typeof retryLater>;
  async function run() {
    while (stale) {
      stale = false;
      clearTimeout(retry);
      await read().then(
        () => {
          failures = 0;
        },
        (error) => {
          retry = retryLater(error, failures++, refresh);
        },
      );
    }
    running = undefined;
  }
  function refresh() {
    stale = true;
    running ??= run();
    return running;
  }
  return refresh;
}
