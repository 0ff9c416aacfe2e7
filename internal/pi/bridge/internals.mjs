// Everything that pi does not document is in this file.
//
// An extension is never given pi's AgentSession, yet only there can a message be
// told from another extension's, a batch be made to reach one request, and a
// session be stopped from running tools after the bridge has failed to load.
// So two methods of the exported class are wrapped, to meet each session.

import { AsyncLocalStorage } from "node:async_hooks";
import { describe } from "./channel.mjs";

/**
 * @import { AgentSession, ExtensionContext, ExtensionUIContext, PromptOptions } from "@earendil-works/pi-coding-agent"
 * @typedef {{ stamp: string, text: string, images?: PromptOptions["images"] }} Message
 * @typedef {{ handled?: boolean, error?: string }} Disposition
 * @typedef {{ stopReason?: string, errorMessage?: string, toolResults: number, last: boolean }} Turn
 *
 * @typedef {object} Ticket follows one message from session.prompt to the agent
 * @property {string} stamp
 * @property {string[]} fitted the data of the images that pier sent
 * @property {boolean} taken the agent has the message
 * @property {Promise<void>} [rest] the remainder of its batch is queued
 * @property {(disposition: Disposition) => void} resolve
 *
 * @typedef {object} Observer
 * @property {(session: Session, ui?: ExtensionUIContext) => void} starting precedes session_start
 * @property {() => void} started follows every extension's session_start
 * @property {() => void} toolsChanged follows each registration of a tool
 * @property {(turn: Turn) => Promise<void> | undefined} turnEnded is awaited before pi looks at its queues
 * @property {() => boolean} gated whether the bridge is loaded
 */

/** @type {AsyncLocalStorage<Ticket | undefined>} */
const current = new AsyncLocalStorage();
/** @type {WeakMap<object, Ticket>} */
const tickets = new WeakMap();

/**
 * Reports each session of this process to the observer. If pi has changed so
 * that this cannot work, it reports none, which fails the handshake.
 * @param {typeof AgentSession | undefined} sessionClass
 * @param {Observer} observer
 */
export function observeSessions(sessionClass, observer) {
  if (!sessionClass) return;
  const { bindExtensions, subscribe } = sessionClass.prototype;
  /** @type {WeakMap<AgentSession, Session | undefined>} */
  const known = new WeakMap();
  /** @param {AgentSession} inner */
  const meet = (inner) => {
    // pi ends one session before it makes the next. One beside it is an extension's subagent.
    if (!known.has(inner) && !observer.gated() && hasInternals(inner)) {
      known.set(inner, undefined); // the constructor subscribes too
      known.set(inner, new Session(inner, observer));
    }
    return known.get(inner);
  };
  // The stamp must be in place before pi's own listener writes the event out.
  /** @type {AgentSession["subscribe"]} */
  sessionClass.prototype.subscribe = function (listener) {
    meet(this);
    return subscribe.call(this, listener);
  };
  /** @type {AgentSession["bindExtensions"]} */
  sessionClass.prototype.bindExtensions = async function (bindings) {
    const session = meet(this);
    if (session) observer.starting(session, bindings.uiContext);
    await bindExtensions.call(this, bindings);
    if (session) observer.started();
  };
}

/** @param {AgentSession} session */
function hasInternals(session) {
  const { agent } = session;
  const methods = [
    [session.prompt, session.steer, session.followUp, session.subscribe, session.reload, session.waitForIdle],
    [agent?.prompt, agent?.steer, agent?.followUp, agent?.subscribe, agent?.beforeToolCall, agent?.hasQueuedMessages],
  ];
  return methods.flat().every((method) => typeof method === "function") && typeof agent.steeringMode === "string";
}

/** One of pi's sessions, with stamps, batches and a guard on its tools. */
export class Session {
  #inner;
  /** @type {Map<object, string>} messages that the agent has and the transcript does not */
  #stamps = new Map();
  /** @type {(() => void) | undefined} */
  #endBatch;
  #deliveries = 0;

