import { literally } from "../lib/literally";

/**
 * Returns a translator for finished English sentences. A key must match the whole text, with {0}, {1}… standing
 * for its variable parts, which are translated in their turn. The first key that matches decides.
 */
export function translator(sentences: Record<string, string>): (text: string) => string {
  const patterns = Object.entries(sentences).map(([english, translation]) => {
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
