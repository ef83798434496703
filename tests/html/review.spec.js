// `review --web` in a browser, against the real daemon.
import { once } from "node:events";
import { renameSync } from "node:fs";
import { connect, createServer } from "node:net";
import { test as base, expect } from "@playwright/test";
import { expectAccessible, lightness, overhang } from "./accessibility.js";
import { HOSTILE, ODD_NAME, Project, at } from "./project.js";

const BEFORE = Array.from({ length: 120 }, (_, line) => `const value${line + 1} = "old";`);
const edited = (...numbers) =>
  BEFORE.map((text, line) => (numbers.includes(line + 1) ? text.replace("old", "new") : text));
const STEPS = [
  { ...at("app.js", 10, 11, "Two values"), narration: "They are used at [line:40]." },
  { type: "say", title: "An aside", narration: "Nothing to see." },
];

const test = base.extend({
  /** A branch with three hunks in `app.js`, of which a trace explains one, and a new file. */
  // eslint-disable-next-line no-empty-pattern
  project: async ({}, use) => {
    const project = new Project();
    project.write("app.js", BEFORE);
    project.commit();
    project.git("switch", "-qc", "work");
    project.ctl("watch");
    project.ctl("checkpoint", "--start");
    project.write("app.js", edited(10, 11, 60, 100));
    project.write("lib/new.js", ["export const one = 1;", "export const two = 2;"]);
    project.record("walk", STEPS);
    project.ctl("checkpoint");
    await use(project);
    await project.remove();
  },
  page: async ({ page }, use) => {
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await use(page);
    expect(errors).toEqual([]);
  },
});

const card = (page, name) => page.getByRole("article", { name, exact: true });
const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const line = (scope, number, side = "right") =>
  scope.locator(`.line[data-row][data-${side}="${number}"]`);
const HALF_A_LINE = 10;
const GUTTER = { position: { x: 12, y: 8 } };
const comments = (project) => project.json("comments", "--all").comments;
const unread = (project) =>
  project
    .json("review")
    .files.flatMap((file) =>
      file.hunks.flatMap((hunk) => hunk.lines.filter((it) => it[0] === "+")),
    );
const top = async (locator) => (await locator.boundingBox())?.y;

async function open(page, project, ...options) {
  const address = await project.serve(...options);
  await page.goto(address);
  await expect(page.getByRole("region", { name: "End of the review" })).toBeAttached();
  return address;
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

async function comment(page, target, text) {
  await target.click(GUTTER);
  await page.keyboard.type(text);
  await press(page, "Control+Enter");
  await expect(page.locator(".message").filter({ hasText: text })).toBeVisible();
}

test("shows the steps, then what no step explains, and loads nothing from outside", async ({
  page,
  project,
}) => {
  const [requests, complaints] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => complaints.push(message.text()));
  const address = await open(page, project);
  await expect(page.getByRole("navigation").getByRole("link")).toContainText([
    "Two values",
    "An aside",
    "app.js",
    "new.js",
  ]);
  await expect(page.getByRole("main")).toContainText("2 files · 10 changed lines · 4 explained");
  const step = card(page, "Two values");
  await expect(step.locator("mark")).toHaveText(["old", "old", "new", "new"]);
  await expect(step.locator(".k").first()).toHaveText("const");
  await button(step, "line 40").click();
  await expect(step.locator(".selected")).toHaveText(BEFORE[39]);
  const rest = card(page, "app.js");
  await expect(rest.locator("ins")).toHaveText([edited(60)[59], edited(100)[99]]);
  await button(rest, "Show 20 more lines above").first().click();
  await expect(line(rest, 37)).toBeVisible();
  await expect(line(rest, 36)).toHaveCount(0);

  await button(page, "Split").click();
  await expect(rest.locator(".pair", { has: page.locator("del") }).first()).toHaveText(
    BEFORE[59] + edited(60)[59],
  );
  await expect(line(rest, 37)).toBeVisible();
  expect(requests.filter((url) => !url.startsWith(address))).toEqual([]);
  expect(complaints).toEqual([]);
});

