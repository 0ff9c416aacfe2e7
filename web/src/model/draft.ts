import { batch, signal } from "@preact/signals";
import { ApiError, get, messageOf, outcomeUnknown, randomId, sessionPath } from "../api/http";
import type { Arrival, Prompt } from "../api/types";
import { t } from "../i18n";
import { forgetFile, storeFile } from "../lib/file-store";
import { serial } from "../lib/serial";
import { recall, store } from "../lib/stored";
import { TabStore } from "../lib/tab-store";
import { notify } from "../state/notices";
import { type Attachment, type Content, isBlank, lacking, merge, rowsOf, storable, uploaded } from "./content";
import { without } from "./parts";

export type Via = "messages" | "steer" | "follow_up";
export type Deliver = (via: Via, prompt: Prompt, key: string) => Promise<unknown>;

/** One row on its way to the server, with the key under which sending it again takes effect once. */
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
const nothing: Content = { text: "", attachments: [] };
/** The draft of the start page, which has no session yet. */
const startPage = "new";

const sameContent = (a: Content, b: Content) =>
  a.text === b.text && a.attachments.map(({ id }) => id).join() === b.attachments.map(({ id }) => id).join();

export const sentBefore = () => recall<string[]>("sent") ?? [];

function remember(sent: string) {
  if (!sent.trim() || sent.length > longestInHistory) return;
  store("sent", [sent, ...sentBefore().filter((text) => text !== sent)].slice(0, historyLength));
}

/** What is typed and attached in one composer of one tab. It is saved until the server has accepted it. */
export class Draft {
  readonly text = signal("");
  readonly attachments = signal<Attachment[]>([]);
  /** Why the last send or retrieval failed. */
  readonly notice = signal<string>();
  /** Sent, but not yet accepted. */
  readonly outbox = signal<Letter[]>([]);

  /** The last send that got no answer. It is back in the composer, although the server may have it. */
  private unconfirmed?: Letter;
  private readonly inTurn = serial();
  private readonly saved: TabStore<Saved>;

  constructor(private readonly name: string) {
    this.saved = new TabStore(`draft:${name}`);
    const takeUp = ({ outbox, unconfirmed, ...content }: Saved) => {
      this.unconfirmed ??= unconfirmed ?? outbox[0];
      this.add(merge([...outbox, content]));
      return true;
    };
    const own = this.saved.read();
    if (own) takeUp(own);
    this.saved.inherit(takeUp);
  }

  get content(): Content {
    return { text: this.text.value, attachments: this.attachments.value };
  }

  get isEmpty() {
    return isBlank(this.content);
  }

  private set({ text = this.text.value, attachments = this.attachments.value }: Partial<Content>) {
    batch(() => {
      this.text.value = text;
      this.attachments.value = attachments;
    });
    const outbox = this.outbox.value.map(storable);
    const kept = text || attachments.length > 0 || outbox.length > 0;
    if (!kept) this.unconfirmed = undefined; // the same words, typed anew, are a new message
    const unconfirmed = this.unconfirmed && storable(this.unconfirmed);
    this.saved.write(kept ? { ...storable(this.content), outbox, unconfirmed } : undefined);
  }

  type = (text: string) => this.set({ text });

  /** Hands what has not been sent to another composer. */
  moveTo(other: Draft) {
    other.add(this.content);
    this.set(nothing);
  }

  append = (text: string) => this.add({ text, attachments: [] });

  /** Adds to what is there. */
  add(content: Content) {
    this.set(
      content.text
        ? merge([this.content, content])
        : { attachments: [...this.attachments.value, ...content.attachments] },
    );
    for (const attachment of content.attachments) {
      if (attachment.file && !attachment.id) storeFile(attachment.key, attachment.file);
      this.upload(attachment).catch((error) => {
        this.notice.value = t("{0} could not be uploaded. {1}", attachment.name, messageOf(error));
      });
    }
  }

  /** Whether what was added is still there, unchanged. */
  holds = ({ text, attachments }: Content) =>
    without(this.text.value, text) !== undefined && attachments.every((one) => this.attachments.value.includes(one));

  takeOut(part: Content) {
    this.set(lacking(this.content, part) ?? {});
    for (const { key } of part.attachments) forgetFile(key);
  }

