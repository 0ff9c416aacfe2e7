import { Background } from "./background.mjs";

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @import { Session, SessionEvent, TurnEnd } from "./internals.mjs"
 */

/**
 * Holds a run at its start, at each turn's end and at its own end, until pier has
 * answered. The holds last even in an aborted run: pier answers them without asking anyone.
 */
export class Runs {
  /** pier has cut the run under way. */
  #halted = false;
  /** pier has asked for the agent's next start, so that start needs no permission. */
  #bidden = false;
  /** @type {string | undefined} that header of the latest response, which most adapters leave out of their error */
  #retryAfter;
  /** @type {Set<string>} this turn's calls whose results ask that no request follow */
  #finalCalls = new Set();
  #channel;
  #session;
  #loadAI;

  /**
   * @param {import("./channel.mjs").Channel} channel
   * @param {() => Session | undefined} session
   * @param {import("./preload.mjs").LoadAI} loadAI
   */
  constructor(channel, session, loadAI) {
    this.#channel = channel;
    this.#session = session;
    this.#loadAI = loadAI;
    this.background = new Background(channel, session);
  }

  /** @param {ExtensionAPI} api */
  attach(api) {
    api.on("agent_start", (_event, context) => (this.#bidden ? undefined : this.#hold({ kind: "start" }, context)));
    api.on("agent_end", (_event, context) => {
      this.#bidden = false;
      return this.#hold({ kind: "agent_end" }, context);
    });
    api.on("after_provider_response", ({ headers }) => {
      this.#retryAfter = headers["retry-after"];
    });
    // A halted run sends no further request, not even for a summary.
    api.on("session_before_compact", () => (this.#halted ? { cancel: true } : undefined));
  }

  bid() {
    this.#bidden = true;
  }

  /** @param {SessionEvent} event */
  said(event) {
    if (event.type === "turn_start") this.#finalCalls.clear();
    if (event.type === "tool_execution_end" && event.result?.terminate) this.#finalCalls.add(event.toolCallId);
  }

  settled() {
    this.#halted = this.#bidden = false;
    this.background.report();
  }

  /** Says, in order with pi's events, whether what pier has just handed over left a run under way. */
  handed() {
    const running = this.#session()?.running;
    if (!running) this.#bidden = false;
    this.background.report();
    this.#channel.send({ type: "handed", running });
  }

  /**
   * @param {TurnEnd} turn
   * @param {boolean} queued pi has a message waiting
   * @param {ExtensionContext} [context]
   */
  async turnEnded({ message, toolResults }, queued, context) {
    const reply = message.role === "assistant" ? message : undefined;
    const failure = reply?.stopReason === "error" && {
      transient: (await this.#loadAI()).isRetryableAssistantError(reply),
      retryAfter: this.#retryAfter,
      baseUrl: context?.model?.baseUrl,
      proxies: Object.fromEntries(
        Object.entries(process.env).filter(([name]) => /^(https?|all|no)_proxy$/i.test(name)),
      ),
    };
    this.#retryAfter = undefined;
    const spoke = reply?.content.some((part) => part.type === "text" && part.text.trim() !== "");
    const { stopReason, errorMessage } = reply ?? {};
    // If every result asks for it, the calls stand for the model's answer.
    const final = toolResults.length > 0 && toolResults.every(({ toolCallId }) => this.#finalCalls.has(toolCallId));
    const turn = final
      ? { stopReason: "stop", toolResults: 0, spoke: true }
      : { stopReason, errorMessage, toolResults: toolResults.length, spoke, ...failure };
    const hook = { kind: "turn_end", last: turn.toolResults === 0 && !queued, ...turn };
    await this.#hold(hook, context);
  }

  /**
   * @param {{ kind: string }} hook
   * @param {ExtensionContext} [context]
   */
  async #hold(hook, context) {
    // Work that ends by starting this run must not be seen to end before it.
    if (hook.kind !== "start") this.background.report();
    if (!(await this.#channel.ask(hook))?.halt) return;
    this.#halted = true;
    context?.abort();
  }
}
