import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { button, cards, done, open, pick, replies } from "./support/page";
import { write } from "./support/pier";
import { tool } from "./support/script";

test("three approvals that are open when a phone connects are each one tap from done", async ({ page, pier }) => {
  const names = ["one", "two", "three"];
  for (const name of names) await (await pier.session({ title: name, mode: "ask" })).send(`!bash touch phone-${name}`);
  await expect.poll(async () => (await pier.api("GET", "dialogs")).dialogs.length).toBe(3);

  await page.setViewportSize({ width: 390, height: 780 });
  await page.goto(`${pier.url}/?token=${pier.token}&view=inbox`);
  await expect(page).toHaveTitle("(3) Inbox · pier");
  for (const name of names)
    await button(cards(page).filter({ hasText: `touch phone-${name}` }), name === "two" ? "Deny" : "Allow").click();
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
  await button(page, "Allow").click();
  await expect(cards(page).locator("pre")).toHaveText(long.replace("\u202E", "‹U+202E›"));
  // The rest of a double click that began on the card before must not allow this one.
  await button(page, "Allow").evaluate((allow) => allow.dispatchEvent(new MouseEvent("click", { detail: 2 })));
  await button(page, "Deny").click();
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
  await button(page, "Keep planning").click();
  await page.getByLabel("Your answer").fill("add tests");
  await page.keyboard.press("Enter");
  await button(page, "Approve, and work in auto mode").click();
  await button(page, "Leith").click();
  await done(page);
  const transcript = JSON.stringify(await session.get("/messages"));
  for (const phrase of ["add tests", "The plan is approved", "answered: Leith"]) expect(transcript).toContain(phrase);
});

test("a call that was denied unattended waits in the inbox to be allowed and retried", async ({ page, pier }) => {
  pier.configure({ unattended: { gateTimeoutMs: 1 } });
  const session = await pier.session({ mode: "ask" });
  await open(page, session);
  await session.send("!bash touch unattended");
  await expect(replies(page).last()).toHaveText("done");
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await expect(page.locator(".card")).toContainText([/Nobody answered.*touch unattended/, /went unanswered.*Resume/s]);
  await button(page, "Allow and retry").click();
  await expect(page.getByText("Nothing needs you")).toBeVisible();
  await expect.poll(async () => (await session.delivered()).at(1)).toMatch(/touch unattended.*exit status 0/s);
});

test("a plan and a question that expired can still be answered", async ({ page, pier }) => {
  pier.configure({ unattended: { dialogTimeoutMs: 1 } });
  const session = await pier.session({ mode: "plan" });
  await open(page, session);
  await session.send('!tool ask {"question":"Which port?"}\n!tool exit_plan_mode {"plan":"Step one"}');
  await expect(replies(page).last()).toHaveText("done");
  await page.getByRole("link", { name: /^Inbox/ }).click();
  await page.getByLabel("Your answer").fill("8080");
  await button(page, "Answer").click();
  await expect(page.locator(".card")).toHaveCount(1);
  await button(page, "Approve, and work in auto mode").click();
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
  const session = await own.session();
  await open(page, session);
  await session.send("hello");
  await button(page.locator(".banner", { hasText: "survey" }), "Allow for this session").click();
  await expect(page.getByText("These tools will ask")).toBeHidden();
  await done(page);
  await button(page, "Trust it").click();
  await expect(page.getByText("This folder is not trusted")).toBeHidden();

  await session.send(tool("survey", {}));
  await expect(page.locator(".widget")).toHaveText("depth <b>4 m</b>");
  await expect(page.getByLabel("Your answer")).toHaveValue("calm");
  await page.getByLabel("Your answer").fill("rough");
  await button(page, "Answer").click();
  await expect(page.locator(".notice")).toHaveText("wrote rough");
  await expect(cards(page)).toContainText("Never answered");
  await button(page, "Stop").click();
  await expect(cards(page)).toHaveCount(0);
});
