import { execFileSync } from "node:child_process";
import { mkdtempSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Request } from "@playwright/test";
import { aroundPaths, placeAt, placeIn } from "../src/lib/places";
import { layoutMs } from "../src/text/diagrams";
import { draw } from "../src/text/mermaid";
import { expect, test } from "./support/fixtures";
import { inspect } from "./support/looks";
import { button, done, hourMs, open, replies, stretchTimers } from "./support/page";
import { write } from "./support/pier";
import { picture, say, tool } from "./support/script";

test("paths are told from other words", () => {
  expect(["src/a.go:12", "a.py:3:7", "/abs/文件.rs#L4-L9", "app/[id]/page.tsx"].map(placeIn)).toEqual([
    { path: "src/a.go", line: "12" },
    { path: "a.py", line: "3" },
    { path: "/abs/文件.rs", line: "4" },
    { path: "app/[id]/page.tsx" },
  ]);
  const others = ["user.name", "net/http", "example.com:443", "1/2.5", "rm a/b.go", "https://a.example/b.js", ".go"];
  expect(others.filter(placeIn)).toEqual([]);
  expect(["docs/a%20b.md#intro", "Makefile:2", "100%.md", "file:///a/b"].map(placeAt)).toEqual([
    { path: "docs/a b.md" },
    { path: "Makefile", line: "2" },
    { path: "100%.md" },
    { path: "/a/b" },
  ]);
  expect(["javascript:alert(1)", "//a.example/b", "#top", "data:text/html,x", ""].filter(placeAt)).toEqual([]);
  expect(aroundPaths("See src/a.go:12, or (b/c.ts).")).toEqual(["See ", "src/a.go:12", ", or (", "b/c.ts", ")."]);
});

test("a diagram is drawn whole, or not at all", () => {
  const drawn = (source: string) => {
    const svg = draw(source, {});
    const texts = [...svg.matchAll(/<text.*?>(.*?)<\/text>/g)].map(([, text]) => text);
    return `${svg.match(/class="edge"/g)?.length} ${texts.sort().join(" ")}`;
  };
  expect(drawn("graph TD;A-->B;B--yes-->C;")).toBe("2 A B C yes");
  expect(drawn('flowchart LR\nA & B ---> C\nC["f(x[0])"] -.->|a; b| D{开始}\nstyle A fill:#fff')).toBe(
    "3 A B a; b f（x［0］） 开始",
  );
  expect(drawn("graph\nsubgraph s [S]\nA{a; b} -. c .-> B([d])\nend")).toBe("1 S a; b c d");
  expect(draw("sequenceDiagram\nA->>B: hello", {})).not.toMatch(/@import|https:/);
  const wrong = ["graph TD\nA[x --> B", "graph TD\nA -->", "graph TD\n甲 --> 乙", "graph TD", 'pie\n"a": 1'];
  for (const source of [...wrong, "graph TD\nA --o B --> C", "sequenceDiagram\nA->>B: hi\nA~~B: lost"]) {
    expect(() => draw(source, {}), source).toThrow();
  }
});

for (const locale of ["en-US", "zh-CN"]) {
  test.describe(`in ${locale}`, () => {
    test.use({ locale });
    test("the first load is small, and has nothing of the workspace", async ({ page, context, pier }) => {
      const session = await pier.session();
      await session.work("!say See src/a.go.");
      const scripts: Request[] = [];
      context.on("requestfinished", (request) => request.url().endsWith(".js") && scripts.push(request));
      await open(page, session);
      await expect(replies(page).getByRole("link")).toBeVisible();
      const sizes = await Promise.all(scripts.map((script) => script.sizes()));
      const sent = sizes.reduce((sum, { responseBodySize }) => sum + responseBodySize, 0);
      expect(sent).toBeGreaterThan(20_000);
      expect(sent).toBeLessThan(100_000);
      const texts = await Promise.all(scripts.map(async (script) => (await fetch(script.url())).text()));
      expect(texts.join().match(/xterm|diagram-worker|file-entry/g)).toBeNull();
    });
  });
}

