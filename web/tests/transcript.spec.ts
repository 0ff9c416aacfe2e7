import { join } from "node:path";
import type { Locator, Route } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { commitAll } from "./support/git";
import { writeHistory } from "./support/history";
import { inspect } from "./support/looks";
import { button, cards, choose, composer, done, open, pick, replies, reviewLoaded, rows } from "./support/page";
import { write } from "./support/pier";
import { say, tool } from "./support/script";

test("a reply streams as Markdown, with thinking, coloured code and copy", async ({ page, pier, context, session }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const markdown = "# Title\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```js\nconst n = 1;\n```\n\n**still open";
  await session.send("!think pondering", ...say(markdown), `!hold ${session.id}`);
  const reply = replies(page);
  await expect(reply.locator("strong")).toContainText("still open");
  await expect(reply.getByRole("heading")).toHaveText("Title");
  await expect(reply.getByRole("cell")).toHaveText(["1", "2"]);
  await expect(reply.locator(".token-keyword")).toHaveText("const");
  await reply.getByRole("button", { name: /Thinking/ }).click();
  await expect(reply.locator(".unfolded")).toHaveText("pondering");
  await pier.model("POST", `release/${session.id}`);
  await done(page);
  await button(reply.locator(".code"), "Copy").click();
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("const n = 1;");
});

test("a tool shows its output while it runs, and an edit its diff", async ({ page, pier, session }) => {
  write(join(pier.world.cwd, "depth.txt"), "shallow\n");
  await session.send(
    `!bash echo early; until test -e ${session.id}; do sleep 0.05; done; echo late`,
    tool("edit", { path: "depth.txt", edits: [{ oldText: "shallow", newText: "deep" }] }),
  );
  await expect(page.locator(".output")).toHaveText("early");
  await expect(page.getByRole("img", { name: "Running" })).toBeVisible();
  write(join(pier.world.cwd, session.id), "");
  await expect(page.locator(".output")).toHaveText("early late");
  await expect(page.locator(".diff .added")).toContainText("deep");
});

/** How far a box is scrolled from its end. */
const fromEnd = (box: Locator) => box.evaluate((at) => at.scrollHeight - at.scrollTop - at.clientHeight);

test("command rows appear in their turn, and failures show their end, live as after a restart", async ({
  page,
  own,
}) => {
  await own.start();
  const session = await own.session();
  await open(page, session);
  const check = "/verify until test -e go; do sleep 0.05; done; seq 200; exit 3";
  await session.park("before", "/compact", "!bash seq -f %040g 900; exit 1", "/new", "after", check);
  await button(page, "Resume").click();
  await expect(
    page.locator(".command-run", { hasText: "/verify" }).getByRole("img", { name: "Running" }),
  ).toBeVisible();
  write(join(own.world.cwd, "go"), "");
  async function expectAll() {
    await expect(page.locator(".message, .command-run")).toHaveText([
      "before",
      "echo: before",
      /^\/compact/,
      "Summary of earlier work",
      /^!bash/,
      /0900\s+Command exited with code 1/,
      "done",
      /^\/new/,
      "after",
      "echo: after",
      /^\/verify.*199\s200exit status 3$/s,
    ]);
    for (const output of await page.locator(".transcript .output").all()) expect(await fromEnd(output)).toBeLessThan(2);
    await expect(page.locator(".command-run .failure")).toBeInViewport();
    await expect(page.locator(".queue .banner p")).toHaveText(/check again\.\s199\s200$/);
  }
  await expectAll();
  await inspect(page, "commands");
  await own.kill();
  await own.start();
  await page.reload();
  await expectAll();
});

