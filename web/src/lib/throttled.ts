/** Wraps an action so that it runs at once, and then at most once a period for as long as it is asked for. */
export function throttled(periodMs: number, action: () => void): () => void {
  let resting = false;
  let asked = false;
  function run() {
    resting = asked;
    if (!asked) return;
    asked = false;
    setTimeout(run, periodMs);
    action();
  }
  return () => {
    asked = true;
    if (!resting) run();
  };
}