test("files open from the folder, a reply and a tool call, and stay inert", async ({ page, pier }) => {
  const cwd = mkdtempSync(join(pier.world.home, "files-"));
  const lines = Array.from({ length: 900 }, (_, i) => `const line${i + 1} = "行 ${i + 1}"`);
  write(join(cwd, "src/deep/a.go"), `${lines.join("\n")}\n`);
  write(join(cwd, "a #?&%<b>.txt"), "odd");
  write(join(cwd, "dot.png"), picture.buffer);
  write(join(cwd, "blob"), "\0\0\0");
  write(join(cwd, "page.html"), "<script>alert(1)</script>");
  write(join(cwd, "x.svg"), '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="alert(1)"/>');
  execFileSync("mkfifo", [join(cwd, "pipe")]);
  symlinkSync("..", join(cwd, "out"));
  const session = await pier.session({ cwd });
  await session.work(
    tool("read", { path: join(cwd, "src/deep/a.go"), offset: 40, limit: 2 }),
    say("See src/deep/a.go:800, `a.go:7`, [the page](page.html), `user.name` and [`b/c.go`](https://a.example).").join(
      "\n",
    ),
  );

  await open(page, session);
  await done(page);
  const reply = replies(page).last();
  await expect(reply.getByRole("link")).toHaveText(["src/deep/a.go:800", "a.go:7", "the page", "b/c.go"]);

  const body = page.locator(".file-body");
  await reply.getByRole("link", { name: "src/deep/a.go:800" }).click();
  await page.reload();
  const line = body.locator(".token-string", { hasText: "行 800" });
  await expect(line).toBeInViewport();
  const [text, mark] = [await line.boundingBox(), await body.locator("mark").boundingBox()];
  expect(Math.abs(Number(text?.y) - Number(mark?.y))).toBeLessThan(6);
  await inspect(page, "file");
  await page.goBack();

  await reply.getByRole("link", { name: "a.go:7" }).click();
  await expect(body).toContainText("no such file");
  await body.getByRole("link", { name: "src/deep/a.go" }).click();
  await expect(page).toHaveURL(/path=src%2Fdeep%2Fa.go&line=7$/);

  await page.getByRole("link", { name: "Chat" }).click();
  await page.locator(".tool > .summary").click();
  await page.getByRole("link", { name: /^Open .*a\.go/ }).click();
  await expect(page).toHaveURL(/line=40$/);
  const trail = page.getByRole("navigation", { name: "Path" }).getByRole("link");
  await expect(trail).toHaveText([/^files-/, "src", "deep", "a.go"]);

  await trail.first().click();
  await expect(body.getByRole("link").first()).toHaveText("src");
  await inspect(page, "folder");
  for (const [name, says] of [
    ["a #?&%<b>.txt", "odd"],
    ["blob", "A binary file of 3 bytes."],
    ["pipe", "A named pipe"],
    ["out", "outside the session's folder"],
    ["page.html", "<script>alert(1)</script>"],
  ]) {
    await body.getByRole("link", { name }).press("Enter");
    await expect(body).toContainText(says);
    await expect(body).toBeFocused();
    await page.goBack();
  }
  for (const name of ["dot.png", "x.svg"]) {
    await body.getByRole("link", { name }).click();
    await expect(body.getByRole("img")).not.toHaveJSProperty("naturalWidth", 0);
    await page.goBack();
  }
  await page.getByLabel("Find a file").fill("a.go");
  await expect(body.getByRole("link")).toHaveText(["src/deep/a.go"]);
});

test("a diagram is an inert picture, and code while it cannot be one", async ({ page, session }) => {
  const fenced = (source: string) => `\`\`\`mermaid\n${source}\n\`\`\``;
  const hostile = [
    "graph LR",
    'A["<script>alert(1)</script>"] --> B["<img src=https://a.example/x>"] --> C[Queue] -->|next| D{Done?}',
    'click A "https://a.example"',
    "style B fill:url(https://a.example/y)",
  ].join("\n");
  const many = (letter: string) => Array.from({ length: 200 }, (_, i) => letter + i).join(" & ");
  const endless = `graph TD\n${many("a")} --> ${many("b")} --> ${many("c")}`;
  const sequence = "sequenceDiagram\nPage->>pier: send\npier-->>Page: stored";
  const blocks = [hostile, endless, sequence, "graph TD\nwrong[ -->"].map(fenced);
  await page.clock.install();
  await stretchTimers(page, layoutMs);
  await session.work(say(`${blocks.join("\n")}\n\`\`\`mermaid\ngraph TD\nunfinished --> B`).join("\n"));
  const pictures = page.getByRole("img", { name: "Diagram" });
  await expect(pictures).toHaveCount(1);
  await page.clock.fastForward(hourMs); // the page answers meanwhile, and then gives the endless one up
  await expect(pictures).toHaveCount(2);
  await expect(pictures.first()).not.toHaveJSProperty("naturalWidth", 0);
  await expect(replies(page).locator("pre")).toHaveText([/a199/, /wrong/, /unfinished/]);
  await expect(replies(page).locator("a, script")).toHaveCount(0);

  const light = await pictures.first().getAttribute("src");
  expect(light).toMatch(/^data:image\/svg\+xml,/);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(pictures.first()).not.toHaveAttribute("src", light ?? "");
  await button(page, "Source").first().click();
  await expect(page.locator(".diagram pre")).toHaveText(hostile);
  await inspect(page, "diagram", { arrange: () => pictures.first().scrollIntoViewIfNeeded() });
});
