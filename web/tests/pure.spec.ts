// Seeded property tests of the page's pure parts. They need no browser.
import { expect, test } from "@playwright/test";
import type { Tokens } from "marked";
import { arrange } from "../src/model/order";
import { stretches } from "../src/queue/stretches";
import { GrowingText, parse } from "../src/text/blocks";

function seeded(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

test("Markdown that is parsed as it grows ends as it would parsed whole", () => {
  const lines = [
    "",
    "",
    "text **bold**",
    "# Title",
    "- item",
    "  more",
    "1. one",
    "```",
    "> quote",
    "| a | b |",
    "|---|---|",
    "---",
    "    code",
    "<div>",
  ];
  const shape = (blocks: { type: string; raw: string }[]) =>
    blocks.filter(({ type }) => type !== "space").map(({ type, raw }) => `${type} ${raw.trim()}`);
  for (let seed = 1; seed <= 300; seed++) {
    const random = seeded(seed);
    const text = Array.from({ length: 30 }, () => lines[random(lines.length)]).join(seed % 2 ? "\n" : "\r\n");
    const growing = new GrowingText();
    for (let length = 0; length < text.length; length += 1 + random(12)) growing.blocks(text.slice(0, length));
    expect(shape(growing.blocks(text)), `seed ${seed}`).toEqual(shape(parse(text)));
  }
});

test("Markdown that is nested too deeply or too long to parse still shows all its text", () => {
  for (const text of [">".repeat(50_000), "*a ".repeat(50_000), "[".repeat(100_000)]) {
    expect(
      parse(text)
        .map(({ raw }) => raw)
        .join(""),
    ).toBe(text);
  }
});

test("a very long paragraph keeps its formatting and all its text, as it grows too", () => {
  for (const between of [" ", "\n"]) {
    const text = Array.from({ length: 1000 }, (_, n) => `Tide ${n} is **very high** 🌊.`).join(between);
    const growing = new GrowingText();
    for (let length = 0; length < text.length; length += 997) growing.blocks(text.slice(0, length));
    for (const [paragraph] of [parse(text), growing.blocks(text)]) {
      const { tokens } = paragraph as Tokens.Paragraph;
      expect(tokens.filter(({ type }) => type === "strong")).toHaveLength(1000);
      expect(tokens.filter(({ type }) => type === "br")).toHaveLength(between === " " ? 0 : 999);
      expect(tokens.map(({ raw }) => raw).join("")).toBe(text);
    }
  }
});

test("an edit's steps give the order that it showed, and its stretches keep their keys", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const random = seeded(seed);
    const anyId = () => `row-${random(10)}`; // two of these have left the queue
    const rows = Array.from({ length: 8 }, (_, n) => ({
      id: `row-${n}`,
      lane: random(2) ? ("steer" as const) : ("followUp" as const),
      text: "",
      inFlight: n < seed % 3,
    }));
    const shown = arrange(
      rows,
      Array.from({ length: 4 }, () => ({ id: anyId(), after: anyId() })),
    );
    const replayed = [...rows];
    for (const { id, index } of shown.steps)
      replayed.splice(
        index,
        0,
        ...replayed.splice(
          replayed.findIndex((row) => row.id === id),
          1,
        ),
      );
    expect(replayed, `seed ${seed}`).toEqual(shown.rows);
    expect(shown.rows.slice(0, seed % 3)).toEqual(rows.slice(0, seed % 3));

    const edited = rows[random(rows.length)];
    const before = stretches(rows, []);
    const after = stretches(shown.rows, before, edited.id);
    const [was, is] = [before, after].map((list) => list.find((stretch) => stretch.rows.includes(edited))?.key);
    expect(is, `seed ${seed}`).toBe(was);
    expect(new Set(after.map(({ key }) => key)).size).toBe(after.length);
  }
});
