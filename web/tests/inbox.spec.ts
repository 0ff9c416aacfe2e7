import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Locator, Page, Route } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { inspect, looks } from "./support/looks";
import { button, cards, choose, composer, done, keepNotices, open, pick, replies } from "./support/page";
import { write } from "./support/pier";
import { tool } from "./support/script";

const field = (page: Page) => page.getByLabel("Your answer");
const toInbox = (page: Page) => page.getByRole("link", { name: /^Inbox/ }).click();
const top = async (target: Locator) => (await target.boundingBox())?.y;

/** Lists the answers and retries that the page sends from now on. */
function answersOf(page: Page) {
  const sent: unknown[] = [];
  page.on("request", (request) => /\/(ui-response|retry)$/.test(request.url()) && sent.push(request.postDataJSON()));
  return sent;
}

/**
 * Clicks a button in the very moment in which an element comes or goes, which no driver outside the page can time.
 * It returns once it is set, with the promise of that click.
 */
async function clickOnChange(page: Page, selector: string, target: string) {
  const waiting = await page.evaluateHandle(
    ([selector, target]) => {
      const count = () => document.querySelectorAll(selector).length;
      const before = count();
      const clicked = new Promise<void>((resolve) =>
        new MutationObserver((_, observer) => {
          if (count() === before) return;
          observer.disconnect();
          resolve((document.querySelector(target) as HTMLElement).click());
        }).observe(document.body, { childList: true, subtree: true }),
      );
      return { clicked };
    },
    [selector, target],
  );
  return () => waiting.evaluate(({ clicked }) => clicked);
}

test("a card that has just appeared, moved or been uncovered takes no click", async ({ page, pier }) => {
  const [first, second] = [await pier.session({ mode: "ask" }), await pier.session({ mode: "ask" })];
  await page.goto(`${pier.url}/?token=${pier.token}&view=inbox`);
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  const sent = answersOf(page);
  const allow = (name: string) => button(cards(page).filter({ hasText: `touch ${name}` }), "Allow");
  async function misclick(selector: string, change: () => Promise<unknown>) {
    const clicked = await clickOnChange(page, selector, ".card .primary");
    await change();
    await clicked();
  }

  await misclick(".card pre", () => first.send("!bash touch meant"));
  await second.send("!bash touch slid");
  for (const name of ["meant", "slid"]) await expect(allow(name)).toBeEnabled();
  const aim = await top(allow("meant"));
  await allow("meant").focus();
  await misclick(".card", () => first.post("/abort"));
  expect(await top(allow("slid"))).toBe(aim);
  await page.keyboard.press("Enter");
  await expect(allow("slid")).not.toBeFocused();

  await expect(allow("slid")).toBeEnabled();
  await misclick(".conditions .banner", async () => {
    write(pier.configFile, "{");
    await expect.poll(() => pier.api("GET", "info")).toHaveProperty("configError");
    await page.evaluate(() => dispatchEvent(new Event("focus")));
  });
  pier.configure();
  await expect(page.locator(".conditions .banner")).toBeHidden();

  // A second click on something that lay over the card, and has gone.
  await page.evaluate(() => {
    const cover = Object.assign(document.createElement("dialog"), { style: "width: 100vw; height: 100vh" });
    document.body.appendChild(cover).showModal();
    return new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))); // the card looks once a frame
  });
  await expect(allow("slid")).toBeEnabled();
  await misclick("dialog", () => page.locator("dialog").evaluate((cover) => cover.remove()));

  await choose(button(page, "Deny"));
  await expect(cards(page)).toHaveCount(0);
  expect(sent).toMatchObject([{ confirmed: false }]);
});

test("a half-typed answer outlasts navigation, a reload, its question's expiry and its end", async ({ page, pier }) => {
  const session = await pier.session();
  await open(page, session);
  const question = `Which **port** should it use?\n\n- ${"The staging one is shared. ".repeat(6)}`;
  await session.send(tool("ask", { question, options: ["3000", "8080"] }), tool("ask", { question: "And the host?" }));
  await expect(cards(page).locator(".markdown strong")).toHaveText("port");
  await field(page).fill("neither,");
  await page.setViewportSize({ width: 390, height: 400 });
  for (const part of [field(page), button(page, "Answer")]) await expect(part).toBeInViewport({ ratio: 1 });
  await inspect(page, "question");
  await toInbox(page);
  await page.reload();
  await expect(field(page)).toHaveValue("neither,");
  await field(page).press("End");
  await page.keyboard.type(" 9090");
  await page.keyboard.press("Enter");

  await expect(cards(page).getByRole("heading")).toHaveText("And the host?");
  await expect(page.locator(".card")).toHaveCount(1);
  expect(JSON.stringify(await session.get("/messages"))).toContain("The human answered: neither, 9090");
  await field(page).fill("local");
  await session.post("/abort");
  await expect(page.locator(".card h2")).toHaveText("This question has closed");
  await page.keyboard.type("host");
  await choose(button(page, "Move to the composer"));
  await expect(composer(page)).toHaveValue("localhost");
  await expect(page.locator(".card")).toHaveCount(0);

  // A restart expires what is open.
  await session.send(tool("ask", { question: "Which region?", options: ["east", "west"] }));
  await field(page).fill("nor");
  await pier.kill();
  await pier.start();
  await expect(page.locator(".card h2")).toHaveText("This question still waits for an answer");
  await page.keyboard.type("th");
  await page.keyboard.press("Enter");
  await expect.poll(async () => (await session.delivered()).join()).toContain("My answer is:\nnorth");
});

