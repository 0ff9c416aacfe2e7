// Tests of the page's pure parts, most of them seeded property tests. They need no browser.

import { expect, test } from "@playwright/test";
import type { Tokens } from "marked";
import { refusal } from "../src/i18n/zh-sentences";
import { withFileNames } from "../src/lib/attached";
import { withoutEnvelope } from "../src/lib/plain";
import { arrange, idsOf, orderWith } from "../src/model/order";
import { join, split, standsAlone, without } from "../src/model/parts";
import { stretches } from "../src/queue/stretches";
import { GrowingText, parse } from "../src/text/blocks";
import { diffLines } from "../src/text/diff-lines";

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

test("a moved row lands where it was put, even if rows have left, and its stretches keep their keys", () => {
  for (let seed = 1; seed <= 300; seed++) {
    const random = seeded(seed);
    const rows = Array.from({ length: 8 }, (_, n) => ({
      id: `row-${n}`,
      lane: random(2) ? ("steer" as const) : ("followUp" as const),
      text: "",
      inFlight: n < seed % 3,
    }));
    const locked = seed % 3;
    const [{ id }, index] = [rows[3 + random(5)], random(8)];
    const order = orderWith(rows, id, index);
    const shown = arrange(rows, new Set([id]), order);
    expect(idsOf(shown), `seed ${seed}`).toEqual(orderWith(rows, id, Math.max(index, locked)));
    expect(arrange(rows.slice(3), new Set([id]), order)).toEqual(shown.filter((row) => rows.indexOf(row) >= 3));

    const edited = rows[random(rows.length)];
    const before = stretches(rows, []);
    const after = stretches(shown, before, edited.id);
    const [was, is] = [before, after].map((list) => list.find((stretch) => stretch.rows.includes(edited))?.key);
    expect(is, `seed ${seed}`).toBe(was);
    expect(new Set(after.map(({ key }) => key)).size).toBe(after.length);
  }
});

test("rows that share a composer come apart again, each command by itself", () => {
  const kinds = [
    "task",
    "two\nlines",
    "see\n/verify in prose",
    "/etc/hosts is wrong",
    "/verify a \\\n b",
    " /new",
    "/fix it",
  ];
  for (let seed = 1; seed <= 300; seed++) {
    const random = seeded(seed);
    const [typed, rows] = [1, 5].map((length) => Array.from({ length }, () => kinds[random(kinds.length)]));
    const text = join([...typed, join(rows)]);
    expect(split(text).filter(standsAlone), `seed ${seed}`).toEqual([...typed, ...rows].filter(standsAlone));
    expect(split(text).join("\n")).toBe([...typed, ...rows].join("\n"));
    expect(without(text, join(rows))).toBe(typed[0]);
  }
  expect(without("one more", "one")).toBeUndefined();
});

test("a diff's lines are numbered as in their files, and only its header names files", () => {
  const diff = "--- a/x\n+++ b/x\n@@ -9,3 +19,2 @@\n same\n--- rule\n-old\n+new\n\\ No newline\n@@ -0,0 +1 @@\n+only\n";
  expect(diffLines(diff).map(({ kind = "", number = "" }) => `${kind}${number}`)).toEqual(
    "hunk,hunk,hunk,19,removed10,removed11,added20,,hunk,added1".split(","),
  );
  expect(diffLines("-2 old\n+2 new").map(({ number }) => number)).toEqual([undefined, undefined]);
});

test("a provider's error loses its JSON, and any other text nothing", () => {
  const wrapped = '529 {"type":"error","error":{"type":"overloaded","message":"Too \\"busy\\"."},"id":"7"}. Resume.';
  expect(withoutEnvelope(wrapped)).toBe('529 Too "busy". Resume.');
  const inner = JSON.stringify({ error: { code: 429, message: "Quota exceeded.", status: "EXHAUSTED" } }, null, 2);
  for (const body of [
    inner,
    `[${inner}]`,
    JSON.stringify({ error: { message: inner } }),
    JSON.stringify({ error: { message: "Provider returned error", metadata: { raw: inner } } }),
    '{"error":"quota","error_description":"Quota exceeded"}',
    '{"error":{"message":"Quota exceeded","metadata":{},"type":"cu…',
    '{"detail":[{"msg":"Quota exceeded"}]}',
    "<html>\n<head><title>Quota exceeded</title></head><body>…</body></html>",
  ])
    expect(withoutEnvelope(`429 ${body}`)).toBe("429 Quota exceeded");
  for (const text of ["fetch failed", '400 {"code":1}', '{"message":"\\x"}', '{"message":""}', '{"message":"cut'])
    expect(withoutEnvelope(text)).toBe(text);
});

test("a refusal is translated if it is known, and otherwise its kind is", () => {
  expect(refusal(413, "a queue holds at most 5000 rows, and this one has 4999")).toBe(
    "队列最多容纳 5000 条，现有 4999 条",
  );
  expect(refusal(409, "row $& {0} is in flight")).toBe("与当前状态冲突：row $& {0} is in flight");
  expect(refusal(502, "HTTP 502")).toBe("HTTP 502");
});

test("a row in brief names its attached files, even if it was cut", () => {
  const text = 'see\n\n<file name="a.txt">\nhigh\n\nwater\n</file>\n\n<file name="b.txt">\nlow wa';
  expect(withFileNames(text)).toBe("see\n[a.txt]\n[b.txt]");
});