test("marks are shared with the terminal, and a double click marks once", async ({
  page,
  project,
}) => {
  await open(page, project);
  await button(card(page, "Two values"), "Read").dblclick();
  await expect(page.locator("#progress")).toHaveText("6 lines unread in 2 files");
  await button(page, "Hunk at line 60 is read").click();
  await expect(page.locator("#progress")).toHaveText("4 lines unread in 2 files");
  expect(unread(project)).toEqual([
    `+${edited(100)[99]}`,
    "+export const one = 1;",
    "+export const two = 2;",
  ]);

  project.ctl("review", "mark", "lib/new.js");
  await expect(button(card(page, "lib/new.js"), "Read")).toHaveAttribute("aria-pressed", "true");
  await press(page, "U");
  await expect(page.locator("#progress")).toHaveText("4 lines unread in 1 file");

  await page.reload();
  await expect(card(page, "app.js")).toBeVisible();
  await expect(card(page, "lib/new.js")).toHaveCount(0);
  project.ctl("review", "unmark", "lib/new.js");
  await expect(card(page, "lib/new.js")).toBeAttached();
});

test("it holds still, and a mark covers only what was shown", async ({ page, project }) => {
  await open(page, project);
  project.write("lib/new.js", ["export const one = 1;", "export const two = 22;"]);
  await expect(page.getByText("There are newer changes.")).toBeVisible();
  const file = card(page, "lib/new.js");
  await expect(file.locator("ins").last()).toHaveText("export const two = 2;");
  await button(file, "Read").click();
  await expect(page.locator("#progress")).toHaveText("8 lines unread in 1 file");
  await button(page, "Show them").click();
  await expect(file.locator("del, ins")).toHaveText([
    "export const two = 2;",
    "export const two = 22;",
  ]);
  await button(page, "Everything").click();
  await expect(file.locator("del, ins")).toHaveText([
    "export const one = 1;",
    "export const two = 22;",
  ]);
});

test("a comment goes to the agent, and its answer comes back with the code then and now", async ({
  page,
  project,
}) => {
  await open(page, project);
  const rest = card(page, "app.js");
  await line(rest, 59).click(GUTTER);
  await line(rest, 60).click({ ...GUTTER, modifiers: ["Shift"] });
  await page.getByLabel("Comment on app.js:59-60").fill("Why new?");
  await button(page, "Save comment").dblclick();
  const thread = rest.locator(".thread");
  await expect(thread).toContainText("Not sent");
  expect(comments(project).map(({ code }) => code.lines)).toEqual([edited(60).slice(58, 60)]);

  await page.getByRole("banner").getByRole("button", { name: "Finish review" }).click();
  await button(page, "Request changes").dblclick();
  await expect(thread).toContainText("Queued");
  const queued = await page.locator("#round").textContent();
  const handed = project.json("review", "wait", "--timeout", "30");
  expect([handed.verdict, handed.comments.length]).toEqual(["changes", 1]);
  expect(project.json("review", "wait", "--timeout", "0").verdict).toBeNull();
  await expect(thread).toContainText("Delivered");
  await expect(page.locator("#round")).not.toHaveText(queued);

  await button(thread, "Reply").click();
  await page.keyboard.type("Half a ");
  project.write("app.js", edited(10, 11, 100).with(59, "const better = 60;"));
  project.ctl("review", "reply", handed.comments[0].thread, "Changed it.");
  await expect(thread.locator(".agent")).toContainText("Changed it.");
  await expect(thread.locator(".quote")).toContainText([/Then.*value60/, /Now.*better/]);
  await page.keyboard.type("thought");
  await press(page, "Control+Enter");
  await expect(thread.locator(".message").last()).toContainText("Half a thought");
  await button(thread, "Resolve").click();
  await expect.poll(() => comments(project)[0].done).toBe(true);
});

