// Prints the page's figures. It asserts only that the measured work was done.

import type { Browser, Page } from "@playwright/test";
import { expect, test } from "../tests/support/fixtures";
import { writeHistory } from "../tests/support/history";
import { count, done, open, replies } from "../tests/support/page";
import { peerName, startPeer } from "./peer";
import { median, report } from "./report";

const rounds = 7;

/** Opens an address with an empty cache, and times the first frame with a text in view and a field to type in. */
async function visit(browser: Browser, url: string, text: string, signIn?: string) {
  const context = await browser.newContext();
  if (signIn) await context.request.get(signIn);
  const page = await context.newPage();
  await page.addInitScript((text) => {
    const usable = new Promise((resolve) => {
      const look = () => {
        const box = [...document.querySelectorAll("p, h2")]
          .findLast((p) => p.textContent?.includes(text))
          ?.getBoundingClientRect();
        const inView = box && box.height > 0 && box.bottom > 0 && box.top < innerHeight;
        if (inView && document.querySelector("textarea:enabled")) setTimeout(() => resolve(performance.now()));
        else requestAnimationFrame(look);
      };
      look();
    });
    Object.assign(window, { usable });
  }, text);
  await page.goto(url, { waitUntil: "commit" });
  const ms = await page.evaluate<number>("usable");
  await page.waitForTimeout(1000); // for the scripts that load late; with a stream open, the network is never idle
  const scripts = await page.evaluate(() =>
    (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
      .filter(({ name }) => new URL(name).pathname.endsWith(".js"))
      .map(({ encodedBodySize, decodedBodySize }) => [encodedBodySize, decodedBodySize]),
  );
  await context.close();
  const kB = (column: number) => Math.round(scripts.reduce((total, sizes) => total + sizes[column], 0) / 1000);
  return { ms, script: `${kB(0)} kB sent, ${kB(1)} kB unpacked` };
}

/** Starts recording the main thread's tasks. The function it returns gives the longest, in wall and CPU time. */
async function recordTasks(browser: Browser, page: Page) {
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline"] });
  return async () => {
    type Event = { name: string; pid: number; tid: number; dur?: number; tdur?: number; args: { name?: string } };
    const events: Event[] = JSON.parse(String(await browser.stopTracing())).traceEvents;
    const main = new Set(
      events.filter(({ args }) => args.name === "CrRendererMain").map(({ pid, tid }) => `${pid} ${tid}`),
    );
    const tasks = events.filter(({ name, pid, tid }) => name === "RunTask" && main.has(`${pid} ${tid}`));
    expect(tasks.length).toBeGreaterThan(0);
    const longest = (clock: "dur" | "tdur") =>
      (tasks.reduce((most, task) => Math.max(most, task[clock] ?? 0), 0) / 1000).toFixed(1);
    return `${longest("dur")} ms (${longest("tdur")} ms of CPU)`;
  };
}

test("a session of 5,000 messages", async ({ browser, own }) => {
  const id = writeHistory(own.world, 5000);
  await own.start();
  const peer = await startPeer(own.world);
  try {
    await expect.poll(async () => (await own.api("GET", "sessions")).sessions.length).toBe(1);
    const [{ sessionId }] = (await own.api("GET", "sessions")).sessions;
    const signIn = `${own.url}/?token=${own.token}`;
    const [ours, theirs] = [[], []] as Awaited<ReturnType<typeof visit>>[][];
    for (let round = 0; round < rounds; round++) {
      ours.push(await visit(browser, `${own.url}/?session=${sessionId}`, "Answer 4999.", signIn));
      theirs.push(await visit(browser, `${peer.url}/?session=${id}`, "Answer 4999."));
    }
    const [our, their] = [ours, theirs].map((visits) => median(visits.map(({ ms }) => ms)));
    report("Script on first load, pier's start page", (await visit(browser, own.url, "What should", signIn)).script);
    report("Script on first load, pier with this session", ours[0].script);
    report(`Script on first load, ${peerName} with this session`, theirs[0].script);
    report(`5,000 messages usable, median of ${rounds}, pier`, `${our.toFixed(0)} ms`);
    report(
      `5,000 messages usable, median of ${rounds}, ${peerName}`,
      `${their.toFixed(0)} ms (${(their / our).toFixed(1)}x)`,
    );
  } finally {
    peer.stop();
  }
});

test("streaming", async ({ browser, page, session }) => {
  await session.send("start pi");
  await done(page);
  const section = [
    "!say",
    "!say ## Part",
    "!say",
    "!say - a **bold** `point`",
    "!say ```js",
    "!say const n = [1, 2].map(String);",
    "!say ```",
    "!say",
    "!stream 100 1000",
  ];
  const scripts = {
    "10,000 deltas in one paragraph": ["!stream 10000 1000"],
    "10,000 deltas of Markdown": Array(100).fill(section).flat(),
    "10,000 deltas in one list": Array(500).fill(["!say - a **bold** `point` ", "!stream 20 1000"]).flat(),
    "10,000 deltas in one code block": [
      "!say ```js",
      ...Array(1000).fill(["!say f(", "!stream 10 1000"]).flat(),
      "!say ```",
    ],
  };
  for (const [name, script] of Object.entries(scripts)) {
    const longest = await recordTasks(browser, page);
    await session.send(...script, `!say the end of ${name}`);
    await expect.poll(async () => (await session.get()).busy, { intervals: [1000] }).toBe(false);
    const figure = await longest();
    await expect(replies(page).last()).toContainText(`the end of ${name}`);
    report(`Longest task, ${name}, 1,000 a second`, figure);
  }
});

test("a queue of 5,000 rows", async ({ browser, page, pier }) => {
  const session = await pier.session();
  await session.park(
    ...Array.from(
      { length: 5000 },
      (_, n) => `${n % 3 ? "> " : ""}Task ${n}: ${"check the tide table ".repeat(n % 5)}`,
    ),
  );
  await open(page, session);
  await expect(count(page)).toHaveText("5000");
  const longest = await recordTasks(browser, page);
  const scrolled = await page.locator("[data-pi-queue]").evaluate(async (list) => {
    for (let frame = 0; frame < 300; frame++)
      await new Promise(requestAnimationFrame).then(() => list.scrollBy(0, 120));
    return list.scrollTop;
  });
  expect(scrolled).toBeGreaterThan(30_000);
  report("Longest task, scrolling 5,000 rows", await longest());
});
