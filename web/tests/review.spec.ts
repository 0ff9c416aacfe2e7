import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { git, project } from "./support/git";
import { button, open, replies, review, run, unfold } from "./support/page";
import { write } from "./support/pier";

const text = (...path: string[]) => readFileSync(join(...path), "utf8");

test("a row and a file are undone and redone, and a conflict goes to the agent", async ({ page, pier, context }) => {
  const cwd = project(pier.world, "buoys", { "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n" });
  const session = await pier.session({ cwd });
  await session.work("Paint\n!bash echo red > a.txt; echo red > b.txt", "Ring\n!bash echo bell > c.txt");
  const other = await context.newPage();
  await open(other, session);
  await review(page, session);

  const paint = await unfold(page, "Paint");
  await button(paint, "Undo").dblclick({ delay: 150 });
  await expect(paint.locator(".summary .tag")).toHaveText("Undone");
  expect(git(pier.world, cwd, "status", "--short")).toBe("M c.txt");
  await expect(other.locator(".note")).toContainText("has undone what the task");
  await expect(page.locator(".column > .ledger > .file")).toHaveText([/^c\.txt/]);
  await expect(page.locator(".run")).toHaveText([/^Undo .*undo-1/, /^Ring/, /^Paint/]);

  await other.getByRole("link", { name: "Review" }).click();
  await expect(run(other, "Paint")).toContainText("Undone");
  await button(paint, "Redo").press("Enter");
  await expect(button(paint, "Undo")).toBeFocused();
  await expect(run(other, "Paint").locator(".tag")).toHaveText("Done");
  expect(text(cwd, "a.txt")).toBe("red\n");

  await button(paint.locator(".file", { hasText: "b.txt" }), "Undo this file").click();
  await expect(run(page, "Undo b.txt")).toContainText("Done");
  expect([text(cwd, "a.txt"), text(cwd, "b.txt")]).toEqual(["red\n", "b\n"]);

  write(join(cwd, "c.txt"), "horn\n");
  await button(await unfold(page, "Ring"), "Undo").click();
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(["c.txt"]);
  await button(page, "Hand it to the agent").dblclick();
  await expect(run(page, "Undo the changes below")).toContainText("Done");
  await session.finished();
  expect((await session.delivered()).slice(2)).toEqual([expect.stringContaining("+bell")]);
  expect(text(cwd, "c.txt")).toBe("horn\n");
});

test("a rewind says what goes, shows in every tab, and offers the rows again", async ({ page, pier, context }) => {
  const cwd = project(pier.world, "charts", { "README.md": "" });
  const session = await pier.session({ cwd });
  const tasks = ["one", "two", "three"].map((name) => `Draw ${name}\n!bash touch ${name}\n!say drew ${name}`);
  await session.work(...tasks);
  const other = await context.newPage();
  await open(other, session);
  const drawn = replies(other).filter({ hasText: "drew" });
  await review(page, session);

  const two = await unfold(page, "Draw two");
  async function rewind() {
    await button(two, "Rewind to before it…").dblclick();
    await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText([/^Draw two/, /^Draw three/]);
    expect(existsSync(join(cwd, "two"))).toBe(true);
    await button(page, "Rewind").dblclick();
    await expect(drawn).toHaveText(["drew one"]);
    await expect(button(page, "Queue again")).toBeVisible();
    expect(git(pier.world, cwd, "status", "--short")).toBe("?? one");
  }
  await rewind();
  await expect(run(page, "Draw three")).toContainText("Rewound");
  await button(two, "Undo the rewind").click();
  await expect(drawn).toHaveCount(3);
  await expect(button(page, "Queue again")).toBeHidden();

  await rewind();
  await page.reload();
  await button(page, "Queue again").dblclick();
  await expect(drawn).toHaveText(["drew one", "drew two", "drew three"]);
  await session.finished();
  expect(await session.delivered()).toEqual(tasks);
  await expect(button(page, "Queue again")).toBeHidden();
});

test("renames, modes, links and submodules are shown as git has them", async ({ page, pier }) => {
  const cwd = project(pier.world, "hull", { "old.txt": "keel\n", "run.sh": "true\n", plank: "-- oak\n" });
  const inner = project(pier.world, "hull/mast", { sail: "" });
  git(pier.world, cwd, "-c", "advice.addEmbeddedRepo=false", "add", "--no-warn-embedded-repo", "mast");
  git(pier.world, cwd, "commit", "-qm", "mast");
  git(pier.world, inner, "commit", "--allow-empty", "-qm", "taller");
  const session = await pier.session({ cwd, mode: "open" });
  await session.work(
    "Refit\n!bash mv old.txt new.txt; chmod +x run.sh; ln -sf new.txt plank; truncate -s 40M ballast.bin",
  );
  await review(page, session);
  const refit = await unfold(page, "Refit");
  await expect(refit.locator(".file .path")).toHaveText([
    "old.txt → new.txt",
    "plank Now a link",
    "run.sh Now executable",
  ]);
  await expect(refit.locator(".removed, .added")).toHaveText(["--- oak", "+new.txt"]);
  await expect(refit.locator(".remark")).toContainText("ballast.bin");
  await expect(page.locator(".column > .ledger > .file", { hasText: "mast" })).toContainText("Submodule");
});

test("a row whose changes were not recorded says why, and offers no undo", async ({ page, pier }) => {
  const session = await pier.session({ cwd: pier.world.home, mode: "open" });
  await session.work("Jot\n!bash touch jotting");
  await review(page, session);
  const jot = await unfold(page, "Jot");
  await expect(jot.locator(".remark")).toContainText(/not all recorded.*home/);
  await expect(button(jot, "Undo")).toBeHidden();
  await button(jot, "Rewind to before it…").click();
  await button(page, "Rewind").click();
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("no checkpoint");
});

test("the totals are of all runs, not of those on show", async ({ page, pier }) => {
  const session = await pier.session();
  await session.work("!usage 100000\n!say dear", ...Array.from({ length: 100 }, () => "/verify true"));
  await review(page, session);
  await expect(page.locator(".totals")).toHaveText(/^Done101 \/ 101Time.*Cost\$0\.3\d/);
  await expect(button(page, "Show older")).toBeVisible();
});
