// A pi that an extension spawns with --no-session leaves no file to count its costs from. So it
// notes them in a file of its parent's, which puts them into a tool's result, where pier counts them.

import { appendFileSync, existsSync, readFileSync } from "node:fs";

/** Names that file. */
export const SPENDING = "PIER_SPENDING";

/** @typedef {{ [name: string]: number | Usage }} Usage */

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api of a child */
export function noteSpending(api) {
  const file = process.env[SPENDING];
  if (!file) return;
  api.on("message_end", ({ message }) => {
    if ("usage" in message && message.usage) appendFileSync(file, `${JSON.stringify(message.usage)}\n`);
  });
}

/** Reads what children have noted. */
export class Spending {
  #taken = 0;

  /** @param {string} file */
  constructor(file) {
    this.file = file;
  }

  /** Returns the sum of what is new, if anything is. */
  take() {
    if (!existsSync(this.file)) return undefined;
    const lines = readFileSync(this.file, "utf8").split("\n").slice(this.#taken, -1);
    this.#taken += lines.length;
    return lines.length > 0 ? lines.map((line) => JSON.parse(line)).reduce(plus) : undefined;
  }
}

/**
 * @param {Usage} sum
 * @param {Usage} more
 */
function plus(sum, more) {
  for (const [name, value] of Object.entries(more)) {
    if (typeof value === "number") sum[name] = Number(sum[name] ?? 0) + value;
    else if (value && typeof value === "object") sum[name] = plus(/** @type {Usage} */ (sum[name] ?? {}), value);
  }
  return sum;
}
