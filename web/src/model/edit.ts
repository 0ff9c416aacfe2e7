// An edit lives in the page, so that it outlives a reload, a restart, a timeout and another tab's takeover.
// Each request carries the whole edit: as drafts while it is open, which keeps its rows from running, and then to save.
import { computed, signal } from "@preact/signals";
import { ApiError, randomId } from "../api/http";
import type { Lane, Operation } from "../api/types";
import { t } from "../i18n";
import { TabStore } from "../lib/tab-store";
import { notify } from "../state/notices";
import type { Draft } from "./draft";
import { arrange, idsOf, orderWith } from "./order";
import type { Queue, QueueRow } from "./queue";

/** What is not set here stays as it is stored, whoever changes it meanwhile. */
export interface RowDraft {
  text: string;
  /** The stored text that this one replaces. */
  base: string;
  lane?: Lane;
  paused?: boolean;
  removed?: boolean;
  withoutImages?: boolean;
  moved?: boolean;
  /** The row is longer than its preview and has yet to be read. What is typed meanwhile will follow it. */
  unread?: boolean;
  /** Someone else changed the stored text, and base is now theirs. */
  overtaken?: boolean;
}

interface State {
  id: string;
  selected: string;
  drafts: Record<string, RowDraft>;
  /** The order of all rows after the latest move. */
  order?: string[];
}

const renewEveryMs = 20_000;

function drafted<T extends QueueRow>(rows: T[], { drafts, order }: State): (T & Partial<RowDraft>)[] {
  const moved = new Set(Object.keys(drafts).filter((id) => drafts[id]?.moved));
  return (order ? arrange(rows, moved, order) : rows).map((row) => {
    const draft = drafts[row.id];
    return draft ? { ...row, ...draft, images: draft.withoutImages ? [] : row.images } : row;
  });
}

/** A row's draft before any change. */
function untouched({ text, truncated }: QueueRow): RowDraft {
  return truncated ? { text: "", base: "", unread: true } : { text, base: text, unread: false };
}

const previews = ({ text, truncated }: QueueRow, whole: string) =>
  truncated ? whole.startsWith(text.replace(/…$/, "")) : whole === text;

const savingRemoves = ({ text, images, removed }: QueueRow) => removed || !(text.trim() || images?.length);

function operation({ id, drafts, order }: State, open: boolean): Operation {
  const changes = Object.entries(drafts).map(
    ([id, { text, base, lane, paused, removed, moved, withoutImages, unread }]) => {
      const flags = { id, lane, paused, removed, moved, images: withoutImages ? [] : undefined };
      // Only a save names the text that it replaces. A draft that was refused for a conflict would let its row run.
      return text === base || unread ? flags : { ...flags, text, was: open ? undefined : base };
    },
  );
  return { type: "edit", editId: id, changes, order, open };
}

export class Edit {
  readonly state = signal<State>();
  /** The server has been asked to keep the rows, and the stream has not yet said that it does. */
  private readonly awaited = signal(false);
  /** How many requests that end the edit are under way. The stream may report their effect before their reply. */
  private readonly endings = signal(0);
  private readonly ownIds = signal<string[]>([]);

  /** Whether the server keeps this edit's rows from running. */
  readonly attached = computed(
    () => this.awaited.value || this.endings.value > 0 || this.queue.view.value?.editId === this.state.value?.id,
  );

  /** Whether the server's edit session is someone else's. */
  readonly elsewhere = computed(() => {
    const { editing, editId = "" } = this.queue.view.value ?? {};
    return Boolean(editing) && !this.ownIds.value.includes(editId);
  });

  /** The rows as they will run: as drafted while the server keeps them, and otherwise as they are stored. */
  readonly rows = computed(() => {
    const [stored, state] = [this.queue.rows.value, this.state.value];
    return state && this.attached.value ? drafted(stored, state) : stored;
  });

  private readonly saved: TabStore<State>;
  private rejoining = true;
  private renewedAt = 0;

