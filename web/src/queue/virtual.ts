import {
  defaultRangeExtractor,
  elementScroll,
  observeElementOffset,
  observeElementRect,
  Virtualizer,
  type VirtualizerOptions,
} from "@tanstack/virtual-core";
import type { RefObject } from "preact";
import { useCallback, useLayoutEffect, useState } from "preact/hooks";

/** A list this short is drawn whole, so that the browser's search and screen readers find all of it. */
const drawnWhole = 100;

/** Says which rows of a long list are worth drawing. */
export function useVirtual(scroller: RefObject<HTMLElement | null>, rows: { id: string }[]) {
  const [, redraw] = useState({});
  const options: VirtualizerOptions<HTMLElement, HTMLElement> = {
    count: rows.length,
    getItemKey: useCallback((index: number) => rows[index]?.id ?? index, [rows]),
    getScrollElement: () => scroller.current,
    estimateSize: () => 38,
    initialRect: { width: 0, height: 400 },
    overscan: 8,
    rangeExtractor: (range) =>
      defaultRangeExtractor(range.count > drawnWhole ? range : { ...range, overscan: drawnWhole }),
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
    onChange: () => redraw({}),
  };
  const [virtualizer] = useState(() => new Virtualizer(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());

  const items = virtualizer.getVirtualItems();
  return {
    virtualizer,
    first: items[0]?.index ?? 0,
    count: items.length,
    above: items[0]?.start ?? 0,
    below: virtualizer.getTotalSize() - (items.at(-1)?.end ?? 0),
  };
}
