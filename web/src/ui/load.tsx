import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../api/http";
import { t } from "../i18n";
import { attempt } from "../state/notices";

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

interface PagesProps<Page> {
  read(cursor?: string): Promise<Page>;
  /** The pages are read again when this changes. */
  version?: unknown;
  delayMs?: number;
  children(pages: Page[]): ComponentChildren;
}

/** The first page of a list, and a button for the next. */
export function Pages<Page extends { nextCursor?: string }>({ read, version, delayMs, children }: PagesProps<Page>) {
  const [wanted, setWanted] = useState(1);
  const loaded = useLoad(
    async () => {
      const pages = [await read()];
      while (pages.length < wanted && pages.at(-1)?.nextCursor) pages.push(await read(pages.at(-1)?.nextCursor));
      return pages;
    },
    [version, wanted],
    delayMs,
  );
  return (
    <Await loaded={loaded}>
      {(pages) => (
        <>
          {children(pages)}
          {pages.at(-1)?.nextCursor && (
            <button type="button" class="more" onClick={() => setWanted(pages.length + 1)}>
              {t("Show older")}
            </button>
          )}
        </>
      )}
    </Await>
  );
}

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
