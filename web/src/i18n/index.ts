import { signal } from "@preact/signals";
import { rest } from "../lib/rest";
import { stored } from "../lib/stored";
import { reworded, rewordedForeign } from "./plain-server";
import { capitalised, translator } from "./sentences";
import type * as zh from "./zh";
import type * as zhSentences from "./zh-sentences";

/** English is its own key, so a phrase without a translation does not compile. */
export type Phrase = keyof typeof zh.phrases;

export const language = stored<"en" | "zh">("language", navigator.language.startsWith("zh") ? "zh" : "en");

const translations = signal<typeof zh>();

export async function applyLanguage(name: "en" | "zh") {
  translations.value = name === "zh" ? await import("./zh") : undefined;
  document.documentElement.lang = name === "zh" ? "zh-Hans" : "en";
}

/** Both languages group digits alike, and toLocaleString would load locale data before the first paint. */
const written = (value: string | number = "") =>
  typeof value === "number" ? String(value).replace(/\B(?=(\d{3})+$)/g, ",") : value;

/** Translates a phrase and puts the values in place of {0}, {1}… In English, "row|rows" agrees with the first. */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  const text = translations.value?.phrases[phrase] ?? phrase.replace(/(\w+)\|(\w+)/, values[0] === 1 ? "$1" : "$2");
  return text.replace(/\{(\d)\}/g, (_, n) => written(values[n]));
}

const sentences = signal<typeof zhSentences>();
let fetching: Promise<unknown> | undefined;
const patienceMs = 3000;

/**
 * The server's sentences are most of the Chinese, and are fetched when the first is to be shown.
 * A component is then drawn again. What is worded only once, such as a notice, waits for this.
 */
export async function sentencesFetched() {
  if (!translations.value) return;
  const keep = (fetched?: typeof zhSentences) => {
    sentences.value = fetched;
  };
  fetching ??= Promise.race([import("./zh-sentences").then(keep, () => keep()), rest(patienceMs)]);
  await fetching;
}

function translatedSentences() {
  sentencesFetched();
  return translations.value && sentences.value;
}

/** Translates the first line of what the server said, if it is a known sentence. Further lines are a program's output. */
export const fromServer = (text = "") => text.replace(/^.+/, (line) => translatedSentences()?.sentence(line) ?? line);

const inPlainEnglish = translator({ ...reworded, ...rewordedForeign });

/** Puts a refusal by the server, or at least its kind, in the reader's words. */
export async function refusal(status: number, message: string) {
  await sentencesFetched();
  return translatedSentences()?.refusal(status, message) ?? capitalised(inPlainEnglish(message));
}
