import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { expect, test } from "./support/fixtures";
import { button, choose, composer, count, done, keepNotices, open, pick, replies, rows, type } from "./support/page";
import { write } from "./support/pier";
import { picture } from "./support/script";

const notice = "[data-pi-queue-notice]";

/** Holds the page's requests to an address back, and returns a function that lets them go. */
async function delay(page: Page, url: RegExp) {
  let proceed = () => {};
  const allowed = new Promise<void>((resolve) => {
    proceed = resolve;
  });
  await page.route(url, (route) => allowed.then(() => route.continue()));
  return proceed;
}

/** How many files the browser has stored for drafts. It runs in the page. */
function filesStored() {
  return new Promise<number>((resolve) => {
    const opening = indexedDB.open("pier");
    opening.onsuccess = () => {
      const counting = opening.result.transaction("files").objectStore("files").count();
      counting.onsuccess = () => resolve(counting.result);
    };
  });
}

const loseReply = (page: Page, url: RegExp) =>
  page.route(url, (route) => route.fetch().then(() => route.abort()), { times: 1 });

test.beforeEach(({ page }) => keepNotices(page));

test("while pi works, Enter steers, Alt+Enter follows up and Shift+Enter breaks the line", async ({
  page,
  session,
}) => {
  await expect(count(page)).toHaveText("0");
  await expect(page.locator("[data-pi-queue]")).toHaveCount(0);
  const release = await session.hold();
  await expect(button(page, "Stop")).toBeVisible();
  await type(page, "later", "Alt+Enter");
  await type(page, "first line", "Shift+Enter");
  await page.keyboard.type("second line");
  await page.keyboard.press("Enter");

  await expect(count(page)).toHaveText("2");
  await expect(page.locator('[data-pi-queue-group] [data-pi-queue-item="steering"]')).toHaveText(
    "first line second line",
  );
  await expect(page.locator('[data-pi-queue-group] [data-pi-queue-item="followUp"]')).toHaveText("later");
  await release();
  await expect(replies(page).last()).toHaveText("echo: later");
  expect((await session.delivered()).slice(1)).toEqual(["first line\nsecond line", "later"]);
  await expect(count(page)).toHaveText("0");
  await expect(page.locator("[data-pi-queue]")).toHaveCount(0);
});

for (const key of ["Escape", "Alt+ArrowUp"]) {
  test(`${key} takes the queue back, in its order, after what is typed`, async ({ page, session }) => {
    await session.park("one", "> two", "three");
    await expect(count(page)).toHaveText("3");
    await type(page, "typed", key);
    await expect(composer(page)).toHaveValue("typed\none\ntwo\nthree");
    await expect(count(page)).toHaveText("0");

    await button(page, "Undo").click();
    await expect(composer(page)).toHaveValue("typed");
    await expect.poll(session.rows).toEqual(["one", "> two", "three"]);
  });
}

test("a command that is taken back absorbs no row and becomes no prose", async ({ page, pier, session }) => {
  const file = join(pier.world.cwd, "new.txt");
  write(file, "precious");
  await session.post("/stage", {
    rows: ["/verify false", "old.txt -> new.txt", "/compact", "last"].map((text) => ({ text })),
  });
  await expect(button(page, "Check again")).toBeVisible();
  await composer(page).press("Escape");
  await expect(page.getByText("This goes as 4 rows")).toBeVisible();
  await composer(page).press("Enter");
  await expect(rows(page)).toHaveText(["/verify false", "old.txt -> new.txt", "/compact", "last"]);
  await expect(button(page, "Check again")).toBeVisible();

  await type(page, "/verify true\nold.txt -> new.txt");
  await expect(page.locator(notice)).toContainText("would take the lines after it");
  expect(readFileSync(file, "utf8")).toBe("precious");
  expect(await session.delivered()).toEqual([]);
});

test("a take-back has an edit's version of a row, and no undo once it is changed", async ({ page, session }) => {
  await session.park("one", "two");
  await button(page, "two").click();
  await page.keyboard.type(", edited");
  await pick(page, "Queue actions", "Take the rows back");
  await expect(composer(page)).toHaveValue("one\ntwo, edited");
  await composer(page).press("Alt+Enter");
  await expect(rows(page)).toHaveText(["one two, edited"]);
  await composer(page).press("Escape");
  await expect(button(page, "Undo")).toBeVisible();
  await page.keyboard.type(" again");
  await expect(button(page, "Undo")).toBeHidden();
  await expect(composer(page)).toHaveValue("one\ntwo, edited again");
});