test("a word deep in a reply is shown and marked, and the place outlasts a look at the review", async ({
  page,
  session,
}) => {
  const filler = Array.from({ length: 120 }, (_, n) => `Paragraph ${n}.`).join("\n\n");
  const prose = "The tide comes in twice a day, and the harbour is dry in between.";
  const table = `| 名称 | Why | When | Where |\n|---|---|---|---|\n| 潮汐表 | ${prose} | ${prose} | by the **light**house, near the Narwhal |`;
  await session.work(say(`${filler}\n\n**注意：**这个表很宽。\n\n${table}\n\n${filler}`).join("\n"));
  await page.getByLabel("Search sessions").fill("narwhal");
  await page.setViewportSize({ width: 390, height: 780 });
  await page.keyboard.press("Control+k");
  await page.locator(".entry", { has: page.locator("mark") }).click();
  /** The marked words that are on screen, and not covered. */
  const seen = () =>
    page.evaluate(() =>
      [...(CSS.highlights.get("found") ?? [])].flatMap((range) => {
        const { x, y, width, height } = (range as Range).getBoundingClientRect();
        const isShown = document.elementFromPoint(x + width / 2, y + height / 2) === range.startContainer.parentElement;
        return isShown ? String(range) : [];
      }),
    );
  await expect.poll(seen).toEqual(["Narwhal"]);
  await expect(replies(page).locator("strong")).toHaveText(["注意：", "light"]);
  expect((await page.getByRole("cell", { name: prose }).first().boundingBox())?.width).toBeGreaterThan(180);

  await page.getByRole("region", { name: "Transcript" }).evaluate(async (scroller) => {
    scroller.scrollBy(0, -900);
    await new Promise((scrolled) => scroller.addEventListener("scroll", scrolled));
  });
  const top = async () => (await page.getByRole("table").boundingBox())?.y;
  const before = await top();
  await page.getByRole("link", { name: "Review" }).click();
  await page.locator(".run > .summary").click();
  await expect(page.locator(".run .markdown")).toBeVisible();
  await reviewLoaded(page);
  const inReview = () => page.locator(".review").evaluate((scroller) => scroller.scrollTop);
  await page.locator(".review").evaluate(async (scroller) => {
    scroller.scrollTo(0, 150);
    await new Promise((scrolled) => scroller.addEventListener("scroll", scrolled));
  });
  await page.getByRole("link", { name: "Chat" }).click();
  await expect.poll(top).toBe(before);
  await page.goBack();
  await expect.poll(inReview).toBe(150);
});

test("a terminal session of 5,000 messages opens at its end, pages back, and never jumps", async ({ page, own }) => {
  writeHistory(own.world, 5000);
  await own.start();
  await page.goto(`${own.url}/?token=${own.token}`);
  await page.getByRole("link", { name: /^Question 0/ }).click();
  await expect(page.getByText("Answer 4999.")).toBeInViewport();
  const messages = page.locator(".message");
  const loaded = 40;
  await expect(messages).toHaveCount(loaded);

  // The reader stops at the top. Then an older page arrives above, and a reply below.
  const held: Route[] = [];
  await page.route(/before=/, (route) => held.push(route), { times: 1 });
  const read = page.getByText(`Question ${5000 - loaded}`, { exact: true });
  await page.getByRole("region", { name: "Transcript" }).evaluate((scroller) => scroller.scrollTo(0, 0));
  await expect(button(page, "Jump to the latest")).toBeVisible();
  const top = async () => (await read.boundingBox())?.y ?? Number.NaN;
  const before = await top();
  await expect.poll(() => held.length).toBe(1);
  await held[0].continue();
  await expect.poll(() => messages.count()).toBeGreaterThan(loaded);
  await own.api("POST", `sessions/${new URL(page.url()).searchParams.get("session")}/messages`, {
    message: "!stream 400",
  });
  await expect(replies(page).last()).toContainText("398 399");
  await done(page);
  expect(Math.abs((await top()) - before)).toBeLessThan(2);
  await button(page, "Jump to the latest").click();
  await expect(replies(page).last()).toBeInViewport();
});

test("a search hit opens at its match, from where one reads on or jumps to the end", async ({ page, own }) => {
  writeHistory(own.world, 5000);
  await own.start();
  await page.goto(`${own.url}/?token=${own.token}`);
  const transcript = page.getByRole("region", { name: "Transcript" });
  const messages = page.locator(".message");
  const find = async (words: string) => {
    await page.getByLabel("Search sessions").fill(words);
    await page.locator(".entry", { has: page.locator("mark", { hasText: words }) }).click();
    await expect(page.locator(".message[aria-current]")).toContainText(words);
    await expect(page.locator(".message[aria-current]")).toBeInViewport();
  };

  await find("1235.");
  expect(await messages.count()).toBeLessThan(300);
  await expect(messages.last()).toHaveText("Question 1274");
  await transcript.evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await expect(messages.last()).toHaveText("Question 1314");
  await button(page, "Jump to the latest").click();
  await expect(transcript.getByText("Answer 4999.")).toBeInViewport();
  await expect(messages).toHaveCount(40);

  await find("4971.");
  await find("4999.");
  await expect(button(page, "Jump to the latest")).toBeHidden();
});

