import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "@playwright/test";
import { relay } from "./network";
import { built, repository } from "./programs";

/** A user's machine in a folder, with real pi and the scripted model. */
export interface World {
  model: string;
  node: string;
  home: string;
  agentDir: string;
  dataDir: string;
  cwd: string;
  env: Record<string, string>;
}

export async function printed(child: ChildProcess, pattern: RegExp, output = child.stdout): Promise<string> {
  let complaints = "";
  child.stderr?.on("data", (data) => {
    complaints += data;
  });
  for await (const line of createInterface({ input: output as NodeJS.ReadableStream })) {
    const match = pattern.exec(line);
    if (!match) continue;
    setImmediate(() => output?.resume()); // a pipe that nobody reads would fill, and block the child
    return match[0];
  }
  throw new Error(`${child.spawnfile} ended early: ${complaints}`);
}

export async function end(child: ChildProcess | undefined, signal: NodeJS.Signals = "SIGTERM") {
  if (!child || child.exitCode !== null || child.signalCode) return;
  child.kill(signal);
  await once(child, "exit");
}

export function write(path: string, content: string | Buffer) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, content);
  renameSync(`${path}.new`, path);
}

/** The real binary, in a world of its own. */
export class Pier {
  readonly token = randomUUID();
  /** Where the browser reaches it. */
  url = "";
  /** Where it listens. A script's requests go straight there. */
  private address = "http://127.0.0.1:0";
  private server?: ChildProcess;

  private constructor(
    readonly world: World,
    private readonly testenv: ChildProcess,
    private readonly latencyMs: number,
  ) {
    this.configure();
  }

  /** Makes the world. Call start to serve it. */
  static async create(latencyMs = 0) {
    const testenv = spawn(join(built, "testenv"), ["serve"], { cwd: repository });
    return new Pier(JSON.parse(await printed(testenv, /^\{.*/)), testenv, latencyMs);
  }

  get configFile() {
    return join(this.world.home, "config.json");
  }

  /** Replaces the settings. Unless a test says otherwise, no deadline passes, even on a loaded machine. */
  configure({ deadlines = {}, ...rest }: Record<string, unknown> = {}) {
    const settings = {
      unattended: { gateTimeoutMs: 600_000 },
      deadlines: { patienceMs: 120_000, retryFirstMs: 600_000, ...(deadlines as object) },
      ...rest,
    };
    write(this.configFile, JSON.stringify(settings));
  }

  /** Serves, at the same address as before if this is a restart. */
  async start(...args: string[]) {
    const { cwd, env, dataDir } = this.world;
    const listen = new URL(this.address).host;
    this.server = spawn(
      join(built, "pier"),
      ["serve", "--no-open", "--listen", listen, "--data-dir", dataDir, "--config", this.configFile, ...args],
      {
        cwd,
        env: { ...env, PIER_TOKEN: this.token },
      },
    );
    this.address = await printed(this.server, /http:\/\/127\.0\.0\.1:\d+/);
    this.url ||= this.latencyMs ? (await relay(this.address, this.latencyMs)).url : this.address;
  }

  kill = () => end(this.server, "SIGKILL");

  async close() {
    await end(this.server);
    await end(this.testenv);
  }

  async api(method: string, path: string, body?: unknown) {
    const response = await fetch(`${this.address}/api/${path}`, {
      method,
      headers: { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.json();
  }

  /** Calls the scripted model's controls. */
  async model(method: string, path: string) {
    return (await fetch(`${this.world.model}/control/${path}`, { method })).json();
  }

  async session(options: object = {}) {
    const { sessionId } = await this.api("POST", "sessions", { cwd: this.world.cwd, ...options });
    return new Session(this, sessionId);
  }
}

/** A session as a script would drive it, for setting a scene and for seeing what the page has done. */
export class Session {
  constructor(
    readonly pier: Pier,
    readonly id: string,
  ) {}

  get link() {
    return `${this.pier.url}/?token=${this.pier.token}&session=${this.id}`;
  }

  get = (path = "") => this.pier.api("GET", `sessions/${this.id}${path}`);
  post = (path: string, body: object = {}) => this.pier.api("POST", `sessions/${this.id}${path}`, body);
  send = (...lines: string[]) => this.post("/messages", { message: lines.join("\n") });
  operate = (operation: object) => this.post("/queue", { version: 1, requestId: randomUUID(), operation });

  /** Adds rows to a paused queue. One that starts with "> " is a steer. */
  park(...texts: string[]) {
    const rows = texts.map((text) => (text.startsWith("> ") ? { lane: "steer", text: text.slice(2) } : { text }));
    return this.post("/stage", { rows, paused: true });
  }

  /** Runs rows to their end. */
  async work(...texts: string[]) {
    await this.post("/stage", { rows: texts.map((text) => ({ text })) });
    await this.finished();
  }

  /** Waits until nothing runs and nothing is queued. Unlike the page, the server cannot still show an earlier end. */
  finished = () => expect.poll(this.get, { intervals: [100] }).toMatchObject({ status: "done", queued: 0 });

  /** Starts a run that stops mid-reply, and returns a function that lets it go on to the rest of its script. */
  async hold(...rest: string[]) {
    const key = randomUUID();
    await this.send(`!hold ${key}`, ...rest);
    await this.pier.model("GET", `held/${key}`);
    return () => this.pier.model("POST", `release/${key}`);
  }

  /** The stored rows, written as park takes them. */
  rows = async (): Promise<string[]> =>
    (await this.get("/queue")).rows.map(({ lane, text }: { lane: string; text: string }) =>
      lane === "steer" ? `> ${text}` : text,
    );

  /** The user's messages in pi's file. */
  delivered = async (): Promise<string[]> => {
    const { messages } = await this.get("/messages?limit=200");
    return messages
      .filter(({ role }: { role: string }) => role === "user")
      .map(({ content }: { content: { text?: string }[] }) => content[0]?.text);
  };
}
