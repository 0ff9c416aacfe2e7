// Subagents in other processes reach pier through the pi that started them. It listens in
// pier's data folder, which no confined command can read or write, and wants a key from
// there as well, because older kernels let such a command connect to any socket.

import childProcess from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, openSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { connect, createServer, Socket } from "node:net";
import { basename, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { readRecords } from "./channel.mjs";
import { SPENDING, Spending } from "./spending.mjs";

/** Names the folder of the socket and its key. */
const VARIABLE = "PIER_PARENT";
const REQUIRED = Symbol.for("pi-subagents.required-child-extensions.v1");
/** The first pi-subagents that is known to refuse a child which cannot load a required extension. */
const OLDEST = "0.88.0";
const HERE = dirname(fileURLToPath(import.meta.url));
const EXTENSION = join(HERE, "child.mjs");
const STRANGER_MS = 5000;

/** Has the subagents of this pi load child.mjs, and passes their hooks on to pier. */
export class Children {
  #ask;
  /** @type {string | undefined} */
  #folder;
  /** Whether the `subagent` tool is one whose children are all guarded. */
  guarded = false;
  /** @type {Spending | undefined} of those that keep no file */
  spending;

  /**
   * @param {import("./channel.mjs").Channel["ask"]} ask
   * @param {string} agentDir
   */
  constructor(ask, agentDir) {
    this.#ask = ask;
    // pi-subagents obeys the files of its runs. By default they are where a confined command can write.
    process.env.PI_SUBAGENTS_TEMP_ROOT ||= join(agentDir, "subagent-runs");
    this.#followSpawns();
  }

  /**
   * Makes pi-subagents, if it is loaded, require the extension of every child of a conversation.
   * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
   * @param {string} sessionId
   */
  require(api, sessionId) {
    this.guarded = false;
    const file = api.getAllTools().find(({ name }) => name === "subagent")?.sourceInfo.path;
    const { name, version = "" } = (file && packageOf(file)) || {};
    if (name !== "pi-subagents" || version.localeCompare(OLDEST, "en", { numeric: true }) < 0) return;
    const shared = /** @type {{ [REQUIRED]?: { version: number, bySession: Map<string, { id: string }[]> } }} */ (
      globalThis
    );
    shared[REQUIRED] ??= { version: 1, bySession: new Map() };
    const { bySession } = shared[REQUIRED];
    const ours = { id: "pier", path: EXTENSION, requireForAllRunners: true };
    bySession.set(sessionId, [...(bySession.get(sessionId) ?? []).filter(({ id }) => id !== ours.id), ours]);
    this.#listen();
    this.guarded = true;
  }

  /** Other extensions, such as pi's example, start a whole pi for a task. */
  #followSpawns() {
    const { spawn } = childProcess;
    /** @type {(command: string, args?: any, options?: any) => unknown} */
    const following = (command, args, options) => {
      const again = command === process.execPath && args?.[0] === process.argv[1];
      const isPi = Array.isArray(args) && (again || basename(String(command)) === "pi");
      if (!isPi || !args.some((arg) => ["-p", "--print", "--mode"].includes(arg))) return spawn(command, args, options);
      const env = { ...(options?.env ?? process.env), [VARIABLE]: this.#listen() };
      if (args.includes("--no-session")) {
        this.spending ??= new Spending(join(env[VARIABLE], "spending"));
        env[SPENDING] = this.spending.file;
      }
      return spawn(command, args.toSpliced(again ? 1 : 0, 0, "-e", EXTENSION), { ...options, env });
    };
    Object.assign(childProcess, { spawn: following });
    syncBuiltinESMExports();
  }

  #listen() {
    if (this.#folder) return this.#folder;
    const all = join(HERE, "parents");
    mkdirSync(all, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(all)) if (isGone(Number.parseInt(name, 10))) remove(join(all, name));
    const folder = mkdtempSync(join(all, `${process.pid}-`));
    const key = randomUUID();
    writeFileSync(join(folder, "key"), key, { mode: 0o600 });
    process.on("exit", () => remove(folder));
    createServer((socket) => this.#serve(socket, key))
      .on("error", () => {}) // each child is then refused its calls
      .listen(socketIn(folder))
      .unref();
    process.env[VARIABLE] = folder;
    this.#folder = folder;
    return folder;
  }

  /**
   * @param {Socket} socket
   * @param {string} key
   */
  #serve(socket, key) {
    /** @type {Map<number, AbortController>} */
    const open = new Map();
    /** @param {object} record */
    const send = (record) => void socket.write(`${JSON.stringify(record)}\n`);
    const stranger = setTimeout(() => socket.destroy(), STRANGER_MS).unref();
    let known = false;
    socket.unref().on("error", () => {}); // "close" follows
    socket.on("data", () => known || socket.bytesRead < 2 ** 20 || socket.destroy());
    socket.on("close", () => {
      for (const hook of open.values()) hook.abort();
    });
    readRecords(socket, async (record) => {
      if (!known) {
        known = record?.key === key && !socket.destroyed;
        return known ? clearTimeout(stranger) : socket.destroy();
      }
      const { type, hook, ...asked } = record;
      if (type === "withdraw") return open.get(hook)?.abort();
      if (type !== "hook" || !["tool_call", "shell"].includes(asked.kind)) return;
      const withdrawn = new AbortController();
      open.set(hook, withdrawn);
      const answer = await this.#ask({ ...asked, own: false }, withdrawn.signal, (text) =>
        send({ type: "update", hook, text }),
      );
      open.delete(hook);
      if (answer) send({ ...answer, hook });
      else if (!withdrawn.signal.aborted) socket.destroy(); // pier is gone
    });
  }
}

/** Returns a child's connection, which closes at once if the pi that started it is gone. */
export function connectToParent() {
  try {
    const folder = process.env[VARIABLE] ?? "";
    if (!isAbsolute(folder)) return new Socket().destroy();
    const key = readFileSync(join(folder, "key"), "utf8");
    const socket = connect(socketIn(folder));
    socket.write(`${JSON.stringify({ key })}\n`);
    return socket;
  } catch {
    return new Socket().destroy();
  }
}

/** @param {string} folder may be longer than the name of a socket can be */
function socketIn(folder) {
  return join(process.platform === "linux" ? `/proc/self/fd/${openSync(folder, "r")}` : folder, "s");
}

/**
 * @param {string} file
 * @returns {{ name?: string, version?: string } | undefined} the nearest package.json that has a name
 */
function packageOf(file) {
  for (let dir = file; isAbsolute(dir) && dir !== dirname(dir); dir = dirname(dir)) {
    try {
      const manifest = JSON.parse(readFileSync(join(dir, "package.json"), "utf8"));
      if (manifest.name) return manifest;
    } catch {} // most folders have none
  }
  return undefined;
}

/** @param {number} pid */
function isGone(pid) {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "ESRCH";
  }
}

/** @param {string} folder */
function remove(folder) {
  rmSync(folder, { recursive: true, force: true });
}