test("a retrieval includes a message still on its way, and cannot be undone once it is sent", async ({
  page,
  session,
}) => {
  await session.operate({ type: "pause" });
  const proceed = await delay(page, /follow_up$/);
  await type(page, "slow", "Alt+Enter");
  await expect(page.getByText("Sending: slow")).toBeVisible();
  await composer(page).press("Escape");
  proceed();
  await expect(button(page, "Undo")).toBeVisible();
  await expect(composer(page)).toHaveValue("slow");
  await composer(page).press("Alt+Enter");
  await expect(button(page, "Undo")).toBeHidden();
});

test("the start page offers and keeps its choices, completes, and quick messages share one session", async ({
  page,
  pier,
}) => {
  write(join(pier.world.cwd, "quay.md"), "");
  await page.goto(`${pier.url}/?token=${pier.token}`);
  await pick(page, "Model", "Scripted alpha");
  await pick(page, "Thinking level", "high");
  await pick(page, "Mode", "Plan");
  await page.reload();
  await composer(page).fill("/veri");
  await expect(page.getByRole("option").first()).toContainText("/verify");
  await composer(page).fill("/");
  await expect(page.getByRole("listbox")).toBeInViewport({ ratio: 1 });
  await composer(page).fill("@quay");
  await expect(page.getByRole("option")).toHaveText(["@quay.md"]);

  const proceed = await delay(page, /sessions$/);
  await type(page, "!hold quick");
  await type(page, "second", "Alt+Enter");
  await composer(page).fill("half a third");
  proceed();
  await expect(page.locator('[data-pi-queue-item="followUp"]').last()).toHaveText("second");
  await expect(composer(page)).toHaveValue("half a third");
  await expect
    .poll(() => pier.api("GET", "sessions"))
    .toMatchObject({ sessions: [{ status: "running", model: "scripted/alpha", thinking: "high", mode: "plan" }] });
  await page.getByRole("link", { name: "New session" }).click();
  await expect(page.getByTitle("Mode", { exact: true })).toHaveText("Mode Auto");
});

test("after Deny, Stop or Resume, typing goes to the composer", async ({ page, session }) => {
  await session.send("!bash git push", "!hold typing");
  await session.post("/follow_up", { message: "next" });
  for (const name of ["Deny", "Stop", "Resume"]) {
    await choose(button(page, name));
    await expect(button(page, name)).toBeHidden();
    await page.keyboard.type("n");
  }
  await expect(composer(page)).toHaveValue("nnn");
});

test("typing fires no shortcut when its field vanishes", async ({ page, pier, session }) => {
  await composer(page).fill("Le");
  await pier.api("DELETE", `sessions/${session.id}`);
  await expect(composer(page)).toBeHidden();
  await page.keyboard.type("in");
  await button(page, "Restore").click();
  await expect(composer(page)).toHaveValue("Le");
});

test("a failed send or retrieval shows a notice and leaves the composer as it was", async ({ page, session }) => {
  await session.park("queued");
  await expect(count(page)).toHaveText("1");
  await page.route(/\/(messages|clear_queue)$/, (route) => route.abort());
  await type(page, "precious");
  await expect(page.locator(notice)).toContainText("was not sent");
  await expect(composer(page)).toHaveValue("precious");
  await composer(page).press("Escape");
  await expect(page.locator(notice)).toContainText("could not be taken back");
  await expect(composer(page)).toHaveValue("precious");
  expect(await session.rows()).toEqual(["queued"]);
});

test("a request whose reply was lost takes effect once, even across a reload", async ({ page, session }) => {
  await session.park("first");
  await expect(count(page)).toHaveText("1");
  await loseReply(page, /follow_up$/);
  await type(page, "once", "Alt+Enter");
  await expect(page.locator(notice)).toBeVisible();
  await open(page, session);
  await expect(composer(page)).toHaveValue("once");
  await composer(page).press("Alt+Enter");
  await expect(page.locator(".notice")).toContainText("was not sent again");
  expect(await session.rows()).toEqual(["first", "once"]);

  await loseReply(page, /clear_queue$/);
  await composer(page).press("Escape");
  await expect(page.locator(notice)).toBeVisible();
  await expect(count(page)).toHaveText("0");
  await composer(page).press("Escape");
  await expect(composer(page)).toHaveValue("first\nonce");

  // A message that is both queued and back in the composer is taken back as one.
  await loseReply(page, /follow_up$/);
  await type(page, "again", "Alt+Enter");
  await expect(page.locator(notice)).toBeVisible();
  await composer(page).press("Escape");
  await expect(button(page, "Undo")).toBeVisible();
  await expect(composer(page)).toHaveValue("again");

  // Typed anew, it is meant twice.
  await loseReply(page, /follow_up$/);
  await composer(page).press("Alt+Enter");
  await expect(page.locator(notice)).toBeVisible();
  await composer(page).clear();
  await type(page, "again", "Alt+Enter");
  await expect.poll(session.rows).toEqual(["again", "again"]);
});

