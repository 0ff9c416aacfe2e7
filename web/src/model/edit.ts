// An edit lives in the page, and the server's edit session only keeps its rows from running.
// Saving replays it, so it outlives a reload, a restart, a timeout and another tab's takeover.
import { computed, signal } from "@preact/signals";
import { ApiError, randomId } from "../api/http";
import type { Lane, Operation } from "../api/types";
import { t } from "../i18n";
import { serial } from "../lib/serial";
import { recall, store } from "../lib/stored";
import { notify } from "../state/notices";
import type { Draft } from "./draft";
import { arrange, type Move } from "./order";
import type { Queue, QueueRow } from "./queue";

export interface RowDraft {
  text: string;
  lane: Lane;
  paused: boolean;
  removed: boolean;
  withoutImages?: boolean;
  /** The stored text that this one replaces. */
  base: string;
  /** Someone else changed the stored text, and base is now theirs. */
  overtaken?: boolean;
}

interface State {
  tab: string;
  selected: string;
  drafts: Record<string, RowDraft>;
  moves: Move[];
}

/** Names this tab across reloads. */
window.name ||= randomId();

const touchEveryMs = 20_000;

export class Edit {
  readonly state = signal<State>();
  /** Whether the server's edit session is this one. */
  readonly attached = signal(false);

  /** The rows as they would be if the edit were saved. */
  readonly rows = computed(() => {
    const [committed, state] = [this.queue.rows.value, this.state.value];
    if (!state) return committed;
    return arrange(committed, state.moves).rows.map((row): QueueRow => {
      const draft = state.drafts[row.id];
      if (!draft || row.inFlight) return row;
      const { text, lane, paused, removed, withoutImages } = draft;
      return { ...row, text, lane, paused, removed, images: withoutImages ? [] : row.images };
    });
  });

  private readonly inTurn = serial();
  private readonly key: string;
  private reported?: { editing?: string };
  private saving = false;
  /** The row last sent to the server. The stream can report it before it has a draft here. */
  private pinned?: string;
  private touchedAt = 0;

  constructor(
    private readonly queue: Queue,
    private readonly composer: Draft,
  ) {
    this.key = `edit:${queue.sessionId}`;
  }

  private set(state?: State) {
    this.state.value = state;
    store(this.key, state);
    if (!state) this.attached.value = false;
  }

  private update(change: (state: State) => Partial<State>) {
    const state = this.state.value;
    if (state) this.set({ ...state, ...change(state) });
  }

  /** Follows a report of the queue. */
  reconcile() {
    const [before, editing] = [this.reported, this.queue.view.value?.editing];
    this.reported = { editing };
    if (!before) this.restore(editing);
    const drafts = this.state.value?.drafts;
    if (!drafts || this.saving) return;
    const own = (id?: string) => id !== undefined && (id in drafts || id === this.pinned);
    if (own(before?.editing) && !own(editing)) this.attached.value = false;
    this.rescue(drafts);
  }

  /** Takes up this tab's edit after a reload, or one that a closed tab left behind. */
  private restore(editing?: string) {
    const state = recall<State>(this.key);
    if (!state || (editing && state.tab !== window.name)) return;
    this.set({ ...state, tab: window.name });
    this.attached.value = Boolean(state.drafts[editing ?? ""]);
  }

  /** Moves what was typed for rows that have left the queue into the composer. */
  private rescue(drafts: State["drafts"]) {
    const present = new Set(this.queue.rows.value.map((row) => row.id));
    const entries = Object.entries(drafts);
    const kept = entries.filter(([id]) => present.has(id));
    if (kept.length === entries.length) return;
    for (const [id, { text, base }] of entries) {
      if (present.has(id) || text === base) continue;
      this.composer.append(text);
      notify({ text: t("That row has left the queue. Your text is in the composer.") });
    }
    const first = kept[0]?.[0];
    if (!first) return this.set();
    this.update(({ selected }) => ({
      drafts: Object.fromEntries(kept),
      selected: present.has(selected) ? selected : first,
    }));
  }

  /** Makes a row the selected one of the server's edit session, which it opens if need be. */
  private async pin(id: string) {
    this.pinned = id;
    this.touchedAt = Date.now();
    if (this.attached.value) {
      try {
        return await this.queue.do({ type: "edit-select", id });
      } catch (error) {
        if (!(error instanceof ApiError && error.status === 409) || this.queue.view.value?.editing) throw error;
      }
    }
    await this.queue.do({ type: "edit-begin", id });
    this.attached.value = true;
  }

  private async include(id: string) {
    if (this.state.value?.drafts[id]) return this.update(() => ({ selected: id }));
    const { text, lane, paused } = await this.queue.whole(id);
    await this.pin(id);
    const { drafts, moves = [] } = this.state.value ?? {};
    const draft = { text, base: text, lane, paused, removed: false };
    this.set({ tab: window.name, selected: id, drafts: { ...drafts, [id]: draft }, moves });
  }

  select = (id: string) => this.inTurn(() => this.include(id));

  /** Changes a row that is part of the edit. */
  patch(id: string, change: Partial<RowDraft>) {
    this.update(({ drafts }) => ({ drafts: { ...drafts, ...(drafts[id] && { [id]: { ...drafts[id], ...change } }) } }));
    // Typing counts as use, so the server's deadline moves. If this fails, saving begins anew.
    if (this.attached.value && Date.now() - this.touchedAt > touchEveryMs)
      this.inTurn(() => this.pin(id)).catch(() => {});
  }

  move(id: string, index: number) {
    const others = this.rows.value.filter((row) => row.id !== id);
    const move = { id, after: others[Math.min(index, others.length) - 1]?.id };
    this.update(({ moves }) => ({ moves: [...(moves.at(-1)?.id === id ? moves.slice(0, -1) : moves), move] }));
  }

  save = () =>
    this.inTurn(async () => {
      const state = this.state.value;
      if (!state) return;
      this.saving = true;
      try {
        await this.replay(state);
        this.set();
      } finally {
        this.saving = false;
      }
      const removed = Object.keys(state.drafts).filter((id) => state.drafts[id]?.removed);
      if (removed.length > 0) notify({ text: t("Row removed."), undo: () => this.queue.requeue(removed) });
    });

  private async replay({ drafts, moves }: State) {
    for (const [id, draft] of Object.entries(drafts)) {
      await this.pin(id);
      await this.queue.do({ type: "edit-patch", patch: await this.patchFor(id, draft) });
    }
    for (const step of arrange(this.queue.rows.value, moves).steps) {
      await this.pin(step.id);
      await this.queue.do({ type: "move", ...step });
    }
    await this.queue.do({ type: "edit-save" });
  }

  private async patchFor(id: string, draft: RowDraft): Promise<Operation["patch"]> {
    const { text, base, lane, paused, removed, withoutImages } = draft;
    const flags = { lane, paused, removed, images: withoutImages ? [] : undefined };
    if (text === base) return flags;
    const stored = (await this.queue.whole(id)).text;
    if (stored === base || stored === text) return { ...flags, text };
    this.patch(id, { base: stored, overtaken: true });
    this.update(() => ({ selected: id }));
    throw new Error(t("This row was changed elsewhere. Compare the two, then save again."));
  }

  cancel = () =>
    this.inTurn(async () => {
      if (this.attached.value) await this.queue.do({ type: "edit-cancel" });
      this.set();
    });

  /** Ends the edit that someone else has open. Their page keeps what they typed. */
  endOther = () => this.queue.do({ type: "edit-cancel" });
}
