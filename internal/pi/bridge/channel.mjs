import { Socket } from "node:net";

/**
 * What pier answers to a hook.
 * @typedef {{ halt?: boolean, allow?: boolean, pinned?: object, limitMs?: number, ticket?: string, status?: number, text?: string, isError?: boolean }} Answer
 * @typedef {(args: any, signal: AbortSignal) => unknown} Operation
 */

/** The bridge's end of the socket that pier opened as descriptor 3, which tools do not inherit, or a subagent's to its parent. */
export class Channel {
  #socket;
  #nextHook = 1;
  #closed = false;
  /** @type {Map<number, { resolve(answer?: Answer): void, onUpdate?: (text: string) => void }>} */
  #hooks = new Map();
  /** @type {Map<string, AbortController>} */
  #calls = new Map();
  /** @type {Record<string, Operation>} */
  #operations;

  /**
   * Set where pier reads pi's output, to send records in order with pi's events.
   * @type {((line: string) => void) | undefined}
   */
  carrier;

  /**
   * @param {Record<string, Operation>} operations what pier may call
   * @param {() => void} onClose
   * @param {Socket} socket
   */
  constructor(operations, onClose, socket = new Socket({ fd: 3 })) {
    this.#socket = socket.unref();
    this.#operations = operations;
    readRecords(socket, (record) => this.#receive(record));
    this.#socket.on("error", () => {}); // "close" follows
    this.#socket.on("close", () => {
      this.#closed = true;
      onClose();
      for (const hook of this.#hooks.values()) hook.resolve();
      for (const call of this.#calls.values()) call.abort();
    });
  }

  get closed() {
    return this.#closed;
  }

  /** @param {object} record */
  send(record) {
    if (this.#closed) return;
    const line = JSON.stringify(record);
    if (this.carrier) this.carrier(line);
    else this.#socket.write(`${line}\n`);
  }

  /**
   * Waits for pier's answer to a hook. There is none if the signal aborts or pier is gone.
   * @param {object} hook
   * @param {AbortSignal} [signal]
   * @param {(text: string) => void} [onUpdate]
   * @returns {Promise<Answer | undefined>}
   */
  async ask(hook, signal, onUpdate) {
    if (this.#closed || signal?.aborted) return undefined;
    const id = this.#nextHook++;
    const { promise, resolve } = Promise.withResolvers();
    const withdraw = () => {
      this.send({ type: "withdraw", hook: id });
      resolve(undefined);
    };
    signal?.addEventListener("abort", withdraw);
    this.#hooks.set(id, { resolve, onUpdate });
    this.#socket.ref(); // in print mode nothing else keeps pi alive meanwhile
    try {
      this.send({ type: "hook", hook: id, ...hook });
      return await promise;
    } finally {
      signal?.removeEventListener("abort", withdraw);
      this.#hooks.delete(id);
      if (this.#hooks.size === 0) this.#socket.unref();
    }
  }

  /** @param {number} hook one that is no longer to wait for its answer */
  release(hook) {
    this.#hooks.get(hook)?.resolve({});
  }

  /** @param {any} record */
  #receive(record) {
    switch (record.type) {
      case "answer":
        return this.#hooks.get(record.hook)?.resolve(record);
      case "update":
        return this.#hooks.get(record.hook)?.onUpdate?.(record.text);
      case "cancel":
        return this.#calls.get(record.id)?.abort();
      default:
        return this.#perform(record);
    }
  }

  /** @param {{ id: string, type: string }} call */
  async #perform(call) {
    const { id, type } = call;
    const cancel = new AbortController();
    this.#calls.set(id, cancel);
    try {
      const operation = this.#operations[type];
      if (!operation) throw new Error(`the bridge has no operation "${type}"`);
      this.send({ type: "response", id, success: true, data: await operation(call, cancel.signal) });
    } catch (error) {
      this.send({ type: "response", id, success: false, error: describe(error) });
    } finally {
      this.#calls.delete(id);
    }
  }
}

/**
 * @param {Socket} socket is closed at a line that is no JSON
 * @param {(record: any) => unknown} receive
 */
export function readRecords(socket, receive) {
  let partial = "";
  socket.setEncoding("utf8").on("data", (/** @type {string} */ chunk) => {
    const lines = chunk.split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? "";
    for (const line of lines) {
      let record;
      try {
        record = JSON.parse(line);
      } catch {
        return void socket.destroy();
      }
      receive(record);
    }
  });
}

/** @param {unknown} error */
export function describe(error) {
  return error instanceof Error ? error.message : String(error);
}
