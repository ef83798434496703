import { launchOptions } from "./project.js";

export default {
  outputDir: "../../target/page-tests",
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 30_000 },
  workers: 1,
  projects: [
    { name: "chromium", use: { launchOptions: launchOptions("chromium") } },
    {
      name: "firefox",
      // The installed Firefox, over WebDriver BiDi, which cannot imitate these settings.
      // Playwright 1.65 sends it commands that it does not have.
      grepInvert: /a dark page|with scripts off/,
      use: {
        browserName: "firefox",
        channel: "moz-firefox",
        launchOptions: launchOptions("firefox-esr", "firefox"),
      },
    },
  ],
};
