import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { git, project } from "./support/git";
import { inspect } from "./support/looks";
import { button, choose, chooseFolder, done, review } from "./support/page";
import { Session, write } from "./support/pier";

test("a night goes from the start page to the report, and a task that was set aside is restored", async ({
  page,
  pier,
}) => {
  const cwd = project(pier.world, "night", { "tides.txt": "low\n" });
  const mended = join(cwd, "..", "night-mended");
  await page.goto(`${pier.url}/?token=${pier.token}`);
  await chooseFolder(page, cwd);
  await button(page, "Run a plan…").press("Enter");
  const tasks = ["[x] Chart the bay", "[ ] Raise the tides\n  !bash echo high > tides.txt"];
  tasks.push("[ ] Move the moon\n  !bash touch moon.txt", "[ ] Add a buoy\n  !bash touch buoy.txt");
  await page.getByLabel(/^The plan/).fill(tasks.map((task) => `- ${task}`).join("\n"));
  await page.getByLabel("Check each task with").fill(`test ! -e moon.txt || test -e ${mended}`);
  await page.getByLabel("Repairs at most").fill("1");
  const dialog = page.getByRole("dialog");
  for (const option of ["Commit each task", "keep going", "worktree"]) await dialog.getByLabel(option).check();
  await dialog.getByLabel("Allowed in this session").fill("git push*\n\n");
  await expect(page.locator(".preview")).toContainText(/11 rows.*\/until --tries 1 test.*1 ticked item left out/s);
  await inspect(page, "night-plan");
  await button(page, "Start").dblclick();

  await page.getByRole("link", { name: "Review" }).click();
  const outcomes = page.locator(".task .tag");
  await expect(outcomes).toHaveText(["Done", "Set aside", "Done"], { timeout: 60_000 });
  await done(page);
  const { sessions } = await pier.api("GET", "sessions");
  expect(sessions).toMatchObject([{ title: "Raise the tides", grants: ["git push*"], worktree: { project: cwd } }]);
  const tree = sessions[0].cwd;
  const [raise, moon] = await page.locator(".task").all();
  await expect(raise).toContainText(git(pier.world, tree, "rev-parse", "HEAD~").slice(0, 8));
  await expect(moon).toContainText("Check failed after 1 repair");
  await expect(page.locator(".needs .particulars")).toHaveText(/^"test ! -e moon\.txt .*" failed\.$/);
  expect(existsSync(join(tree, "moon.txt"))).toBe(false);
  await moon.getByRole("button").press("Enter");
  await inspect(page, "night-report");
  await button(page, "Set aside (1)").click();
  await expect(outcomes).toHaveText(["Set aside"]);

  await page.getByRole("link", { name: "Inbox 1" }).click();
  await expect(page.locator(".card")).toContainText("Set aside: Move the moon");
  await inspect(page, "night-inbox");
  await page.goBack();
  write(mended, "");
  await button(page.locator(".needs"), "Restore").dblclick();
  await expect.poll(() => git(pier.world, tree, "ls-tree", "--name-only", "HEAD")).toContain("moon.txt");
  await expect(page.getByRole("link", { name: "Inbox", exact: true })).toBeVisible();
  await expect(page.locator(".notice.bad")).toHaveCount(0);
  await new Session(pier, sessions[0].sessionId).finished();
  await expect(page.getByText("The work is not merged")).toBeVisible();
  await button(page, "Merge…").click();
  await button(page, "Merge").click();
  await button(page, "Keep working").click();
  await expect(page.getByText("The work is not merged")).toBeHidden();
  expect(existsSync(join(cwd, "moon.txt"))).toBe(true);
});

test("a task that was set aside is dismissed from the inbox, and stays out of the folder", async ({ page, pier }) => {
  const cwd = project(pier.world, "dismissed", { "tides.txt": "low\n" });
  pier.configure({ unattended: { gateTimeoutMs: 50 } });
  const session = await pier.session({ cwd });
  await session.post("/stage", {
    plan: "- Move the moon\n  !bash touch moon.txt\n  !bash git push",
    keepGoing: true,
  });
  await review(page, session);
  await expect(page.locator(".needs > li")).toHaveText([/^Set aside: Move the moon.*bash: git push/]);
  await expect(page.locator(".card")).toBeHidden();
  await page.getByRole("link", { name: /^Inbox/ }).click();
  const card = page.locator(".card", { hasText: "Set aside: Move the moon" });
  await choose(button(card, "Dismiss"), 2);
  await expect(card).toBeHidden();
  await expect(page.locator(".notice.bad")).toHaveCount(0);
  expect(existsSync(join(cwd, "moon.txt"))).toBe(false);
});

test.describe("in Chinese", () => {
  test.use({ locale: "zh-CN", timezoneId: "Asia/Tokyo" });

  test("a failed check is handed over in the inbox, and passed over in the report", async ({ page, pier }) => {
    const session = await pier.session();
    const rows = ["Sound the bay", "/until --tries 0 echo too shallow; exit 1", "/verify echo no buoy; exit 1", "last"];
    await session.post("/stage", { rows: rows.map((text) => ({ text })) });
    await page.goto(`${pier.url}/?token=${pier.token}&view=inbox`);
    await expect(page.locator(".card")).toContainText("too shallow");
    await choose(button(page, "交给 pi 处理"), 2);
    await expect.poll(session.delivered).toEqual(["Sound the bay", expect.stringContaining("too shallow")]);
    await expect.poll(session.get).toMatchObject({ status: "parked" });
    await review(page, session);
    const needs = page.locator(".needs");
    await expect(needs).toContainText("too shallow");
    await inspect(page, "check-zh");
    await button(needs, "跳过检查").dblclick();
    await expect(needs).toContainText("no buoy");
    await button(page.locator(".queue"), "跳过检查").click();
    await expect.poll(async () => (await session.delivered()).slice(2)).toEqual(["last"]);
    await expect(needs).toBeHidden();
  });

  test("a schedule is added in the browser's zone, run and removed", async ({ page, pier }) => {
    await page.goto(`${pier.url}/?token=${pier.token}`);
    await page.getByRole("link", { name: "定时任务" }).click();
    await button(page, "添加定时任务").click();
    await page.getByLabel("名称").fill("Tide tables");
    await page.getByLabel("Cron 表达式").fill("at night");
    await button(page, "单条消息").click();
    await page.getByRole("dialog").locator("textarea.plan").fill("- one\n- two");
    await button(page, "保存").click();
    await expect(page.locator("dialog .failure")).toBeInViewport();
    await inspect(page, "schedule-add-zh");
    await page.getByLabel("Cron 表达式").fill("30 2 29 2 *");
    await button(page, "保存").dblclick();
    const card = page.locator(".schedule");
    await expect(card).toContainText(/Asia\/Tokyo.*2月29日 0?2:30.*尚未运行/s);

    await button(card, "立即运行").dblclick();
    await expect(card.getByRole("link")).toBeVisible();
    const { sessions } = await pier.api("GET", "sessions");
    expect(sessions).toHaveLength(1);
    await expect.poll(new Session(pier, sessions[0].sessionId).delivered).toEqual(["- one\n- two"]);
    await inspect(page, "schedules-zh");
    await button(card, "移除").click();
    await button(page.getByRole("dialog"), "移除").click();
    await expect(card).toBeHidden();
    expect(await pier.api("GET", "schedules")).toEqual({ schedules: [] });
  });
});
