import { join } from "node:path";
import { Calls } from "./calls.mjs";
import { Channel } from "./channel.mjs";
import { Children } from "./children.mjs";
import { filesOf } from "./files.mjs";
import { guardTools, observeSessions } from "./internals.mjs";
import { loginOperations } from "./logins.mjs";
import { preload } from "./preload.mjs";
import { Runs } from "./runs.mjs";
import { shellOf } from "./shell.mjs";
import { registerTools } from "./tools.mjs";

/**
 * @import { ExtensionAPI, ExtensionContext, ExtensionUIContext } from "@earendil-works/pi-coding-agent"
 * @import { Session } from "./internals.mjs"
 * @typedef {typeof import("@earendil-works/pi-coding-agent")} SDK
 * @typedef {{ api: ExtensionAPI, context: ExtensionContext, reason: string, ownTools?: string[] }} Loaded
 */

const FABRIC_EVENTS = { prewalk: "pi-fabric:prewalk:request:v1", await: "pi-fabric:peer:await-settle:v1" };
const EXIT_GRACE_MS = 2000;
/** Where a subagent in this process finds the guard. */
const GUARD = Symbol.for("pier.guard");

/** The bridge's state for the life of the process. */
export class Host {
  /** @type {{ rpc: boolean, relay: boolean, control: boolean, nodeFlags: number, added: string[], temps?: import("./caches.mjs").Temps }} */
  settings = JSON.parse(process.env.PIER_BRIDGE ?? "");
  /** @type {Loaded | undefined} set from the bridge's session_start to its session_shutdown */
  loaded;
  /** @type {Session | undefined} */
  #session;
  #sdk;
  #loadAI;
  #children;
  #cwd = "";
  #greeted = false;
  #reportedTools = "";
  /** @type {string[]} */
  #startupDialogs = [];

