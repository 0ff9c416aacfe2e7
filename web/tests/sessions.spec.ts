import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { commitAll, git } from "./support/git";
import { writeHistory } from "./support/history";
import { inspect } from "./support/looks";
import { button, chooseFolder, composer, done, open, pick, replies, type } from "./support/page";
import { write } from "./support/pier";

test("a session is started in a chosen folder's new worktree, and reviewed", async ({ page, pier }) => {
  const cwd = join(pier.world.home, "lighthouse");
  write(join(cwd, "lamp.txt"), "off\n");
  commitAll(pier.world, cwd);
  git(pier.world, cwd, "branch", "storm");
  pier.configure({ mode: "open", budget: { cost: 5, timeMs: 1_800_000 } });
  await page.goto(`${pier.url}/?token=${pier.token}`);
  await page.getByRole("button", { name: /^Choose a folder/ }).click();
  await page.getByLabel("Folder", { exact: true }).fill(join(pier.world.home, "missing"));
  await expect(page.locator("dialog [role=alert]")).toContainText("missing");
  await page.getByLabel("Folder", { exact: true }).fill(join(pier.world.home, "Light"));
  await button(page, "lighthouse").click();
  await button(page, "Use this folder").click();
  await page.getByLabel("In a new git worktree").check();
  await expect(page.getByLabel("Base")).toHaveAttribute("placeholder", "main");
  await expect(page.locator("datalist option[value=storm]")).toBeAttached();
  await expect(page.getByText("Budget: $5.00 · 30m")).toHaveAttribute("href", "./?view=rules");
  const pickers = page.locator(".picker .clip");
  await expect(pickers).toHaveText(["Open", "alpha", /^[a-z]+$/]);
  const promised = await pickers.allTextContents();
  await inspect(page, "defaults");
  await type(page, "/verify true\nand a line too many");
  await expect(page.getByText("Your message was not sent.")).toBeVisible();
  await expect(page.locator(".entry")).toHaveCount(1);
  await type(page, "!usage 100000\n!bash echo on > lamp.txt");
  await done(page);
  await expect(page.locator(".entry")).toHaveCount(1);
  await expect(pickers).toHaveText(promised);
  await expect(page.locator(".budget")).toHaveText(/^\$0\.3\d \/ \$5\.00\d+s \/ 30m$/);
  expect(readFileSync(join(cwd, "lamp.txt"), "utf8")).toBe("off\n");

  await page.getByRole("link", { name: "Review" }).click();
  const run = page.locator(".run");
  await expect(run).toContainText(/Done.*\$0\.3\d.*1 file \+1 −1.*1 allowed/);
  await run.getByRole("button").click();
  await expect(run.locator(".added")).toHaveText("+on");
  await expect(run.locator(".added")).toHaveAttribute("data-number", "1");
  await expect(run.locator(".verdicts li")).toContainText(/Allowed.*echo on > lamp.txt/);
  await expect(page.locator(".column > .ledger > .file")).toContainText("lamp.txt");

  const { cwd: worktree } = await pier.api("GET", `sessions/${new URL(page.url()).searchParams.get("session")}`);
  for (let n = 0; n < 60; n++) write(join(worktree, `${n}.txt`), "lit\n".repeat(300));
  await page.reload();
  await button(page, "11 more files").click();
  await expect(page.locator(".file")).toHaveCount(61);
  await page.locator(".file", { hasText: "59.txt" }).click();
  await button(page, "101 more lines").click();
  await expect(page.locator(".added")).toHaveCount(300);

  for (let n = 60; n < 2002; n++) write(join(worktree, `${n}.txt`), "");
  await page.reload();
  // By class, as a search by role or text would take seconds among so many.
  for (const left of ["1,953", "1,803", "1,203"])
    await page.locator(".more", { hasText: `${left} more files` }).click();
  await expect(page.locator(".ledger > .placeholder")).toHaveText("3 more changed files not listed.");
});

test("a session is renamed, found, tuned, forked, exported, archived and restored", async ({ page, session }) => {
  await session.park("about cormorants", "about gulls");
  await button(page, "Resume").click();
  await done(page);
  await expect(page.locator(".usage")).toHaveText(/^\d+%\$0\.\d+$/);
  await pick(page, "Thinking level", "high");
  await expect.poll(session.get).toMatchObject({ thinking: "high" });
  await pick(page, "Model", "Scripted beta");
  await expect.poll(session.get).toMatchObject({ model: "scripted/beta" });
  await pick(page, "Session actions", "Rename");
  await page.getByLabel("Name", { exact: true }).fill("Birds");
  await page.getByLabel("Pause after spending").fill("2.5");
  await page.keyboard.press("Enter");
  await expect(page).toHaveTitle("Birds · pier");
  expect((await session.get()).budget).toEqual({ cost: 2.5 });

  const download = page.waitForEvent("download");
  await pick(page, "Session actions", "Export");
  expect((await download).suggestedFilename()).toBe("birds.md");
  expect(readFileSync(await (await download).path(), "utf8")).toContain("echo: about gulls");

  await button(replies(page).first(), "Fork from here").click();
  await expect(page).not.toHaveURL(new RegExp(session.id));
  await expect(replies(page)).toHaveText(["echo: about cormorants"]);

  await page.getByLabel("Search sessions").fill("gulls");
  await expect(page.locator(".entry")).toHaveText([/^Birds.*gulls/]);
  await expect(page.locator(".entry mark")).toHaveText("gulls");
  await page.locator(".entry").click();
  await expect(page).toHaveTitle("Birds · pier");
  await session.pier.api("PATCH", `sessions/${session.id}`, { title: "Birds at sea" });
  await expect(page.locator(".entry")).toHaveText([/^Birds at sea.*gulls/]);
  await pick(page, "Session actions", "Archive");
  await expect(page.getByText("No session matches.")).toBeVisible();
  await button(page, "Show archived sessions").click();
  await page.locator(".entry", { hasText: "Birds" }).click();
  await expect(replies(page)).toHaveCount(2);
  await button(page, "Restore").click();
  await type(page, "back");
  await expect(replies(page).last()).toHaveText("echo: back");
});

