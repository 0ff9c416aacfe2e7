import type { QueueRow } from "../model/queue";

export interface Stretch {
  key: string;
  lane: QueueRow["lane"];
  rows: QueueRow[];
}

let keysMade = 0;

/**
 * Splits rows into stretches of one lane. A stretch keeps the key that one of its rows had before,
 * the favoured row's if it can, so that a field being typed in outlives changes around it.
 */
export function stretches(rows: QueueRow[], before: Stretch[], favoured?: string): Stretch[] {
  const result: Stretch[] = [];
  for (const row of rows) {
    const last = result.at(-1);
    if (last?.lane === row.lane) last.rows.push(row);
    else result.push({ key: "", lane: row.lane, rows: [row] });
  }
  const keyOf = new Map(before.flatMap(({ key, rows }) => rows.map(({ id }) => [id, key])));
  const taken = new Set<string>();
  const claim = (stretch: Stretch, key?: string) => {
    if (stretch.key || !key || taken.has(key)) return;
    stretch.key = key;
    taken.add(key);
  };
  for (const stretch of result)
    if (stretch.rows.some(({ id }) => id === favoured)) claim(stretch, keyOf.get(favoured ?? ""));
  for (const stretch of result) {
    for (const { id } of stretch.rows) claim(stretch, keyOf.get(id));
    claim(stretch, String(++keysMade));
  }
  return result;
}
