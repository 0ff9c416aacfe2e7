// An order names rows and not places, because rows leave while a person is still deciding.
import type { QueueRow } from "./queue";

export const idsOf = (rows: { id: string }[]) => rows.map(({ id }) => id);

/** The order of the rows with one of them at another index. */
export function orderWith(rows: QueueRow[], id: string, index: number) {
  const order = idsOf(rows).filter((other) => other !== id);
  order.splice(Math.max(0, index), 0, id);
  return order;
}

/** Puts each placed id behind the nearest staying one that precedes it in order, or else first. */
export function place(staying: string[], placed: Set<string>, order: string[]): string[] {
  const behind = new Map<string, string[]>(staying.map((id) => [id, []]));
  const first: string[] = [];
  let group = first;
  for (const id of order) {
    if (placed.has(id)) group.push(id);
    else group = behind.get(id) ?? group;
  }
  return [...first, ...staying.flatMap((id) => [id, ...(behind.get(id) ?? [])])];
}

/** The rows as the server's edit operation arranges them: none passes a row in flight, or a steer that came since. */
export function arrange<T extends QueueRow>(rows: T[], moved: Set<string>, order: string[]): T[] {
  const known = new Set(order);
  let front = rows.findLastIndex((row) => row.inFlight) + 1;
  while (rows[front]?.lane === "steer" && !known.has(rows[front]?.id ?? "")) front++;
  const free = new Map(rows.slice(front).map((row) => [row.id, row]));
  const staying = [...free.keys()].filter((id) => !moved.has(id));
  return [...rows.slice(0, front), ...place(staying, moved, order).flatMap((id) => free.get(id) ?? [])];
}
