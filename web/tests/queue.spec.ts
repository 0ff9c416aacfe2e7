import { expect, test } from "./support/fixtures";
import { button, composer, count, done, keepNotices, open, pick, replies, row, rows, type } from "./support/page";
import type { Session } from "./support/pier";

const editor = "[data-pi-queue] textarea";
const editing = (session: Session) => async () => (await session.get("/queue")).editing;

test.beforeEach(({ page }) => keepNotices(page));

test("the outline groups each stretch of a lane, indents steers and marks commands", async ({ page, session }) => {
  await session.park("first", "> a", "> b", "/compact", "second");
  await expect(rows(page)).toHaveText(["first", "a", "b", "/compact", "second"]);
  await expect(page.locator("[data-pi-queue-group]")).toHaveText(["first", "ab", "/compactsecond"]);
  const [run, steer] = await Promise.all([0, 1].map((n) => rows(page).nth(n).boundingBox()));
  expect(steer?.x).toBeGreaterThan(run?.x ?? Infinity);
  await expect(row(page, "/compact")).toContainClass("command");
});

test("rows are moved, indented, held, edited and removed by keyboard alone", async ({ page, session }) => {
  await session.park("a", "b", "c");
  await expect(count(page)).toHaveText("3");
  const focused = page.locator("[data-pi-queue-item]:focus-within");
  const press = async (key: string, stored: string[]) => {
    await page.keyboard.press(key);
    await expect.poll(session.rows).toEqual(stored);
    await expect(rows(page)).toContainText(stored.map((text) => text.replace("> ", "")));
  };
  await page.keyboard.press("Control+j");
  await page.keyboard.press("End");
  await press("Alt+ArrowUp", ["a", "c", "b"]);
  await press("ArrowRight", ["a", "> c", "b"]);
  await expect(focused).toHaveAttribute("data-pi-queue-item", "steering");
  await page.keyboard.press("h");
  await expect(focused).toHaveText("cHeld");
  await page.keyboard.press("Enter");
  await expect(page.locator(editor)).toBeFocused();
  await page.keyboard.type(" more");
  await press("Enter", ["a", "> c more", "b"]);
  await expect(focused.locator(".row-text")).toBeFocused();
  await press("Delete", ["a", "b"]);
  await expect(focused).toHaveText("b");
  await button(page, "Undo").click();
  await expect.poll(session.rows).toEqual(["a", "> c more", "b"]);
});

test("a row is dragged to its place", async ({ page, session }) => {
  const { rowIds: ids } = await session.park("a", "b", "c", "d");
  await row(page, "d").locator(".handle").dragTo(row(page, "b"));
  await expect.poll(session.rows).toEqual(["a", "d", "b", "c"]);
  await expect(rows(page)).toHaveText(["a", "d", "b", "c"]);
  await row(page, "a").locator(".handle").dragTo(row(page, "c"));
  await expect(rows(page)).toHaveText(["d", "b", "c", "a"]);

  await row(page, "c").locator(".handle").hover();
  await page.mouse.down();
  await session.operate({ type: "remove", id: ids[3] }); // every index shifts, as at a delivery
  await expect(count(page)).toHaveText("3");
  await expect(page.locator(".dragged")).toHaveText("c");
  await row(page, "a").hover();
  await page.mouse.up();
  await expect.poll(session.rows).toEqual(["b", "a", "c"]);
});

test("changes to several rows are saved or cancelled as one edit", async ({ page, session }) => {
  await session.park("alpha", "beta", "gamma");
  async function change() {
    await button(page, "alpha").click();
    await page.locator(editor).fill("ALPHA");
    await pick(row(page, "beta"), "Row actions", "Remove");
    await pick(row(page, "gamma"), "Row actions", "Move to the top");
    await pick(
      rows(page)
        .first()
        .filter({ has: page.locator("textarea") }),
      "Row actions",
      "Make it a steer",
    );
    await expect(rows(page).first()).toHaveAttribute("data-pi-queue-item", "steering");
    expect(await session.rows()).toEqual(["alpha", "beta", "gamma"]);
  }
  await change();
  await button(page, "Cancel").click();
  await expect(rows(page)).toHaveText(["alpha", "beta", "gamma"]);
  await expect.poll(editing(session)).toBeUndefined();

  await change();
  await button(page, "Save").click();
  await expect.poll(session.rows).toEqual(["> gamma", "ALPHA"]);
  await button(page, "Resume").click();
  await expect.poll(session.delivered).toEqual(["gamma", "ALPHA"]);
});

