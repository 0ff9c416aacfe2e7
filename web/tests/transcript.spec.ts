import { join } from "node:path";
import type { Route } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { commitAll } from "./support/git";
import { writeHistory } from "./support/history";
import { button, cards, composer, done, open, pick, replies, rows } from "./support/page";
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
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("const n = 1;");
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

test("a compaction and a fresh conversation appear in their turn, live as after a reload", async ({
  page,
  session,
}) => {
  await session.park("before", "/compact", "between", "/new", "after");
  await button(page, "Resume").click();
  const messages = page.locator(".message");
  const expected = [
    "before",
    "echo: before",
    "Summary of earlier work",
    "between",
    "echo: between",
    "after",
    "echo: after",
  ];
  await expect(messages).toHaveText(expected);
  await done(page);
  await page.reload();
  await expect(messages).toHaveText(expected);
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
  await button(page, "Allow").click();
  await button(cards(page).filter({ hasText: "Allow bash?" }), "Allow").click();
  await expect(cards(page).getByRole("heading")).toHaveText(markup);
  await shows(".output", ".options button");
  await button(cards(page), markup).click();
  await shows(".card .markdown");
  await page.getByRole("button", { name: /^Approve/ }).click();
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
  await page.locator(".run > .summary").last().click();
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
  await session.send("!say again");
  await expect(replies(page)).toHaveText(["kept", "again"]);
});
