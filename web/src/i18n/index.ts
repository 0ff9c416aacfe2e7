import { signal } from "@preact/signals";
import { stored } from "../lib/stored";
import type { zh } from "./zh";

/** English is its own key, so a phrase without a translation does not compile. */
export type Phrase = keyof typeof zh;

export const language = stored<"en" | "zh">("language", navigator.language.startsWith("zh") ? "zh" : "en");

const translations = signal<Record<Phrase, string> | undefined>(undefined);

export async function applyLanguage(name: "en" | "zh") {
  translations.value = name === "zh" ? (await import("./zh")).zh : undefined;
  document.documentElement.lang = name === "zh" ? "zh-Hans" : "en";
}

/** Both languages group digits alike, and toLocaleString would load locale data before the first paint. */
const written = (value: string | number = "") =>
  typeof value === "number" ? String(value).replace(/\B(?=(\d{3})+$)/g, ",") : value;

/** Translates a phrase and puts the values in place of {0}, {1}… In English, "row|rows" agrees with the first. */
export function t(phrase: Phrase, ...values: (string | number)[]): string {
  const text = translations.value?.[phrase] ?? phrase.replace(/(\w+)\|(\w+)/, values[0] === 1 ? "$1" : "$2");
  return text.replace(/\{(\d)\}/g, (_, n) => written(values[n]));
}
