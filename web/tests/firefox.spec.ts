// The main flows in the system's Firefox, driven over WebDriver BiDi.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { commitAll } from "./support/git";
import { button, cards, composer, done, replies, row, rows, type } from "./support/page";
import { write } from "./support/pier";
import { program } from "./support/programs";

/** Playwright's own profile turns off updates, telemetry and safe browsing. These are what would still call out. */
const offline = {
  "app.normandy.enabled": false,
  "app.update.auto": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.topsites.contile.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "messaging-system.rsexperimentloader.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
};

test.use({
  browserName: "firefox",
  channel: "moz-firefox",
  launchOptions: { executablePath: program("PIER_FIREFOX", "firefox-esr", "firefox"), firefoxUserPrefs: offline },
});

test("in Firefox: signing in, sending, streaming, editing the queue, approving and reviewing", async ({
  page,
  pier,
}) => {
  const cwd = join(pier.world.home, "harbour");
  write(join(cwd, "tide.txt"), "low\n");
  commitAll(pier.world, cwd);
  const session = await pier.session({ cwd, mode: "ask" });
  await page.goto(`${pier.url}/?session=${session.id}`);
  await page.locator("input").fill(pier.token);
  await button(page, "Sign in").click();

  await type(page, "!say The tide is **turning**.\n!hold firefox");
  await expect(replies(page).locator("strong")).toHaveText("turning");
  await type(page, "later", "Alt+Enter");
  await row(page, "later").getByText("later").click();
  await page.getByLabel("Row text").fill("!bash echo high > tide.txt");
  await page.keyboard.press("Enter");
  await expect.poll(session.rows).toEqual(["!bash echo high > tide.txt"]);
  await expect(rows(page)).toHaveCount(1);
  await pier.model("POST", "release/firefox");

  await expect(cards(page).locator("pre")).toHaveText("echo high > tide.txt");
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, "firefox.png") });
  await button(page, "Allow").click();
  await done(page);
  await expect(composer(page)).toBeFocused();
  expect(readFileSync(join(cwd, "tide.txt"), "utf8")).toBe("high\n");

  await page.getByRole("link", { name: "Review" }).click();
  await page.locator(".run", { hasText: "echo high" }).locator("> .summary").click();
  await expect(page.locator(".run .added")).toContainText("+high");
});
