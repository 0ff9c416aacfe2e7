// A pi that an extension spawns with --no-session leaves no file to count its costs from. So it
// notes them in a file of its parent's, which records them in its session, where pier counts them.

import { appendFileSync, existsSync, readFileSync } from "node:fs";

/** Names that file. */
export const SPENDING = "PIER_SPENDING";

const KIND = "pier-subagent";

/** @typedef {{ [name: string]: number | Usage }} Usage */

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api of a child */
export function noteSpending(api) {
  const file = process.env[SPENDING];
  if (!file) return;
  api.on("message_end", ({ message }, { model }) => {
    if (!("usage" in message && message.usage)) return;
    const { provider, id } = model ?? {};
    appendFileSync(file, `${JSON.stringify({ provider, model: id, usage: message.usage })}\n`);
  });
}

/** Reads what children have noted. */
export class Spending {
  #taken = 0;
  /** @type {any[]} the usages that tools and extensions have reported in this turn, which may be the children's */
  #reported = [];

  /** @param {string} file */
  constructor(file) {
    this.file = file;
  }

  /** @param {any} event one of the session's */
  said({ type, message, entry }) {
    if (type === "message_end" && message.role === "toolResult" && message.usage) this.#reported.push(message.usage);
    else if (type === "entry_appended" && entry.type === "usage" && ![KIND, "cache_warm"].includes(entry.kind)) {
      this.#reported.push(entry.usage);
    }
  }

  /**
   * Ends a turn, however its calls ended: what is new, and nobody has reported, goes into the session.
   * @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api
   */
  record(api) {
    const reported = this.#reported.splice(0);
    const lines = existsSync(this.file) ? readFileSync(this.file, "utf8").split("\n").slice(this.#taken, -1) : [];
    this.#taken += lines.length;
    const notes = lines.map((line) => JSON.parse(line));
    const usage = notes.reduce((sum, note) => add(sum, note.usage, 1), {});
    for (const known of reported) add(usage, known, -1);
    if (usage.input > 0 || usage.output > 0) api.appendUsage({ ...notes[0], kind: KIND, usage });
  }
}

/**
 * @param {Usage} sum
 * @param {Usage} more
 * @param {1 | -1} sign
 */
function add(sum, more, sign) {
  for (const [name, value] of Object.entries(more)) {
    if (typeof value === "number") sum[name] = Math.max(0, Number(sum[name] ?? 0) + sign * value);
    else if (value && typeof value === "object") sum[name] = add(/** @type {Usage} */ (sum[name] ?? {}), value, sign);
  }
  return sum;
}
