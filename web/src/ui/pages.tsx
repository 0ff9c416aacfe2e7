import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { t } from "../i18n";
import { Await, useLoad } from "./load";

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