  /**
   * @param {SDK} sdk
   * @param {import("./preload.mjs").LoadAI} loadAI
   */
  constructor(sdk, loadAI) {
    this.#loadAI = loadAI;
    this.#sdk = sdk;
    for (const name of this.settings.added) delete process.env[name];
    process.execArgv.splice(0, this.settings.nodeFlags); // a Worker that is handed V8's flags throws
    this.channel = new Channel(this.#operations(), () => this.#exit());
    this.#children = new Children((hook, ...rest) => this.channel.ask(this.#placed(hook), ...rest), sdk.getAgentDir());
    const guard = this.#guard();
    Object.assign(globalThis, { [GUARD]: guard });
    guardTools(sdk.AgentSession, guard);
    const { rpc, relay } = this.settings;
    /** At a terminal, a person watches over the runs. */
    this.runs = rpc || relay ? new Runs(this.channel, () => this.#session, loadAI) : undefined;
    observeSessions(sdk.AgentSession, {
      starting: (session, ui) => this.#starting(session, ui),
      started: () => this.#greet(),
      prompted: () => {
        if (relay) this.channel.send({ type: "prompted" });
      },
      handed: () => this.runs?.bid(),
      said: (event) => {
        this.runs?.said(event);
        this.#children.spending?.said(event);
        if (relay) this.channel.send(event.type.endsWith("_update") ? { type: event.type } : event);
      },
      turnEnded: async (turn, queued) => {
        if (this.loaded) this.#children.spending?.record(this.loaded.api);
        await this.runs?.turnEnded(turn, queued, this.loaded?.context);
      },
      asked: (type) => this.channel.send({ type }),
      settled: () => {
        this.runs?.settled();
        this.#reportTools();
      },
      loaded: () => this.loaded !== undefined,
    });
  }

  /** @returns {import("./internals.mjs").Guard} */
  #guard() {
    const calls = new Calls(this.channel);
    return {
      judge: async (call, session) => {
        const main = this.#session?.is(session) ?? false;
        if (main && !this.loaded) return { reason: "pier's bridge is not loaded, so no tool may run." };
        const own = main && (this.loaded?.ownTools?.includes(call.tool) ?? false);
        return calls.judge(this.#placed(call), own, session.agent.signal);
      },
      ...shellOf(this.#sdk, () => this.channel),
      ...filesOf(this.#sdk),
    };
  }

  /**
   * Adds what only this pi knows of a call. pier is told its folder only if that is not the session's.
   * @template {{ tool?: string, dir?: string }} T
   * @param {T} call
   * @returns {T}
   */
  #placed(call) {
    const guarded = call.tool === "subagent" && this.#children.guarded;
    return { ...call, guarded, dir: call.dir === this.#cwd ? undefined : call.dir };
  }

  /** @param {Loaded} loaded */
  load(loaded) {
    if (!this.#session?.owns(loaded.context)) this.channel.send({ type: "handshake", problem: "unsupported" });
    else [this.loaded, this.#cwd] = [loaded, loaded.context.cwd];
  }

  /**
   * @param {Session} session
   * @param {ExtensionUIContext} [ui]
   */
  #starting(session, ui) {
    this.#session = session;
    if (!this.settings.rpc || !ui) return;
    const { setStatus } = ui;
    this.channel.carrier ??= (line) => setStatus.call(ui, "pier-bridge", line);
    for (const method of /** @type {const} */ (["select", "confirm", "input", "editor"])) {
      const ask = ui[method];
      /** @type {(title: string, detail?: unknown, options?: { signal?: AbortSignal }) => Promise<any>} */
      const askObserved = async (title, detail, options) => {
        // pi does not read its input until the first session has started, so no answer could arrive.
        if (!this.#greeted) {
          this.#startupDialogs.push(String(title));
          return method === "confirm" ? false : undefined;
        }
        // pi tells nobody when a signal withdraws a dialog. This hook, just ahead of the request, does.
        if (options?.signal && method !== "editor") void this.channel.ask({ kind: "dialog" }, options.signal);
        return Reflect.apply(ask, ui, [title, detail, options]);
      };
      ui[method] = askObserved;
    }
  }

  #greet() {
    this.#greeted = true;
    if (!this.loaded) return this.channel.send({ type: "handshake", problem: "unloaded" });
    const { api, context, reason, session } = this.#ready();
    this.loaded.ownTools ??= registerTools(api, this.channel);
    this.#children.require(api, context.sessionManager.getSessionId());
    const tools = usableTools(api);
    this.#reportedTools = tools.join();
    this.channel.send({
      type: "handshake",
      version: this.#sdk.VERSION,
      mode: context.mode,
      hasUI: context.hasUI,
      cwd: context.cwd,
      sessionFile: context.sessionManager.getSessionFile(),
      sessionId: context.sessionManager.getSessionId(),
      hasModel: context.modelRegistry.getAvailable().length > 0,
      tools,
      reason,
      extended: session.extensions.getExtensionPaths().filter((path) => !/^(builtin:|<inline:)/.test(path)).length > 1,
      shell: {
        path: session.settings.getShellPath(),
        prefix: session.settings.getShellCommandPrefix(),
        bin: join(this.#sdk.getAgentDir(), "bin"),
      },
      skippedResources: !context.isProjectTrusted() && this.#sdk.hasTrustRequiringProjectResources(context.cwd),
      startupDialogs: this.#startupDialogs.splice(0),
    });
  }

  /** Some tools come after the handshake, as when an MCP server connects. */
  #reportTools() {
    if (!this.loaded?.ownTools) return; // the handshake is yet to come
    const tools = usableTools(this.loaded.api);
    if (tools.join() !== this.#reportedTools) this.channel.send({ type: "tools", tools });
    this.#reportedTools = tools.join();
  }

  #ready() {
    if (!this.loaded || !this.#session) throw new Error("pi is between sessions");
    return { ...this.loaded, session: this.#session };
  }

  /** @returns {Record<string, import("./channel.mjs").Operation>} */
  #operations() {
    return {
      ...loginOperations(
        this.#sdk,
        () => this.#ready().session,
        () => this.channel,
      ),
      deliver: ({ messages, lane, hook }) =>
        this.#hand(!hook, async () => {
          const dispositions = await this.#ready().session.deliver(messages, lane);
          const released = dispositions.every(({ handled, error }) => !handled && error === undefined);
          if (released) this.channel.release(hook);
          return { dispositions, released };
        }),
      continue: ({ note }) =>
        this.#hand(true, () => {
          this.runs?.bid();
          this.#tell(note);
        }),
      tell: ({ note }) => this.#tell(note),
      abort: () => this.#session?.abort(),
      leaf: () => this.#ready().context.sessionManager.getLeafId(),
      mayFork: async ({ entryId }) => {
        const { session, context } = this.#ready();
        const at = entryId || (context.sessionManager.getLeafId() ?? "");
        return !(await session.extensions.emit({ type: "session_before_fork", entryId: at, position: "at" }))?.cancel;
      },
      preload: () => preload(this.#ready().context, this.#loadAI),
      reload: () => this.#ready().session.reload(),
      fabric: ({ request, selector }, signal) => this.#fabric(request, selector, signal),
      notify: ({ text, level }) => this.#ready().context.ui.notify(text, level),
      select: ({ title, options }, signal) => this.#ready().context.ui.select(title, options, { signal }),
      input: ({ title }, signal) => this.#ready().context.ui.input(title, undefined, { signal }),
      confirm: ({ title, message }, signal) => this.#ready().context.ui.confirm(title, message, { signal }),
    };
  }

  /**
   * @template T
   * @param {boolean} idle pi is at no boundary, so pier has to be told whether a run began
   * @param {() => T} give
   */
  async #hand(idle, give) {
    try {
      return await give();
    } finally {
      if (idle) this.runs?.handed();
    }
  }

  /**
   * Puts a note into the next request, and starts a run if there is none. Without a note the model is told nothing.
   * @param {string} note
   */
  #tell(note) {
    const message = note
      ? { customType: "pier", content: note, display: true }
      : { customType: "pier-continue", content: [], display: false };
    this.#ready().api.sendMessage(message, { triggerTurn: true });
  }

