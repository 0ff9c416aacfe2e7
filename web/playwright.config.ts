import { defineConfig } from "@playwright/test";
import type { Options } from "./tests/support/fixtures";
import { chromium } from "./tests/support/programs";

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
    // A pulsing mark is drawn sixty times a second, in software.
    reducedMotion: "reduce",
    launchOptions: chromium("chromium-headless-shell"),
  },
});
