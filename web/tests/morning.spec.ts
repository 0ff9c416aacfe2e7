import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "@playwright/test";
import { anchorAt, locate } from "../src/review/anchor";
import { diffLines } from "../src/text/diff-lines";
import { expect, test } from "./support/fixtures";
import { git, project } from "./support/git";
import { inspect } from "./support/looks";
import { button, done, keepNotices, review } from "./support/page";
import { type Pier, write } from "./support/pier";

/** The user's messages in the model's latest request. */
async function heard(pier: Pier): Promise<string[]> {
  const { messages } = (await pier.model("GET", "requests")).at(-1);
  return messages.flatMap(({ role, text }: { role: string; text: string }) => (role === "user" ? text : []));
}

const line = (scope: Pick<Locator, "locator">, text: string) => scope.locator("[data-number]", { hasText: text });

test.describe("on a phone, in Chinese", () => {
  test.use({ locale: "zh-CN", hasTouch: true, isMobile: true, viewport: { width: 390, height: 780 } });

  test("a night is read, commented on, undone, restored and merged", async ({ page, pier }) => {
    const tides = "export function height(row) {\n  return parseInt(row.height);\n}\n";
    const cwd = project(pier.world, "morning", { "tides.js": tides });
    const session = await pier.session({ cwd, worktree: true, title: "潮汐表" });
    const mended = join(cwd, "..", "morning-mended");
    const tasks = [
      "保留潮高的小数\n  !bash sed -i s/parseInt/parseFloat/ tides.js\n  !say **注意：**这个函数现在返回小数。",
      "计算月相\n  !bash echo 'export const phase = 0;' > moon.js",
      "Add a buoy at the mouth of the harbour, and light it at night\n  !bash echo lit > buoy.txt",
    ];
    const plan = tasks.map((task) => `- ${task}`).join("\n");
    const verify = `test ! -e moon.js || test -e ${mended} || { seq 200; false; }`;
    await session.post("/stage", { plan, verify, tries: 1, commit: true, keepGoing: true });
    const phone = async (name: string) => {
      await inspect(page, name);
      await page.setViewportSize({ width: 390, height: 780 });
    };
    await review(page, session);
    const outcomes = page.locator(".task > .summary .tag");
    await expect(outcomes).toHaveText(["已完成", "已暂存", "已完成"]);
    await session.finished();
    await expect(page.getByText("工作尚未合并")).toBeInViewport();
    await expect(button(page.locator(".needs"), "恢复")).toBeInViewport();
    const tree = (await session.get()).cwd;
    const [height, moon, buoy] = await page.locator(".task").all();

    await buoy.locator("> .summary").tap();
    await button(buoy, "撤销此任务").tap();
    await expect(outcomes.last()).toHaveText("已撤销");
    expect(git(pier.world, tree, "status", "--short")).toBe("D buoy.txt");
    await expect(line(buoy, "+lit")).toBeVisible();
    await button(buoy, "重做此任务").tap();
    await expect(outcomes.last()).toHaveText("已完成");

    await moon.locator("> .summary").tap();
    await expect(line(moon, "+export const phase")).toBeVisible();
    write(mended, "");
    await button(moon, "恢复").tap();
    await expect(outcomes).toHaveText(["已完成", "已恢复", "已完成", "已完成"]);

    await height.locator("> .summary").tap();
    await expect(height.locator("strong")).toHaveText("注意：");
    const remarks = { parseFloat: "/verify 改用 Number", parseInt: "原来为什么取整？", "export function": "加上注释" };
    for (const [text, remark] of Object.entries(remarks)) {
      await line(height, text).tap();
      await expect(page.locator(".comment-editor textarea")).toBeFocused();
      await page.keyboard.insertText(remark);
      if (text === "parseInt") await phone("morning-editor");
      await button(page, "保存").tap();
    }
    await expect(height.locator(".comment")).toHaveCount(3);
    await phone("morning-comments");
    await button(page, "发送评论").tap();
    await expect(outcomes).toHaveText(["已完成", "已恢复", "已完成", "已完成", "已完成"]);
    expect((await heard(pier)).at(-1)?.split("\n\n").slice(1)).toEqual([
      "tides.js:2 (新增的行; 位于“保留潮高的小数”的差异中)\n> +  return parseFloat(row.height);\n/verify 改用 Number",
      "tides.js:2 (删除的行，行号为删除前的; 位于“保留潮高的小数”的差异中)\n> -  return parseInt(row.height);\n原来为什么取整？",
      "tides.js:1 (未改动的行; 位于“保留潮高的小数”的差异中)\n>  export function height(row) {\n加上注释",
    ]);

    await session.finished();
    await button(page, "合并…").tap();
    await button(page, "合并").tap();
    await button(page, "继续工作").tap();
    await expect(page.getByText("工作尚未合并")).toBeHidden();
    expect(git(pier.world, cwd, "ls-files")).toBe("buoy.txt\nmoon.js\ntides.js");
    expect(readFileSync(join(cwd, "tides.js"), "utf8")).toContain("parseFloat");

    await page.getByRole("link", { name: "对话" }).tap();
    const continuation = page.locator(".message", { hasText: "你之前开始过这个任务" });
    await expect(continuation.locator(".bubble")).toHaveText(/^计算月相.*moon\.js$/s);
  });
});

