// Times the evening and the morning, as actions.spec.ts does the rest, at the usual size and at ten times that.

import { expect, test } from "../tests/support/fixtures";
import { project } from "../tests/support/git";
import { button, open } from "../tests/support/page";
import { measure, untilShown } from "./stopwatch";

const sentence = "The tide turned before the boats were in, and nobody minded.\n";
const planOf = (tasks: number, body: (n: number) => string) =>
  Array.from({ length: tasks }, (_, n) => `- Task ${n}\n${body(n).replace(/^/gm, "  ")}`).join("\n");

for (const size of [100, 1000]) {
  test(`a report of ${size} tasks`, async ({ page, pier }) => {
    const session = await pier.session({ cwd: project(pier.world, `night-${size}`, { "tides.txt": "low\n" }) });
    await session.post("/stage", { plan: planOf(size, (n) => `!bash echo done > ${n}.txt`), fresh: true });
    await expect.poll(session.get, { timeout: 600_000 }).toMatchObject({ status: "done" });
    const first = page.locator(".task").first();
    const pressing = (name: string) => () => button(first, name).click();
    await measure(async () => {
      await open(page, session);
      const report = await untilShown(page, () => page.getByRole("link", { name: "Review" }).click(), ".task");
      await first.locator("> .summary").click();
      const undo = await untilShown(page, pressing("Undo the task"), ".task button", "Redo the task");
      await untilShown(page, pressing("Redo the task"), ".task button", "Undo the task");
      await first.locator("> .summary").click();
      return { [`Report, ${size} tasks`]: report, [`Undo the first of ${size} tasks`]: undo };
    });
  });

  test(`${size} schedules`, async ({ page, own }) => {
    await own.start();
    const schedule = { cron: "0 0 29 2 *", session: { cwd: own.world.cwd }, plan: { plan: sentence } };
    for (let n = 0; n < size; n++) await own.api("POST", "schedules", schedule);
    await measure(async () => {
      await page.goto(`${own.url}/?token=${own.token}`);
      const listing = () => page.getByRole("link", { name: "Schedules" }).click();
      return { [`List ${size} schedules`]: await untilShown(page, listing, ".schedule") };
    });
  });

  const megabytes = size / 100;
  test(`a plan of ${megabytes} MB`, async ({ page, pier }) => {
    const buffer = Buffer.from(planOf(4 * size, () => sentence.repeat(40)));
    await measure(async () => {
      await page.goto(`${pier.url}/?token=${pier.token}`);
      await page.evaluate(() => [localStorage, sessionStorage].map((drafts) => drafts.clear()));
      await button(page, "Run a plan…").click();
      const choose = () =>
        page.locator("dialog input[type=file]").setInputFiles({ name: "plan.md", mimeType: "text/markdown", buffer });
      return { [`Preview a plan of ${megabytes} MB`]: await untilShown(page, choose, ".preview", "Task 0") };
    });
  });
}