  constructor(
    private readonly queue: Queue,
    private readonly composer: Draft,
  ) {
    this.saved = new TabStore(`edit:${queue.sessionId}`);
    this.set(this.saved.read());
    this.awaited.value = Boolean(this.state.value);
    this.saved.inherit((left) => {
      if (this.state.value) return false;
      this.set({ ...left, id: left.id ?? randomId() }); // an earlier pier stored no id
      this.rejoin();
      this.reconcile();
      return true;
    });
  }

  private set(state?: State) {
    if (state && !this.ownIds.value.includes(state.id)) this.ownIds.value = [...this.ownIds.value, state.id];
    if (!state) this.awaited.value = false;
    this.state.value = state;
    this.saved.write(state);
  }

  private update(id: string, change: Partial<RowDraft>, rest?: Partial<State>) {
    const state = this.state.value;
    const draft = state?.drafts[id];
    if (draft) this.set({ ...state, ...rest, drafts: { ...state.drafts, [id]: { ...draft, ...change } } });
  }

  get isChanged() {
    return Object.values(this.state.value?.drafts ?? {}).some(
      ({ text, base, removed, moved, withoutImages }) => text !== base || removed || moved || withoutImages,
    );
  }

  /** Says that the stream has begun anew, perhaps from a server that knows nothing of the edit. */
  rejoin() {
    this.rejoining = true;
  }

  /** Follows a report of the queue. */
  reconcile() {
    const view = this.queue.view.value;
    if (!view || this.endings.value > 0) return;
    if (view.editId === this.state.value?.id) this.awaited.value = false;
    this.rescue();
    this.followTexts();
    if (this.rejoining) this.renew();
    this.rejoining = false;
  }

  /** Moves what was typed for rows that have left the queue, or are leaving it, into the composer. */
  private rescue() {
    const state = this.state.value;
    if (!state) return;
    const waiting = new Set(this.queue.rows.value.flatMap((row) => (row.inFlight ? [] : row.id)));
    const entries = Object.entries(state.drafts);
    const kept = entries.filter(([id]) => waiting.has(id));
    if (kept.length === entries.length) return;
    for (const [id, { text, base }] of entries) {
      if (waiting.has(id) || text === base || !text.trim()) continue;
      this.composer.append(text);
      notify({ text: t("That row has left the queue. Your text is in the composer.") });
    }
    const selected = waiting.has(state.selected) ? state.selected : kept[0]?.[0];
    this.set(selected ? { ...state, selected, drafts: Object.fromEntries(kept) } : undefined);
  }

  /** Takes in texts that were saved meanwhile: by someone else, or by a save of this edit whose reply was lost. */
  private followTexts() {
    for (const row of this.queue.rows.value) {
      const draft = this.state.value?.drafts[row.id];
      if (!draft || draft.unread || previews(row, draft.base)) continue;
      if (draft.text === draft.base) {
        this.update(row.id, untouched(row));
        this.read().catch(() => {}); // the next renewal or the save reads it again
      } else if (draft.text === row.text) {
        this.update(row.id, { base: row.text });
      }
    }
  }

  /** Gives the server the drafts, which also moves its deadline. If that fails, the edit shows as interrupted. */
  renew() {
    if (!this.state.value) return;
    this.renewedAt = Date.now();
    if (!this.attached.value && !this.elsewhere.value) this.awaited.value = true;
    const send = async () => {
      if (this.state.value) await Promise.all([this.queue.send(operation(this.state.value, true)), this.read()]);
    };
    this.queue.inTurn(send).catch(() => {
      this.awaited.value = false;
    });
  }

  private async read() {
    for (const [id, { unread }] of Object.entries(this.state.value?.drafts ?? {})) {
      if (!unread) continue;
      const { text } = await this.queue.whole(id);
      const draft = this.state.value?.drafts[id];
      if (draft?.unread) this.update(id, { text: text + draft.text, base: text, unread: false });
    }
  }

