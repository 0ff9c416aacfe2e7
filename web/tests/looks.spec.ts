// Every state is checked at both widths, one in each theme. With SCREENSHOTS set to a folder, each is also saved there.

import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { commitAll, project } from "./support/git";
import { inspect, looks } from "./support/looks";
import { button, cards, composer, count, done, open, pick, replies, review, row, rows, unfold } from "./support/page";
import { type Session, write } from "./support/pier";
import { picture, say, tool } from "./support/script";

test("at work", async ({ page, pier }) => {
  const cwd = join(pier.world.home, "tides");
  write(join(cwd, "tides.js"), "export function height(row) {\n  return parseInt(row.height);\n}\n");
  commitAll(pier.world, cwd);
  const session = await pier.session({ cwd, title: "Fix the rounding of tide heights" });
  await open(page, session);
  await inspect(page, "empty");

  await session.send(
    "!think The heights lose their decimals, so the parser is the first suspect.",
    ...say("`parseInt` drops the **decimals**. I will use:\n\n```js\nconst height = Number(row.height); // 4.35\n```"),
    tool("edit", { path: "tides.js", edits: [{ oldText: "parseInt", newText: "Number" }] }),
    "!bash ls missing",
    ...say(
      "| Port | Height |\n|---|--:|\n| Leith | 4.35 |\n\n- fixed the [parser](https://example.com)\n- kept the format",
    ),
  );
  await done(page);
  await session.hold();
  await session.post("/steer", { message: "Keep the public API as it is" });
  const plan = [
    "Add a test for negative heights",
    "/verify npm test",
    `Update the changelog, and ${"say more ".repeat(30)}`,
  ];
  await session.post("/stage", { rows: plan.map((text) => ({ text })) });
  await page.locator("input[type=file]").setInputFiles(picture);
  await composer(page).fill("Compare with this chart");
  await expect(count(page)).toHaveText("4");
  await inspect(page, "running");
  await inspect(page, "row-menu", { arrange: () => button(row(page, "Add a test"), "Row actions").click() });
  await inspect(page, "modes", { arrange: () => page.getByTitle("Mode", { exact: true }).click() });
  await composer(page).fill("/");
  await expect(page.getByRole("listbox")).toBeVisible();
  await inspect(page, "completion");
  await composer(page).clear();

  await button(page, "Stop").click();
  await pick(row(page, "/verify"), "Row actions", "Hold");
  await row(page, "Add a test").locator(".row-text").click();
  await expect(button(page, "Save")).toBeVisible();
  await inspect(page, "editing");
  await button(page, "Cancel").click();
  await page.getByRole("link", { name: "Review" }).click();
  await page.locator(".run > .summary").last().click();
  await expect(page.locator(".verdicts")).toBeVisible();
  await inspect(page, "review");
  await pick(page, "Queue actions", "History");
  await expect(page.locator("dialog li")).toHaveCount(2);
  await inspect(page, "history");
});

const english = {
  language: "en",
  undo: "Undo",
  rewind: "Rewind",
  again: "Queue again",
  chat: "Chat",
  undone: "has undone",
  limit: /^Waiting for a limit to reset.*Next try at (.+), in (2h 0m|1h 5\dm)/s,
  circles: "The model is going in circles",
  repeating: /^pier told the modelYou are repeating/,
  ended: "pier ended this call: it had no result after 0.2 s",
  gone: "The folder is gone",
  move: "Name its new place",
  damage: /Line 5 of .* is damaged/,
  background: "Waiting for the background work of scout.",
};

const chinese: typeof english = {
  language: "zh",
  undo: "撤销",
  rewind: "回退",
  again: "重新排队",
  chat: "对话",
  undone: "用户撤销了任务",
  limit: /^正在等待额度重置.*将于 (.+) 重试，还有 (2 小时 0 分|1 小时 5\d 分)/s,
  circles: "模型陷入了循环",
  repeating: /^pier 对模型说你在重复/,
  ended: "pier 结束了此调用：0.2 s 后仍无结果",
  gone: "文件夹不见了",
  move: "指定新位置",
  damage: /的第 5 行已损坏/,
  background: "正在等待 scout 的后台任务。",
};

type Reading = (tab: Page, says: typeof english, check: (name: string) => Promise<void>) => Promise<unknown>;

