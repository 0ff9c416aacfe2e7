import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";
import { chromium } from "../tests/support/programs";

export default defineConfig({
  ...tests,
  testDir: ".",
  outputDir: "../test-results",
  globalSetup: "../tests/support/build.ts",
  projects: undefined,
  use: { ...tests.use, reducedMotion: "no-preference", launchOptions: chromium() },
  workers: 1,
  timeout: 900_000,
});