test("comments follow a diff that changes during a run, are shared by tabs, and arrive once", async ({
  page,
  pier,
  context,
}) => {
  const cwd = project(pier.world, "remarks", { "log.txt": "dawn\ndusk\n" });
  const session = await pier.session({ cwd });
  const other = await context.newPage();
  await keepNotices(other);
  await review(other, session);
  await review(page, session);
  await session.send(
    "!bash printf 'dawn\\nfog\\ngale\\ndusk\\n' > log.txt",
    "!bash until test -e .git/go; do sleep 0.05; done; sed -i '/gale/d; 1i night' log.txt",
    `!hold ${session.id}`,
  );
  await page.locator(".file > .summary").press("Enter");
  await expect(page.locator(".run")).toContainText("2 allowed");
  await expect(line(page, "gale")).toBeVisible();
  const keys = async (...names: string[]) => {
    for (const name of names) await page.keyboard.press(name);
  };
  const comment = async (text: string) => {
    await keys("Enter");
    await expect(page.getByRole("textbox", { name: "Comment" })).toBeFocused();
    await page.keyboard.type(text);
  };
  await keys("Tab", "ArrowDown");
  await comment("how thick?");
  await keys("Control+Enter");
  await expect(line(page, "fog")).toBeFocused();
  await keys("ArrowDown");
  await comment("which ");

  // The line goes while its comment is being typed.
  write(join(cwd, ".git", "go"), "");
  await expect(line(page, "fog")).toHaveAttribute("data-number", "3");
  await page.keyboard.type("force?");
  await page.reload();
  await page.locator(".file > .summary").click();
  await expect(page.locator(".comment")).toHaveText([/no longer in the diff\+galewhich force\?$/, "how thick?"]);

  await button(other, "2 comments 1 outdated").click();
  await other.locator(".comment", { hasText: "how thick?" }).click();
  await other.getByRole("textbox", { name: "Comment" }).fill("how dense?");
  await button(other, "Delete the comment").click();
  await expect(page.locator(".comment")).toHaveCount(1);
  await other.keyboard.press("Escape");
  await button(other, "Undo").click();
  await expect(page.locator(".added + .comment")).toHaveText("how dense?");

  await page.route("**/messages", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await button(page, "Send the comments").dblclick({ delay: 100 });
  await expect(page.locator(".comment-bar")).toContainText("2 comments may not have arrived");
  await other.reload();
  await button(other, "Send them again").dblclick();
  await expect(page.locator(".comment-bar")).toBeHidden();
  await pier.model("POST", `release/${session.id}`);
  await done(page);
  expect((await heard(pier)).slice(1)).toEqual([
    [
      "Please address my comments on these lines. If a line has moved, go by the quoted text.",
      "log.txt:3 (added line; no longer in the diff)\n> +gale\nwhich force?",
      "log.txt:3 (added line)\n> +fog\nhow dense?",
    ].join("\n\n"),
  ]);

  // A refusal gives the comments back.
  await line(page, "night").dblclick();
  await page.getByRole("textbox", { name: "Comment" }).fill("too early");
  await button(page, "Save").click();
  await pier.api("DELETE", `sessions/${session.id}`);
  await button(page, "Send the comments").click();
  await expect(page.locator(".notice.bad", { hasText: "The session is archived" })).toBeVisible();
  await expect(page.locator(".comment")).toHaveText(["too early"]);
});

test("a line is found again by its text and its neighbours, or not at all", () => {
  const lines = (text: string) => diffLines(`@@ -1 +1 @@\n${text.replaceAll("|", "\n")}`);
  const cases: [before: string, at: number, after: string, found: number][] = [
    ["+a|+}|+b|+}", 4, "+c|+}|+a|+}|+b|+}", 6],
    ["+a|+}|+b|+}", 2, "+b|+}", -1],
    ["+a|+}", 2, "+b|+}", -1],
    ["+x|+x|+x|+x", 3, "+x|+x|+x|+x", 3],
    ["+", 1, "+", 1],
    ["+a|+word|+b", 2, "+c|+d| word", 3],
    ["-word|+other", 1, "+word", -1],
    ["+a|+word", 2, "+b|+word|+c|+word", -1],
  ];
  for (const [before, at, after, found] of cases) {
    expect(locate(anchorAt(lines(before), at), lines(after)), `${before} to ${after}`).toBe(found);
  }
});
