const firstWaitMs = 500;
const longestWaitMs = 10_000;

/** Whether a request failed for want of an answer or of a working server, and was not refused. */
function mayPass(error: unknown) {
  const status = error instanceof Error && "status" in error ? Number(error.status) : Number.NaN;
  return status === 0 || status === 408 || status === 429 || status >= 500;
}

/** Sets the timer for another try of a read that has failed so many times before, if one can help. */
export const retryLater = (error: unknown, failures: number, again: () => unknown) =>
  mayPass(error) ? setTimeout(again, Math.min(longestWaitMs, firstWaitMs * 2 ** failures)) : undefined;
