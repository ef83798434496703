// The exported page in a browser, made by the real programs from a real repository.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@playwright/test";
import { expectAccessible, lightness, overhang } from "./accessibility.js";
import { HOSTILE, ODD_NAME, Project, at } from "./project.js";

const source = Array.from({ length: 60 }, (_, at) => `const value${at + 1} = "authored";`);
source[29] += ` // ${"long_".repeat(80)}`;

let project;
const file = (name) => join(project.home, `${name}.html`);
const address = (name) => pathToFileURL(file(name)).href;
const save = (name, ...words) =>
  writeFileSync(file(name), project.ctl("export", "--format=html", ...words));

test.beforeAll(() => {
  project = new Project();
  project.write("app.js", source.join("\n").replace("value5 ", "before "));
  project.write(".gitignore", ".env\n");
  project.commit();
  project.write("app.js", source.join("\n"));
  project.write(".env", "KEY=hunter2\n");
  project.write(ODD_NAME, HOSTILE.join("\n"));
  project.ctl("watch");
  const diffRef = { left: "git:HEAD:app.js", right: "workspace:app.js" };
  project.record("walk", [
    { type: "sectionStart", title: "Values" },
    { ...at("app.js", 30, 31, "Middle"), risks: [{ category: "security", label: "Unchecked" }] },
    { type: "showDiff", title: "Rename", metadata: { diffRef } },
    { type: "sectionEnd" },
    at("app.js", 59, 70, "Too far"),
    at(".env", 1, 1, "Keys"),
  ]);
  project.write(".debrief/replay/hostile/summary.md", HOSTILE.join("\n\n"));
  project.record(
    "hostile",
    HOSTILE.map((text, line) => ({
      ...at(ODD_NAME, line + 1, line + 1, text),
      id: text,
      narration: text,
      comment: text,
      risks: [text],
    })),
  );
  const say = (title, narration = "Words.") => ({ type: "say", title, narration });
  project.record("shapes", [
    { type: "sectionStart", title: "Outer", narration: "Why the outer part." },
    { type: "sectionStart", title: "Inner" },
    { ...at("app.js", 5, 5, "Pointing"), narration: "Set at [line:5], and is used at [line:41]." },
    { type: "sectionEnd" },
    say(
      "Back out",
      "| Name | Use |\n|---|--:|\n| `a` | **/*.py and src/**/*.ts |\n\n- [x] Done\n- [ ] Not",
    ),
    { type: "sectionEnd" },
    say("Alone"),
    { type: "sectionStart", title: "Last" },
    say("The end"),
  ]);
  project.ctl("comment", "shapes", "@3", "Is it five?");
  project.ctl("comment", "shapes", "@3", "--reply", "It is five.");
  project.ctl(
    "review",
    "reply",
    project.json("comments", "shapes").comments[0].thread,
    "Unsent words",
  );
  for (const name of ["walk", "shapes"]) project.ctl("review", "--trace", name);
  project.write("app.js", "const edited = true;\n");
  for (const name of ["walk", "hostile", "shapes"]) save(name, name);
  save("whole", "walk", "--whole-files", "--change");
  save("change", "shapes", "--change");
});

test.afterAll(() => project.remove());

async function expectWholeWalk(page) {
  const steps = page.locator("article");
  await expect(steps).toHaveCount(4);
  await expect(steps.nth(0).locator(".highlight")).toHaveText([source[29], source[30]]);
  await expect(steps.nth(0).locator(".line")).toHaveCount(8);
  await expect(steps.nth(0)).toContainText("Risk: security: Unchecked");
  await expect(steps.nth(1).locator(".removed")).toHaveText('const before = "authored";');
  await expect(steps.nth(1).locator(".added")).toHaveText(source[4]);
  await expect(steps.nth(2).locator("figcaption").getByText("SUSPECT")).toBeVisible();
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
  // Firefox does not report the request for a file.
  expect([requests.filter((url) => url !== address("walk")), complaints]).toEqual([[], []]);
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
    await expect(page.locator(":target header")).toContainText(title);
    await expect(page.locator(":target header")).toBeInViewport();
  }
});

