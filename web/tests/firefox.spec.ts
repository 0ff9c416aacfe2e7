import { readFileSync } from "node:fs";
import { join } from "node:path";
import { alt, enter, Firefox } from "./support/firefox";
import { test as base, expect } from "./support/fixtures";
import { commitAll } from "./support/git";
import { write } from "./support/pier";

const test = base.extend<{ firefox: Firefox }>({
  async firefox({ pier }, use) {
    const firefox = await Firefox.launch(join(pier.world.home, "firefox"));
    await use(firefox);
    await firefox.close();
    expect(firefox.faults).toEqual([]);
  },
});

test("in Firefox: signing in, sending, streaming, editing the queue, approving and reviewing", async ({
  firefox,
  pier,
}) => {
  const cwd = join(pier.world.home, "firefox-project");
  write(join(cwd, "tide.txt"), "low\n");
  commitAll(pier.world, cwd);
  const session = await pier.session({ cwd, mode: "ask" });
  await firefox.goto(`${pier.url}/?session=${session.id}`);
  await firefox.click("input");
  await firefox.type(pier.token + enter);

  await firefox.click("[data-pier-composer]");
  await firefox.type(`!say The tide is **turning**.${enter}`);
  await firefox.expect('[data-role="assistant"] strong').toEqual(["turning"]);
  await firefox.expect(".subtitle .status").toEqual(["Done"]);
  const release = await session.hold();
  await firefox.type("!bash echo high");
  await firefox.type(enter, alt);
  await firefox.click(".row-text", "echo high");
  await firefox.type(` > tide.txt${enter}`);
  await expect.poll(session.rows).toEqual(["!bash echo high > tide.txt"]);
  await release();

  await firefox.expect(".card pre").toEqual(["echo high > tide.txt"]);
  await firefox.click(".card .primary", "Allow");
  await firefox.expect(".subtitle .status").toEqual(["Done"]);
  await firefox.expect("[data-pier-composer]:focus").toHaveLength(1);
  expect(readFileSync(join(cwd, "tide.txt"), "utf8")).toBe("high\n");

  await firefox.click("a", "Review");
  await firefox.click(".run > .summary", "echo high");
  await firefox.expect(".run .added").toContainEqual(expect.stringContaining("+high"));
});
