import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../api/http";
import { t } from "../i18n";

export interface Loaded<T> {
  value?: T;
  error?: string;
  reload(): void;
}

/** Reads a value whenever a dependency changes. The last one stays until the next arrives. */
export function useLoad<T>(read: () => Promise<T> | undefined, dependencies: unknown[], delayMs = 0): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    const timer = setTimeout(async () => {
      try {
        const value = await read();
        if (wanted) setState({ value });
      } catch (error) {
        if (wanted) setState({ error: messageOf(error) });
      }
    }, delayMs);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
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
