import { batch, signal } from "@preact/signals";
import { get, messageOf, outcomeUnknown, post, randomId, sessionPath } from "../api/http";
import type { Control, Operation, QueueView, Retrieved, Row, RowView, Staged } from "../api/types";
import { t } from "../i18n";
import { serial } from "../lib/serial";
import { dismiss, notify } from "../state/notices";
import type { Draft } from "./draft";

export interface QueueRow extends RowView {
  /** A preview, unless the row is being edited. */
  text: string;
  /** Saving the open edit will remove it. */
  removed?: boolean;
}

/** A session's queue as its stream reports it. Nothing changes here until the server has stored it. */
export class Queue {
  readonly view = signal<QueueView>();
  readonly rows = signal<QueueRow[]>([]);

  private readonly inTurn = serial();
  /** Kept after a failure: the rows may have left the queue, and a repeat returns them. */
  private retrievalKey = randomId();
  private retrieving = false;
  private retrievalUnknown = false;

  constructor(
    readonly sessionId: string,
    private readonly draft: Draft,
  ) {}

  path = (...parts: string[]) => sessionPath(this.sessionId, ...parts);

  apply({ queue, steering = [], followUp = [] }: Control) {
    if (!queue) return;
    const [steers, followUps] = [steering.values(), followUp.values()];
    batch(() => {
      this.view.value = queue;
      this.rows.value = queue.rows.map((row) => ({
        ...row,
        text: (row.lane === "steer" ? steers : followUps).next().value ?? "",
      }));
    });
  }

  do(operation: Operation) {
    const request = { version: 1, requestId: randomId(), operation };
    return this.inTurn(() => post(`${this.path("queue")}?snapshot=none`, request));
  }

  whole = (id: string) => get<Row>(this.path("queue", "rows", id));

  requeue = (rowIds: string[], key?: string) => post<Staged>(this.path("requeue"), { rowIds }, key);

  async remove(id: string) {
    const behind = this.rows.value.slice(this.rows.value.findIndex((row) => row.id === id) + 1);
    await this.do({ type: "remove", id });
    notify({ text: t("Row removed."), undo: () => this.putBack(id, new Set(behind.map((row) => row.id))) });
  }

  /** Queues a removed row again, ahead of the rows that were behind it. */
  private async putBack(removedId: string, behind: Set<string>) {
    const [id] = (await this.requeue([removedId])).rowIds;
    const index = this.rows.value
      .filter((row) => row.id !== id)
      .findIndex((row) => behind.has(row.id) && !row.inFlight);
    if (index >= 0) await this.do({ type: "move", id, index });
  }

  get retrievable() {
    return this.retrievalUnknown || this.draft.isSending || this.rows.value.some((row) => !row.inFlight);
  }

  /** Moves the waiting rows into the composer, after what is typed there. */
  async retrieve() {
    if (this.retrieving) return;
    this.retrieving = true;
    try {
      await this.draft.delivered(); // a message on its way comes back too
      const taken = await post<Retrieved>(this.path("clear_queue"), {}, this.retrievalKey);
      this.retrievalKey = randomId();
      this.retrievalUnknown = false;
      this.receive(taken);
    } catch (error) {
      this.retrievalUnknown = outcomeUnknown(error);
      this.draft.notice.value = t("The queue could not be taken back. {0}", messageOf(error));
    } finally {
      this.retrieving = false;
    }
  }

  private receive({ steering, followUp, images = [], rowIds = [] }: Retrieved) {
    if (rowIds.length === 0) return;
    const files = images.map(({ data, mimeType }) => {
      const bytes = Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0));
      return new File([bytes], mimeType.replace("/", "."), { type: mimeType });
    });
    const takeOut = this.draft.append([...steering, ...followUp].join("\n"), files);
    const notice = {
      text: t("{0} row|rows moved to the composer.", rowIds.length),
      undo: () => this.requeue(rowIds).then(takeOut),
    };
    notify(notice);
    this.draft.onSend.push(() => dismiss(notice)); // an undo after that would run the rows twice
  }
}