test("a long row is edited whole, and its edit survives a reload and the rows ahead of it running", async ({
  page,
  session,
}) => {
  const long = "word ".repeat(1000);
  await session.park("> ahead", "also ahead", long);
  await rows(page).last().locator(".row-text").click();
  await expect(page.locator(editor)).toHaveValue(long);
  await page.locator(editor).fill("rewritten");
  await page.reload();
  await page.locator(editor).focus();
  const field = await page.locator(editor).elementHandle();
  await session.operate({ type: "resume" });
  await expect(count(page)).toHaveText("1");
  expect(await field?.evaluate((element) => element === document.activeElement)).toBe(true);
  await page.keyboard.press("Enter");
  await expect.poll(session.delivered).toEqual(["ahead", "also ahead", "rewritten"]);
});

test("what is typed right after a click reaches the row, and removed rows go back to their places", async ({
  page,
  session,
}) => {
  const long = "word ".repeat(1000);
  const undo = (text: string) => button(page.locator(".notice", { hasText: `Row removed. ${text}` }), "Undo").click();
  await session.park("A", "B", "C", "D", long);
  await rows(page).last().locator(".row-text").click();
  for (const key of [..."hnix", "Backspace", "Enter"]) await page.keyboard.press(key);
  await expect.poll(session.rows).toEqual(["A", "B", "C", "D", `${long}hni`]);
  await expect(page.locator(editor)).toBeHidden();

  for (const text of ["B", "C"]) await pick(rows(page).filter({ has: button(page, text) }), "Row actions", "Remove");
  await expect(count(page)).toHaveText("3");
  await button(page, "A").click();
  await page.locator(editor).clear();
  await undo("B");
  await button(page, "Save").click();
  await undo("C");
  await undo("A");
  await expect.poll(session.rows).toEqual(["A", "B", "C", "D", `${long}hni`]);
});

test("a held key removes one row, and each removal keeps its undo, for a like row and after a failure", async ({
  page,
  session,
}) => {
  await session.park("same", "same", "last");
  await rows(page).first().locator(".row-text").focus();
  await page.keyboard.down("Delete");
  await expect(count(page)).toHaveText("2");
  for (const _ of [1, 2]) await page.keyboard.down("Delete");
  await page.keyboard.up("Delete");
  await page.keyboard.press("Delete");
  await expect(button(page, "Undo")).toHaveCount(2);
  await button(page, "Undo").first().dblclick();
  await expect(rows(page)).toHaveText(["same", "last"]);
  await page.route(/requeue$/, (route) => route.abort(), { times: 1 });
  await button(page, "Undo").click();
  await expect(page.locator(".notice.bad")).toBeVisible();
  await button(page, "Undo").click();
  await expect.poll(session.rows).toEqual(["same", "same", "last"]);
});

test("what an open edit shows is what runs, after a move and after a restart", async ({ page, own }) => {
  await own.start();
  const session = await own.session();
  await open(page, session);
  await session.park("one", "two");
  await button(page, "two").click();
  await page.keyboard.type(", edited");
  await page.keyboard.press("Alt+ArrowUp");
  await expect.poll(editing(session)).toMatchObject({ rows: [{ text: "two, edited" }, { text: "one" }] });
  await own.kill();
  await own.start();
  await button(page, "Resume").click();
  await expect.poll(() => session.get("/queue")).toMatchObject({ paused: false, editing: {} });
  await button(page, "Save").click();
  await expect.poll(session.delivered).toEqual(["two, edited", "one"]);
});

test("under a phone's keyboard a failed check is edited in view, and its banner follows", async ({ page, session }) => {
  await session.post("/stage", { rows: ["/verify seq 200; false", "a", "b", "c"].map((text) => ({ text })) });
  await page.setViewportSize({ width: 390, height: 400 });
  await expect(button(page, "Check again")).toBeVisible();
  await expect(composer(page)).toBeInViewport({ ratio: 1 });
  await row(page, "/verify").locator(".row-text").click();
  await page.locator(editor).fill("/verify true");
  for (const part of [page.locator(editor), button(page, "Save")]) await expect(part).toBeInViewport({ ratio: 1 });
  await button(page, "Save").click();
  await expect(page.locator(".queue .banner p")).toHaveText(/now reads "\/verify true"\.\sResume to go on\.$/);
});