  /**
   * @param {keyof typeof FABRIC_EVENTS} request
   * @param {string} selector
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  #fabric(request, selector, signal) {
    const { api, context, session } = this.#ready();
    return new Promise((resolve, reject) => {
      let claimed = false;
      const claim = () => {
        const first = !claimed;
        claimed = true;
        return first;
      };
      /** @param {{ ok: boolean, error?: string }} result */
      const respond = ({ ok, error }) => (ok ? resolve() : reject(new Error(error ?? "Fabric refused")));
      /** @param {unknown} progress */
      const update = (progress) =>
        signal.aborted || context.ui.setStatus("fabric", typeof progress === "string" ? progress : undefined);
      const waiting = request === "await" && { selector: selector || undefined, signal, update };
      api.events.emit(FABRIC_EVENTS[request], {
        version: 1,
        context: session.extensions.createCommandContext(),
        claim,
        respond,
        ...waiting,
      });
      if (!claimed) reject(new Error(`no extension answers /fabric ${request}; is pi-fabric installed?`));
      signal.addEventListener("abort", () => reject(new Error("cancelled")));
    });
  }

  /** Nobody judges tool calls any more, so pi ends. On SIGTERM it also ends the command it is running. */
  #exit() {
    this.#session?.abandon();
    process.kill(process.pid, "SIGTERM");
    setTimeout(() => process.exit(1), EXIT_GRACE_MS).unref();
  }
}

/**
 * An extension's tool may be switched on in mid-run. One of pi's own that is
 * off stays off, unless it is reached through another tool, as MCP tools are.
 * @param {ExtensionAPI} api
 */
function usableTools(api) {
  const active = new Set(api.getActiveTools());
  return api
    .getAllTools()
    .filter(({ name, exposure, sourceInfo }) => {
      if (exposure === "hidden") return false;
      return exposure === "codemode" || exposure === "deferred" || sourceInfo.source !== "builtin" || active.has(name);
    })
    .map((tool) => tool.name);
}