test("an answer that closes its thread is shown until the next round, even in a read file", async ({
  page,
  project,
}) => {
  project.ctl("review");
  project.ctl("review", "mark");
  const { thread } = project.json("review", "comment", "lib/new.js:1", "Rename it");
  project.ctl("review", "send");
  project.ctl(
    "review",
    "reply",
    thread,
    "--as=agent",
    "--done",
    "The name is public, so it stays.",
  );
  await open(page, project);
  await page.getByRole("navigation").getByRole("link", { name: "The name is public" }).click();
  await expect(page.locator(".message.agent")).toBeInViewport();
  project.ctl("review", "send", "--approve");
  await expect(page.locator(".thread")).toHaveCount(0);
});

test("a removed line, selected text, a step and a file can each be commented on", async ({
  page,
  project,
}) => {
  await open(page, project);
  const rest = card(page, "app.js");
  await comment(page, line(rest, 100, "left"), "On the old");
  await line(rest, 61).locator("code").selectText();
  await press(page, "c");
  await page.getByLabel("Comment on app.js:61").fill("On the text");
  await press(page, "Control+Enter");
  for (const name of ["An aside", "lib/new.js"]) {
    await card(page, name).getByRole("button", { name: "Comment" }).click();
    await page.keyboard.type(`On ${name}`);
    await press(page, "Control+Enter");
    await expect(card(page, name).locator(".thread")).toContainText(`On ${name}`);
  }
  const saved = comments(project).map(({ text, title, code }) => [
    text,
    code ? [code.path, ...code.lines] : title,
  ]);
  expect(Object.fromEntries(saved)).toEqual({
    "On the old": ["app.js", BEFORE[99]],
    "On the text": ["app.js", BEFORE[60]],
    "On An aside": "An aside",
    "On lib/new.js": ["lib/new.js"],
  });
});

test("a whole review can be done by keyboard", async ({ page, project }) => {
  await open(page, project);
  await press(page, "?");
  await expect(page.getByRole("dialog", { name: "Keys" })).toContainText("Next unread");
  await press(page, "Escape", "j");
  await expect(card(page, "Two values")).toBeFocused();
  await press(page, "m");
  await expect(card(page, "An aside")).toBeFocused();
  await press(page, "u");
  await expect(card(page, "app.js")).toBeFocused();
  await press(page, "]");
  await expect(line(page, 60, "left")).toBeFocused();
  await press(page, "m");
  await expect(line(page, 100, "left")).toBeFocused();
  await press(page, "ArrowDown", "Shift+ArrowDown", "c");
  await page.keyboard.type("Two lines");
  await press(page, "Control+Enter");
  await expect(page.locator(".thread summary")).toBeFocused();
  expect(comments(project)[0].code.lines).toEqual(edited(100).slice(99, 101));
  await press(page, "D");
  await expect(page.locator(".thread summary")).toContainText("Resolved");
  await press(page, "M");
  await expect(card(page, "lib/new.js")).toBeFocused();
  await press(page, "m");
  await expect(page.locator("#progress")).toHaveText("All read");
  await press(page, "s", "Tab", "Tab", "Enter");
  expect(project.json("review", "wait", "--timeout", "30").verdict).toBe("approved");
});

test("a draft survives a reload, a rewrite of the trace and a lost server", async ({
  page,
  project,
}) => {
  await open(page, project);
  await card(page, "Two values").getByRole("button", { name: "Comment" }).click();
  await page.keyboard.type("Keep me");
  await page.reload();
  const draft = page.getByRole("main").getByRole("textbox");
  await expect(draft).toHaveValue("Keep me");

  project.record("walk", [at("lib/new.js", 1, 1, "Inserted"), { ...STEPS[0], title: "Reworded" }]);
  await button(page, "Show them").click();
  await expect(card(page, "Reworded").getByRole("textbox")).toHaveValue("Keep me");

  await project.stopServing();
  await expect(page.locator("#trouble")).toContainText("The server has stopped");
  await button(page, "Save comment").click();
  await expect(page.locator(".composer")).toContainText("It is not saved yet");
  await open(page, project);
  await button(page, "Save comment").click();
  await expect(card(page, "Reworded").locator(".thread")).toContainText("Keep me");
  await page.reload();
  await expect(page.locator(".thread")).toBeVisible();
  await expect(draft).toHaveCount(0);
});

