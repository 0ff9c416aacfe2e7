import type { Lane } from "../api/types";
import { attempt } from "../state/notices";
import type { RowDraft } from "./edit";
import type { QueueRow } from "./queue";
import type { OpenSession } from "./session";

/** What can be done to a row. Each takes effect at once or, while an edit is open, becomes part of it. */
export function changesTo({ queue, edit }: OpenSession, row: QueueRow) {
  const { id } = row;
  const either = (now: () => Promise<unknown>, drafted: () => void) =>
    attempt(edit.state.value ? edit.select(id).then(drafted) : now());
  const patch = (change: Partial<RowDraft>) => () => edit.patch(id, change);
  const position = () => edit.rows.value.findIndex((other) => other.id === id);
  return {
    edit: () => attempt(edit.select(id)),
    setLane: (lane: Lane) => either(() => queue.do({ type: "lane", id, lane }), patch({ lane })),
    toggleHold: () => either(() => queue.do({ type: "hold", id, paused: !row.paused }), patch({ paused: !row.paused })),
    remove: () => either(() => queue.remove(id), patch({ removed: !row.removed })),
    step: (direction: -1 | 1) =>
      either(
        () => queue.do({ type: "reorder", id, direction }),
        () => edit.move(id, position() + direction),
      ),
    moveTo(wanted: number) {
      const index = Math.max(wanted, queue.rows.value.findLastIndex((other) => other.inFlight) + 1);
      return either(
        () => queue.do({ type: "move", id, index }),
        () => edit.move(id, index),
      );
    },
  };
}