test("markup from outside stays text wherever it is shown", async ({ page, pier }) => {
  const markup = "<img src=x onerror=alert(1)><u>mark";
  const cwd = join(pier.world.home, markup);
  write(join(cwd, `${markup}.txt`), markup);
  commitAll(pier.world, cwd);
  const session = await pier.session({ cwd, title: markup, mode: "ask" });
  await open(page, session);
  const shows = async (...selectors: string[]) => {
    for (const selector of selectors)
      await expect(page.locator(selector).filter({ hasText: markup }).first()).toBeAttached();
    await expect(page.locator('u, img[src="x"], main script, iframe, a[href^="javascript"]')).toHaveCount(0);
  };

  await session.send(
    `!think ${markup}`,
    ...say(
      `${markup}\n\n<script>alert(1)</script>\n\n[link](javascript:alert(1)) ![remote](http://127.0.0.1:9/pixel.png)\n\n\`\`\`html\n${markup}\n\`\`\``,
    ),
    tool("write", { path: `new ${markup}`, content: markup }),
    `!bash touch *.txt; echo '${markup}'; exit 1`,
    tool("ask", { question: markup, options: [markup] }),
    tool("enter_plan_mode", {}),
    tool("exit_plan_mode", { plan: markup }),
  );
  await shows("h1", ".subtitle", ".entry", ".bubble", ".aside", ".markdown p", ".markdown pre", ".tool", ".card pre");
  await expect(page.locator(".markdown img")).toHaveCount(0);
  await expect(page.getByRole("link", { name: "Image: remote" })).toBeVisible();
  await choose(button(page, "Allow"));
  await choose(button(cards(page).filter({ hasText: "Allow bash?" }), "Allow"));
  await expect(cards(page).getByRole("heading")).toHaveText(markup);
  await shows(".output", ".options button");
  await choose(button(cards(page), markup));
  await shows(".card .markdown");
  await choose(page.getByRole("button", { name: /^Approve/ }));
  await done(page);

  await session.park(`/verify echo '${markup}'; exit 1`, markup);
  await button(page, "Resume").click();
  await expect(rows(page)).toHaveCount(2);
  await shows("[data-pi-queue-item]", ".banner p");
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: markup, mimeType: "text/plain", buffer: Buffer.from(markup) });
  await composer(page).pressSequentially("@mark");
  await shows(".attachments li", "[role=option]");
  await pick(page, "Queue actions", "History");
  await shows("dialog li");
  await page.keyboard.press("Escape");
  await page.getByRole("link", { name: "Review" }).click();
  await page.locator(".run > .summary").last().press("Enter");
  await shows(".run-summary", ".path", ".diff", ".verdicts");
  await page.getByLabel("Search sessions").fill("onerror");
  await shows(".entry");
});

test("a failed attempt gives way to its retry, and a failed reply stays, live as after a reload", async ({
  page,
  pier,
  session,
}) => {
  await session.send("!say first half", "!fail 503 1", `!hold ${session.id}`);
  await pier.model("GET", `held/${session.id}`);
  await expect(replies(page)).toHaveText([/^first half.*scripted failure/s, /^first half(?!.*failure)/s]);
  await pier.model("POST", `release/${session.id}`);
  await done(page);
  await session.send("!say doomed", "!refuse 400 99 no such thing");
  await expect(button(page, "Skip this run")).toBeVisible();
  await expect(replies(page)).toHaveText([/scripted failure/, /^first half/, /^doomed.*no such thing/s]);
  const live = await replies(page).allTextContents();
  await page.reload();
  await expect(replies(page)).toHaveText(live);
});

test("an extension's fork takes the later messages off the page", async ({ page, own }) => {
  write(
    join(own.world.agentDir, "extensions", "back.js"),
    `export default (pi) => pi.registerCommand("back", { handler: async (_, ctx) => {
      await ctx.fork(ctx.sessionManager.getBranch().findLast((entry) => entry.message?.role === "user").id);
    } });`,
  );
  await own.start();
  const session = await own.session();
  await open(page, session);
  await session.park("!say kept", "!say dropped", "/back", "/sleep 1h");
  await button(page, "Resume").click();
  await expect(button(page, "Stop waiting")).toBeVisible();
  await expect(replies(page)).toHaveText(["kept"]);
  await button(page, "Stop waiting").click();
  await expect(rows(page)).toContainText(["Held"]);
  await session.send("!say again");
  await expect(replies(page)).toHaveText(["kept", "again"]);
});
