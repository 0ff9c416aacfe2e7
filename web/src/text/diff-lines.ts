export interface DiffLine {
  text: string;
  kind?: "added" | "removed" | "hunk";
  /** Its place in the new file or, if it was removed, in the old one. */
  number?: number;
}

const kinds: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", "@": "hunk" };

/** Reads a unified diff, or the one that pi's edit tool gives, whose lines hold their own numbers. */
export function diffLines(diff: string): DiffLine[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  // Only above the first hunk do --- and +++ name files; below it they are changes.
  const header = /^(diff |--- )/.test(diff) ? lines.findIndex((line) => line.startsWith("@@")) : 0;
  let next: { before: number; after: number } | undefined;
  return lines.map((text, i) => {
    const kind = i < header ? "hunk" : kinds[text.charAt(0)];
    if (kind === "hunk") {
      const start = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
      next = start ? { before: Number(start[1]), after: Number(start[2]) } : undefined;
    }
    if (!next || !/^[-+ ]/.test(text)) return { text, kind };
    const number = kind === "removed" ? next.before : next.after;
    if (kind !== "added") next.before++;
    if (kind !== "removed") next.after++;
    return { text, kind, number };
  });
}
