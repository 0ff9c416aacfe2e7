import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { messageOf } from "../api/http";
import { t } from "../i18n";
import { retryLater } from "../lib/retry";

interface Loaded<T> {
  value?: T;
  error?: string;
  reload(): void;
}

/**
 * Reads a value whenever a dependency changes, and aborts the read before. The last value stays until the next arrives.
 * A failure that may pass is shown, and tried again.
 */
export function useLoad<T>(read: (signal: AbortSignal) => Promise<T> | undefined, dependencies: unknown[]): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  const [round, setRound] = useState(0);
  // A layout effect, so that the request does not wait for a paint.
  useLayoutEffect(() => {
    const reading = new AbortController();
    async function load(failures: number) {
      if (reading.signal.aborted) return;
      const outcome = await Promise.resolve(read(reading.signal)).then(
        (value) => ({ value }),
        (error) => {
          retryLater(error, failures, () => load(failures + 1));
          return { error: messageOf(error) };
        },
      );
      if (!reading.signal.aborted) setState(outcome);
    }
    load(0);
    return () => reading.abort();
  }, [...dependencies, round]);
  return { ...state, reload: () => setRound((n) => n + 1) };
}

export function Await<T>({ loaded, children }: { loaded: Loaded<T>; children: (value: T) => ComponentChildren }) {
  if (loaded.value !== undefined) return <>{children(loaded.value)}</>;
  if (!loaded.error) return <p class="placeholder">{t("Loading…")}</p>;
  return (
    <p class="placeholder" role="alert">
      {loaded.error}{" "}
      <button type="button" class="link" onClick={loaded.reload}>
        {t("Try again")}
      </button>
    </p>
  );
}
