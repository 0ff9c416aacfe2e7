import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type axe from "axe-core";
import { repository } from "./programs";

export const looks = [
  { width: 1280, height: 800, colorScheme: "light" },
  { width: 390, height: 780, colorScheme: "dark" },
] as const;

/** The controls that reach past the side of the screen. */
function cutOff() {
  return [...document.querySelectorAll("button, a, input, textarea, h1, h2, p, dialog")]
    .filter((element) => {
      const { left, right, width } = element.getBoundingClientRect();
      return width > 0 && (left < 0 || right > innerWidth);
    })
    .map((element) => element.outerHTML.slice(0, 200));
}

const axeSource = readFileSync(join(repository, "web/node_modules/axe-core/axe.min.js"), "utf8");

/** What axe finds that is serious or worse. It runs in the page. */
async function barriers() {
  const options: axe.RunOptions = { resultTypes: ["violations"], preload: false, iframes: false };
  const { violations } = await (window as unknown as { axe: typeof axe }).axe.run(options);
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}

interface Inspection {
  /** The looks to check, unless all. */
  at?: readonly (typeof looks)[number][];
  /** A menu is placed when it opens, so this opens it anew at each width. Esc closes it. */
  arrange?(): Promise<unknown>;
}

/** Checks the page as it is. */
export async function inspect(page: Page, name: string, { at = looks, arrange }: Inspection = {}) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axeSource);
  for (const { colorScheme, ...size } of at) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await arrange?.();
    // axe takes a while and remembers what it has read. If the page changes meanwhile, as when a card's buttons come to
    // rest after the change of size, it judges a mixture of two states. So only what lasts is a fault.
    const faults = async () => [...(await page.evaluate(barriers)), ...(await page.evaluate(cutOff))];
    await expect.poll(faults, { message: `${name} at ${size.width}` }).toEqual([]);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${size.width}.png`) });
    if (arrange) await page.keyboard.press("Escape");
  }
  await page.setViewportSize(looks[0]);
}
