import { execFileSync } from "node:child_process";
import { defineConfig } from "@playwright/test";

const chromium = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();

export default defineConfig({
  testDir: "test",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  // Only a failure waits this long.
  timeout: 240_000,
  expect: { timeout: 45_000 },
  use: {
    launchOptions: { executablePath: chromium, args: ["--disable-gpu", "--disable-quic"] },
  },
});
