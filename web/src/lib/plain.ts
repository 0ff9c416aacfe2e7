// Makes text that was written for a terminal or a program, or to deceive, fit to be read.

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const terminalCodes = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;

export const withoutColours = (text: string) => text.replace(terminalCodes, "");

/** Spells out characters that are invisible or reorder text, so that what is approved is what was read. */
export const revealed = (text: string) =>
  text.replace(/\r(?!\n)|[^\P{Cc}\n\t\r]|\p{Cf}/gu, (c) => `‹U+${c.codePointAt(0)?.toString(16).toUpperCase()}›`);

const envelope = /^([^{\n]*)\{.*?"message": ?("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-fA-F]{4})+").*\}/u;

/** Providers wrap an error in JSON, and only its message is meant for a person. */
export const withoutEnvelope = (error: string) =>
  error.replace(envelope, (_, before, message) => before + JSON.parse(message).replace(/\.$/, ""));