/**
 * Opens a session in the page and in a Chinese tab, so that one scene serves both languages. Returns a function that
 * takes a step in each. The Chinese tab is checked only at a phone's width, where other words could break the layout.
 */
async function inBothLanguages(page: Page, session: Session, show = open) {
  const other = await page.context().newPage();
  await other.addInitScript(() => Object.defineProperty(navigator, "language", { value: "zh-CN" }));
  await show(other, session);
  await show(page, session);
  return async (step: Reading) => {
    await step(other, chinese, (name) => inspect(other, `${name}-zh`, { at: [looks[1]] }));
    await step(page, english, (name) => inspect(page, name));
  };
}

test("in the morning, rows are undone and rewound", async ({ page, pier }) => {
  const cwd = project(pier.world, "almanac", { "tides.js": "low\n", "moon.js": "new\n", "run.sh": "" });
  const session = await pier.session({ cwd });
  await session.work(
    "Raise the tides\n!bash echo high > tides.js",
    "Tidy up\n!bash mv moon.js phases-of-the-moon.js; chmod +x run.sh",
  );
  write(join(cwd, "tides.js"), "slack\n");
  const each = await inBothLanguages(page, session, review);
  await button(await unfold(page, "Tidy"), "Undo").click();
  await each(async (tab, says, check) => {
    await expect(tab.locator(".run .undone")).toBeVisible();
    await check("undone");
    await tab.getByRole("link", { name: says.chat }).click();
    await expect(tab.locator(".note")).toContainText(says.undone);
    await tab.goBack();
    const raise = await unfold(tab, "Raise");
    await button(raise, says.undo).click();
    await expect(tab.getByRole("dialog")).toBeVisible();
    await check("conflict");
    await tab.keyboard.press("Escape");
    await raise.getByRole("button", { name: new RegExp(`^${says.rewind}`) }).click();
    await expect(button(tab, says.rewind)).toBeVisible();
    await check("rewind");
  });
  await button(page, "Rewind").click();
  await expect(button(page, "Queue again")).toBeInViewport();
  await each(async (tab, says, check) => {
    if (tab !== page) await tab.reload(); // a tab learns of another's offer when it loads
    await expect(button(tab, says.again)).toBeVisible();
    await check("rewound");
  });
});

test("merging a worktree", async ({ page, pier }) => {
  const cwd = project(pier.world, "ferry", { "fares.js": "low\n" });
  const session = await pier.session({ cwd, worktree: true, title: "Raise the fares for the summer season" });
  await session.work("!bash echo high > fares.js");
  await review(page, session);
  await expect(page.locator(".file")).toBeVisible();
  await inspect(page, "worktree");
  await button(page, "Merge…").press("Enter");
  await inspect(page, "merge");
  await button(page, "Merge").press("Enter");
  await expect(button(page, "Keep working")).toBeVisible();
  await inspect(page, "merged");
});

test("in trouble", async ({ page, session }) => {
  await session.park("!fail 400", "!fail 503", "Write the release notes");
  await button(page, "Resume").click();
  await expect(button(page, "Skip this run")).toBeVisible();
  await page.route(/messages$/, (route) => route.abort());
  await composer(page).fill("Try again");
  await composer(page).press("Enter");
  await expect(page.locator("[data-pi-queue-notice]")).toBeVisible();
  await inspect(page, "failed");
  await button(page, "Skip this run").click();
  await expect(button(page, "Retry now")).toBeVisible();
  await pick(rows(page), "Row actions", "Remove");
  await expect(button(page, "Undo")).toBeVisible();
  await inspect(page, "retrying");
  await button(page, "Add a plan").click();
  await expect(page.getByRole("dialog")).toBeVisible();
  await inspect(page, "plan");
  await page.keyboard.press("Escape");
  await pick(page, "Session actions", "Rename");
  await expect(page.getByRole("dialog")).toBeVisible();
  await inspect(page, "options");
});

