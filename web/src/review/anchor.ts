// Finds a line of a diff again, after the diff has changed.
import type { DiffLine } from "../text/diff-lines";

/** A line, and enough of its surroundings to tell it from its like. */
export interface Anchor {
  /** With its +, - or space. */
  line: string;
  number: number;
  above?: string;
  below?: string;
}

/** Enough to recognise a line, where a minified file has one of megabytes. */
const longestKept = 400;

const kept = (text: string) => text.slice(0, longestKept).replace(/\r$|[\ud800-\udbff]$/, "");

/** The nearest line in one direction that is in the same version of the file, and in the same hunk. */
function neighbour(lines: DiffLine[], index: number, step: 1 | -1) {
  const otherVersion = lines[index]?.kind === "removed" ? "added" : "removed";
  let at = index + step;
  while (lines[at]?.kind === otherVersion) at += step;
  const line = lines[at];
  return line?.number === undefined ? undefined : kept(line.text).slice(1);
}

export function anchorAt(lines: DiffLine[], index: number): Anchor {
  const { text = "", number = 0 } = lines[index] ?? {};
  return { line: kept(text), number, above: neighbour(lines, index, -1), below: neighbour(lines, index, 1) };
}

/** An added line that has been committed since is still the same line. A removed one is another. */
const identity = (line: string) => line.replace(/^\+/, " ");

/**
 * Returns the index of an anchor's line, or -1. Of the lines with the same text, the one with the most matching
 * neighbours wins, and then the nearest. If no neighbour matches, the line must have a letter and be the only one.
 */
export function locate(anchor: Anchor, lines: DiffLine[]): number {
  const wanted = identity(anchor.line);
  const candidates = lines.flatMap(({ text, number }, index) => {
    if (number === undefined || identity(kept(text)) !== wanted) return [];
    const { above, below } = anchorAt(lines, index);
    const agreeing = [above === anchor.above && above, below === anchor.below && below];
    const unmoved = number === anchor.number && above === anchor.above && below === anchor.below;
    return {
      index,
      evidence: unmoved ? 3 : agreeing.filter(Boolean).length,
      distance: Math.abs(number - anchor.number),
    };
  });
  const [best] = candidates.sort((a, b) => b.evidence - a.evidence || a.distance - b.distance);
  const isDistinct = candidates.length === 1 && /\p{L}/u.test(wanted);
  return best && (best.evidence > 0 || isDistinct) ? best.index : -1;
}