  /**
   * @param {AgentSession} inner
   * @param {Observer} observer
   */
  constructor(inner, observer) {
    this.#inner = inner;
    this.#traceMessages();
    this.#trustFittedImages();
    inner.subscribe((event) => {
      // Listeners run after every extension, so none can erase the stamp, and before the write.
      if (event.type === "message_end" && this.#stamps.has(event.message)) {
        Object.assign(event.message, { pierRow: this.#stamps.get(event.message) });
        this.#stamps.delete(event.message);
        if (this.#stamps.size === 0) this.#endBatch?.();
      } else if (event.type === "agent_settled") {
        this.#endBatch?.();
      }
    });
    // For an extension's turn_end, pi would rebuild the whole conversation three times a turn.
    inner.agent.subscribe((event) => {
      if (event.type !== "turn_end") return undefined;
      const { stopReason, errorMessage } = event.message.role === "assistant" ? event.message : {};
      const toolResults = event.toolResults.length;
      // Unlike the extensions' own test, the agent's counts custom messages too.
      const last = toolResults === 0 && !inner.agent.hasQueuedMessages();
      return observer.turnEnded({ stopReason, errorMessage, toolResults, last });
    });
    around(inner, "reload", async (reload) => {
      await reload();
      observer.started();
    });
    around(inner, "_refreshToolRegistry", (refresh) => {
      refresh();
      observer.toolsChanged();
    });
    around(inner.agent, "beforeToolCall", async (judge) =>
      observer.gated() ? judge() : { block: true, reason: "pier's bridge is not loaded, so no tool may run." },
    );
  }

  /** @param {ExtensionContext} context */
  owns(context) {
    return this.#inner.sessionManager === context.sessionManager;
  }

  commandContext() {
    return this.#inner.extensionRunner.createCommandContext();
  }

  reload() {
    return this.#inner.reload();
  }

  /** Ends the run and the command that it is running. */
  abandon() {
    this.#inner.clearQueue();
    this.#inner.abort().catch(() => {}); // pi is about to exit
  }

  /**
   * Gives pi messages that all reach the same request. The first starts a run if there is none.
   * @param {Message[]} messages
   * @param {"steer" | "followUp"} lane
   */
  async deliver(messages, lane) {
    /** @type {PromiseWithResolvers<void>} */
    const queued = Promise.withResolvers();
    const rest = messages.length > 1 ? queued.promise : undefined;
    const dispositions = [];
    this.#deliveries++;
    for (const message of messages) dispositions.push(await this.#prompt(message, lane, rest));
    if (rest) this.#beginBatch();
    queued.resolve();
    // While enabled, the storage slows every promise in the process.
    if (--this.#deliveries === 0) current.disable();
    return dispositions;
  }

  /**
   * @param {Message} message
   * @param {"steer" | "followUp"} streamingBehavior
   * @param {Promise<void>} [rest]
   * @returns {Promise<Disposition>}
   */
  #prompt({ stamp, text, images }, streamingBehavior, rest) {
    return new Promise((resolve) => {
      /** @type {Ticket} */
      const ticket = { stamp, fitted: images?.map((image) => image.data) ?? [], taken: false, rest, resolve };
      /** @param {string | boolean} result older versions say only whether it was accepted */
      const preflightResult = (result) => {
        if (result === "handled") resolve({ handled: true });
        else if (result === true) queueMicrotask(() => resolve({ handled: !ticket.taken }));
        else if (result !== false) accepted = true;
      };
      let accepted = false;
      /** @type {PromptOptions} */
      const options = { images, streamingBehavior, source: "rpc", preflightResult };
      tickets.set(options, ticket);
      this.#inner.prompt(text, options).then(
        () => accepted && resolve({}), // aborted before the agent had it: the missing stamp will tell
        (error) => resolve({ error: describe(error) }),
      );
    });
  }

  #traceMessages() {
    const inner = this.#inner;
    // Another extension may send a message while pi prepares ours. It gets no ticket.
    around(inner, "prompt", (prompt, _text, options) => current.run(tickets.get(options), prompt));
    around(inner, "steer", (steer) => current.run(undefined, steer));
    around(inner, "followUp", (followUp) => current.run(undefined, followUp));
    around(inner, "waitForIdle", (wait) => {
      // An extension's command waits for the run, which is held until the command is answered.
      if (inner.isStreaming) current.getStore()?.resolve({ handled: true });
      return wait();
    });

    /** @param {any} input one message or several */
    const take = (input) => {
      const ticket = current.getStore();
      const message = [input].flat().find((candidate) => candidate.role === "user");
      if (!ticket || ticket.taken || !message) return undefined;
      ticket.taken = true;
      this.#stamps.set(message, ticket.stamp);
      ticket.resolve({});
      return ticket;
    };
    around(inner.agent, "prompt", (prompt, input) => take(input)?.rest?.then(prompt) ?? prompt());
    for (const lane of ["steer", "followUp"]) {
      around(inner.agent, lane, (enqueue, message) => {
        take(message);
        return enqueue();
      });
    }
    around(inner, "clearQueue", (clear) => {
      if (!inner.isStreaming) this.#stamps.clear();
      return clear();
    });
  }

  /** pier has fitted its images to pi's usual limits. pi would start a thread to decode each again. */
  #trustFittedImages() {
    const inner = /** @type {any} */ (this.#inner);
    around(inner, "_normalizePromptImages", (normalize, /** @type {PromptOptions["images"]} */ images) => {
      const fitted = current.getStore()?.fitted;
      if (!fitted || !images?.every((image) => fitted.includes(image.data))) return normalize();
      const { maxWidth, maxHeight, maxBytes } = inner._limitsModel?.()?.inputLimits?.images?.resize ?? {};
      const tighter = maxWidth < 2000 || maxHeight < 2000 || maxBytes < 4.5 * 2 ** 20;
      return tighter ? normalize() : { images, hints: [] };
    });
  }

  /** pi's own command for this would rewrite the user's settings file. */
  #beginBatch() {
    if (this.#endBatch || this.#stamps.size === 0) return;
    const { agent } = this.#inner;
    const { steeringMode, followUpMode } = agent;
    Object.assign(agent, { steeringMode: "all", followUpMode: "all" });
    this.#endBatch = () => {
      Object.assign(agent, { steeringMode, followUpMode });
      this.#endBatch = undefined;
    };
  }
}

/**
 * Wraps one object's method. The wrapper gets the original call, then its arguments.
 * @param {any} target
 * @param {string} name
 * @param {(original: () => any, ...args: any[]) => unknown} wrapper
 */
function around(target, name, wrapper) {
  const original = target[name];
  target[name] = (/** @type {unknown[]} */ ...args) => wrapper(() => original.apply(target, args), ...args);
}
