import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { button, done, pick, type } from "./support/page";
import { write } from "./support/pier";

test("a session's jobs are shown as text beside its sandbox, and ended", async ({ page, pier, session }) => {
  write(join(pier.world.cwd, "jobs.sh"), "sleep 600 &\nsleep 601 &\nsh -c 'sleep 602; :' '<b>bold</b>' &\n");
  await type(page, "!bash sh jobs.sh");
  await done(page);
  await pick(page, "Session actions", "Jobs and sandbox");
  const dialog = page.getByRole("dialog");
  const jobs = dialog.getByRole("listitem");
  await expect(dialog).toContainText(`Commands are confined by ${(await pier.api("GET", "info")).sandbox.by}.`);
  await expect(jobs).toHaveCount(3);
  await expect(jobs.filter({ hasText: "sleep 602" })).toContainText(/<b>bold<\/b>PID \d+ · 2 processes/);

  await button(jobs.filter({ hasText: "sleep 600" }), "End").click();
  await expect(jobs).toHaveCount(2);
  await expect(dialog).not.toContainText("sleep 600");
  await button(dialog, "End all").click();
  await expect(dialog).toContainText("This session has left nothing running.");
  expect((await session.get("/jobs")).jobs).toEqual([]);

  await pier.api("PATCH", `sessions/${session.id}`, { mode: "open" });
  await expect(dialog).toContainText("The sandbox is off");
});