  /** Opens a row at once, without waiting for the server, so that the next key reaches its field. */
  select(id: string, change: Partial<RowDraft> = {}, order?: string[]) {
    const row = this.queue.rows.value.find((row) => row.id === id);
    if (!row || row.inFlight) return;
    const state = this.state.value ?? { id: randomId(), selected: id, drafts: {} };
    const draft = { ...untouched(row), ...state.drafts[id], ...change };
    this.set({ ...state, selected: id, drafts: { ...state.drafts, [id]: draft }, order: order ?? state.order });
    this.renew();
  }

  move = (id: string, index: number) => this.select(id, { moved: true }, orderWith(this.rows.value, id, index));

  type(id: string, text: string) {
    this.update(id, { text });
    if (!this.elsewhere.value && (!this.attached.value || Date.now() - this.renewedAt > renewEveryMs)) this.renew();
  }

  /** Makes a request that ends the server's edit session, once every row of the edit has been read. */
  async ending(request: () => Promise<unknown>) {
    this.endings.value++;
    try {
      await this.queue.inTurn(() => this.read().then(request));
    } finally {
      this.endings.value--;
      this.reconcile();
    }
  }

  save = () =>
    this.ending(async () => {
      const [state, stored] = [this.state.value, this.queue.rows.value];
      if (!state) return;
      await this.queue.send(operation(state, false)).catch((error) => this.explain(error, state));
      this.keepChangesSince(state);
      const rows = drafted(stored, state);
      const gone = new Set(idsOf(rows.filter((row) => row.id in state.drafts && savingRemoves(row))));
      this.queue.offerBack(
        stored.filter(({ id }) => gone.has(id)),
        rows,
      );
    });

  /** What was changed while a save was on its way becomes the next edit. */
  private keepChangesSince(saved: State) {
    const { selected = "", drafts = {}, order } = this.state.value ?? {};
    const since = Object.entries(drafts)
      .filter(([id, draft]) => draft !== saved.drafts[id])
      .map(([id, draft]) => [id, { ...draft, base: saved.drafts[id]?.text ?? draft.base }] as const);
    if (since.length === 0) return this.set();
    this.set({ id: randomId(), selected, drafts: Object.fromEntries(since), order });
    this.awaited.value = true;
    this.renew();
  }

  /** Rethrows a refusal. If its cause is that a row was changed elsewhere, that row first shows both texts. */
  private async explain(error: unknown, { drafts }: State) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    for (const [id, { text, base }] of Object.entries(drafts)) {
      const stored = text === base ? base : (await this.queue.whole(id)).text;
      if (stored === base || stored === text) continue;
      this.update(id, { base: stored, overtaken: true }, { selected: id });
      throw new Error(t("This row was changed elsewhere. Compare the two, then save again."));
    }
    throw error;
  }

  /** Ends the edit of rows that have been taken out of the queue, and returns them as it had them. */
  takeOver<T extends QueueRow>(rows: T[]): (T & Partial<RowDraft>)[] {
    const state = this.state.value;
    if (!state) return rows;
    const taken = new Set(rows.map(({ id }) => id));
    // A row that had left before is still to be rescued.
    const rest = Object.entries(state.drafts).filter(([id]) => !taken.has(id));
    this.set(rest.length > 0 ? { ...state, drafts: Object.fromEntries(rest) } : undefined);
    return drafted(rows, state).filter(({ removed }) => !removed);
  }

  async cancel() {
    const editId = this.state.value?.id;
    if (!editId || this.endings.value > 0) return;
    this.set();
    await this.queue.do({ type: "edit", editId }).catch((error) => {
      this.ownIds.value = this.ownIds.value.filter((id) => id !== editId); // the page then offers “End that edit” for it
      throw error;
    });
  }

  /** Ends the edit that someone else has open. Their page keeps what they typed. */
  endOther = () => this.queue.do({ type: "edit-cancel" });
}