test("a draft whose step has gone is saved on the review, and says what it was on", async ({
  page,
  project,
}) => {
  await open(page, project);
  await card(page, "An aside").getByRole("button", { name: "Comment" }).click();
  await page.keyboard.type("Still here");
  project.record("walk", [STEPS[0]]);
  await button(page, "Show them").click();
  await button(page.getByRole("region", { name: "Overview" }), "Save comment").click();
  await expect(page.locator(".message")).toContainText(/On the step “An aside”:\s*Still here/);
});

test("a turn or an old trace can be chosen, and Reload and Back keep the place", async ({
  page,
  project,
}) => {
  project.ctl("checkpoint", "--start", "--prompt", "Move things");
  project.write("app.js", ["// A heading", ...edited(10, 60, 100)]);
  project.ctl("checkpoint");
  await open(page, project);
  const spot = line(card(page, "app.js"), 101);
  await spot.evaluate((it) => it.scrollIntoView({ block: "center" }));
  const before = await top(spot);
  const drift = async () => Math.abs((await top(spot)) - before);
  await page.reload();
  await expect.poll(drift).toBeLessThan(HALF_A_LINE);

  await press(page, "T");
  await page.getByRole("link", { name: "Move things" }).click();
  await expect(page.getByRole("heading", { level: 1 })).toContainText("Turn");
  await expect(page.locator(".file ins")).toHaveText(["// A heading", BEFORE[10]]);
  await press(page, "T");
  await page.getByRole("link", { name: "walk ·" }).click();
  await expect(card(page, "Two values").locator("ins")).toHaveText(edited(10, 11).slice(9, 11));
  await expect(card(page, "Two values")).toContainText("app.js:10-11 has changed");
  await expect(page.getByRole("main")).not.toContainText("A heading");
  await page.evaluate(() => history.go(-2));
  await expect.poll(drift).toBeLessThan(HALF_A_LINE);
});

test("a clone's pinned trace plays with its labels, and a doubtful step says so", async ({
  page,
  project,
}) => {
  project.commit();
  project.ctl("pin", "walk");
  project.commit();
  const clone = new Project();
  try {
    clone.git("pull", "-q", project.folder, "work");
    clone.record("doubt", [at("app.js", 119, 130, "Too far")]);
    await open(page, clone);
    await press(page, "T");
    await page.getByRole("link", { name: "walk ·" }).click();
    await expect(card(page, "Two values").locator("figcaption")).toContainText("Pinned (");
    await expect(card(page, "Two values").locator(".highlight:not(.removed)")).toHaveText(
      edited(10, 11).slice(9, 11),
    );
    await press(page, "T");
    await page.getByRole("link", { name: "doubt ·" }).click();
    await expect(card(page, "Too far")).toContainText(/SUSPECT.*past the end/s);
  } finally {
    await clone.remove();
  }
});

test("hostile text stays text", async ({ page, project }) => {
  project.write(ODD_NAME, HOSTILE);
  project.ctl("checkpoint", "--prompt", HOSTILE[1]);
  project.record(
    "walk",
    HOSTILE.map((text, row) => ({
      ...at(ODD_NAME, row + 1, row + 1, text),
      narration: text,
      risks: [text],
    })),
  );
  for (const text of HOSTILE) project.ctl("review", "comment", `${ODD_NAME}:1`, text);
  await open(page, project);
  await expect(page.locator(".narration .prose")).toHaveText(HOSTILE);
  await expect(page.locator(".message .prose")).toHaveText(HOSTILE);
  await expect(page.locator(".highlight")).toHaveText(HOSTILE);
  await press(page, "T");
  await expect(page.locator("#choices")).toContainText(HOSTILE[0]);
  await expect(
    page.locator("img, #owned, body script, body style, a[href^=javascript]"),
  ).toHaveCount(0);
});

