import { batch, computed, type Signal, signal } from "@preact/signals";
import { get, messageOf, sessionPath } from "../api/http";
import type { Chunk, CommandRun, CommandRuns, Message, MessagePage, Part } from "../api/types";
import { t } from "../i18n";
import { refresher } from "../lib/refresher";
import { rest } from "../lib/rest";
import { throttled } from "../lib/throttled";
import { ToolDraft } from "./tool-draft";

/** What the stream has said of a tool call whose result is not yet a message. */
interface Progress {
  output: string;
  state: "running" | "done" | "failed";
}

const pageSize = 40;
/** About a screenful, to be drawn soon. A whole page follows when the stream opens. */
const firstPageSize = 8;
/** A search's match may lie far up, and little of the way there is drawn. */
const seekingPageSize = 200;
/** A tab that is open all day drops what lies further up than this. It can be paged back in. */
const mostKept = 400;
/** Deltas arrive faster than anyone reads, so they are drawn this often. */
const drawEveryMs = 40;
/** A busy session stores its runs several times a second. */
const readCommandsEveryMs = 400;

/** A snippet is one line, with an ellipsis where it was cut. */
function isSourceOf(snippet: string) {
  const bare = (text: string) => text.replace(/[\s…]/g, "");
  const passage = bare(snippet);
  return ({ role, content }: Message) =>
    (role === "user" || role === "assistant") && bare(content.map((part) => part.text).join("")).includes(passage);
}

/** A session's messages: pages from its file, merged by key with what the stream says. */
export class Transcript {
  readonly messages = signal<Message[]>([]);
  /** The command rows that ran among them. pi's file has none. */
  readonly commands = signal<CommandRun[]>([]);
  /** The assistant's message that is being written. */
  readonly reply = signal<Message>();
  readonly toolDraft = new ToolDraft();
  readonly olderCursor = signal<string>();
  readonly loaded = signal(false);
  readonly error = signal<string>();
  /** Whether the reader is at the end, and wants to stay there. */
  readonly following = signal(true);
  /** The message that a search led to, and the words that were searched for. */
  readonly match = signal<{ key: string; words: string }>();
  /** Where the reader is, unless they follow: the first item in view, where it stood, and how far they had scrolled. */
  place?: { key: string; top: number; scrollTop: number };
  /** The first message that is not drawn, while the reader is far above the end. */
  readonly firstHidden = signal<string>();

  private readonly calls = new Map<string, Signal<Progress | undefined>>();
  private writing?: { key: string; parts: Map<string, Part> };
  private paging = false;
  /** The keys that were on show when the session's file changed. They may be gone, so the next page replaces them. */
  private doubted?: Set<string>;

  constructor(readonly sessionId: string) {}

  progress(callId: string): Signal<Progress | undefined> {
    const progress = this.calls.get(callId) ?? signal<Progress>();
    this.calls.set(callId, progress);
    return progress;
  }

  private page(before?: string, limit = this.loaded.peek() ? pageSize : firstPageSize) {
    return get<MessagePage>(sessionPath(this.sessionId, "messages"), { limit, before });
  }

  readonly refresh = refresher(async () => {
    const { doubted } = this;
    try {
      this.merge(await this.page(), doubted);
      if (this.doubted === doubted) this.doubted = undefined;
    } catch (error) {
      if (!this.loaded.value) this.error.value = messageOf(error);
      throw error;
    }
  });

  readonly readCommands = refresher(async () => {
    if (!this.loaded.peek()) return;
    const since = this.olderCursor.peek() && this.messages.peek()[0]?.timestamp;
    this.commands.value = (await get<CommandRuns>(sessionPath(this.sessionId, "commands"), { since })).commands;
    await rest(readCommandsEveryMs);
  });

  /** Follows a change of the session's file. A fork replaces the old one, with its later messages and its cursors. */
  reread() {
    this.doubted = new Set(this.messages.value.map(({ key }) => key));
    this.refresh();
  }

  private merge(page: MessagePage, doubted?: Set<string>) {
    const present = this.messages.value.filter(({ key }) => !doubted?.has(key));
    const paged = new Set(page.messages.map((message) => message.key));
    const overlap = present.findIndex((message) => message.key === page.messages[0]?.key);
    const keepOlder = overlap > 0 && !(this.following.value && present.length > mostKept);
    const stored = new Map(present.filter((message) => message.id).map((message) => [message.key, message]));
    const newest = page.messages.at(-1)?.timestamp ?? 0;
    const unwritten = present.filter((m) => !m.id && !paged.has(m.key) && m.timestamp >= newest);
    batch(() => {
      this.messages.value = [
        ...(keepOlder ? present.slice(0, overlap) : []),
        ...page.messages.map((message) => stored.get(message.key) ?? message),
        ...unwritten,
      ];
      if (!keepOlder) this.olderCursor.value = page.nextCursor;
      if (this.writing && paged.has(this.writing.key)) this.endReply();
      this.loaded.value = true;
      this.error.value = undefined;
    });
    this.readCommands();
  }