test("two tabs stay in step, and a conflict loses no typing", async ({ page, context, session }) => {
  const other = await context.newPage();
  await open(other, session);
  await session.park("shared");
  await button(page, "shared").click();
  await page.locator(editor).fill("from the first tab");

  await button(other, "End that edit").click();
  await expect(page.locator(".theirs")).toHaveText("Until you save, this is what runs: shared");
  await button(other, "shared").click();
  await other.locator(editor).fill("from the second tab");
  await button(other, "Save").click();
  await expect(rows(other)).toHaveText(["from the second tab"]);

  await button(page, "Save").click();
  await expect(page.locator(".theirs")).toContainText("from the second tab");
  await expect(page.locator(editor)).toHaveValue("from the first tab");
  await button(page, "Save").click();
  await expect(rows(other)).toHaveText(["from the first tab"]);

  // A row that is open but unchanged shows what the other tab saves.
  await button(page, "from the first tab").click();
  await button(other, "End that edit").click();
  await button(other, "from the first tab").click();
  await other.keyboard.type(", amended\n");
  await expect(page.locator(editor)).toHaveValue("from the first tab, amended");
  await page.locator(editor).fill("orphaned");
  await composer(other).press("Escape");
  await expect(composer(page)).toHaveValue("orphaned");
  await expect(composer(page)).toBeFocused();
});

test("an edit that was left too long holds its row and can still be saved", async ({ page, pier, session }) => {
  const [id] = (await session.park("draft")).rowIds;
  await button(page, "draft").click();
  await page.locator(editor).fill("finished");
  await expect.poll(editing(session)).toBeDefined();
  pier.configure({ unattended: { dialogTimeoutMs: 500 } });
  await session.operate({ type: "edit-select", id }); // starts the shorter deadline
  await expect(page.getByText("This edit was interrupted")).toBeVisible();
  expect((await session.get("/queue")).rows).toMatchObject([{ text: "draft", paused: true }]);
  pier.configure();
  await button(page, "Save").click();
  await expect
    .poll(async () => (await session.get("/queue")).rows)
    .toMatchObject([{ text: "finished", paused: false }]);

  await button(page, "finished").click();
  await page.keyboard.type(" twice");
  await expect.poll(editing(session)).toBeDefined();
  await session.operate({ type: "edit-cancel" });
  await session.operate({ type: "hold", id, paused: true });
  await button(page, "Save").click();
  await expect.poll(() => session.get("/queue")).toMatchObject({ rows: [{ text: "finished twice", paused: true }] });
});

test("Stop parks the queue, a message passes the parked rows, and Resume runs them", async ({ page, session }) => {
  await session.hold();
  await session.post("/follow_up", { message: "parked" });
  await button(page, "Stop").click();
  await expect(page.locator(".queue .banner")).toContainText("Stopped");
  await expect(button(page, "Stop")).toBeHidden();
  await type(page, "queued while stopped", "Alt+Enter");
  await type(page, "at once");
  await expect(replies(page).last()).toHaveText("echo: at once");
  await expect(rows(page)).toHaveText(["parked", "queued while stopped"]);
  await button(page, "Resume").click();
  await expect(replies(page).last()).toHaveText("echo: queued while stopped");
});

test("a run is paused after its current tool, and goes on from there", async ({ page, session }) => {
  const release = await session.hold("!bash echo first", "!say second step");
  await pick(page, "Queue actions", "Pause after the current tool");
  await expect(page.getByText("Pausing after the current tool")).toBeVisible();
  await release();
  await expect(button(page, "Skip this run")).toBeVisible();
  await expect(page.locator(".outcome.done")).toHaveCount(1);
  await expect(replies(page).filter({ hasText: "second step" })).toHaveCount(0);
  await button(page, "Resume").click();
  await expect(replies(page).last()).toHaveText("second step");
  await expect(page.locator(".ending")).toHaveCount(0);
});

test("a failure, an outage and a wait each say why and offer the next step", async ({ page, session }) => {
  const banner = page.locator(".queue .banner");
  await session.park("!fail 400", "!fail 503 3\n!say recovered", "/verify echo broken; exit 1", "/sleep 1h", "last");
  await button(page, "Resume").click();
  await expect(banner).toContainText("The run failed400: scripted failure (400) Resume");
  await button(page, "Skip this run").click();
  await expect(banner).toContainText(/The model is unavailable.*Next try at .*, in/s);
  await button(page, "Retry now").click();
  await expect(banner).toContainText(/A row failed.*broken/s);
  await expect(replies(page).last()).toHaveText("recovered");
  await pick(row(page, "/verify"), "Row actions", "Remove");
  await button(page, "Resume").click();
  await expect(banner).toContainText(/Waiting.*left/s);
  await button(page, "Stop waiting").click();
  await expect(row(page, "/sleep")).toContainText("Held");
  await button(page, "Remove the held row").click();
  await expect(rows(page)).toHaveText(["last"]);
  await button(page, "Resume").click();
  await expect(replies(page).last()).toHaveText("echo: last");
});

