import { test as base, expect, type Page } from "@playwright/test";
import { Pier, type Session } from "./pier";

export { expect };

interface Fixtures {
  pier: Pier;
  /** A new session on the shared server, open in the page. */
  session: Session;
  /** A server for this test alone, not yet started. */
  own: Pier;
  watchful: undefined;
}

export const test = base.extend<Fixtures, { shared: Pier }>({
  shared: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const pier = await Pier.create();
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

  // biome-ignore lint/correctness/noEmptyPattern: as above
  async own({}, use) {
    const pier = await Pier.create();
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

/** Opens a session and waits for its stream. */
export async function open(page: Page, session: Session, link = session.link) {
  await page.goto(link);
  await expect(page.locator(".queue")).toHaveAttribute("aria-busy", "false");
}

export const composer = (page: Page) => page.locator("[data-pier-composer]");
export const rows = (page: Page) => page.locator("[data-pi-queue-item]");
export const row = (page: Page, text: string) => rows(page).filter({ hasText: text });
export const count = (page: Page) => page.locator("[data-pi-queue-count]");
export const replies = (page: Page) => page.locator('[data-role="assistant"]');
export const cards = (page: Page) => page.locator("[data-pier-dialog]");
export const button = (scope: Pick<Page, "getByRole">, name: string) =>
  scope.getByRole("button", { name, exact: true });

export async function type(page: Page, text: string, key = "Enter") {
  await composer(page).fill(text);
  await composer(page).press(key);
}

/** Opens a menu and picks an item, each named by how its label starts. */
export async function pick(scope: Pick<Page, "getByRole" | "locator">, menu: string, item: string) {
  await scope
    .getByRole("button", { name: new RegExp(`^${menu}( |$)`) })
    .and(scope.locator("[popovertarget]"))
    .click();
  await scope.locator(":popover-open .menu-item", { hasText: new RegExp(`^${item}`) }).click();
}

/** Waits until nothing runs and nothing is queued. */
export const done = (page: Page) => expect(page.locator(".subtitle .status")).toHaveText("Done");

export const tool = (name: string, input: object) => `!tool ${name} ${JSON.stringify(input)}`;

export const say = (markdown: string) => markdown.split("\n").map((line) => `!say ${line}`);

export const picture = {
  name: "dot.png",
  mimeType: "image/png",
  buffer: Buffer.from(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
    "base64",
  ),
};
