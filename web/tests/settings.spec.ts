import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { inspect } from "./support/looks";
import { button } from "./support/page";
import { write } from "./support/pier";

const harbour = `export default (pi) => pi.registerProvider("harbour", {
  name: "Harbour", baseUrl: "http://127.0.0.1:0", api: "openai-completions",
  models: [{ id: "tug", name: "Tug", input: ["text"], cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 }, contextWindow: 9000, maxTokens: 100 }],
  oauth: {
    name: "Harbour", refreshToken: async (old) => old, getApiKey: ({ access }) => access,
    async login(flow) {
      const way = await flow.onSelect({ message: "How?", options: [{ id: "near", label: "From here" }, { id: "far", label: "From afar" }] });
      flow.onAuth({ url: "https://harbour.invalid/in", instructions: "Sign in there." });
      flow.onDeviceCode({ userCode: "AB-12", verificationUri: "javascript:alert(1)" });
      const typed = [await flow.onManualCodeInput(), await flow.onPrompt({ type: "secret", message: "PIN" })];
      return { access: [way, ...typed].join(), refresh: "r", expires: Date.now() + 3600000 };
    },
  },
});`;

test("without a model, the page leads to a login, which outlasts a reload and a lost connection", async ({
  page,
  own,
}) => {
  const { agentDir } = own.world;
  rmSync(join(agentDir, "models.json"));
  write(join(agentDir, "extensions", "harbour.js"), harbour);
  await own.start();
  await page.goto(`${own.url}/?token=${own.token}`);
  await page.getByRole("link", { name: "Log in to a provider" }).click();
  await page.getByLabel("Find a provider").fill("ha");
  const provider = page.getByRole("group", { name: "Harbour" });
  await provider.getByRole("button", { name: "Sign in" }).click();
  await expect(page.getByLabel("From here")).toBeFocused();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("AB-12");

  await page.route("**/logins/*", (route) => route.abort());
  await page.reload();
  await expect(dialog.getByRole("alert")).toBeVisible();
  await expect(dialog.getByRole("link")).toHaveAttribute("href", "https://harbour.invalid/in");
  await inspect(page, "login");
  await page.unroute("**/logins/*");
  await expect(dialog.getByRole("alert")).toBeHidden();
  await page.keyboard.type("the-code\n");
  await expect(page.getByLabel("PIN")).toBeFocused();
  await expect(page.getByLabel("PIN")).toHaveAttribute("type", "password");
  await page.keyboard.type("9876\n");
  await button(page, "Done").click();
  const logins = () => readFileSync(join(agentDir, "auth.json"), "utf8");
  expect(logins()).toContain("far,the-code,9876");
  await expect(page.getByText("Logged in · 1 model")).toBeVisible();
  await expect(page.getByText("pi has no model")).toBeHidden();
  await expect(provider.getByRole("button").first()).toBeFocused();
  await inspect(page, "providers");

  await provider.getByRole("button", { name: "Log out" }).click();
  await dialog.getByRole("button", { name: "Log out" }).click();
  await expect(page.getByText("pi has no model")).toBeVisible();
  expect(logins()).not.toContain("harbour");
});

test("rules and defaults are changed in the file, and never over an edit by hand", async ({ page, pier }) => {
  const file = () => readFileSync(pier.configFile, "utf8");
  const project = JSON.stringify(pier.world.cwd);
  write(
    pier.configFile,
    `{\n  // mine\n  "budget": {"cost": 1},\n  "deny": ["make a", "make b"],\n  "projects": {${project}: {"allow": ["exactly(git push)"]}},\n}\n`,
  );
  await page.goto(`${pier.url}/?token=${pier.token}&view=rules`);
  await page.getByLabel("A command to judge").fill("sudo make");
  await expect(page.getByText("Decided by this part: sudo make")).toBeVisible();
  await page.getByLabel("A command to judge").fill("git push");
  await expect(page.getByText("Decided by the rule exactly(git push)")).toBeVisible();
  await expect(page.getByText("Would run", { exact: true })).toBeVisible();
  await button(page, "Remove exactly(git push)").click();
  await expect(page.getByText("Would ask")).toBeVisible();
  await button(page, "Remove make a").dblclick();
  await expect(button(page, "Put back make a")).toBeVisible();

  await page.getByLabel("New rule").fill("read(x");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("deny[1] is wrong");
  await page.getByLabel("New rule").fill("git push*");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Would be denied")).toBeVisible();
  expect(file()).toContain(`"deny": ["make b", "git push*"]`);

  await page.getByLabel("Pause after spending").fill("5");
  await page.getByLabel("Wait for a yes").fill("1.5");
  await page.getByLabel("Webhook for notices").fill("https://hooks.invalid/s3cret");
  write(pier.configFile, file().replace(`"cost": 1`, `"cost": 2`));
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("changed elsewhere");
  await expect(page.getByText("Now: 2")).toBeVisible();
  expect(file()).not.toContain("s3cret");
  await inspect(page, "rules");
  await button(page, "Save").click();
  await expect(page.getByText("Saved.")).toBeVisible();
  expect(file()).toMatch(/\/\/ mine\n {2}"budget": \{"cost": 5\}.*s3cret.*"gateTimeoutMs": 1500/s);
  await expect(page.getByLabel("Webhook for notices")).toHaveValue("");
  expect(await page.content()).not.toContain("s3cret");

  await page.getByLabel("Remove the webhook").check();
  await button(page, "Save").click();
  await expect.poll(file).not.toContain("s3cret");
});

test("on a cluster the page says which node it shows, and asks that one", async ({ page, pier }) => {
  const nodes = ["http://node-a:3141", "http://node-b:3141"];
  await page.route("**/api/nodes", (route) => route.fulfill({ json: { nodes, self: nodes[0] } }));
  await page.goto(`${pier.url}/?token=${pier.token}&view=rules`);
  await expect(page.getByText("Each node has its own settings")).toBeVisible();
  await page.getByRole("button", { name: /node-a/ }).click();
  await button(page, nodes[1]).click();
  const asked = page.waitForRequest(`**/api/settings?${new URLSearchParams({ node: nodes[1] })}`);
  await page.reload();
  await asked;
  await expect(page.getByRole("button", { name: /node-b/ })).toBeVisible();
});
