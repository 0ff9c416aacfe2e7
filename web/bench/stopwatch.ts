import type { Page } from "@playwright/test";
import { median, report } from "./report";

const rounds = 5;

/** Times from the last click or key of an action to the end of the first frame in which an element holds a text. */
export async function untilShown(page: Page, act: () => Promise<unknown>, selector: string, text = "") {
  const watch = await page.evaluateHandle(
    ([selector, text]) => {
      const over = new AbortController();
      let acted = Number.NaN;
      const note = ({ timeStamp }: Event) => {
        acted = timeStamp;
      };
      for (const type of ["click", "keydown", "input"])
        addEventListener(type, note, { capture: true, signal: over.signal });
      const ms = new Promise<number>((resolve, reject) => {
        setTimeout(reject, 20_000, new Error(`${selector} never held "${text}"`));
        const look = () => {
          const shown = [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text));
          if (shown) setTimeout(() => resolve(performance.now() - acted));
          else requestAnimationFrame(look);
        };
        look();
      });
      return { ms: ms.finally(() => over.abort()) };
    },
    [selector, text],
  );
  await act();
  const ms = await watch.evaluate(({ ms }) => ms);
  if (Number.isNaN(ms)) throw new Error(`${selector} held "${text}" before anything was done`);
  return ms;
}

/** Takes each of a round's timings several times, and prints their medians and ranges. */
export async function measure(round: (n: number) => Promise<Record<string, number>>) {
  const taken: Record<string, number>[] = [];
  for (let n = 0; n < rounds; n++) taken.push(await round(n));
  for (const what of Object.keys(taken[0])) {
    const times = taken.map((timings) => Math.round(timings[what]));
    report(what, `${median(times)} ms (${Math.min(...times)}–${Math.max(...times)})`);
  }
}