test("files without lines, generated files and long files are all there", async ({
  page,
  project,
}) => {
  project.write("logo.png", Buffer.from([0, 1, 2, 0]));
  project.write("package-lock.json", ["{", '  "lockfileVersion": 3', "}"]);
  project.write(
    "long.txt",
    Array.from({ length: 6000 }, (_, row) => `row ${row + 1}`),
  );
  project.ctl("review", "comment", "long.txt:5000", "Far down");
  await page.goto(await project.serve());
  await page.getByRole("link", { name: "logo.png" }).click();
  await expect(card(page, "logo.png")).toContainText("binary");
  await button(card(page, "logo.png"), "Read").click();
  await page.getByRole("link", { name: "Far down" }).click();
  await expect(line(page, 5000)).toBeInViewport();
  expect(await page.locator(".line").count()).toBeLessThan(1000);
  await press(page, "j");
  await expect(card(page, "package-lock.json")).toBeFocused();
  await expect(page.getByText("lockfileVersion")).toBeHidden();
  await press(page, "z");
  await expect(page.getByText("lockfileVersion")).toBeVisible();
  expect(project.json("review").files.map((file) => file.path)).not.toContain("logo.png");
});

test("it works through a forwarded port", async ({ page, project }) => {
  const address = new URL(await project.serve());
  const port = Number(address.port);
  const forwarder = createServer((near) => {
    const far = connect(port, "127.0.0.1");
    for (const end of [near, far]) end.on("error", () => end.destroy());
    near.pipe(far).pipe(near);
  });
  await once(forwarder.listen(0, "127.0.0.1").unref(), "listening");
  address.host = `localhost:${forwarder.address().port}`;
  await page.goto(address.href);
  await comment(page, line(page, 60), "From afar");
  forwarder.close();
});

test("it says when the workspace has gone, and goes on when it is back", async ({
  page,
  project,
}) => {
  await open(page, project);
  renameSync(project.folder, `${project.folder}-moved`);
  await expect(page.locator("#trouble")).toContainText("project is gone");
  renameSync(`${project.folder}-moved`, project.folder);
  await expect(page.locator("#trouble")).toBeEmpty();
});

for (const colorScheme of ["light", "dark"]) {
  test(`a ${colorScheme} page is accessible`, async ({ page, project }) => {
    await page.emulateMedia({ colorScheme });
    await open(page, project);
    expect((await lightness(page)) > 128).toBe(colorScheme === "light");
    await comment(page, line(page, 60), "A thread");
    await line(page, 100).click(GUTTER);
    for (const role of ["banner", "navigation", "main"])
      await expect(page.getByRole(role)).toHaveCount(1);
    await page.evaluate(() => scrollTo(0, 0));
    await expectAccessible(page);
    await press(page, "Escape");
    for (const key of ["?", "T", "s"]) {
      await press(page, key);
      await expect(page.getByRole("dialog")).toBeVisible();
      await expectAccessible(page);
      await press(page, "Escape");
    }
    await press(page, "L");
    expect((await lightness(page)) > 128).toBe(colorScheme === "dark");
  });
}

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 700 } });
  test("nothing is wider than the screen, and the outline folds away", async ({
    page,
    project,
  }) => {
    project.write(`lib/${"long_".repeat(20)}.js`, [`// ${"long_".repeat(600)}`]);
    await open(page, project);
    await expect(page.getByRole("navigation")).toBeHidden();
    await button(page, "Outline").click();
    await page.getByRole("link", { name: "new.js" }).click();
    await expect(page.getByRole("navigation")).toBeHidden();
    await comment(page, line(card(page, "lib/new.js"), 2), "From a phone");
    expect(await overhang(page)).toBe(0);
  });
});
