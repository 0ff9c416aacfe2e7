import type { QueueRow } from "./queue";

/** A drafted move. It names a neighbour, because indexes shift as rows are delivered. */
export interface Move {
  id: string;
  /** The row that it follows. Without one it is first. */
  after?: string;
}

/** Applies moves in turn, and returns the rows' order and the index that each move came to. */
export function arrange(committed: QueueRow[], moves: Move[]) {
  const rows = [...committed];
  const steps: { id: string; index: number }[] = [];
  const locked = rows.findLastIndex((row) => row.inFlight) + 1;
  for (const { id, after } of moves) {
    const from = rows.findIndex((row) => row.id === id);
    if (from < locked) continue;
    const moved = rows.splice(from, 1);
    const index = Math.max(locked, rows.findIndex((row) => row.id === after) + 1);
    rows.splice(index, 0, ...moved);
    steps.push({ id, index });
  }
  return { rows, steps };
}
