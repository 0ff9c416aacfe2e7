// Everything that pi does not document is in this file.
//
// An extension is never given pi's AgentSession, yet only there can a message be
// told from another extension's, a batch be made to reach one request, and a
// call be judged after every extension has had its say. So a few methods of the
// exported class are wrapped, to meet each session and call, and then a few of that session.

import { AsyncLocalStorage } from "node:async_hooks";
import { describe } from "./channel.mjs";

/**
 * @import { AgentSession, ExtensionContext, ExtensionUIContext, PromptOptions } from "@earendil-works/pi-coding-agent"
 * @import { Call, Execute, Verdict } from "./calls.mjs"
 * @import { ShellSettings } from "./shell.mjs"
 * @typedef {{ stamp: string, text: string, images?: PromptOptions["images"] }} Message
 * @typedef {{ handled?: boolean, error?: string }} Disposition
 * @typedef {Parameters<Parameters<AgentSession["subscribe"]>[0]>[0]} SessionEvent
 * @typedef {Extract<Parameters<Parameters<AgentSession["agent"]["subscribe"]>[0]>[0], { type: "turn_end" }>} TurnEnd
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
 * @property {() => void} prompted precedes a prompt that is no extension's
 * @property {() => void} handed the agent has been given something of pier's
 * @property {(event: SessionEvent) => void} said precedes pi's own output of each event
 * @property {(turn: TurnEnd, queued: boolean) => Promise<void>} turnEnded is awaited before pi looks at its queues
 * @property {(what: "preempted" | "quitting") => void} asked somebody wants a compaction, or pi's exit
 * @property {() => void} settled follows every extension's agent_settled, and precedes pi's event
 * @property {() => boolean} loaded whether the bridge is
 *
 * @typedef {object} Guard
 * @property {(call: Call, session: AgentSession) => Promise<Verdict>} judge follows every extension's tool_call
 * @property {(settings: ShellSettings, ticket: string) => Execute} shell gives the tool for a verdict with a ticket
 * @property {(settings: ShellSettings) => object} describeShell says how a line would be started, and with what
 * @property {(name: string, resizes: boolean) => Execute} fileTool gives the tool that follows no link
 */

/** @type {AsyncLocalStorage<Ticket | undefined>} */
const current = new AsyncLocalStorage();
/** @type {WeakMap<object, Ticket>} */
const tickets = new WeakMap();
/** @type {WeakMap<object, (execute: Execute) => Execute>} how an approved call is to run, by its input */
const approved = new WeakMap();
/** @type {WeakMap<object, string | undefined>} by its input too, as the model chooses a call's id */
const shellTickets = new WeakMap();
/** @type {WeakSet<object>} the inputs whose path is to be reached through no link */
const heldPaths = new WeakSet();
/** @type {WeakSet<object>} */
const wrappedTools = new WeakSet();
const PASSING = Symbol.for("pier.passing");

/**
 * Reports each session of this process to the observer. If pi has changed so
 * that this cannot work, it reports none, which fails the handshake.
 * @param {typeof AgentSession | undefined} sessionClass
 * @param {Observer} observer
 */
export function observeSessions(sessionClass, observer) {
  if (!sessionClass) return;
  const { bindExtensions } = sessionClass.prototype;
  /** @type {WeakMap<AgentSession, Session>} */
  const known = new WeakMap();
  /** @type {AgentSession["bindExtensions"]} */
  sessionClass.prototype.bindExtensions = async function (bindings) {
    // pi ends one session before it makes the next. One beside it is an extension's subagent.
    if (!known.has(this) && !observer.loaded() && hasInternals(this)) known.set(this, new Session(this, observer));
    const session = known.get(this);
    if (session) observer.starting(session, bindings.uiContext);
    const shutdownHandler = () => {
      observer.asked("quitting");
      bindings.shutdownHandler?.();
    };
    await bindExtensions.call(this, session ? { ...bindings, shutdownHandler } : bindings);
    if (session) observer.started();
  };
}

/** @param {any} session */
function hasInternals(session) {
  const { agent } = session;
  const methods = [
    [session.prompt, session.reload, session.compact, session[PASSING]?.has, session._eventListeners?.unshift],
    [agent?.prompt, agent?.steer, agent?.followUp, agent?.subscribe, agent?.hasQueuedMessages],
  ];
  const texts = [agent?.steeringMode, session._cwd].every((field) => typeof field === "string");
  const fields = texts && session._baseToolDefinitions instanceof Map;
  return fields && methods.flat().every((method) => typeof method === "function");
}

