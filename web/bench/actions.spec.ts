// Times what a person does, from the click or key to the frame that shows its result, on a small and a large input.

import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "../tests/support/fixtures";
import { commitAll } from "../tests/support/git";
import { writeHistory } from "../tests/support/history";
import { button, done, open, pick, type } from "../tests/support/page";
import { Session, write } from "../tests/support/pier";
import { measure, untilShown } from "./stopwatch";

const reply = '[data-role="assistant"]';
const amount = (n: number, things: string) => `${n.toLocaleString("en")} ${things}`;
const clicking = (page: Page, name: string) => () => page.getByRole("link", { name, exact: true }).click();
const sending = (page: Page, text: string) => untilShown(page, () => type(page, text), reply, `echo: ${text}`);

for (const size of [10, 10_000]) {
  const sessions = amount(size, "sessions");
  test(sessions, async ({ page, own }) => {
    for (let n = 0; n < size; n++) writeHistory(own.world, 4, `berth${n}.`);
    await own.start();
    await expect.poll(async () => (await own.api("GET", "sessions?q=berth0.")).sessions.length).toBe(1);
    await page.addInitScript(() =>
      new MutationObserver(() => document.querySelector(".entry") && performance.mark("listed")).observe(document, {
        childList: true,
        subtree: true,
      }),
    );
    const search = (text: string) => () => page.getByLabel("Search sessions").fill(text);
    await measure(async (n) => {
      await page.goto(`${own.url}/?token=${own.token}`);
      await expect(page.locator(".entry").first()).toBeVisible();
      return {
        [`Load to list, ${sessions}`]: await page.evaluate(() => performance.getEntriesByName("listed")[0].startTime),
        [`Search for a word in every one, ${sessions}`]: await untilShown(page, search("height"), "mark", "height"),
        [`Search for one, ${sessions}`]: await untilShown(
          page,
          search(`berth${n}.`),
          ".sessions li:only-child",
          `berth${n}.`,
        ),
        [`Open one, ${sessions}`]: await untilShown(page, () => page.locator(".entry").click(), reply, "Answer 3."),
      };
    });
  });
}

for (const size of [10, 5000]) {
  const messages = amount(size, "messages");
  test(messages, async ({ page, own }) => {
    writeHistory(own.world, size);
    await own.start();
    await expect.poll(async () => (await own.api("GET", "sessions")).sessions.length).toBe(1);
    const session = new Session(own, (await own.api("GET", "sessions")).sessions[0].sessionId);
    await session.send("start pi");

    async function exporting() {
      await button(page, "Session actions").click();
      const [download, start] = [page.waitForEvent("download"), performance.now()];
      await page.locator("a[download]").dispatchEvent("click");
      await (await download).path();
      return performance.now() - start;
    }
    await measure(async (n) => {
      await open(page, session);
      await done(page);
      const prompt = await sending(page, `prompt ${n}`);
      await done(page);
      const forked = ".session:has(.message) h1";
      return {
        [`Prompt to first text, ${messages}`]: prompt,
        [`Export, ${messages}`]: await exporting(),
        [`Fork, ${messages}`]: await untilShown(page, () => pick(page, "Session actions", "Fork"), forked, "(fork)"),
      };
    });
  });
}

test("a new session", async ({ page, pier }) => {
  await page.goto(`${pier.url}/?token=${pier.token}`);
  await sending(page, "start pi");
  await measure(async (n) => {
    await done(page);
    await clicking(page, "New session")();
    return { "Prompt to first text, from the start page": await sending(page, `new ${n}`) };
  });
});

for (const size of [1, 5000]) {
  const lines = amount(size, size === 1 ? "line" : "lines");
  test(`an approval of ${lines}`, async ({ page, pier }) => {
    const session = await pier.session({ mode: "ask" });
    await open(page, session);
    await sending(page, "start pi");
    const content = "a line of the tide table\n".repeat(size);
    await measure(async (n) => {
      await done(page);
      const script = `!tool write ${JSON.stringify({ path: `${size}-${n}.txt`, content })}\n!say written ${n}`;
      const allow = () => button(page, "Allow").click();
      return {
        [`Prompt to approval, writing ${lines}`]: await untilShown(
          page,
          () => type(page, script),
          ".card fieldset:enabled",
        ),
        [`Allow to next text, writing ${lines}`]: await untilShown(page, allow, `${reply} p`, `written ${n}`),
      };
    });
  });
}

for (const [width, height] of [
  [800, 600],
  [4832, 2756],
]) {
  const photo = `a ${width}×${height} photo`;
  test(photo, async ({ page, session }) => {
    await sending(page, "start pi");
    await measure(async (n) => {
      await done(page);
      const file = join(session.pier.world.home, `${n}.jpg`);
      write(file, Buffer.from(await page.evaluate(grainyJpeg, { width, height, seed: n + 1 }), "base64"));
      const attach = () => page.locator("input[type=file]").setInputFiles(file);
      return {
        [`Attach ${photo}`]: await untilShown(page, attach, '.attachments [aria-busy="false"]'),
        [`Prompt to first text, with ${photo}`]: await sending(page, `photo ${n}`),
      };
    });
  });
}

/** Grain makes it as large as a camera's. */
function grainyJpeg({ width, height, seed }: { width: number; height: number; seed: number }) {
  const image = new ImageData(width, height);
  let state = seed;
  for (let i = 0; i < image.data.length; i++) {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    image.data[i] = i % 4 === 3 ? 255 : (200 * i) / image.data.length + (state >>> 27);
  }
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas.toDataURL("image/jpeg").split(",")[1];
}

for (const [files, calls, rows] of [
  [2, 2, 10],
  [1000, 200, 1000],
]) {
  test(`a review of ${files} files`, async ({ page, pier }) => {
    const cwd = join(pier.world.home, `review-${files}`);
    const fill = (text: string) => {
      for (let n = 0; n < files; n++) write(join(cwd, `${n}.txt`), `${text} ${n}\n`.repeat(n === 0 ? files * 5 : 20));
    };
    fill("low");
    commitAll(pier.world, cwd);
    fill("high");
    const session = await pier.session({ cwd });
    await open(page, session);
    const read = 'tool read {"path":"1.txt"}';
    await session.send(`!${read}`, ...Array(calls - 1).fill(`!and ${read}`));
    await done(page);
    await session.park(...Array.from({ length: rows }, (_, n) => `Task ${n}`));
    await session.post("/clear_queue");
    const unfolding = (selector: string) => () => page.locator(`${selector} > .summary`).first().click();
    const history = () => pick(page, "Queue actions", "History");
    await measure(async () => {
      const timings = {
        [`Diff, ${amount(files, "files")}`]: await untilShown(page, clicking(page, "Review"), ".file"),
        [`One file's diff, ${amount(files * 10, "lines")}`]: await untilShown(page, unfolding(".file"), ".diff"),
        [`Trace, ${amount(calls, "calls")}`]: await untilShown(page, unfolding(".run"), ".verdicts"),
        [`History, ${amount(rows, "rows")}`]: await untilShown(page, history, "dialog li"),
      };
      await page.keyboard.press("Escape");
      await clicking(page, "Chat")();
      return timings;
    });
  });
}
