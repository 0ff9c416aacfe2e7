// The page's words for what the server says are held to the server's source. This needs no browser.
import { expect, test } from "@playwright/test";
import { reworded, rewordedForeign } from "../src/i18n/plain-server";
import { capitalised, translator } from "../src/i18n/sentences";
import { sentence } from "../src/i18n/zh-sentences";
import { sentences } from "../src/i18n/zh-server";
import { joined, sources } from "./support/sources";

const server = new Map(
  ["client", "internal", "queue"].flatMap((folder) =>
    [...sources(folder, /(?<!_test)\.go$/)].map(([path, text]) => [
      `${folder}/${path}`,
      text.replace(/" ?\+\s*"/g, ""),
    ]),
  ),
);

test("the server still says every sentence that is translated or reworded for it", () => {
  const text = joined(server);
  const pieces = Object.keys({ ...sentences, ...reworded }).flatMap((key) => key.split(/[ ".:(`]*\{\d\}[ ".:)`]*/));
  expect(pieces.filter((piece) => !text.includes(piece))).toEqual([]);
});

/** Where the sentences are made that a person can meet on the page. */
const speaking = /^(queue|internal\/(api|session|workspace|planfile|schedule|run\/command|pi\/picture))\//;
/** These judge the form of a request, or pier's own plumbing. */
const silent = /\/(validate|request|body|table|errors|pipeline|site|idempotency|environ|prune)\.go$|\/(cache|feed)\//;
/** Only a program, or a command at a terminal, can be told these. */
const neverShown = [
  "make a token: 7",
  "the form holds no readable file: 7",
  "the image is not base64: 7",
  "rowIds: expected ids such as follow-up-1",
  "one stream can follow at most 7 sessions",
  "format must be md or jsonl",
  "give either plan or rows",
  "a schedule stores no environment: its sessions get the server's",
  "only an expired question takes a value",
  "it names a file of one row, and so does not go with task",
  "/commit needs checkpoints to tell the rows' changes from yours, and `pier pi` takes none",
  "/keep-going needs checkpoints to set a task aside, and `pier pi` takes none",
];

/** The text that a refusal, an error, a warning or a remark is made from, with 7 for each variable part. */
function sentencesIn(source: string): string[] {
  const maker =
    /\b(?:refused?|invalid|errors\.New|Errorf|problem\.\w+|stream\.Warn|Remark|append\([\w.]*(?:[rR]emarks|notes),)/;
  const literal =
    /[^"\n]*(?:"[\w.]*", [^"\n]*)?"((?:[^"\\\n]|\\.)* (?:[^"\\\n]|\\.)*)"(?: ?\+ ?([^"\n]+?)(?: ?\+ ?"(.*?)")?\)+$)?/;
  return [...source.matchAll(new RegExp(`${maker.source}(?<=,|\\w(?=\\())${literal.source}`, "gm"))]
    .map(([, text, variable, rest = ""]) => (variable ? `${text}7${rest}` : text))
    .map((text) => text.replace(/%[.\d[\]]*[a-z]/g, "7").replaceAll('\\"', '"'))
    .filter((text) => !neverShown.includes(text));
}

test("every refusal, warning and remark that the page can show is plain, and is translated", () => {
  const said = [...server].flatMap(([path, text]) =>
    speaking.test(path) && !silent.test(path) ? sentencesIn(text) : [],
  );
  expect(said).toEqual(expect.arrayContaining(["the message is empty", "What it discarded is in the git tree 7."]));
  const prose = /\b[a-z']+ [a-z']+ [a-z']+\b/;
  expect(said.filter((text) => prose.test(sentence(text)))).toEqual([]);
  const plain = translator(reworded);
  const jargon = /edit-[a-z]+|in flight|revision|attachmentIds|\bdrain\b|\bdialog\b/;
  expect(said.map(plain).filter((text) => jargon.test(text))).toEqual([]);
});

test("a refusal begins like a sentence, unless it begins with a name", () => {
  const plain = translator(rewordedForeign);
  expect(
    ["the file is empty", "pi is not available", "src/a.go changed just now", "follow-up-2 did not"].map(capitalised),
  ).toEqual(["The file is empty", "pi is not available", "src/a.go changed just now", "follow-up-2 did not"]);
  expect(plain("title: expected length <= 500")).toBe("“title” may have at most 500 characters.");
});
