import type { Lane } from "../api/types";
import { t } from "../i18n";
import { attempt, notify } from "../state/notices";
import type { RowDraft } from "./edit";
import { orderWith } from "./order";
import type { QueueRow } from "./queue";
import type { OpenSession } from "./session";

/** What can be done to a row. Each takes effect at once or, while an edit is open, becomes part of it. */
export function changesTo({ queue, edit }: OpenSession, row: QueueRow) {
  const { id } = row;
  function either(now: () => Promise<unknown>, drafted: () => void) {
    if (edit.elsewhere.value) return notify({ text: t("The queue is being edited elsewhere."), error: true });
    return edit.state.value ? drafted() : attempt(now());
  }
  const patch = (change: Partial<RowDraft>) => () => edit.select(id, change);
  const indexOf = (wanted: string) => edit.rows.value.findIndex((other) => other.id === wanted);
  const moveTo = (index: number) =>
    either(
      () => queue.do({ type: "edit", changes: [{ id, moved: true }], order: orderWith(queue.rows.value, id, index) }),
      () => edit.move(id, index),
    );
  return {
    edit: () => edit.select(id),
    setLane: (lane: Lane) => either(() => queue.do({ type: "lane", id, lane }), patch({ lane })),
    toggleHold: () => either(() => queue.do({ type: "hold", id, paused: !row.paused }), patch({ paused: !row.paused })),
    remove: () => either(() => queue.remove(row), patch({ removed: !row.removed })),
    step: (direction: -1 | 1) =>
      either(
        () => queue.do({ type: "reorder", id, direction }),
        () => edit.move(id, indexOf(id) + direction),
      ),
    moveTo,
    takePlaceOf: (other: string) => moveTo(indexOf(other)),
  };
}
