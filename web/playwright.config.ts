import { defineConfig } from "@playwright/test";
import type { Options } from "./tests/support/fixtures";
import { program } from "./tests/support/programs";

export default defineConfig<object, Options>({
  testDir: "tests",
  globalSetup: "./tests/support/build.ts",
  fullyParallel: true,
  workers: 4,
  projects: [
    // This pass mostly waits, so it runs beside the other. Tests of size gain nothing from it.
    {
      name: "far",
      testMatch: /\/(composer|queue|inbox)\.spec/,
      grepInvert: /@size/,
      workers: 2,
      use: { latencyMs: 200, secondTab: true },
    },
    { name: "near", workers: 2 },
  ],
  forbidOnly: true,
  reporter: "list",
  // Only a failing test waits this long.
  timeout: 180_000,
  expect: { timeout: 45_000 },
  use: {
    viewport: { width: 1280, height: 800 },
    locale: "en-US",
    actionTimeout: 45_000,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: program("PIER_CHROMIUM", "chromium", "chromium-browser", "google-chrome"),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