test.describe("standing still", () => {
  const timeZone = "Asia/Kathmandu";
  test.use({ timezoneId: timeZone });
  const banner = (page: Page) => page.locator(".queue .banner");

  test("a provider's limit names the local time at which work goes on", async ({ page, pier }) => {
    const session = await pier.session();
    const each = await inBothLanguages(page, session);
    await session.send("!refuse 429 99 Rate limit reached. Please try again in 2h0m0s.");
    await each(async (tab, says, check) => {
      await expect(banner(tab)).toHaveText(says.limit);
      // The browser words the time, as Node's locale data may differ from its own at some hours of the day.
      const time = await tab.evaluate(
        ([until, language, timeZone]) => new Date(until).toLocaleTimeString(language, { timeStyle: "short", timeZone }),
        [(await session.get()).wait.until, says.language, timeZone],
      );
      await expect(banner(tab)).toContainText(time);
      await check("limit");
    });
  });

  test("pier ends a slow call, tells a looping model so, and parks it", async ({ page, pier }) => {
    const session = await pier.session();
    const each = await inBothLanguages(page, session);
    pier.configure({ deadlines: { toolMs: 200 } });
    await session.work("!bash sleep 60");
    await each((tab, says) => expect(tab.locator(".tool .output")).toContainText(says.ended));
    await expect(replies(page).last()).toHaveText("done");
    pier.configure();
    await session.send("!bash true", "!again");
    await each(async (tab, says, check) => {
      await expect(banner(tab)).toContainText(says.circles);
      await expect(tab.locator(".note")).toHaveText([says.repeating]);
      await tab.locator(".note").scrollIntoViewIfNeeded();
      await check("looping");
    });
  });

  test("a session follows its folder to a new place", async ({ page, pier }) => {
    const [before, after] = ["quay", "wharf"].map((name) => join(pier.world.home, name));
    mkdirSync(before);
    const session = await pier.session({ cwd: before });
    const each = await inBothLanguages(page, session);
    await session.work("!say moored");
    renameSync(before, after);
    await session.send("!bash touch arrived");
    await each(async (tab, says, check) => {
      await expect(banner(tab)).toContainText(says.gone);
      await check("folder-gone");
      await button(tab, says.move).click();
      await button(tab.getByRole("dialog"), "wharf").click();
      await check("new-place");
    });
    await button(page, "Use this folder").click();
    await expect(replies(page)).toHaveText(["moored", /touch arrived/, "done"]);
    await expect(banner(page)).toBeHidden();
    expect(readFileSync(join(after, "arrived"), "utf8")).toBe("");
  });

  test("a damaged line is warned of, and background work is waited for until Stop", async ({ page, own }) => {
    write(
      join(own.world.agentDir, "extensions", "scout.js"),
      `export default (pi) => pi.registerCommand("scout", { handler: async () => {
        globalThis[Symbol.for("@agegr/pi-web/session-liveness/v1")].register({ name: "scout", isActive: () => true });
      } });`,
    );
    await own.start();
    const session = await own.session();
    await session.work("one", "two");
    const { sessionFile } = await session.get();
    await own.kill();
    write(sessionFile, readFileSync(sessionFile, "utf8").split("\n").with(4, "torn").join("\n"));
    await own.start();
    const each = await inBothLanguages(page, session);
    await session.send("/scout");
    const warning = (tab: Page) => tab.locator(".attention .banner");
    await each(async (tab, says, check) => {
      await expect(banner(tab)).toContainText(says.background);
      await expect(warning(tab)).toContainText(says.damage);
      await expect(tab.locator(".note")).toContainText(says.damage);
      await check("background");
    });
    await button(page, "Stop").click();
    await expect(page.getByText(english.background)).toBeHidden();
    await warning(page).getByRole("button").click();
    await expect(warning(page)).toBeHidden();
  });
});

