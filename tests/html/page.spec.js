// The exported page in Chromium, made by the real programs from a real repository.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@playwright/test";

const HOSTILE = [
  "</script><script>window.owned = 1</script>",
  '<img src=x onerror="window.owned = 1">',
  "[click](javascript:window.owned=1)",
  "![pixel](pixel.png)",
  "</style></title></pre><!--",
];
const ODD_NAME = '"><b id=owned>.js';
const source = Array.from({ length: 60 }, (_, at) => `const value${at + 1} = "authored";`);
source[29] += ` // ${"long_".repeat(80)}`;

let scratch;
const address = (name) => pathToFileURL(join(scratch, `${name}.html`)).href;

function run(program, ...words) {
  const env = { PATH: process.env.PATH, HOME: scratch, DEBRIEF_HOME: join(scratch, "state") };
  return execFileSync(program, words, { cwd: join(scratch, "project"), env, stdio: "pipe" });
}
const ctl = (...words) => run(join(process.env.DEBRIEF_BIN, "debriefctl"), ...words);

function write(path, text) {
  const file = join(scratch, "project", path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function record(name, steps) {
  write(`.debrief/replay/${name}/${name}.jsonl`, steps.map((s) => JSON.stringify(s)).join("\n"));
  ctl("capture");
}

const at = (filePath, startLine, endLine, title) => ({
  title,
  narration: `About ${title}.`,
  filePath,
  range: { startLine, endLine },
});

test.beforeAll(() => {
  scratch = mkdtempSync(join(tmpdir(), "debrief-"));
  write("app.js", source.join("\n").replace("value5 ", "before "));
  write(".gitignore", ".env\n");
  run("git", "init", "-q");
  run("git", "add", "-A");
  run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "Start");
  write("app.js", source.join("\n"));
  write(".env", "KEY=hunter2\n");
  write(ODD_NAME, HOSTILE.join("\n"));
  ctl("watch");
  const diffRef = { left: "git:HEAD:app.js", right: "workspace:app.js" };
  record("walk", [
    { type: "sectionStart", title: "Values" },
    { ...at("app.js", 30, 31, "Middle"), risks: [{ category: "security", label: "Unchecked" }] },
    { type: "showDiff", title: "Rename", metadata: { diffRef } },
    { type: "sectionEnd" },
    at("app.js", 59, 70, "Too far"),
    at(".env", 1, 1, "Keys"),
  ]);
  write(".debrief/replay/hostile/summary.md", HOSTILE.join("\n\n"));
  record(
    "hostile",
    HOSTILE.map((text, line) => ({
      ...at(ODD_NAME, line + 1, line + 1, text),
      id: text,
      narration: text,
      comment: text,
      risks: [text],
    })),
  );
  write("app.js", "const edited = true;\n");
  for (const name of ["walk", "hostile"]) {
    writeFileSync(join(scratch, `${name}.html`), ctl("export", name, "--format", "html"));
  }
  writeFileSync(
    join(scratch, "whole.html"),
    ctl("export", "walk", "--format=html", "--whole-files"),
  );
});

test.afterAll(() => {
  ctl("daemon", "stop");
  rmSync(scratch, { recursive: true });
});

async function expectWholeWalk(page) {
  const steps = page.locator("article");
  await expect(steps).toHaveCount(4);
  await expect(steps.nth(0).locator(".highlight")).toHaveText([source[29], source[30]]);
  await expect(steps.nth(0).locator(".line")).toHaveCount(8);
  await expect(steps.nth(0)).toContainText("Risk: security: Unchecked");
  await expect(steps.nth(1).locator(".removed")).toHaveText('const before = "authored";');
  await expect(steps.nth(1).locator(".added")).toHaveText(source[4]);
  await expect(steps.nth(2).getByText("SUSPECT")).toBeVisible();
  await expect(steps.nth(2).getByText(/past the end/)).toBeVisible();
  await page.locator("nav").getByText("Keys").click();
  await expect(steps.nth(3)).toBeInViewport();
}

test("holds the whole walkthrough, and asks for nothing else", async ({ page }) => {
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  await page.goto(address("walk"));
  await expectWholeWalk(page);
  expect([requests, complaints]).toEqual([[address("walk")], []]);
});

test("keys move from step to step", async ({ page }) => {
  await page.goto(address("walk"));
  for (const [key, title] of [
    ["j", "Middle"],
    ["ArrowRight", "Rename"],
    ["n", "Too far"],
    ["j", "Keys"],
    ["j", "Keys"],
    ["ArrowLeft", "Too far"],
    ["k", "Rename"],
  ]) {
    await page.keyboard.press(key);
    await expect(page.locator("nav [aria-current]")).toContainText(title);
    await expect(page.locator("article:target h3")).toContainText(title);
    await expect(page.locator("article:target h3")).toBeInViewport();
  }
});

test("an ignored file is named, and its text is nowhere", async ({ page }) => {
  for (const name of ["walk", "whole"]) {
    await page.goto(address(name));
    await expect(page.locator("article").last()).toContainText("git ignores .env");
    expect(readFileSync(join(scratch, `${name}.html`), "utf8")).not.toMatch(/hunter2|edited/);
  }
  await expect(page.locator("article").first().locator(".line")).toHaveCount(60);
});

test.describe("with scripts off", () => {
  test.use({ javaScriptEnabled: false });
  test("it reads the same", async ({ page }) => {
    await page.goto(address("walk"));
    await expectWholeWalk(page);
    await expect(page.locator(".keys")).toBeHidden();
  });
});

test.describe("without its content security policy", () => {
  test.use({ bypassCSP: true });
  test("hostile text is still only text", async ({ page }) => {
    await page.goto(address("hostile"));
    await expect(page.locator("header .prose p")).toHaveText(HOSTILE);
    await expect(page.locator("article .prose")).toHaveText(HOSTILE);
    await expect(page.locator(".highlight")).toHaveText(HOSTILE);
    for (const part of ["h3", ".comment", "p.risk"]) {
      await expect(page.locator(`article ${part}`)).toContainText(HOSTILE);
    }
    await expect(page.locator(".place").first()).toHaveText(`${ODD_NAME}:1`);
    await expect(page.locator("img, #owned, a:not([href^='#'])")).toHaveCount(0);
    await expect(page.locator("script")).toHaveCount(1);
    expect(await page.evaluate(() => window.owned)).toBeUndefined();
  });
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true });
  test("nothing is wider than the screen, and the timeline folds", async ({ page }) => {
    await page.goto(address("walk"));
    const right = await page
      .locator(".line span, h3, figcaption")
      .evaluateAll((all) => Math.max(...all.map((one) => one.getBoundingClientRect().right)));
    expect(right).toBeLessThanOrEqual(360);
    await expect(page.locator("nav a").first()).toBeHidden();
    await page.getByText("Timeline").tap();
    await expectWholeWalk(page);
  });
});

for (const colorScheme of ["light", "dark"]) {
  test(`all text has a contrast of 4.5 on a ${colorScheme} page`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.goto(address("walk"));
    const [paper, worst] = await page.locator("body *").evaluateAll((all) => {
      const luminance = (colour) => {
        const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
        const [red, green, blue] = colour.match(/\d+/g).map((part) => linear(part / 255));
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
      };
      const behind = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour.startsWith("rgba") ? behind(element.parentElement) : luminance(colour);
      };
      const ratios = all.map((element) => {
        const pair = [luminance(getComputedStyle(element).color), behind(element)];
        return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
      });
      return [behind(document.body), Math.min(...ratios)];
    });
    expect(paper > 0.5).toBe(colorScheme === "light");
    expect(worst).toBeGreaterThanOrEqual(4.5);
  });
}
