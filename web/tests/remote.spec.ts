import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { freePort, listen, relay } from "./support/network";
import { button, composer, open, replies, row, rows, type } from "./support/page";
import { end, write } from "./support/pier";
import { program, repository } from "./support/programs";

const lost = "Connection lost";

test("a link signs in and leaves the address clean; a code works once; a device can be revoked", async ({
  page,
  browser,
  pier,
}) => {
  await page.goto(`${pier.url}/?token=${pier.token}&view=settings`);
  await expect(page).toHaveURL(`${pier.url}/?view=settings`);
  expect(await page.evaluate(() => document.cookie)).toBe("");
  await button(page, "Pair a device").click();
  await expect(page.getByRole("img", { name: /QR code/ })).toBeVisible();
  const code = (await page.locator("dialog code").textContent()) ?? "";

  const phone = await browser.newPage({ userAgent: "iPhone Safari" });
  const signIn = async () => {
    await phone.getByLabel("Code or token").fill(code);
    await phone.keyboard.press("Enter");
  };
  await phone.goto(pier.url);
  await signIn();
  await expect(composer(phone)).toBeVisible();
  await expect(page.getByRole("dialog")).toContainText("Safari on iPhone is signed in.");
  await expect(page.getByText(code)).toBeHidden();
  await button(page, "Make a new code").click();
  await expect(page.locator("dialog code")).not.toHaveText(code);
  await page.keyboard.press("Escape");
  await button(page.locator("li", { hasText: "Safari on iPhone" }), "Revoke").click();
  await signIn();
  await expect(phone.getByRole("alert")).toContainText("wrong, used or expired");
  await expect(phone.getByLabel("Code or token")).toHaveJSProperty("type", "text");
  await phone.goto(`${pier.url}/?token=${code}`);
  await expect(phone.getByText("This link no longer works")).toBeVisible();
  await expect(phone).toHaveURL(`${pier.url}/`);
  await phone.close();
});

test("a stream that drops mid-reply is shown as lost, and heals with no gap or repeat", async ({ page, pier }) => {
  const link = await relay(pier.url);
  const session = await pier.session();
  await open(page, session, session.link.replace(pier.url, link.url));
  const release = await session.hold("!stream 300", `!hold ${session.id}`, "!say end");
  await expect(replies(page)).toHaveText("holding");
  link.cut();
  await expect(page.getByText(lost)).toBeVisible();
  await release();
  await pier.model("GET", `held/${session.id}`);
  link.mend();
  const whole = `holding ${Array.from({ length: 300 }, (_, n) => n).join(" ")} holding`;
  await expect(replies(page)).toHaveText(whole);
  await expect(page.getByText(lost)).toBeHidden();
  await page.reload();
  await expect(replies(page)).toHaveText(whole);
  await pier.model("POST", `release/${session.id}`);
  await expect(replies(page)).toHaveText(`${whole} end`);
});

test("after pier is killed the page comes back by itself, and an uncertain row is the person's to judge", async ({
  page,
  own,
}) => {
  await own.start();
  const session = await own.session();
  await open(page, session);
  await session.park("/verify touch began; sleep 60", "> steer", "last");
  await button(page, "Resume").click();
  await expect.poll(() => existsSync(join(own.world.cwd, "began"))).toBe(true);
  await composer(page).fill("unsent");
  await own.kill();
  await expect(page.getByText(lost)).toBeVisible();
  await own.start();
  await expect(row(page, "/verify")).toContainText("Uncertain");
  await expect(page.locator(".queue .banner")).toContainText("may already have run");
  await expect(composer(page)).toHaveValue("unsent");
  await button(page, "It ran: remove it").click();
  await expect(rows(page)).toHaveText(["steer", "last"]);
  await button(page, "Resume").click();
  await expect(replies(page)).toHaveText(["echo: steer", "echo: last"]);
});

test("eight tabs over HTTP/1.1 all load, send and stream", async ({ context, pier }) => {
  const sessions = [await pier.session(), await pier.session()];
  const tabs = [];
  for (let n = 0; n < 8; n++) {
    tabs.push(await context.newPage());
    await open(tabs[n], sessions[n % 2]);
  }
  for (const [n, tab] of tabs.entries()) {
    await type(tab, `tab ${n}`);
    await expect(replies(tab).last()).toHaveText(`echo: tab ${n}`);
  }
  await expect(replies(tabs[0])).toHaveText([0, 2, 4, 6].map((n) => `echo: tab ${n}`));
});

test("another site can neither post to pier nor read from it", async ({ page, pier, session }) => {
  const site = createServer((_, response) => response.end("elsewhere")).unref();
  await page.goto(`http://127.0.0.1:${await listen(site)}/`);
  const url = `${pier.url}/api/sessions/${session.id}/messages`;
  const read = await page.evaluate(async (url) => {
    await fetch(url, { method: "POST", mode: "no-cors", credentials: "include", body: '{"message":"hello"}' }).catch(
      () => {},
    );
    return fetch(url, { credentials: "include" }).then(
      () => true,
      () => false,
    );
  }, url);
  expect(read).toBe(false);
  expect(await session.get()).toMatchObject({ status: "idle", queued: 0 });
});

test.describe("behind nginx", () => {
  test.use({ ignoreHTTPSErrors: true });

  test("under /pi/ with TLS, as docs/remote.md sets it up, the page, posts, uploads and the stream work", async ({
    page,
    context,
    own,
  }) => {
    const dir = own.world.home;
    const port = await freePort();
    const site = `https://127.0.0.1:${port}/pi/`;
    await own.start("--public-url", site);
    const documented = /```nginx\n(.*?)```/s.exec(readFileSync(join(repository, "docs", "remote.md"), "utf8"))?.[1];
    const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
      (kind) => `${kind}_temp_path ${dir}/${kind};`,
    );
    execFileSync(
      "openssl",
      "req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem".split(" "),
      { cwd: dir, stdio: "ignore" },
    );
    write(
      join(dir, "nginx.conf"),
      `daemon off; master_process off; pid ${dir}/nginx.pid; events {}
      http { access_log off; ${temporary.join(" ")}
        server { listen 127.0.0.1:${port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
          ${documented?.replace("http://127.0.0.1:3141", own.url)} } }`,
    );
    const nginx = spawn(program("PIER_NGINX", "nginx"), ["-p", dir, "-c", join(dir, "nginx.conf"), "-e", "stderr"], {
      stdio: "inherit",
    });
    try {
      await expect(() => page.request.get(`${site}healthz`)).toPass();
      await page.goto((await own.api("POST", "pair", {})).url);
      await expect(page).toHaveURL(site);
      await page
        .locator("input[type=file]")
        .setInputFiles({ name: "big.bin", mimeType: "application/zip", buffer: randomBytes(3 << 20) });
      await type(page, "!say **through** the proxy\n!hold proxy");
      await expect(replies(page)).toHaveText("through the proxyholding");
      await page.getByRole("link", { name: "Review" }).click();
      await expect(page.locator(".run")).toContainText("Running");
      expect(page.url()).toContain(`${site}?session=`);
      expect(await context.cookies()).toMatchObject([{ path: "/pi/", secure: true, httpOnly: true }]);
    } finally {
      await end(nginx);
    }
  });
});

test("the page can be installed", async ({ page, context, session }) => {
  const devtools = await context.newCDPSession(page);
  const { errors, manifest } = await devtools.send("Page.getAppManifest");
  expect(errors).toEqual([]);
  expect(manifest.startUrl).toBe(`${session.pier.url}/`);
  const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
});