test("the list and a search are paged, and no page is read twice", async ({ page, own }) => {
  for (let n = 0; n < 100; n++) writeHistory(own.world, 2);
  await own.start();
  await expect.poll(async () => (await own.api("GET", "sessions?limit=100")).sessions.length).toBe(100);
  await page.goto(`${own.url}/?token=${own.token}`);
  const entries = page.locator(".entry");
  await expect(entries).toHaveCount(60);
  await button(page, "Show older").click();
  await expect(entries).toHaveCount(100);

  const searches: string[] = [];
  page.on("request", (request) => request.url().includes("q=tide") && searches.push(request.url()));
  await page.getByLabel("Search sessions").fill("tide");
  for (const shown of [40, 80]) {
    await expect(entries).toHaveCount(shown);
    await button(page, "Show older").click();
  }
  await expect(entries).toHaveCount(100);
  expect(searches).toHaveLength(3);
});

test("pi starts in the chosen folder while the first message is typed", async ({ page, own }) => {
  const cwd = join(own.world.home, "slipway");
  write(join(cwd, "README.md"), "");
  write(
    join(own.world.agentDir, "extensions", "mark.js"),
    'import { writeFileSync } from "node:fs"; export default () => writeFileSync("started", "");',
  );
  await own.start();
  await page.route(/\/catalog\?/, (route) => route.abort()); // asking for the defaults would start it too
  await page.goto(`${own.url}/?token=${own.token}`);
  await chooseFolder(page, cwd);
  await composer(page).fill("Half a");
  await expect.poll(() => existsSync(join(cwd, "started"))).toBe(true);
  expect((await own.api("GET", "sessions")).sessions).toEqual([]);
});

test("a long write shows its progress, a budget its use, and archiving a run asks first", async ({ page, pier }) => {
  const session = await pier.session({ budget: { cost: 2, timeMs: 600_000 } });
  await open(page, session);
  await pick(page, "Session actions", "Fork");
  await expect(page.getByText("This session has no messages yet")).toBeVisible();
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "void.txt", mimeType: "text/plain", buffer: Buffer.of() });
  await expect(page.getByText("void.txt is empty, so it was not attached.")).toBeVisible();
  await expect(page.getByRole("list", { name: "Attachments" })).toBeHidden();

  await session.send(`!pour ${session.id} 40000`);
  const progress = page.locator(".tool-progress");
  await expect(progress).toHaveText(/^writepoured\.txt(19|20)\.\d kB$/);
  await page.reload();
  await expect(progress).toHaveText(/^writepoured\.txt(19|20)\.\d kB$/);
  await expect(page.locator(".budget")).toContainText(/[1-9]\d*s \/ 10m/);
  await inspect(page, "writing");
  await pier.model("POST", `release/${session.id}`);
  await done(page);
  await expect(progress).toBeHidden();

  await session.hold();
  await expect(button(page, "Stop")).toBeVisible();
  await pick(page, "Session actions", "Archive");
  await expect(button(page, "Cancel")).toBeFocused();
  await inspect(page, "archiving");
  await page.keyboard.press("Enter");
  expect(await session.get()).toMatchObject({ status: "running" });
  await pick(page, "Session actions", "Archive");
  await button(page, "Stop and archive").click();
  await expect.poll(session.get).toMatchObject({ status: "archived" });
});

test("the list and an open transcript follow pi's terminal", async ({ page, pier, session }) => {
  const id = writeHistory(pier.world, 2, "Begun at the desk");
  await page.locator(".entry", { hasText: "Begun at the desk" }).click();
  await expect(replies(page)).toHaveCount(1);
  await session.work("in pier");
  await expect(page.locator(".entry")).toHaveText([/^in pier/, /^Begun/]);

  const { sessionFile } = await pier.api("GET", `sessions/${id}`);
  const now = new Date();
  const message = { role: "user", content: "And gone on there", timestamp: now.getTime() };
  const entry = { type: "message", id: "00000002", parentId: "00000001", timestamp: now, message };
  appendFileSync(sessionFile, `${JSON.stringify(entry)}\n`);
  await expect(page.getByRole("region", { name: "Transcript" })).toContainText("And gone on there");
  await expect(page.locator(".entry")).toHaveText([/^Begun/, /^in pier/]);
});
