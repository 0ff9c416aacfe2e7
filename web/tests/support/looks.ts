import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import axe from "axe-core";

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

/** Checks the page as it is. A menu is placed when it opens, so arrange opens it anew at each width. */
export async function inspect(page: Page, name: string, arrange?: (width: number) => Promise<unknown>) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  for (const { colorScheme, ...size } of looks) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await arrange?.(size.width);
    const findings = await page.evaluate(async () => {
      const { violations } = await (window as unknown as { axe: typeof axe }).axe.run({ resultTypes: ["violations"] });
      return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    });
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${size.width}.png`) });
    expect.soft(findings, `${name} at ${size.width}`).toEqual([]);
    expect.soft(await page.evaluate(cutOff), `${name} at ${size.width}`).toEqual([]);
    if (arrange) await page.keyboard.press("Escape");
  }
  await page.setViewportSize(looks[0]);
}