test("an ignored file is named, and its text is nowhere", async ({ page }) => {
  for (const name of ["walk", "whole"]) {
    await page.goto(address(name));
    await expect(page.getByRole("article", { name: "Keys" })).toContainText("git ignores .env");
    expect(readFileSync(file(name), "utf8")).not.toMatch(/hunter2|edited/);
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
    await expect(page.locator("article .prose:not(.message *)")).toHaveText(HOSTILE);
    await expect(page.locator(".highlight")).toHaveText(HOSTILE);
    for (const part of ["h2", ".comment", "p.risk"]) {
      await expect(page.locator(`article ${part}`)).toContainText(HOSTILE);
    }
    await expect(page.locator(".place").first()).toHaveText(`${ODD_NAME}:1`);
    await expect(page.locator("img, #owned, a:not([href^='#'])")).toHaveCount(0);
    await expect(page.locator("script")).toHaveCount(1);
    expect(await page.evaluate(() => window.owned)).toBeUndefined();
  });
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 700 } });
  test("nothing is wider than the screen, and the timeline folds", async ({ page }) => {
    await page.goto(address("walk"));
    expect(await overhang(page)).toBe(0);
    await expect(page.locator("nav a").first()).toBeHidden();
    await page.getByText("Timeline").click();
    await expectWholeWalk(page);
  });
});

for (const colorScheme of ["light", "dark"]) {
  test(`a ${colorScheme} page is accessible`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    for (const name of ["walk", "change"]) {
      await page.goto(address(name));
      expect((await lightness(page)) > 128).toBe(colorScheme === "light");
      await expectAccessible(page);
    }
  });
}

test("a pointer is named and leads to its line, even outside the context", async ({ page }) => {
  await page.goto(address("shapes"));
  const step = page.getByRole("article", { name: "Pointing" });
  await expect(step.locator(".narration")).toHaveText("Set at line 5, and is used at line 41.");
  await expect(step.locator(".pointed")).toHaveText([source[4], source[40]]);
  await step.getByRole("button", { name: "line 41" }).click();
  await expect(step.locator(".selected")).toHaveText(source[40]);
});

test("each step stands under its own section, and keys go on from a heading", async ({ page }) => {
  await page.goto(address("shapes"));
  const headings = await page
    .locator("main :is(h2, h3, h4)")
    .evaluateAll((all) => all.map((it) => `${it.tagName} ${it.textContent}`));
  expect(headings).toEqual([
    "H2 1 Outer",
    "H3 Inner",
    "H4 2 Pointing",
    "H3 3 Back out",
    "H2 4 Alone",
    "H2 Last",
    "H3 5 The end",
  ]);
  await expect(page.locator(".within")).toHaveText(["Outer › Inner", "Outer", "Last"]);
  await page.locator("nav").getByText("Last").click();
  await page.keyboard.press("j");
  await expect(page.locator(":target header")).toContainText("The end");
});

test("tables, task lists, patterns and replies are kept, and an unsent message is not", async ({
  page,
}) => {
  await page.goto(address("shapes"));
  await expect(page.locator("td")).toHaveText(["a", "**/*.py and src/**/*.ts"]);
  await expect(page.getByRole("checkbox", { checked: true })).toHaveCount(1);
  await expect(page.getByRole("checkbox", { checked: false })).toHaveCount(1);
  await expect(page.locator(".message .prose")).toHaveText(["Is it five?", "It is five."]);
  expect(readFileSync(file("shapes"), "utf8")).not.toContain("Unsent");
});

test("it says how much is explained, and on request holds the rest as it was", async ({ page }) => {
  await page.goto(address("shapes"));
  await expect(page.locator(".facts")).toContainText("explains 2 of 7 changed lines");
  await expect(page.locator(".added")).toHaveCount(0);
  await page.goto(address("change"));
  await expect(page.getByRole("article", { name: "Pointing" }).locator("mark")).toHaveText([
    "before",
    "value5",
  ]);
  await expect(page.locator(".file .added")).toHaveText(HOSTILE);
  expect(readFileSync(file("change"), "utf8")).not.toContain("edited");
});
