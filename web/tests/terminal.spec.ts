import type { Page } from "@playwright/test";
import { rest } from "../src/lib/rest";
import { expect, test } from "./support/fixtures";
import { inspect } from "./support/looks";
import { relay } from "./support/network";
import { button, pick } from "./support/page";

const screen = (page: Page) => page.locator(".xterm-rows");
const field = (page: Page) => page.getByRole("textbox", { name: "Terminal" });

async function enter(page: Page, line: string) {
  await field(page).focus();
  await page.keyboard.insertText(line);
  await page.keyboard.press("Enter");
}

/**
 * A line that runs cat until Ctrl+C. cat itself prints "NAME-$n", so that it is known to be reading, and "over-NAME-$n"
 * follows its end: what is typed before that may go to cat and not to the shell.
 */
const catUntilInterrupt = (name: string) => `(trap : INT; echo ${name}-$n | cat -v - /dev/tty; echo over-${name}-$n)`;

test("a terminal outlives a reload and a lost link, and serves two tabs", async ({ page, pier, context }) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  const session = await pier.session();
  const link = await relay(pier.url);
  await page.goto(`${session.link.replace(pier.url, link.url)}&view=terminal`);
  await button(page, "Open a terminal").press("n"); // a key that comes too early is no shortcut
  await button(page, "Open a terminal").click();
  await expect(field(page)).toBeFocused();
  await page.keyboard.type("n=$((6*7)); echo is-$n\n");
  await expect(screen(page)).toContainText("is-42");

  await test.step("output is styled, and reaches neither the clipboard nor a link", async () => {
    await page.evaluate(() => navigator.clipboard.writeText("mine"));
    const escapes = String.raw`\033]52;c;b3duZWQ=\a\033]8;;https://a.example\a\033[38;2;160;0;0mred-%s\033[m\033]8;;\a`;
    await enter(page, `printf '${escapes} 中文\\n' $n`);
    const red = screen(page).getByText("red-42");
    await expect(red).toHaveCSS("color", "rgb(160, 0, 0)");
    await expect(red).toHaveCSS("white-space", "pre");
    await red.click({ force: true }); // a link would ask, which fails the test
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("mine");
  });

  await test.step("its keys are its own, and one leads out", async () => {
    await page.keyboard.press("Control+k");
    await expect(field(page)).toBeFocused();
    await page.keyboard.press("Shift+Escape");
    await expect(button(page, "Esc")).toBeFocused();
    await enter(page, catUntilInterrupt("wait"));
    await expect(screen(page)).toContainText("wait-42");
    await button(page, "Esc").click();
    await button(page, "Up arrow").dblclick(); // unlike other buttons, a key counts both clicks
    await button(page, "Ctrl").click();
    await page.keyboard.press("b");
    await expect(screen(page)).toContainText("^[^[[A^[[A^B");
    await page.keyboard.press("Control+c");
    await expect(screen(page)).toContainText("over-wait-42");
  });

  await page.reload();
  await expect(screen(page)).toContainText("is-42");
  link.cut();
  await expect(page.locator(".terminal-state")).toContainText("Connection lost");
  await enter(page, "n=$((n+1)); echo now-$n");
  link.mend();
  await expect(screen(page)).toContainText("now-43");
  await expect(page.locator(".terminal-state")).toBeHidden();

  const phone = await context.newPage();
  await phone.setViewportSize({ width: 390, height: 780 });
  await phone.route("**/terminals/*", (resize) => rest(300).then(() => resize.continue())); // keys must not overtake it
  await phone.goto(page.url());
  await expect(screen(phone)).toContainText("now-43");
  await enter(phone, "clear; echo cols-$(stty size | cut -d' ' -f2).");
  await expect(screen(page)).toContainText(/cols-4\d\./);

  await test.step("a query gets one answer, from however many screens", async () => {
    await enter(page, String.raw`clear; printf '\033[c'; ${catUntilInterrupt("ask")}`);
    for (const tab of [page, phone]) {
      await expect(screen(tab)).toContainText("ask-43");
      await field(tab).press("x");
    }
    await expect(screen(page)).toContainText("xx");
    expect((await screen(page).textContent())?.match(/\[\?1;2c/g)).toHaveLength(1);
    await field(page).press("Control+c");
    await expect(screen(page)).toContainText("over-ask-43");
  });

  await enter(page, "clear; ls --color -a; echo listed-$n");
  await expect(screen(page)).toContainText("listed-43");
  await inspect(page, "terminal");
  await pick(page, "Session actions", "Archive");
  await expect(page.getByRole("dialog")).toContainText("Any terminal of this session will end");
  await button(page, "Cancel").click();
  await button(phone, "End").click();
  await expect(page.locator(".terminal-state")).toHaveText("This terminal has ended.");
});
