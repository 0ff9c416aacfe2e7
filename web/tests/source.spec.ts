// Rules about the source itself. They need no browser.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { parts, phrases } from "../src/i18n/zh";
import { repository } from "./support/programs";
import { joined, sources } from "./support/sources";

const page = sources("web/src", /^(?!i18n\/zh).*(?<!\.d)\.tsx?$/);

/** A folder may import only from the lines above its own, so state never depends on a view. */
const layers = [
  ["lib", "styles"],
  ["i18n"],
  ["api"],
  ["state"],
  ["model", "ui"],
  ["plan", "text"],
  ["composer", "inbox", "queue", "review", "settings", "transcript", "workspace"],
  ["schedules", "session"],
  ["shell"],
];

test("imports go one way", () => {
  const layerOf = (folder: string) => layers.findIndex((layer) => layer.includes(folder));
  const upward = [...page].flatMap(([path, text]) =>
    [...text.matchAll(/"\.\.\/(\w+)/g)]
      .filter(([, folder]) => layerOf(folder) < 0 || layerOf(folder) >= layerOf(path.split("/")[0]))
      .map(([, folder]) => `${path} imports ${folder}`),
  );
  expect(upward).toEqual([]);
});

test("every translated phrase and every styled class is used", () => {
  const text = joined(page);
  expect(Object.keys(phrases).filter((phrase) => !text.includes(JSON.stringify(phrase)))).toEqual([]);
  const selectors = joined(sources("web/src/styles", /\.css$/)).match(/^.*[{,]$/gm) ?? [];
  const classes = selectors.flatMap(
    (selector) => selector.match(/(?<=\.(?:icon-|token-)?)(?!icon-|token-)[a-z][\w-]*/g) ?? [],
  );
  expect(classes.filter((name) => !new RegExp(`\\b${name}\\b`).test(text))).toEqual([]);
});

test("no phrase is translated twice", () => {
  const all = Object.values(parts).flatMap(Object.keys);
  expect(all.filter((phrase, at) => all.indexOf(phrase) < at)).toEqual([]);
});

test("the page words exactly the server's codes for pauses and advice, with their arguments", () => {
  const go = (path: string) => readFileSync(join(repository, path), "utf8");
  const [queue, run] = [go("queue/reasons.go"), go("internal/run/pauses.go")];
  const server = [queue, run].flatMap((source) => {
    const entries = /Wording\{\n(.*?)\n\}/s.exec(source)?.[1].split(/\n+/) ?? [];
    return entries.map((entry) => {
      const [, literal, constant] = /^\t(?:"(.+?)"|(\w+)):/.exec(entry) ?? [];
      const code = literal ?? new RegExp(`\\b${constant} += "(.+)"`).exec(source)?.[1] ?? entry;
      return [code, ...(entry.match(/(?<=\{)\w+/g) ?? []).sort()].join(" ");
    });
  });
  // The module needs a browser to load, so it is read as text too.
  const tables = page.get("model/pauses.ts")?.match(/(?<=^const .* = \{\n)[\s\S]*?(?=^\};)/gm) ?? [];
  const worded = tables
    .flatMap((table) => table.split(/^(?= {2}["\w])/m))
    .map((entry) => [/[\w-]+/.exec(entry)?.[0], ...(entry.match(/(?<=\ba\.)\w+/g) ?? []).sort()].join(" "));
  expect(server).toContain("folder-gone folder");
  expect(worded.sort()).toEqual(server.sort());
});
