import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();

export default defineConfig({
  testDir: "test",
  workers: 1,
  forbidOnly: true,
  // VS Code itself now and then drops an event under load. The report names a test that was retried.
  retries: 1,
  reporter: "list",
  // Only a failure waits this long.
  timeout: 240_000,
  expect: { timeout: 45_000 },
  use: {
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
