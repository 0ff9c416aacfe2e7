import { join } from "node:path";
import { linkTo } from "../src/workspace/ports";
import { expect, test } from "./support/fixtures";
import { button, done, pick, type } from "./support/page";
import { write } from "./support/pier";

test("a session's jobs are shown as text beside its sandbox, followed, and ended", async ({ page, pier, session }) => {
  const server = 'require("http").createServer((q, r) => r.end("hi")).listen(0, "127.0.0.1")';
  write(join(pier.world.cwd, "server.cjs"), server);
  write(
    join(pier.world.cwd, "jobs.sh"),
    "sleep 600 &\nsh -c 'sleep 602; :' '<b>bold</b>' &\n(until [ -e serve ]; do sleep 0.1; done; node server.cjs) &\n",
  );
  await type(page, "!bash sh jobs.sh");
  await done(page);
  await pick(page, "Session actions", "Jobs and sandbox");
  const view = page.locator(".workspace");
  const jobs = view.getByRole("listitem");
  await expect(view).toContainText(`Commands are confined by ${(await pier.api("GET", "info")).sandbox.by}.`);
  await expect(jobs).toHaveCount(3);
  await expect(jobs.filter({ hasText: "sleep 602" })).toContainText(/<b>bold<\/b>PID \d+ · 2 processes/);

  write(join(pier.world.cwd, "serve"), "");
  const port = jobs.getByRole("link", { name: /^127\.0\.0\.1:\d+$/ });
  await expect(port).toHaveAttribute("href", /^http:\/\/localhost:\d+\/$/);
  expect(await (await fetch(`http://${await port.textContent()}`)).text()).toBe("hi");

  await button(jobs.filter({ hasText: "sleep 600" }), "End").click();
  await expect(jobs).toHaveCount(2);
  await expect(view).not.toContainText("sleep 600");
  await button(view, "End all").click();
  await expect(view).toContainText("This session has left nothing running.");
  expect((await session.get("/jobs")).jobs).toEqual([]);

  await pier.api("PATCH", `sessions/${session.id}`, { mode: "open" });
  await expect(view).toContainText("The sandbox is off");
});

test("a port is a link only where that can work, and would not carry pier's cookie", () => {
  for (const [address, page, node, link] of [
    ["::1", "http://127.0.0.1:3141", undefined, "http://localhost:80/"],
    ["0.0.0.0", "http://localhost:3141", undefined, "http://job.localhost:80/"],
    ["127.0.0.1", "https://box.example", undefined, undefined],
    ["::", "https://box.example", undefined, "http://box.example:80/"],
    ["::", "http://box.example:3141", undefined, undefined],
    ["fd00::1", "http://box.example:3141", undefined, "http://[fd00::1]:80/"],
    ["0.0.0.0", "https://front.example", "http://10.0.0.5:3141", "http://10.0.0.5:80/"],
    ["127.0.0.1", "http://localhost:3141", "http://10.0.0.5:3141", undefined],
  ] as const) {
    expect(linkTo({ address, port: 80 }, new URL(page), node), `${address} from ${page}`).toBe(link);
  }
});