  async loadOlder() {
    const cursor = this.olderCursor.value;
    if (!cursor || this.paging) return;
    this.paging = true;
    try {
      const page = await this.page(cursor);
      if (cursor !== this.olderCursor.value) return;
      const paged = new Set(page.messages.map((message) => message.key));
      batch(() => {
        this.messages.value = [...page.messages, ...this.messages.value.filter(({ key }) => !paged.has(key))];
        this.olderCursor.value = page.nextCursor;
      });
      this.readCommands();
    } finally {
      this.paging = false;
    }
  }

  /** Takes the reader to a snippet's message. They stay where they are if it is in a cut part or on another branch. */
  async seek(snippet: string, words: string) {
    const pages: Message[][] = [];
    let nextCursor: string | undefined;
    do {
      const page = await this.page(nextCursor, seekingPageSize);
      pages.unshift(page.messages);
      nextCursor = page.nextCursor;
      const at = page.messages.findIndex(isSourceOf(snippet));
      const match = page.messages[at];
      if (!match) continue;
      const messages = pages.flat();
      return batch(() => {
        this.following.value = false;
        this.merge({ ...page, messages });
        this.firstHidden.value = messages[at + pageSize]?.key;
        this.place = undefined;
        this.match.value = { key: match.key, words };
      });
    } while (nextCursor);
  }

  /** How many of the messages are drawn. */
  readonly drawn = computed(() => {
    const hidden = this.messages.value.findIndex(({ key }) => key === this.firstHidden.value);
    return hidden < 0 ? this.messages.value.length : hidden;
  });

  drawNewer() {
    this.firstHidden.value = this.messages.value[this.drawn.value + pageSize]?.key;
  }

  /** Takes the reader to the end, without drawing the hidden messages on the way. */
  follow() {
    batch(() => {
      if (this.firstHidden.value) {
        this.messages.value = this.messages.value.slice(-firstPageSize);
        this.refresh();
      }
      this.firstHidden.value = this.match.value = undefined;
      this.following.value = true;
    });
  }

  /** Returns the id of a message's entry in pi's file, which the stream does not give. */
  async entryId({ key, id }: Message): Promise<string> {
    const find = () => this.messages.value.find((message) => message.key === key)?.id;
    if (!id && !find()) await this.refresh();
    let cursor: string | undefined;
    let found = id ?? find();
    while (!found) {
      const page: MessagePage = await this.page(cursor);
      found = page.messages.find((message) => message.key === key)?.id;
      cursor = page.nextCursor;
      if (!found && !cursor) throw new Error(t("pi has not yet saved this message."));
    }
    return found;
  }

  /** Replaces a message that was cut with all of it. */
  async expand(cut: Message) {
    const whole = await get<Message>(sessionPath(this.sessionId, "messages", await this.entryId(cut)));
    this.messages.value = this.messages.value.map((message) => (message.key === cut.key ? whole : message));
  }

  apply(chunk: Chunk) {
    this.toolDraft.apply(chunk);
    switch (chunk.type) {
      case "start":
        this.writing = { key: chunk.messageId ?? "", parts: new Map() };
        break;
      case "text-delta":
        return this.write(chunk, "text");
      case "reasoning-delta":
        return this.write(chunk, "thinking");
      case "tool-input-available":
        return this.report(chunk, { output: "", state: "running" });
      case "tool-output-available":
        return this.report(chunk, { output: chunk.output ?? "", state: chunk.preliminary ? "running" : "done" });
      case "tool-output-error":
        return this.report(chunk, { output: chunk.errorText ?? "", state: "failed" });
      case "data-pier-message":
        return this.add(chunk.data as Message);
    }
  }

  /** Nothing runs any more, so whatever was under way is either in the file or lost. */
  settle() {
    this.endReply();
    for (const progress of this.calls.values()) progress.value = undefined;
  }

  private report({ toolCallId = "" }: Chunk, progress: Progress) {
    this.progress(toolCallId).value = progress;
  }

  private write({ id = "", delta = "" }: Chunk, type: "text" | "thinking") {
    const parts = this.writing?.parts;
    parts?.set(id, { type, [type]: (parts.get(id)?.[type] ?? "") + delta });
    this.drawReply();
  }

  private readonly drawReply = throttled(drawEveryMs, () => {
    if (!this.writing) return;
    const { key, parts } = this.writing;
    this.reply.value = { key, role: "assistant", content: [...parts.values()], timestamp: 0 };
  });

  private endReply() {
    this.writing = undefined;
    this.reply.value = undefined;
    this.toolDraft.clear();
  }

  private add(message: Message) {
    if (message.role === "assistant") this.endReply();
    const present = this.messages.value;
    if (present.some(({ key }) => key === message.key)) return;
    this.messages.value = [...present, message];
    // An image has no address until pi has written it. Regular pages also give messages their ids.
    const unwritten = present.length - 1 - present.findLastIndex(({ id }) => id);
    if (message.content.some((part) => part.image) || unwritten === pageSize / 2) setTimeout(this.refresh, 200);
  }
}
