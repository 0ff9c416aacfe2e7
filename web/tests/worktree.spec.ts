import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { git, project } from "./support/git";
import { button, chooseFolder, composer, done, review, run, type } from "./support/page";
import { write } from "./support/pier";

test("a worktree begins from a chosen base, is set up, squashed and archived", async ({ page, pier }) => {
  const cwd = project(pier.world, "harbour", { "lamp.txt": "off\n", ".gitignore": "go\n" });
  git(pier.world, cwd, "branch", "stable");
  git(pier.world, cwd, "commit", "--allow-empty", "-qm", "only on main");
  pier.configure({ worktree: { setup: "echo dredging; until test -e go; do sleep 0.05; done; rm go" } });
  await page.goto(`${pier.url}/?token=${pier.token}`);
  await chooseFolder(page, cwd);
  await page.getByLabel("In a new git worktree").check();
  await page.getByLabel("Base").fill("stabel");
  await type(page, "Light the lamp\n!bash echo on > lamp.txt");
  await expect(page.locator("[data-pi-queue-notice]")).toContainText("stabel");
  await page.getByLabel("Base").fill("stable");
  await composer(page).press("Enter");

  await expect(page.locator(".subtitle")).toContainText("harbour · pier/light-the-lamp");
  await expect(page.locator(".entry")).toContainText("harbour · pier/light-the-lamp");
  await expect(page.locator(".queue .banner")).toContainText("dredging");
  const { cwd: tree } = await pier.api("GET", `sessions/${new URL(page.url()).searchParams.get("session")}`);
  write(join(tree, "go"), "");
  await done(page);
  git(pier.world, tree, "commit", "-qam", "by hand");

  await page.getByRole("link", { name: "Review" }).click();
  await expect(page.getByRole("heading", { name: "Changes against stable" })).toBeVisible();
  await expect(page.locator(".column > .ledger > .file")).toHaveText([/^lamp\.txt/]);
  await button(page, "Merge…").click();
  await page.getByLabel("Commit message").fill("Turn the lamp on");
  await page.getByLabel("Squash").check();
  await button(page, "Merge").dblclick();
  await expect(page.getByRole("dialog")).toContainText("Merged 1 file into stable");
  expect(git(pier.world, cwd, "log", "--format=%s", "stable")).toBe("Turn the lamp on\nfirst");
  await button(page.getByRole("dialog"), "Archive").click();
  await expect(page.getByText("Session archived.")).toBeVisible();
  await expect.poll(() => existsSync(tree)).toBe(false);
});

test("a merge that conflicts changes nothing, and goes to the agent", async ({ page, pier }) => {
  const cwd = project(pier.world, "jetty", { "flag.txt": "white\n" });
  const session = await pier.session({ cwd, worktree: true, title: "Hoist" });
  await session.work("!bash echo red > flag.txt");
  write(join(cwd, "flag.txt"), "blue\n");
  git(pier.world, cwd, "commit", "-qam", "blue");
  await review(page, session);
  await button(page, "Merge…").click();
  await page.getByLabel("Commit message").fill("Hoist the red flag");
  await button(page, "Merge").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(["flag.txt"]);
  await button(page, "Hand it to the agent").dblclick();
  await expect(page.locator(".run")).toHaveCount(2);
  await session.finished();
  expect((await session.delivered()).slice(1)).toEqual([expect.stringContaining("flag.txt")]);
  expect(readFileSync(join(cwd, "flag.txt"), "utf8")).toBe("blue\n");
  await button(page, "Merge…").click();
  await expect(page.getByLabel("Commit message")).toHaveValue("Hoist the red flag");
});

test("a /commit row shows its commit", async ({ page, pier }) => {
  const cwd = project(pier.world, "log", { "log.txt": "" });
  const session = await pier.session({ cwd });
  await session.work("!bash echo calm > log.txt", "/commit Note the weather");
  await review(page, session);
  await expect(run(page, "/commit")).toContainText(git(pier.world, cwd, "rev-parse", "HEAD").slice(0, 8));
});