test("after a failed send, typing on doubles nothing and the button decides the lane", async ({ page, session }) => {
  await session.hold();
  await expect(button(page, "Stop")).toBeVisible();
  await page.route(/steer$/, (route) => route.abort(), { times: 1 });
  await type(page, "refused");
  await expect(page.locator(notice)).toBeVisible();
  await button(page, "Follow-up").click();
  await expect.poll(session.rows).toEqual(["refused"]);

  await loseReply(page, /follow_up$/);
  await type(page, "lost", "Alt+Enter");
  await expect(page.locator(notice)).toBeVisible();
  await type(page, "lost\ntyped on", "Alt+Enter");
  await expect.poll(session.rows).toEqual(["refused", "lost", "typed on"]);

  await loseReply(page, /steer$/);
  await type(page, "changed");
  await expect(page.locator(notice)).toBeVisible();
  await type(page, "changed since");
  await expect(page.locator(notice)).toContainText("had arrived after all");
  await expect(composer(page)).toHaveValue("changed since");
  expect(await session.rows()).toEqual(["> changed", "refused", "lost", "typed on"]);
});

test("each tab keeps its draft, files that were uploading too, and a closed tab's is taken up", async ({
  page,
  context,
  session,
}) => {
  const other = await context.newPage();
  await open(other, session);
  await page.route(/attachments$/, () => {});
  await composer(page).fill("in the first tab");
  const uploading = page.waitForRequest(/attachments$/);
  await page.locator("input[type=file]").setInputFiles(picture);
  await uploading;
  await expect.poll(() => page.evaluate(filesStored)).toBe(1);
  await composer(other).fill("in the second tab");
  await other.close();
  await page.reload();
  await page.unrouteAll();
  await expect(composer(page)).toHaveValue("in the first tab\nin the second tab");
  await session.operate({ type: "pause" });
  await page.reload();
  await composer(page).press("Alt+Enter");
  await expect(rows(page)).toHaveText(["in the first tab in the second tab"]);
  await expect(rows(page).locator("img")).toHaveCount(1);
});

test("drafts survive a reload, and sessions share neither draft nor queue", async ({ page, pier, session }) => {
  await pier.session({ title: "Other" });
  await session.park("mine");
  await composer(page).fill("half a thought");
  await page.getByRole("link", { name: /^Other/ }).click();
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("Other");
  await expect(composer(page)).toHaveValue("");
  await expect(count(page)).toHaveText("0");
  await page.goBack();
  await page.reload();
  await expect(composer(page)).toHaveValue("half a thought");
  await expect(rows(page)).toHaveText(["mine"]);
});

test("keys that belong to an input method send, retrieve and stop nothing", async ({ page, session }) => {
  await session.hold();
  await session.post("/follow_up", { message: "stays" });
  await expect(rows(page)).toHaveText(["stays"]);
  await composer(page).fill("你好");
  for (const key of ["Enter", "Escape"]) {
    await composer(page).dispatchEvent("keydown", { key, isComposing: true });
    await composer(page).dispatchEvent("compositionend");
    await composer(page).dispatchEvent("keydown", { key, keyCode: 229 }); // as Safari does
  }
  await expect(composer(page)).toHaveValue("你好");
  await composer(page).press("Alt+Enter");
  await expect.poll(session.rows).toEqual(["stays", "你好"]);
  expect((await session.get()).busy).toBe(true);
});

test("completion gets Enter and Esc before the composer does", async ({ page, pier, session }) => {
  write(join(pier.world.cwd, "src", "harbour.go"), "");
  await session.park("stays");
  await composer(page).pressSequentially("/veri");
  await expect(page.getByRole("option").first()).toContainText("/verify");
  await page.keyboard.press("Enter");
  await expect(composer(page)).toHaveValue("/verify ");

  await composer(page).pressSequentially("@harb");
  await expect(page.getByRole("option")).toHaveText(["@src/harbour.go"]);
  await page.keyboard.press("Escape");
  await expect(page.getByRole("listbox")).toBeHidden();
  await page.keyboard.type("o");
  await expect(page.getByRole("option")).toHaveText(["@src/harbour.go"]);
  await page.keyboard.press("Tab");
  await expect(composer(page)).toHaveValue("/verify @src/harbour.go ");
  expect(await session.rows()).toEqual(["stays"]);
});

