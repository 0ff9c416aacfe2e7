// The page's end of a terminal: it reads the output by position, and sends keys in order and once.

import { signal } from "@preact/signals";
import { get, isMissing, messageOf, outcomeUnknown, patch, post, randomId } from "../api/http";
import { t } from "../i18n";
import { refresher } from "../lib/refresher";
import { rest } from "../lib/rest";
import { notify } from "../state/notices";
import { inView } from "./poll";
import type { TerminalInput, TerminalOutput, TerminalSize } from "./types";

const largestInput = 16 << 10;
const retryMs = 500;
/** The server answers a read well within this, so silence means a dead link. */
const silenceMs = 25_000;
/** Keys that would arrive later than this are dropped: by then they may mean something else. */
const patienceMs = 10_000;

type Span = TerminalInput["answers"];

interface Unsent {
  /** One character for each byte. */
  bytes: string;
  answers?: Span;
  typedAt: number;
}

export class Line {
  readonly state = signal<"live" | "lost" | "ended">("live");
  private readonly closing = new AbortController();
  private readonly unsent: Unsent[] = [];
  private size?: TerminalSize;
  private resizing?: Promise<void>;

  constructor(private readonly path: string) {}

  /** Draws the output until the terminal ends. The next read waits for the drawing, so a flood cannot pile up here. */
  async follow(draw: (output: TerminalOutput, from: number) => Promise<void>) {
    const { signal } = this.closing;
    for (let from = 0; !signal.aborted && this.state.value !== "ended"; await inView()) {
      try {
        const over = AbortSignal.any([signal, AbortSignal.timeout(silenceMs)]);
        // After a loss the read does not wait for output, so that the page knows at once that it is back.
        const query = { from, now: this.state.value === "lost" };
        const output = await get<TerminalOutput>(`${this.path}/output`, query, over);
        this.state.value = output.ended ? "ended" : "live";
        await draw(output, from);
        from = output.next;
      } catch (error) {
        this.state.value = isMissing(error) ? "ended" : "lost";
        await rest(retryMs);
      }
    }
  }

  close = () => this.closing.abort();

  type(bytes: string, answers?: Span) {
    if (this.state.value === "ended") return;
    const last = this.unsent.at(-1);
    if (last && last.answers === answers) last.bytes += bytes;
    else this.unsent.push({ bytes, answers, typedAt: Date.now() });
    this.flush();
  }

  private readonly flush = refresher(async () => {
    try {
      for (let next = this.unsent.shift(); next; next = this.unsent.shift()) await this.deliver(next);
    } catch (error) {
      this.unsent.length = 0; // the rest of a line must not run without its start
      if (!isMissing(error)) notify({ text: t("Some keys were not sent: {0}", messageOf(error)), error: true });
    }
  });

  private async deliver({ bytes, answers, typedAt }: Unsent) {
    await this.resizing; // or a command could overtake it, and print for another screen
    for (let at = 0; at < bytes.length; at += largestInput) {
      const input: TerminalInput = { data: btoa(bytes.slice(at, at + largestInput)), answers };
      await this.insist(input, (at ? Date.now() : typedAt) + patienceMs);
    }
  }

  private async insist(input: TerminalInput, deadline: number) {
    for (const key = randomId(); Date.now() < deadline; await rest(retryMs)) {
      try {
        return await post(`${this.path}/input`, input, key);
      } catch (error) {
        if (!outcomeUnknown(error)) throw error;
      }
    }
    throw new Error(t("pier cannot be reached."));
  }

  resize(size: TerminalSize) {
    this.size = size;
    this.resizing = this.sendSize();
    return this.resizing;
  }

  private readonly sendSize = refresher(async () => {
    // Tried again later, it would take the size from a screen that was used since. The next key asks again.
    await patch(this.path, this.size).catch(() => {});
  });
}