test("after a failed read and on a wrong clock, a card shows its time, folder, reason and whole command", async ({
  page,
  pier,
}) => {
  await page.setViewportSize(looks[1]);
  await page.addInitScript(() => {
    const { now } = Date;
    Date.now = () => now() + 120_000;
  });
  const session = await pier.session();
  await open(page, session);
  await page.route("**/api/inbox", (route) => route.fulfill({ status: 503 }));
  // Only the gate reads this line: nobody allows it.
  await session.send(`!bash ${"echo checking the tide tables && ".repeat(16)}git push`);
  await expect(page.locator(".subtitle .status")).toHaveText("Needs you");
  await page.waitForResponse("**/api/inbox");
  await page.unroute("**/api/inbox");

  await expect(cards(page).getByRole("timer")).toHaveText(/^(9m \d+s|10m [01]s) left$/);
  const [origin, why, command] = [".origin", ".why", "pre"].map((part) => cards(page).locator(part));
  await expect(origin).toContainText(basename(pier.world.cwd));
  await expect(why).toHaveText(/^Why: .*git push/);
  for (const part of [origin, why, command, button(page, "Allow")]) await expect(part).toBeInViewport({ ratio: 0.99 });
  expect(await top(why)).toBeLessThan(Number(await top(command)));
  await inspect(page, "long-command");
});

test("three approvals that are open when a phone connects are each one tap from done", async ({ page, pier }) => {
  const names = ["one", "two", "three"];
  for (const name of names) await (await pier.session({ title: name, mode: "ask" })).send(`!bash touch phone-${name}`);
  await expect.poll(async () => (await pier.api("GET", "dialogs")).dialogs.length).toBe(3);

  await page.setViewportSize({ width: 390, height: 780 });
  await page.goto(`${pier.url}/?token=${pier.token}&view=inbox`);
  await expect(page).toHaveTitle("(3) Inbox · pier");
  for (const name of names)
    await choose(button(cards(page).filter({ hasText: `touch phone-${name}` }), name === "two" ? "Deny" : "Allow"));
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await button(page, "Sessions").click();
  await expect(page.locator(".entry .status")).toHaveText(["Done", "Done", "Done"]);
  expect(names.map((name) => existsSync(join(pier.world.cwd, `phone-${name}`)))).toEqual([true, false, true]);
});

test("a diff and a whole command can be read before approving, and a yes can be remembered", async ({
  page,
  pier,
  session,
}) => {
  write(join(pier.world.cwd, "tide.txt"), "low\n");
  await pick(page, "Mode", "Ask");
  await expect.poll(session.get).toMatchObject({ mode: "ask" });
  const long = `touch ${"a".repeat(200)} ${"b".repeat(200)} ${"c".repeat(200)} end\u202Eof`;
  await session.send(
    tool("edit", { path: "tide.txt", edits: [{ oldText: "low", newText: "high" }] }),
    `!bash ${long}`,
    "!bash touch twice",
    "!bash touch twice",
  );
  await expect(cards(page).locator(".removed")).toHaveText("-low");
  await expect(cards(page).locator(".added")).toHaveText("+high");
  await choose(button(page, "Allow"));
  await expect(cards(page).locator("pre")).toHaveText(long.replace("\u202E", "‹U+202E›"));
  await choose(button(page, "Deny"));
  await expect(cards(page).locator("pre")).toHaveText("touch twice");
  await expect(cards(page).getByRole("button", { name: "Allow" })).toHaveCount(1);
  await pick(cards(page), "For later calls", "Allow for this session");
  await done(page);
  expect(await session.get("/trace")).toMatchObject({ allowed: 3, denied: 1 });
});