test("asking, in English and Chinese", async ({ page, pier }) => {
  pier.configure({ unattended: { gateTimeoutMs: 0, continue: true } });
  const session = await pier.session({ title: "Release 2.4", mode: "ask" });
  await open(page, session);
  await session.send("!bash mkdir -p build/release");
  await expect(replies(page).last()).toHaveText("done");
  await session.finished();
  pier.configure();
  await session.send(
    "!say The notes are ready.",
    "!bash touch NOTES.md && cp NOTES.md docs/releases/2.4/notes-for-everyone.md",
  );
  await session.post("/stage", { rows: Array.from({ length: 40 }, (_, n) => ({ text: `Check port ${n + 1}` })) });
  await expect(button(page, "Allow")).toBeEnabled();
  await inspect(page, "approval");
  await page.setViewportSize(looks[1]);
  for (const name of ["Allow", "Stop"]) await expect(button(page, name)).toBeInViewport({ ratio: 0.99 });
  await page.setViewportSize(looks[0]);

  const planner = await pier.session({ title: "Split the parser", mode: "plan" });
  await planner.send(
    tool("exit_plan_mode", { plan: "### Split the parser\n\n1. Move `height` to its own file\n2. Add tests" }),
  );
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await expect(cards(page).getByRole("listitem")).toHaveCount(2);
  await inspect(page, "inbox");

  await page.getByRole("link", { name: "Settings" }).click();
  await expect(page.getByText("This device", { exact: true })).toBeVisible();
  await inspect(page, "settings");
  await button(page, "中文").click();
  await page.getByRole("link", { name: /^Release/ }).click();
  await expect(button(page, "允许")).toBeEnabled();
  await inspect(page, "chinese");
  await page.setViewportSize(looks[1]);
  await button(page, "会话").click();
  await expect(page.getByRole("link", { name: /^Split the parser/ })).toBeInViewport({ ratio: 1 });
  await page.keyboard.press("Escape");
  await expect(button(page, "会话")).toBeFocused();
  await page.reload();
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-Hans");
});

test("with jobs, and questions that expired", async ({ page, pier, session }) => {
  pier.configure({ unattended: { gateTimeoutMs: 1, dialogTimeoutMs: 1 } });
  await session.send(
    `!bash sh -c 'sleep 600; :' serve --watch ${"packages/tides/src ".repeat(6)}&`,
    "!bash git push origin main",
    tool("ask", { question: "Which port should the server use?", options: ["3000", "8080"] }),
  );
  await expect(replies(page).last()).toHaveText("done");
  await pick(page, "Session actions", "Jobs and sandbox");
  await expect(page.locator(".workspace").getByRole("listitem")).toHaveCount(1);
  await inspect(page, "jobs");
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await expect(page.locator(".card")).toHaveCount(3);
  await inspect(page, "expired");
});

test("on arrival", async ({ page, own }) => {
  rmSync(join(own.world.agentDir, "models.json"));
  await own.start();
  await page.goto(`${own.url}/?token=used`);
  await expect(button(page, "Sign in")).toBeVisible();
  await inspect(page, "sign-in");
  await page.goto(`${own.url}/?token=${own.token}`);
  await expect(page.getByText("pi has no model")).toBeVisible();
  await page.getByLabel("In a new git worktree").check();
  await inspect(page, "home");
  await page.getByRole("button", { name: /^Choose a folder/ }).click();
  await expect(button(page, "Parent folder")).toBeVisible();
  await inspect(page, "folders");
  await page.goto(`${own.url}/?view=settings`);
  await button(page, "Pair a device").click();
  await expect(page.locator(".qr")).toBeVisible();
  await inspect(page, "pairing");
  await page.goto(`${own.url}/?session=unknown`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("No such session");
});

test("when pi cannot start", async ({ page, own }) => {
  const broken = join(own.world.home, "broken-pi");
  write(broken, "#!/bin/sh\necho 'no room on the disk' >&2\nexit 1\n");
  chmodSync(broken, 0o700);
  await own.start("--pi", broken);
  const session = await own.session();
  await open(page, session);
  await session.send("Write the release notes");
  await expect(page.locator(".queue .banner")).toContainText("no room on the disk");
  await expect(rows(page)).toHaveText(["Write the release notes"]);
  await inspect(page, "broken");
  await own.kill();
  await expect(page.getByText("Connection lost")).toBeVisible();
  await inspect(page, "offline");
});

test("a chosen theme outranks the system's, and shortcuts reach every page", async ({ page, session }) => {
  await page.getByRole("region", { name: "Transcript" }).focus();
  await page.keyboard.press("r");
  await expect(page).toHaveURL(new RegExp(`${session.id}&view=review`));
  await page.keyboard.press("i");
  await expect(page).toHaveTitle("Inbox · pier");
  await page.keyboard.press("Shift+?");
  await button(page, "Dark").press("Enter");
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("background-color", "rgb(21, 25, 27)");
  await expect(page.locator(".entry")).toHaveCount(1);
  await page.keyboard.press("j");
  await expect(composer(page)).toBeFocused();
  await session.hold();
  await page.keyboard.press("Control+.");
  await expect(page.locator(".ending")).toHaveText("Stopped");
  await page.keyboard.press("Control+k");
  await expect(page.getByLabel("Search sessions")).toBeFocused();
});
