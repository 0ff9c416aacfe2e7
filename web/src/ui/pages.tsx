import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { t } from "../i18n";
import { More } from "./button";
import { Await, useLoad } from "./load";

interface PagesProps<Page> {
  read(cursor: string | undefined, signal: AbortSignal): Promise<Page>;
  /** The pages are read again when this changes. */
  version?: unknown;
  children(pages: Page[]): ComponentChildren;
}

/** The first page of a list, and a button for the next. */
export function Pages<Page extends { nextCursor?: string }>({ read, version, children }: PagesProps<Page>) {
  const [wanted, setWanted] = useState(1);
  const kept = useMemo<Page[]>(() => [], [version]);
  async function fill(signal: AbortSignal) {
    while (kept.length === 0 || (kept.length < wanted && kept.at(-1)?.nextCursor)) {
      kept.push(await read(kept.at(-1)?.nextCursor, signal));
    }
    return [...kept];
  }
  const loaded = useLoad(fill, [kept, wanted]);
  return (
    <Await loaded={loaded}>
      {(pages) => (
        <>
          {children(pages)}
          {pages.at(-1)?.nextCursor && <ShowOlder onClick={() => setWanted(pages.length + 1)} />}
        </>
      )}
    </Await>
  );
}

export function ShowOlder({ onClick }: { onClick(): unknown }) {
  return <More onClick={onClick}>{t("Show older")}</More>;
}
