import { test as base, expect } from "@playwright/test";
import { open } from "./page";
import { Pier, type Session } from "./pier";

export { expect };

export interface Options {
  /** The round trip between the browser and pier. */
  latencyMs: number;
  /** Whether another tab stays open on what the test opens first. */
  secondTab: boolean;
}

interface Fixtures {
  pier: Pier;
  /** A new session on the shared server, open in the page. */
  session: Session;
  /** A server for this test alone, not yet started. */
  own: Pier;
  watchful: undefined;
}

export const test = base.extend<Fixtures, Options & { shared: Pier }>({
  latencyMs: [0, { scope: "worker", option: true }],
  secondTab: [false, { scope: "worker", option: true }],

  async page({ page, context, secondTab }, use) {
    if (!secondTab) return use(page);
    const other = await context.newPage();
    // The test goes on only once both are up. A tab that joined late would restart the shared stream at any
    // moment, and might take over the draft of a tab that is just reloading.
    const goto = page.goto.bind(page);
    page.goto = async (url) => {
      page.goto = goto;
      const [response] = await Promise.all([goto(url), other.goto(url)]);
      await other.locator(".app:not(:has([aria-busy=true]))").waitFor();
      return response;
    };
    await page.bringToFront();
    await use(page);
  },

  shared: [
    async ({ latencyMs }, use) => {
      const pier = await Pier.create(latencyMs);
      await pier.start();
      await use(pier);
      await pier.close();
    },
    { scope: "worker" },
  ],

  /** The shared server, left with no session and its usual settings. */
  async pier({ shared }, use) {
    await use(shared);
    shared.configure();
    for (const { sessionId } of (await shared.api("GET", "sessions")).sessions)
      await shared.api("DELETE", `sessions/${sessionId}`);
  },

  async session({ pier, page }, use) {
    const session = await pier.session();
    await open(page, session);
    await use(session);
  },

  async own({ latencyMs }, use) {
    const pier = await Pier.create(latencyMs);
    await use(pier);
    await pier.close();
  },

  /** Fails any test in which a page throws, breaks the content policy, opens an alert or asks another host. */
  watchful: [
    async ({ context }, use) => {
      const faults: string[] = [];
      context.on("weberror", (error) => faults.push(String(error.error().stack)));
      context.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
      context.on("dialog", (dialog) => faults.push(`alert: ${dialog.message()}`) && dialog.dismiss());
      context.on(
        "request",
        (request) => /^(https?:\/\/127\.0\.0\.1:|blob:)/.test(request.url()) || faults.push(request.url()),
      );
      await use(undefined);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
});
