// Turns Mermaid's text into SVG, or throws. The library passes over what it cannot read, and a diagram that
// lacks an arrow misleads more than its source does. So the text is first put in the form that the library
// reads, and the result is checked against it.
import { parseMermaid, type RenderOptions, renderMermaidSVG } from "beautiful-mermaid";

/** Colours are the page's, so that they suit dark mode, and nothing can be clicked. */
const ignored = /^(?:%%|(?:style|classDef|linkStyle|click)\s|acc(?:Title|Descr)\b)/;

export function draw(source: string, options: RenderOptions): string {
  const lines = source
    .replace(/^\s*---\n.*?\n---\n/s, "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !ignored.test(line));
  const isFlowchart = /^(?:graph|flowchart)\b/.test(lines[0] ?? "");
  const svg = renderMermaidSVG(isFlowchart ? flowchart(lines) : lines.join("\n"), options);
  const labels = isFlowchart ? [] : lines.flatMap((line) => /\s*:\s+(.*)/.exec(line)?.[1] ?? []);
  const words = labels.flatMap((label) => label.replace(/<.*?>|&\w+;/g, " ").match(/[\p{L}\p{N}]+/gu) ?? []);
  if (!svg.includes("<text") || words.some((word) => !svg.includes(word))) throw new Error("a part was not drawn");
  return svg.replace(/@import url\(.*/g, ""); // the library's fonts are on another host
}

const statement = /(?:"[^"]*"|\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|\|[^|]*\||[^;])+/g;
const structure = /^(?:subgraph\s|direction\s|end$)/;
const node =
  /\s*(\w+(?:-\w+)*)\s*([[({>]+"[^"]*"[\])}]+|\[+[^\]]+\]+|\(+[^)]+\)+|\{+[^}]+\}+|>[^\]]+\])?(?::::[\w-]+)?\s*/y;
const arrow =
  /(<?)(?:(-{2,}>|-{3,}|-\.+->?|={2,}>|={3,})(?:\s*\|([^|]*)\|)?|(?:--|-\.|==)(?![ox]\s)(.+?)(-->|---|\.->?|==[>=]))/y;

function flowchart(lines: string[]): string {
  const [header = "", ...statements] = lines.flatMap((line) => line.match(statement) ?? []).map((text) => text.trim());
  const chains = statements
    .filter((text) => text && !ignored.test(text) && !/^class\s/.test(text))
    .map((text) => (structure.test(text) ? text : chain(text)));

  // The library keeps a node's first shape, and Mermaid its last.
  const links = chains.filter((entry) => typeof entry !== "string");
  const shapes = new Map(links.flatMap(({ groups }) => groups.flat().filter(([, shape]) => shape)));
  const written = chains.map((entry) => {
    if (typeof entry === "string") return entry;
    const groups = entry.groups.map((group) => group.map(([id]) => id + (take(shapes, id) ?? "")).join(" & "));
    return groups.map((group, i) => `${group} ${entry.arrows[i] ?? ""}`).join(" ");
  });

  const text = [/\s/.test(header) ? header : `${header} TD`, ...written].join("\n");
  const edges = links.flatMap(({ groups }) => groups.slice(1).map((to, i) => to.length * (groups[i]?.length ?? 0)));
  if (parseMermaid(text).edges.length !== edges.reduce((a, b) => a + b, 0)) throw new Error("an arrow was not read");
  return text;
}

function take<T>(map: Map<string, T>, key: string) {
  const value = map.get(key);
  map.delete(key);
  return value;
}

/** Reads `A & B --> C`: groups of nodes with their shapes, and the arrows between the groups. */
function chain(text: string) {
  const groups: [id: string, shape: string][][] = [[]];
  const arrows: string[] = [];
  let at = 0;
  function read(pattern: RegExp) {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (!match) throw new Error(`cannot read ${text}`);
    at = pattern.lastIndex;
    return match;
  }
  for (;;) {
    const [, id = "", shape = ""] = read(node);
    groups.at(-1)?.push([id, quoted(shape)]);
    if (at === text.length) return { groups, arrows };
    if (text[at] === "&") {
      at++;
      continue;
    }
    const [, back, plain, piped, inline, closing] = read(arrow);
    const label = (piped ?? inline)?.trim();
    arrows.push(`${back}${shortest(plain ?? closing ?? "")}${label ? `|${label}|` : ""}`);
    groups.push([]);
  }
}

/** The library ends a label at its shape's closing bracket, even inside quotes. Full-width brackets get past it. */
function quoted(shape: string) {
  const [, opening, label = "", closing = ""] = /^(.*?)(".*")(.*)$/.exec(shape) ?? [];
  if (!closing || !label.includes(closing)) return shape;
  const fullWidth = (bracket: string) => String.fromCharCode(bracket.charCodeAt(0) + 0xfee0);
  return opening + label.replace(/[[\](){}]/g, fullWidth) + closing;
}

function shortest(arrow: string) {
  const pointed = arrow.endsWith(">");
  if (arrow.includes(".")) return pointed ? "-.->" : "-.-";
  if (arrow.includes("=")) return pointed ? "==>" : "===";
  return pointed ? "-->" : "---";
}