/**
 * Has every call of every session of a class pass the guard: also a subagent's, one that another
 * tool makes, and one after the bridge has failed to load again. The first guard of a class stays.
 * @param {typeof AgentSession | undefined} sessionClass
 * @param {Guard} guard
 * @returns {WeakSet<object>} the inputs of the calls that are on their way to it
 */
export function guardTools(sessionClass, guard) {
  const prototype = /** @type {any} */ (sessionClass?.prototype);
  const { _beforeToolCall: askExtensions, reload } = prototype ?? {};
  if (typeof askExtensions !== "function") return new WeakSet();
  if (prototype[PASSING]) return prototype[PASSING];
  prototype[PASSING] = new WeakSet();
  /** @type {(this: any, ...args: unknown[]) => unknown} */
  prototype.reload = function (...args) {
    routeShell(this, guard); // a turn that is under way keeps the tool from before
    routeFiles(this, guard);
    return reload.apply(this, args);
  };
  /** @type {(this: any, pending: any, parentId?: string) => Promise<unknown>} */
  prototype._beforeToolCall = async function (pending, parentId) {
    const { toolCall, args: input, context } = pending;
    prototype[PASSING].add(input);
    const theirs = await askExtensions.call(this, pending, parentId);
    if (theirs?.block) return theirs;
    const builtin = toolCall.name === "bash" && routeShell(this, guard);
    const shell = !builtin && typeof input.command === "string" ? guard.describeShell(shellSettings(this)) : undefined;
    const call = { tool: toolCall.name, toolCallId: toolCall.id, input, builtin, shell, dir: this._cwd };
    const verdict = await guard.judge(call, this);
    if ("reason" in verdict) return { block: true, reason: verdict.reason };
    shellTickets.set(input, verdict.ticket).set(verdict.input, verdict.ticket);
    if (verdict.held) {
      heldPaths.add(input).add(verdict.input);
      routeFiles(this, guard);
    }
    // A call within another ends with that one.
    if (!parentId) approved.set(input, verdict.limit);
    const tool = context.tools?.find((/** @type {{ name: string }} */ { name }) => name === toolCall.name);
    if (tool && !wrappedTools.has(tool)) {
      /** @type {Execute} */
      const execute = tool.execute.bind(tool);
      /** @type {Execute} */
      tool.execute = (id, given, ...rest) => (approved.get(given)?.(execute) ?? execute)(id, given, ...rest);
      wrappedTools.add(tool);
    }
    return theirs;
  };
  return prototype[PASSING];
}

/**
 * Has pier run each command of pi's own shell tool whose verdict came with a ticket. The tool is new after each reload.
 * @param {any} session
 * @param {Guard} guard
 * @returns {boolean} whether the session's `bash` is that tool
 */
function routeShell(session, guard) {
  const shell = session._baseToolDefinitions.get("bash");
  if (!shell || session._baseToolsOverride || session.getToolDefinition("bash") !== shell) return false;
  if (wrappedTools.has(shell)) return true;
  wrappedTools.add(shell);
  around(shell, "execute", (inPi, id, input, ...rest) => {
    if (!shellTickets.has(input)) throw new Error("pier has not judged this call.");
    const ticket = shellTickets.get(input);
    return ticket ? guard.shell(shellSettings(session), ticket)(id, input, ...rest) : inPi();
  });
  return true;
}

/**
 * Has pi's own file tools open just the file that was judged.
 * @param {any} session
 * @param {Guard} guard
 */
function routeFiles(session, guard) {
  for (const name of ["read", "write", "edit"]) {
    const tool = session._baseToolDefinitions.get(name);
    if (!tool || session._baseToolsOverride || wrappedTools.has(tool)) continue;
    wrappedTools.add(tool);
    around(tool, "execute", (inPi, id, input, ...rest) => {
      if (!heldPaths.has(input)) return inPi();
      return guard.fileTool(name, session.settingsManager.getImageAutoResize())(id, input, ...rest);
    });
  }
}

/** @param {AgentSession} session */
function shellSettings({ settingsManager }) {
  return { path: settingsManager.getShellPath(), prefix: settingsManager.getShellCommandPrefix() };
}

