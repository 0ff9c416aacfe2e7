// The parts of the page, and what a person does with them.
import { expect, type Page } from "@playwright/test";
import type { Session } from "./pier";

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

/** Opens a session's review. */
export const review = (page: Page, session: Session) => open(page, session, `${session.link}&view=review`);

/** A run in the review, by how its text starts. */
export const run = (page: Page, text: string) =>
  page.locator(".run", { has: page.locator(".run-summary > .clip", { hasText: new RegExp(`^${text}`) }) });

export async function unfold(page: Page, text: string) {
  await run(page, text).locator("> .summary").press("Enter");
  return run(page, text);
}
