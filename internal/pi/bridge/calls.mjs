import { setTimeout as sleep } from "node:timers/promises";
import { forCommands } from "./caches.mjs";
import { describe } from "./channel.mjs";
import { canHold } from "./files.mjs";

/**
 * @typedef {{ tool: string, toolCallId: string, input: Record<string, unknown>, builtin: boolean, dir?: string, shell?: object, guarded?: boolean }} Call
 * @typedef {(id: string, input: object, signal?: AbortSignal, ...rest: unknown[]) => Promise<unknown>} Execute
 * @typedef {{ reason: string } | { limit: (execute: Execute) => Execute, input: object, ticket?: string, held: boolean }} Verdict
 */

/** How long a tool gets to heed its signal before the run goes on without it. */
const GRACE_MS = 1000;

/** Has pier judge each tool call, and holds a call to the time that pier gives it. */
export class Calls {
  #channel;
  #running = 0;

  /** @param {import("./channel.mjs").Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  /**
   * @param {Call} call
   * @param {boolean} own it is one of pier's tools
   * @param {AbortSignal} [signal]
   * @returns {Promise<Verdict>}
   */
  async judge(call, own, signal) {
    // The tool gets a copy of what was judged, whatever an extension does to the original afterwards.
    const input = structuredClone(call.input);
    const answer = await this.#channel.ask({ kind: "tool_call", ...call, input, own }, signal);
    if (!answer?.allow) return { reason: answer?.text ?? "The call was cancelled before it was approved." };
    Object.assign(call.input, Object.assign(input, answer.pinned));
    /** @type {<T>(run: () => Promise<T>) => Promise<T>} */
    const watched = (run) => (answer.ticket && !call.builtin ? this.#watched(answer.ticket, run) : run());
    return {
      input,
      ticket: answer.ticket,
      held: canHold(/** @type {{ path?: unknown } | undefined} */ (answer.pinned)?.path),
      limit:
        (execute) =>
        (id, _original, aborted, ...rest) =>
          this.#run(
            (ended) => watched(() => execute(id, input, aborted ? AbortSignal.any([aborted, ended]) : ended, ...rest)),
            answer,
          ),
    };
  }

  /**
   * Lets pier look at the folder before and after a call that it does not run itself.
   * @template T
   * @param {string} ticket
   * @param {() => Promise<T>} run
   */
  async #watched(ticket, run) {
    const over = new AbortController();
    const environ = forCommands(process.env);
    try {
      await new Promise((ready, fail) => {
        const asked = this.#channel.ask({ kind: "shell", shell: { ticket, environ } }, over.signal, ready);
        void asked.then((answer) => fail(new Error(answer?.text ?? "pier is gone.")));
      });
      return await run();
    } finally {
      over.abort();
    }
  }

  /**
   * @param {(ended: AbortSignal) => Promise<unknown>} execute
   * @param {import("./channel.mjs").Answer} answer with the limit, and what the model is told when it is reached
   */
  async #run(execute, { limitMs = Number.POSITIVE_INFINITY, text }) {
    const deadline = Date.now() + limitMs;
    const ending = new AbortController();
    const { promise: overdue, resolve } = Promise.withResolvers();
    // A timer stands still while the machine sleeps, so it only says when to look at the clock.
    const clock = setInterval(() => Date.now() >= deadline && resolve(ending.abort()), Math.min(limitMs, 1000));
    this.#channel.send({ type: "calls", running: ++this.#running });
    try {
      const result = execute(ending.signal);
      const early = await Promise.race([overdue, result]);
      if (!ending.signal.aborted) return early;
      const said = await Promise.race([Promise.resolve(result).then(() => "", describe), sleep(GRACE_MS)]);
      if (said === undefined || (await waitsOnAFile())) this.#channel.send({ type: "abandoned" });
      throw new Error(said ? `${said}\n\n${text}` : text);
    } finally {
      clearInterval(clock);
      this.#channel.send({ type: "calls", running: --this.#running });
    }
  }
}

/** pi's `read` heeds its signal, yet on a FIFO it leaves one of Node's four threads for files waiting for ever. */
async function waitsOnAFile() {
  const waits = () => process.getActiveResourcesInfo().some((kind) => kind.startsWith("FSReq"));
  return waits() && (await sleep(GRACE_MS).then(waits));
}
