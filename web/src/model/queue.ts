import { batch, signal } from "@preact/signals";
import { get, post, randomId, sessionPath } from "../api/http";
import { postOnce } from "../api/once";
import type { Control, Operation, QueueView, Row, RowView, Staged } from "../api/types";
import { t } from "../i18n";
import { serial } from "../lib/serial";
import { notify } from "../state/notices";
import { idsOf, place } from "./order";

export interface QueueRow extends RowView {
  /** A preview, unless the row is being edited. */
  text: string;
  /** Saving the open edit will remove it. */
  removed?: boolean;
}

/** Gives each row its text: the nth of a lane has the nth of that lane's list. */
export function withTexts<T extends { lane: string }>(rows: T[], steering: string[], followUp: string[]) {
  const [steers, followUps] = [steering.values(), followUp.values()];
  return rows.map((row) => ({ ...row, text: (row.lane === "steer" ? steers : followUps).next().value ?? "" }));
}

/** Applies an operation to a session's queue. Repeating it under the same requestId takes effect once. */
export const operate = (sessionId: string, operation: Operation, requestId = randomId()) =>
  post(`${sessionPath(sessionId, "queue")}?snapshot=none`, { version: 1, requestId, operation });

const longestQuoted = 40;

/** A session's queue as its stream reports it. Nothing changes here until the server has stored it. */
export class Queue {
  readonly view = signal<QueueView>();
  readonly rows = signal<QueueRow[]>([]);

  /** Changes reach the server in the order in which they were asked for. */
  readonly inTurn = serial();
  /** The order of the rows, with those that this tab took out still in it, so that they can be put back in any order. */
  private places: string[] = [];
  private readonly removing = new Set<string>();

  constructor(readonly sessionId: string) {}

  path = (...parts: string[]) => sessionPath(this.sessionId, ...parts);

  apply({ queue, steering = [], followUp = [] }: Control) {
    if (!queue) return;
    batch(() => {
      this.view.value = queue;
      this.rows.value = withTexts(queue.rows, steering, followUp);
    });
  }

  do = (operation: Operation) => this.inTurn(() => this.send(operation));

  /** Sends at once. Call it only within inTurn. */
  send = (operation: Operation) => operate(this.sessionId, operation);

  whole = (id: string) => get<Row>(this.path("queue", "rows", id));

  /** Queues copies of past rows. A key makes that happen once for all tabs. */
  requeue = (rowIds: string[], key?: string) =>
    key ? post<Staged>(this.path("requeue"), { rowIds }, key) : postOnce<Staged>(this.path("requeue"), { rowIds });

  async remove(row: QueueRow) {
    if (this.removing.has(row.id)) return;
    const before = this.rows.value;
    this.removing.add(row.id);
    await this.do({ type: "remove", id: row.id }).finally(() => this.removing.delete(row.id));
    this.offerBack([row], before);
  }

  /** Says that rows were removed from among others, with an undo. */
  offerBack(removed: QueueRow[], before: QueueRow[]) {
    const [first] = removed;
    if (!first) return;
    const quoted = first.text.length > longestQuoted ? `${first.text.slice(0, longestQuoted)}…` : first.text;
    const text = removed.length > 1 ? t("{0} rows removed.", removed.length) : t("Row removed. {0}", quoted);
    const putBack = this.wayBack(idsOf(removed), idsOf(before));
    const undo = () =>
      putBack().catch((error) => {
        notify({ text, undo });
        throw error;
      });
    notify({ text, undo });
  }

  /** Returns a function that puts rows back where they stood in order, once however often it is called. */
  wayBack(rowIds: string[], order: string[]) {
    const present = new Set(order);
    this.places = place(order, new Set(this.places.filter((id) => !present.has(id))), this.places);
    return () =>
      this.inTurn(async () => {
        const copies = await post<Staged>(this.path("requeue"), { rowIds, order: this.places }, `back-${rowIds[0]}`);
        const renamed = new Map(rowIds.map((id, i) => [id, copies.rowIds[i]]));
        this.places = [...new Set(this.places.map((id) => renamed.get(id) ?? id))];
      });
  }
}