test("a plan too long to edit is previewed and queued whole", { tag: "@size" }, async ({ page, session }) => {
  const tasks = ["one", "two", "three"].map((name) => `${name}${" word".repeat(80_000)}`);
  const buffer = Buffer.from(tasks.map((task) => `- ${task}\n`).join(""));
  const choose = () =>
    page.locator("dialog input[type=file]").setInputFiles({ name: "plan.md", mimeType: "text/markdown", buffer });
  await button(page, "Add a plan").click();
  await choose();
  await button(page, "Start over").click();
  await expect(page.locator("dialog textarea")).toBeEmpty();
  await choose();
  await expect(page.locator("dialog .preview")).toContainText("3 rows");
  await expect(page.locator("dialog textarea")).toHaveCount(0);
  await button(page, "Add to the queue").click();
  await expect(rows(page)).toHaveCount(3);
  const queued = (await session.get("/queue")).rows.map(({ id }: { id: string }) => session.get(`/queue/rows/${id}`));
  expect((await Promise.all(queued)).map(({ text }) => text)).toEqual(tasks);
});

test("a plan file is imported paused, and a past row is queued again", async ({ page, session }) => {
  await button(page, "Add a plan").click();
  const choose = (buffer: Buffer) =>
    page.locator("dialog input[type=file]").setInputFiles({ name: "plan.md", mimeType: "text/markdown", buffer });
  await choose(Buffer.from("- café", "latin1"));
  await expect(page.locator("dialog .failure")).toContainText("plan.md is not UTF-8");
  await expect(page.locator("dialog textarea")).toBeEmpty();
  await choose(Buffer.from("\uFEFF# Today\r\n\r\n- one\r\n- two 潮\r\n", "utf16le"));
  await expect(page.locator("dialog textarea")).toHaveValue(/two/);
  await button(page, "Add to the queue").click();
  await expect(rows(page)).toHaveText(["one", "two 潮"]);
  await button(page, "Resume").click();
  await done(page);
  await pick(page, "Queue actions", "History");
  await button(page.locator("dialog li", { hasText: "one" }), "Queue again").dblclick();
  await expect(replies(page).last()).toHaveText("echo: one");
  await done(page);
  expect(await session.delivered()).toEqual(["one", "two 潮", "one"]);
  await replies(page).last().hover();
  await button(replies(page).last(), "Fork from here").dblclick();
  await expect(page).not.toHaveURL(new RegExp(session.id));
  const { sessions } = await session.pier.api("GET", "sessions");
  expect(sessions).toHaveLength(2);
});

test("with 5,000 rows few are drawn, all can be reached, and the composer and Stop stay in view", {
  tag: "@size",
}, async ({ page, session }) => {
  await session.hold();
  await session.post("/stage", { rows: Array.from({ length: 5000 }, (_, n) => ({ text: `row ${n}` })) });
  await expect(count(page)).toHaveText("5000");
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 780 });
    await page.keyboard.press("Control+j");
    await page.keyboard.press("End");
    await expect(button(page, "row 4999")).toBeFocused();
    await expect(button(page, "row 4999")).toBeInViewport();
    expect(await rows(page).count()).toBeLessThan(60);
    await expect(composer(page)).toBeInViewport({ ratio: 1 });
    await expect(button(page, "Stop")).toBeInViewport({ ratio: 1 });
    await page.locator("[data-pi-queue]").evaluate((list) => list.scrollTo(0, 0));
    await expect(button(page, "row 0")).toBeInViewport();
  }
});

test.describe("in Chinese", () => {
  test.use({ locale: "zh-CN" });

  test("what the server says is translated, and what a program printed is not", async ({ page, session }) => {
    const banner = page.locator(".queue .banner p");
    await session.park("/verify echo only reads; exit 1");
    await expect(banner).toHaveText("条目已就绪。 点“继续”开始运行。");
    await button(page, "继续").click();
    await expect(banner).toHaveText(/^"\/verify echo only reads; exit 1" 执行失败。.*或重新检查。\sonly reads$/s);
    await session.send("!bash git push");
    await expect(page.locator(".why")).toContainText("推送到远程仓库（内置规则：git push）");
    await composer(page).fill("/sleep");
    await expect(page.getByRole("option").first()).toContainText("等待一段时间");
    await page.locator("input[type=file]").setInputFiles({ name: "a", mimeType: "text/plain", buffer: Buffer.of() });
    await expect(page.locator("[data-pi-queue-notice]")).toHaveText("a 是空文件，未添加为附件。");
  });
});
