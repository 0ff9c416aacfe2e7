import { useState } from "preact/hooks";

/** The start of a list that would take long to draw whole, how much is left, and a function that shows more. */
export function usePortion<T>(items: T[], atFirst: number) {
  const [most, setMost] = useState(atFirst);
  return { shown: items.slice(0, most), left: Math.max(0, items.length - most), more: () => setMost(most * 4) };
}
