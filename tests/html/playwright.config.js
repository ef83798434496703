import { execFileSync } from "node:child_process";

const chromium = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();

export default {
  outputDir: "../../target/page-tests",
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 1,
  use: { launchOptions: { executablePath: chromium } },
};