test("the arrow keys recall what was sent, but never replace typing", async ({ page, session }) => {
  await type(page, "older");
  await expect.poll(session.delivered).toEqual(["older"]);
  await done(page);
  await page.route(/messages$/, () => {}); // a slow link: the reply is still to come
  await type(page, "newer");
  for (const [key, text] of [
    ["ArrowUp", "newer"],
    ["ArrowUp", "older"],
    ["ArrowDown", "newer"],
    ["ArrowDown", ""],
  ]) {
    await page.keyboard.press(key);
    await expect(composer(page)).toHaveValue(text);
  }
  await type(page, "fresh", "ArrowUp");
  await expect(composer(page)).toHaveValue("fresh");
});

test("pasted, dropped and picked files are queued while busy, and come back with their row", async ({
  page,
  session,
}) => {
  const release = await session.hold();
  await expect(button(page, "Stop")).toBeVisible();
  await composer(page).evaluate(
    (field, bytes) => {
      const holding = (file: File) => {
        const data = new DataTransfer();
        data.items.add(file);
        return data;
      };
      const image = new File([new Uint8Array(bytes)], "pasted.png", { type: "image/png" });
      field.dispatchEvent(new ClipboardEvent("paste", { clipboardData: holding(image), bubbles: true }));
      document.body.dispatchEvent(
        new DragEvent("drop", { dataTransfer: holding(new File(["high water"], "dropped.txt")), bubbles: true }),
      );
    },
    [...picture.buffer],
  );
  await page.locator("input[type=file]").setInputFiles(picture);
  await expect(page.locator(".attachments li")).toHaveText(["pasted.png", "dropped.txt", "dot.png"]);
  await type(page, "look", "Alt+Enter");
  await expect(rows(page).locator("img")).toHaveCount(2);

  await composer(page).press("Escape");
  await expect(page.locator(".attachments img")).toHaveCount(2);
  await composer(page).press("Alt+Enter");
  await expect(rows(page).locator("img")).toHaveCount(2);
  await release();
  const sent = page.locator('[data-role="user"]').last();
  await expect(sent).not.toContainText("high water");
  await button(sent, "dropped.txt").click();
  await expect(sent.locator("pre")).toHaveText("high water");
  await expect(sent.locator("img").last()).toHaveJSProperty("naturalWidth", 1);
});

test("a 4832×2756 photo is scaled, and the session stays usable", { tag: "@size" }, async ({ page, session }) => {
  const photo = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 4832, height: 2756 });
    canvas.getContext("2d")?.fillRect(0, 0, 100, 100);
    return canvas.toDataURL("image/jpeg").split(",")[1];
  });
  await page
    .locator("input[type=file]")
    .setInputFiles({ name: "photo.jpg", mimeType: "image/jpeg", buffer: Buffer.from(photo, "base64") });
  await type(page, "what is this?");
  const shown = page.locator('[data-role="user"] img');
  const width = () => shown.evaluate((image: HTMLImageElement) => image.naturalWidth);
  await expect.poll(width).toBeGreaterThan(1000);
  expect(await width()).toBeLessThanOrEqual(2000);
  await session.send("again");
  await expect(replies(page).last()).toHaveText("echo: again");
});

test("what is over a limit is refused by name, and nothing typed is lost", { tag: "@size" }, async ({
  page,
  session,
}) => {
  const huge = join(session.pier.world.home, "huge.bin");
  write(huge, Buffer.alloc((20 << 20) + 1));
  await page.locator("input[type=file]").setInputFiles(huge);
  await expect(page.locator(notice)).toContainText("huge.bin is larger than 20 MiB");
  const long = `${"a".repeat(1023)} `.repeat(1025);
  await type(page, long);
  await expect(page.locator(notice)).toContainText("1 MiB");
  expect((await composer(page).inputValue()).length).toBe(long.length);
  expect(await session.rows()).toEqual([]);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 780 }, hasTouch: true, isMobile: true });
  // Some phones have no shared workers.
  test.beforeEach(({ page }) => page.addInitScript("delete window.SharedWorker"));

  test("Steer, Follow-up, Stop and the camera are on screen, and Enter breaks the line", async ({ page, session }) => {
    await session.hold();
    await type(page, "later");
    await expect(composer(page)).toHaveValue("later\n");
    await button(page, "Follow-up").tap();
    await composer(page).fill("now");
    await button(page, "Steer").tap();
    await expect.poll(session.rows).toEqual(["> now", "later\n"]);
    await expect(button(page, "Take a photo")).toBeInViewport({ ratio: 1 });
    await button(page, "Stop").tap();
    await expect(button(page, "Resume")).toBeInViewport({ ratio: 1 });
    await expect(count(page)).toHaveText("2");
  });
});