test("a plan is rendered, sent back with feedback, then approved; questions are answered", async ({
  page,
  session,
}) => {
  const plan = tool("exit_plan_mode", { plan: "## Steps\n\n1. Read\n2. **Write**" });
  await session.send(
    tool("enter_plan_mode", {}),
    plan,
    plan,
    tool("ask", { question: "Which port?", options: ["Hull", "Leith"] }),
  );
  await expect(cards(page).getByRole("heading", { name: "Steps" })).toBeVisible();
  // The server hears of the click only after the last key.
  const held = new Promise<Route>((resolve) => page.route("**/ui-response", resolve, { times: 1 }));
  await choose(button(page, "Keep planning"));
  await page.keyboard.type("add tests\n");
  await (await held).fallback();
  await choose(button(page, "Approve, and work in auto mode"));
  await choose(button(page, "Leith"));
  await done(page);
  const transcript = JSON.stringify(await session.get("/messages"));
  for (const phrase of ["Their feedback:\\n\\nadd tests", "The plan is approved", "answered: Leith"])
    expect(transcript).toContain(phrase);
});

test("a call that was denied unattended waits in the inbox to be allowed and retried", async ({ page, pier }) => {
  pier.configure({ unattended: { gateTimeoutMs: 1 } });
  const session = await pier.session({ mode: "ask" });
  await open(page, session);
  await session.send("!bash touch unattended");
  await expect(replies(page).last()).toHaveText("done");
  await toInbox(page);
  await expect(page.locator(".card")).toContainText([
    /Nobody answered.*Why: ask mode.*touch unattended/s,
    /went unanswered.*Resume/s,
  ]);
  await choose(button(page, "Allow and retry"));
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await expect.poll(async () => (await session.delivered()).at(1)).toMatch(/touch unattended.*exit status 0/s);
});

test("a plan and a question that expired can still be answered", async ({ page, pier }) => {
  pier.configure({ unattended: { dialogTimeoutMs: 1 } });
  const session = await pier.session({ mode: "plan" });
  await open(page, session);
  await session.send('!tool ask {"question":"Which port?"}\n!tool exit_plan_mode {"plan":"Step one"}');
  await expect(replies(page).last()).toHaveText("done");
  await toInbox(page);
  await field(page).fill("8080");
  await choose(button(page, "Answer"));
  await expect(page.locator(".card")).toHaveCount(1);
  await choose(button(page, "Approve, and work in auto mode"));
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await expect.poll(async () => (await session.delivered()).join()).toMatch(/8080.*I now approve the plan/s);
});

test("the list follows other sessions live", async ({ page, pier, session }) => {
  const other = await pier.session({ title: "Elsewhere", mode: "ask" });
  const status = page.getByRole("link", { name: /^Elsewhere/ }).locator(".status");
  const release = await other.hold("!bash touch listed");
  await expect(status).toHaveText("Running");
  await release();
  await expect(status).toHaveText("Needs you");
  await other.post("/follow_up", { message: "/sleep 1h" });
  await other.post("/abort");
  await expect(status).toHaveText("Parked");
  await other.operate({ type: "resume" });
  await expect(status).toHaveText("Waiting");
  await expect(cards(page)).toHaveCount(0);
  expect(await session.rows()).toEqual([]);
});

test("an extension's dialogs, notices, widgets and tools are shown, and Stop works meanwhile", async ({
  page,
  own,
}) => {
  write(
    join(own.world.agentDir, "extensions", "survey.js"),
    `export default (pi) => pi.registerTool({
      name: "survey", label: "Survey", description: "Asks", parameters: { type: "object", properties: {} },
      async execute(_id, _input, signal, _update, { ui }) {
        ui.setWidget("depth", ["depth <b>4 m</b>"]);
        ui.notify("wrote " + (await ui.editor("Notes", "calm")));
        await ui.select("Never answered", ["a"], { signal });
        return { content: [] };
      },
    });`,
  );
  write(join(own.world.cwd, ".pi", "extensions", "local.js"), "export default () => {};");
  await own.start();
  await keepNotices(page);
  const session = await own.session();
  await open(page, session);
  await session.send("hello");
  await choose(button(page.locator(".banner", { hasText: "survey" }), "Allow for this session"));
  await expect(page.getByText("These tools will ask")).toBeHidden();
  await done(page);
  await choose(button(page, "Trust it"));
  await expect(page.getByText("This folder is not trusted")).toBeHidden();

  await session.send(tool("survey", {}));
  await expect(page.locator(".widget")).toHaveText("depth <b>4 m</b>");
  await expect(field(page)).toHaveValue("calm");
  await field(page).fill("rough");
  await choose(button(page, "Answer"));
  await expect(page.locator(".notice")).toHaveText("wrote rough");
  const [notice, queue] = [await page.locator(".notices").boundingBox(), await page.locator(".queue").boundingBox()];
  expect(Number(notice?.x) + Number(notice?.width)).toBeLessThan(Number(queue?.x));
  await expect(cards(page)).toContainText("Never answered");
  await button(page, "Stop").click();
  await expect(cards(page)).toHaveCount(0);
});
