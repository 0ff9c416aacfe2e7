/**
 * Wraps a read so that one runs at a time, and asking during it reads once more.
 * Failures are dropped: a lost link is shown elsewhere, and its return asks again.
 */
export function refresher(read: () => Promise<void>): () => Promise<void> {
  let running: Promise<void> | undefined;
  let stale = false;
  async function run() {
    while (stale) {
      stale = false;
      await read().catch(() => {});
    }
    running = undefined;
  }
  return () => {
    stale = true;
    running ??= run();
    return running;
  };
}
