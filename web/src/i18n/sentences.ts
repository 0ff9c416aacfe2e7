import { literally } from "../lib/literally";

/** The server's errors begin in lower case. A name, a path or an id must stay as it is. */
export const capitalised = (text: string) =>
  text.replace(/^(?!(?:pier|pi|git|npm) )[a-z](?=[a-z]*,? )/, (first) => first.toUpperCase());

/**
 * Returns a translator for finished English sentences. A key must match the whole text, with {0}, {1}… standing
 * for its variable parts, which are translated in their turn. Of the keys that match, the one with the
 * longest fixed opening decides, and of those the first.
 */
export function translator(sentences: Record<string, string>): (text: string) => string {
  const opening = ([english]: string[]) => english?.search(/\{\d\}|$/) ?? 0;
  const entries = Object.entries(sentences).sort((a, b) => opening(b) - opening(a));
  const patterns = entries.map(([english, translation]) => {
    const source = english
      .split(/\{\d\}/)
      .map(literally)
      .join("(.*?)");
    return { pattern: new RegExp(`^${source}$`), translation };
  });
  return function translate(text: string): string {
    for (const { pattern, translation } of patterns) {
      const parts = pattern.exec(text)?.slice(1);
      if (parts) return translation.replace(/\{(\d)\}/g, (_, n) => translate(parts[n] ?? ""));
    }
    return text;
  };
}