/** One of pi's sessions, with stamps and batches. */
export class Session {
  #inner;
  #observer;
  /** @type {WeakMap<object, string>} */
  #stamps = new WeakMap();
  /** @type {Set<object>} pier's messages that the agent has and the transcript does not */
  #unwritten = new Set();
  /** @type {(() => void) | undefined} */
  #endBatch;
  #deliveries = 0;

  /**
   * @param {AgentSession} inner
   * @param {Observer} observer
   */
  constructor(inner, observer) {
    this.#inner = inner;
    this.#observer = observer;
    this.#traceMessages();
    this.#trustFittedImages();
    /** @param {SessionEvent} event */
    const listener = (event) => {
      if (event.type === "message_end" && this.#stamps.has(event.message)) {
        Object.assign(event.message, { pierRow: this.#stamps.get(event.message) });
        this.#unwritten.delete(event.message);
      } else if (event.type === "agent_settled") {
        this.#unwritten.clear();
        observer.settled();
      }
      if (this.#unwritten.size === 0) this.#endBatch?.();
      observer.said(event);
    };
    // Listeners run after every extension, so none can erase a stamp. The first precedes pi's output and its write.
    /** @type {any} */ (inner)._eventListeners.unshift(listener);
    // For an extension's turn_end, pi would rebuild the whole conversation three times a turn.
    inner.agent.subscribe((event) => {
      if (event.type !== "turn_end") return undefined;
      // Unlike the extensions' own test, the agent's counts custom messages too.
      return observer.turnEnded(event, inner.agent.hasQueuedMessages());
    });
    around(inner, "compact", (compact) => {
      observer.asked("preempted");
      return compact();
    });
    around(inner, "reload", async (reload) => {
      await reload();
      observer.started();
    });
  }

  /** @param {ExtensionContext} context */
  owns(context) {
    return this.#inner.sessionManager === context.sessionManager;
  }

  /** @param {AgentSession} session */
  is(session) {
    return this.#inner === session;
  }

  get running() {
    return this.#inner.isStreaming;
  }

  /** An extension has asked for a run that has yet to start. */
  get aboutToRun() {
    const inner = /** @type {any} */ (this.#inner);
    return !this.running && (inner._promptPreflightCount > 0 || inner._deferredSettledActions?.length > 0);
  }

  get extensions() {
    return this.#inner.extensionRunner;
  }

  get settings() {
    return this.#inner.settingsManager;
  }

  get models() {
    return this.#inner.modelRuntime;
  }

  /** Without credentials, pi starts with a placeholder. */
  get hasChosenModel() {
    return (this.#inner.model?.provider ?? "unknown") !== "unknown";
  }

  /**
   * Has each key pass a function between a provider's flow, which may try it out, and pi's file.
   * @param {(key: string) => string} rewrite
   */
  beforeStoringKey(rewrite) {
    const { credentials } = /** @type {any} */ (this.models);
    const modify = credentials.modify.bind(credentials);
    /** @type {(provider: string, make: (old: unknown) => Promise<any>, options: unknown) => unknown} */
    credentials.modify = (provider, make, options) => {
      const remake = async (/** @type {unknown} */ old) => {
        const made = await make(old);
        return made?.type === "api_key" && typeof made.key === "string" ? { ...made, key: rewrite(made.key) } : made;
      };
      return modify(provider, remake, options);
    };
  }

  reload() {
    return this.#inner.reload();
  }

  abort() {
    return this.#inner.abort();
  }

  /** Ends the run and the command that it is running. */
  abandon() {
    this.#inner.clearQueue();
    this.abort().catch(() => {}); // pi is about to exit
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
      let accepted = false;
      /** @type {PromptOptions["preflightResult"]} */
      const preflightResult = (result) => {
        if (result === "handled") resolve({ handled: true });
        else accepted = true;
      };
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
    around(inner, "prompt", (prompt, _text, options) => {
      if (options?.source !== "extension") this.#observer.prompted();
      return current.run(tickets.get(options), prompt);
    });
    /** @param {any} input one message or several */
    const take = (input) => {
      const ticket = current.getStore();
      const message = [input].flat().find((candidate) => candidate.role === "user");
      if (!ticket || ticket.taken || !message) return undefined;
      ticket.taken = true;
      this.#stamps.set(message, ticket.stamp);
      this.#unwritten.add(message);
      this.#observer.handed();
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
    if (this.#endBatch || this.#unwritten.size === 0) return;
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