  attach(files: File[]) {
    for (const file of files) {
      if (file.size === 0) {
        this.notice.value = t("{0} is empty, so it was not attached.", file.name);
      } else if (file.size > largestAttachment) {
        this.notice.value = t("{0} is larger than 20 MiB, the limit for an attachment.", file.name);
      } else {
        this.add({ text: "", attachments: [{ key: randomId(), name: file.name, file }] });
      }
    }
  }

  detach(unwanted: Attachment) {
    this.set({ attachments: this.attachments.value.filter((attachment) => attachment !== unwanted) });
    if (!unwanted.id) forgetFile(unwanted.key);
  }

  private upload = (attachment: Attachment) =>
    uploaded(attachment).finally(() => this.set({ attachments: [...this.attachments.value] }));

  /**
   * Clears the composer at once, so that the next message can be typed, and restores it if the send fails.
   * Of several rows, the later ones are follow-ups, so that each waits for the one before.
   */
  send(via: Via, deliver: Deliver) {
    const letters = rowsOf(this.content).map(
      (row, i): Letter => ({ ...row, via: i ? "follow_up" : via, key: randomId() }),
    );
    if (letters.length === 0) return;
    remember(this.text.value);
    this.outbox.value = [...this.outbox.value, ...letters];
    this.notice.value = undefined;
    this.set(nothing);
    for (const letter of letters) this.inTurn(() => this.post(letter, deliver));
  }

  /** Waits for the sends under way. If the unconfirmed one did arrive, its copy is taken out of the composer. */
  settled = () =>
    this.inTurn(async () => {
      const earlier = this.unconfirmed;
      if (!earlier || !(await this.isStored(earlier))) return;
      this.unconfirmed = undefined;
      this.takeOut(earlier);
    });

  get isSending() {
    return this.outbox.value.length > 0;
  }

  private async post(letter: Letter, deliver: Deliver) {
    if (!this.outbox.value.includes(letter)) return; // one before it failed, and it must not overtake that
    try {
      await this.dropRepeat(letter, deliver);
      if (!isBlank(letter)) await this.transmit(letter, deliver);
      this.outbox.value = this.outbox.value.slice(1);
      this.set({});
    } catch (error) {
      this.notice.value = t("Your message was not sent. {0}", messageOf(error));
      this.unconfirmed = outcomeUnknown(error) ? (this.unconfirmed ?? letter) : undefined;
      const content = merge([...this.outbox.value, this.content]);
      this.outbox.value = [];
      this.set(content);
    }
  }

  private async transmit({ via, key, text, attachments }: Letter, deliver: Deliver) {
    const ids = await Promise.all(attachments.map(this.upload));
    await deliver(via, { message: text, attachmentIds: ids.length > 0 ? ids : undefined }, key);
  }

  /** If a letter repeats the unconfirmed one, and that did arrive, cuts the repeated part out of the letter. */
  private async dropRepeat(letter: Letter, deliver: Deliver) {
    const earlier = this.unconfirmed;
    if (!earlier) return;
    const rest = lacking(letter, earlier);
    if (letter.text.includes(earlier.text) && (await this.arrived(earlier, rest !== undefined, deliver))) {
      if (!rest)
        throw new ApiError(409, t("The one before your change had arrived after all. Send again to add this one."));
      Object.assign(letter, rest);
      if (isBlank(rest) && this.name !== startPage)
        notify({ text: t("That message had arrived after all, so it was not sent again.") });
    } else if (sameContent(earlier, letter) && earlier.via === letter.via) {
      letter.key = earlier.key; // it may still be on its way
    }
    this.unconfirmed = undefined;
    this.set({});
  }

  /**
   * Reports whether the server has a letter. The start page has no session to ask. There a letter that is still
   * wanted is sent again under its key, after which the server has it exactly once.
   */
  private async arrived(letter: Letter, wanted: boolean, deliver: Deliver) {
    if (this.name !== startPage) return this.isStored(letter);
    if (wanted) await this.transmit(letter, deliver);
    return wanted;
  }

  private isStored = async ({ key }: Letter) =>
    (await get<Arrival>(sessionPath(this.name, "arrival"), { key })).arrived;
}

const drafts = new Map<string, Draft>();

/** The draft of a session, or of the start page. It outlives its view, as a send may still be under way. */
export function draftFor(name: string): Draft {
  const draft = drafts.get(name) ?? new Draft(name);
  drafts.set(name, draft);
  return draft;
}
