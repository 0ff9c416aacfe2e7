// Makes text that was written for a terminal or a program, or to deceive, fit to be read.

import { parsed } from "./parsed";

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const terminalCodes = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;

export const withoutColours = (text: string) => text.replace(terminalCodes, "");

/** Spells out characters that are invisible or reorder text, so that what is approved is what was read. */
export const revealed = (text: string) =>
  text.replace(/\r(?!\n)|[^\P{Cc}\n\t\r]|\p{Cf}/gu, (c) => `‹U+${c.codePointAt(0)?.toString(16).toUpperCase()}›`);

/** Where providers and their gateways put the words, the most exact first. */
const envelopeKeys = [
  "metadata",
  "raw",
  "error",
  "errors",
  "message",
  "Message",
  "error_description",
  "detail",
  "msg",
  "0",
];

function wordsIn(value: unknown): string | undefined {
  if (typeof value === "string") return withoutEnvelope(value.trim());
  if (!value || typeof value !== "object") return undefined;
  const found = envelopeKeys.map((key) => wordsIn((value as Record<string, unknown>)[key])).filter(Boolean);
  return found.find((words) => words?.includes(" ")) ?? found[0]; // a single word is more likely an error code
}

/** Providers wrap an error in JSON, at times twice, and gateways in HTML. Only its message is meant for a person. */
export function withoutEnvelope(error: string): string {
  const page = /^([^<\n]*)<(?:!doctype|html).*?<title>\s*([^<]*[^<\s])/is.exec(error);
  if (page) return `${page[1]}${page[2]}`;
  const [whole, before = "", json = ""] = /^([^{\n]*?)(\[\s*\{.*\}\s*\]|\{.*…$|\{.*\})/s.exec(error) ?? [];
  // One that was cut short may still hold its message whole.
  const words = wordsIn(parsed(json) ?? parsed(/"message": ?("(?:[^"\\]|\\.)*")/.exec(json)?.[1] ?? ""));
  return whole && words ? before + words.replace(/\.$/, "") + error.slice(whole.length) : error;
}
