import { defineConfig } from "@playwright/test";
import tests from "../playwright.config";

export default defineConfig({
  ...tests,
  testDir: ".",
  outputDir: "../test-results",
  globalSetup: "../tests/support/build.ts",
  workers: 1,
  timeout: 900_000,
});
