// The parts of the page, and what a person does with them.
import { expect, type Locator, type Page } from "@playwright/test";
import { noticeLifeMs } from "../../src/lib/notice-life";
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

/**
 * Clicks a button of a card or a banner. Those refuse a press that comes just after they have moved, and they can
 * move between any check and the click. So this does what a person does, and presses until a press is taken.
 */
export async function choose(target: Locator, clickCount = 1) {
  const clicks = await target.page().evaluateHandle(() => {
    const seen = { taken: false };
    addEventListener("click", (event) => {
      seen.taken ||= event.composedPath().some((node) => node instanceof Element && node.matches("a, button"));
    });
    return seen;
  });
  do await target.click({ clickCount });
  while (!(await clicks.evaluate(({ taken }) => taken)));
}

/** Opens a menu and picks an item, each named by how its label starts. */
export async function pick(scope: Pick<Page, "getByRole" | "locator">, menu: string, item: string) {
  await choose(scope.getByRole("button", { name: new RegExp(`^${menu}( |$)`) }).and(scope.locator("[popovertarget]")));
  await choose(scope.locator(":popover-open .menu-item", { hasText: new RegExp(`^${item}`) }));
}

/** On the start page, picks the folder to work in. */
export async function chooseFolder(page: Page, path: string) {
  await page.getByRole("button", { name: /^Choose a folder/ }).click();
  await page.getByLabel("Folder", { exact: true }).fill(path);
  await page.keyboard.press("Enter");
  await expect(page.getByRole("dialog")).toBeHidden(); // until then, keys and text go to the dialog
}

export const hourMs = 3_600_000;

/** Makes the page's timers of one length take an hour, so that a slow machine cannot lose a race against them. */
export async function stretchTimers(page: Page, ms: number) {
  function stretch([from, to]: number[]) {
    const set = window.setTimeout;
    const stretched = (action: TimerHandler, delay?: number, ...rest: unknown[]) =>
      set(action, delay === from ? to : delay, ...rest);
    Object.assign(window, { setTimeout: stretched });
  }
  await page.addInitScript(stretch, [ms, hourMs]);
  await page.evaluate(stretch, [ms, hourMs]);
}

/** Keeps notices from expiring: one that goes has then been taken back by the page. */
export const keepNotices = (page: Page) => stretchTimers(page, noticeLifeMs);

/** Waits until nothing runs and nothing is queued. */
export const done = (page: Page) => expect(page.locator(".subtitle .status")).toHaveText("Done");

/** Waits for all parts of the review. Each is read by itself, and pushes those below it down when it arrives. */
export async function reviewLoaded(page: Page) {
  await expect(page.locator(".review")).toBeVisible();
  await expect(page.locator(".review .placeholder:not([role=alert])")).toHaveCount(0);
}

/** Opens a session's review. */
export async function review(page: Page, session: Session) {
  await open(page, session, `${session.link}&view=review`);
  await reviewLoaded(page);
}

/** A run in the review, by how its text starts. */
export const run = (page: Page, text: string) =>
  page.locator(".run", { has: page.locator(".run-summary > .clip", { hasText: new RegExp(`^${text}`) }) });

export async function unfold(page: Page, text: string) {
  await run(page, text).locator("> .summary").press("Enter");
  return run(page, text);
}
