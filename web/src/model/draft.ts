import { batch, signal } from "@preact/signals";
import { messageOf, outcomeUnknown, randomId, upload } from "../api/http";
import type { Prompt } from "../api/types";
import { t } from "../i18n";
import { serial } from "../lib/serial";
import { recall, store } from "../lib/stored";

export type Via = "messages" | "steer" | "follow_up";
export type Deliver = (via: Via, prompt: Prompt, key: string) => Promise<unknown>;

export interface Attachment {
  name: string;
  /** The server's name for it, once it is uploaded. Only this outlives a reload. */
  id?: string;
  file?: File;
  uploading?: Promise<string>;
}

interface Content {
  text: string;
  attachments: Attachment[];
}

interface Letter extends Content {
  via: Via;
  key: string;
}

interface Saved extends Content {
  outbox: Letter[];
  unconfirmed?: Letter;
}

const largestAttachment = 20 << 20;
const historyLength = 100;
const longestInHistory = 10_000;

const lines = (...texts: string[]) => texts.filter(Boolean).join("\n");
const sameContent = (a: Content, b: Content) =>
  a.text === b.text && a.attachments.map(({ id }) => id).join() === b.attachments.map(({ id }) => id).join();

export const sentBefore = () => recall<string[]>("sent") ?? [];

function remember(sent: string) {
  if (!sent.trim() || sent.length > longestInHistory) return;
  store("sent", [sent, ...sentBefore().filter((text) => text !== sent)].slice(0, historyLength));
}

/** What is typed and attached in one composer. It is saved until the server has accepted it. */
export class Draft {
  readonly text = signal("");
  readonly attachments = signal<Attachment[]>([]);
  /** Why the last send or retrieval failed. */
  readonly notice = signal<string>();

  /** Each is called at the next send, once. */
  readonly onSend: (() => void)[] = [];

  /** Sent, but not yet accepted. */
  readonly outbox = signal<Letter[]>([]);
  /** The last send that failed. The server may have it, so the same content goes again under the same key. */
  private unconfirmed?: Letter;
  private readonly inTurn = serial();

  constructor(private readonly key: string) {
    const saved = recall<Saved>(key);
    if (!saved) return;
    this.text.value = saved.text;
    this.attachments.value = saved.attachments;
    this.unconfirmed = saved.unconfirmed;
    this.outbox.value = saved.outbox;
    this.takeBack();
  }

  get isEmpty() {
    return !this.text.value.trim() && this.attachments.value.length === 0;
  }

  private set({ text = this.text.value, attachments = this.attachments.value }: Partial<Content>) {
    batch(() => {
      this.text.value = text;
      this.attachments.value = attachments;
    });
    const lasting = <T extends Content>(content: T) => ({
      ...content,
      attachments: content.attachments.flatMap(({ name, id }) => (id ? { name, id } : [])),
    });
    const [outbox, unconfirmed] = [this.outbox.value, this.unconfirmed];
    const saved = {
      ...lasting({ text, attachments }),
      outbox: outbox.map(lasting),
      unconfirmed: unconfirmed && lasting(unconfirmed),
    };
    store(this.key, text || attachments.length > 0 || outbox.length > 0 ? saved : undefined);
  }

  type = (text: string) => this.set({ text });

  /** Hands what has not been sent to another composer. */
  moveTo(other: Draft) {
    other.set({ text: this.text.value, attachments: this.attachments.value });
    this.set({ text: "", attachments: [] });
  }

  /** Adds to what is there, and returns a function that takes the addition out again. */
  append(text: string, files: File[] = []) {
    this.notice.value = undefined;
    this.type(lines(this.text.value, text));
    this.attach(files);
    return () => {
      const [present, at] = [this.text.value, this.text.value.lastIndexOf(text)];
      this.set({
        text: at < 0 ? present : present.slice(0, Math.max(0, at - 1)) + present.slice(at + text.length),
        attachments: this.attachments.value.filter(({ file }) => !file || !files.includes(file)),
      });
    };
  }

  attach(files: File[]) {
    for (const file of files) {
      if (file.size === 0) {
        this.notice.value = t("{0} is empty, so it was not attached.", file.name);
        continue;
      }
      if (file.size > largestAttachment) {
        this.notice.value = t("{0} is larger than 20 MiB, the limit for an attachment.", file.name);
        continue;
      }
      const attachment = { name: file.name, file };
      this.set({ attachments: [...this.attachments.value, attachment] });
      this.uploaded(attachment).catch((error) => {
        this.notice.value = t("{0} could not be uploaded. {1}", file.name, messageOf(error));
      });
    }
  }

  detach = (unwanted: Attachment) => this.set({ attachments: this.attachments.value.filter((a) => a !== unwanted) });

  private async uploaded(attachment: Attachment): Promise<string> {
    if (attachment.id || !attachment.file) return attachment.id ?? "";
    attachment.uploading ??= upload(attachment.file);
    try {
      attachment.id = await attachment.uploading;
      return attachment.id;
    } finally {
      attachment.uploading = undefined;
      this.set({ attachments: [...this.attachments.value] });
    }
  }

  /** Clears the composer at once, so that the next message can be typed, and restores it if the send fails. */
  send(via: Via, deliver: Deliver) {
    if (this.isEmpty) return;
    const content = { text: this.text.value, attachments: this.attachments.value };
    const letter = {
      via,
      key: randomId(),
      ...(this.unconfirmed && sameContent(this.unconfirmed, content) && this.unconfirmed),
      ...content,
    };
    for (const callback of this.onSend.splice(0)) callback();
    this.outbox.value = [...this.outbox.value, letter];
    this.unconfirmed = undefined;
    this.notice.value = undefined;
    this.set({ text: "", attachments: [] });
    remember(letter.text);
    this.inTurn(() => this.post(letter, deliver));
  }

  /** Resolves once every send so far has been accepted or has failed. */
  delivered = () => this.inTurn(async () => {});

  get isSending() {
    return this.outbox.value.length > 0;
  }

  private async post(letter: Letter, deliver: Deliver) {
    if (!this.outbox.value.includes(letter)) return; // one before it failed, and it must not overtake that
    try {
      const ids = await Promise.all(letter.attachments.map((attachment) => this.uploaded(attachment)));
      await deliver(letter.via, { message: letter.text, attachmentIds: ids.length > 0 ? ids : undefined }, letter.key);
    } catch (error) {
      this.notice.value = t("Your message was not sent. {0}", messageOf(error));
      this.takeBack(outcomeUnknown(error));
      return;
    }
    this.outbox.value = this.outbox.value.slice(1);
    this.set({});
  }

  private takeBack(mayHaveArrived = true) {
    const letters = this.outbox.value;
    if (letters.length === 0) return;
    this.outbox.value = [];
    this.unconfirmed = mayHaveArrived ? letters[0] : undefined;
    this.set({
      text: lines(...letters.map(({ text }) => text), this.text.value),
      attachments: [...letters.flatMap(({ attachments }) => attachments), ...this.attachments.value],
    });
  }
}

const drafts = new Map<string, Draft>();

/** A draft outlives its view, as a send may still be under way. */
export function draftFor(name: string): Draft {
  const draft = drafts.get(name) ?? new Draft(`draft:${name}`);
  drafts.set(name, draft);
  return draft;
}
