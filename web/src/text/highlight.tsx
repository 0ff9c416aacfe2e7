import { parse } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";

const coloured = new Set(["keyword", "string", "class", "property", "entity", "comment"]);

export function highlight(text: string, name: string) {
  const id = lang(name);
  const language = languages.find((candidate) => candidate.id === id);
  if (!language) return text;
  return parse(text, language.config).lines.map((line, n) => [
    n > 0 && "\n",
    line.tokens.map(({ type, value }, i) =>
      coloured.has(type) ? (
        <span key={i} class={`token-${type}`}>
          {value}
        </span>
      ) : (
        value
      ),
    ),
  ]);
}
