// From the author's pin to a reader's clone.

import { join } from "node:path";
import { expect, test } from "./support/fixtures";
import { Workbench } from "./support/workbench";
import { Project, World, highlight, linesOf, source } from "./support/world";

const IMPORTS = "import 'one';\nimport 'two';\n";

/** What a formatter makes of some lines of `source`. */
function formatted(text, first, last) {
  const format = (line, at) => (first <= at + 1 && at < last ? line.replace(" = ", "=") : line);
  return text.split("\n").map(format).join("\n");
}

function since(project, trace, step) {
  return project.ctl("resolve", trace, step).since.message;
}

async function expectCalm(code) {
  await expect(code.card).not.toContainText("Warning");
  await expect(code.timeline.locator(".warning, .loud")).toHaveCount(0);
  await expect(code.status.locator(".codicon-warning")).toHaveCount(0);
  await expect(code.page.locator(".notification-toast .codicon-warning")).toHaveCount(0);
}

test("a pin shows what moved and all that it would publish, and asks once", async ({
  code,
  project,
}) => {
  const markup = "<img src=x>[run](command:workbench.action.showCommands)";
  const long = `${source("long", 299)}// ${markup}\n`;
  project.write("shifted.ts", source("shifted"));
  project.write("long.ts", long);
  project.write("aside.ts", source("aside"));
  await project.trace("shared", [
    highlight("e1", "shifted.ts", 5, 6, { narration: "See [line:6]." }),
    highlight("e2", "long.ts", 1, 300),
  ]);
  project.write("shifted.ts", IMPORTS + source("shifted"));
  project.write("long.ts", formatted(source("long", 299), 1, 299));
  const commit = project.commit();
  project.write("aside.ts", source("edited"));
  await code.openTrace("shared");
  await expect(code.card).toContainText(since(project, "shared", "e1"));
  await expect(code.step("Title e2")).toContainText(since(project, "shared", "e2"));
  await expectCalm(code);

  await code.run("Debrief: Pin to commit…");
  const section = (heading) => code.panel.locator("section", { hasText: heading });
  await expect(section("Pinned where their lines are now")).toContainText(/Title e1.*moved/);
  await expect(section("Written into the pin file")).toContainText("Title e2");
  await expect(section("Not committed")).toContainText("aside.ts");
  await expect(code.panel.locator("td")).toHaveText(long.trimEnd().split("\n"));
  await expect(code.panel.locator("a, img")).toHaveCount(0);
  await code.panel.getByRole("button", { name: "Cancel" }).click();
  await expect(code.page.locator(".tab", { hasText: "Pin shared" })).toBeHidden();
  expect(project.ctl("resolve", "shared", "e1").source).toBe("snapshot");

  await code.run("Debrief: Pin to commit…");
  await code.panel.getByRole("button", { name: "Pin", exact: true }).click();
  await expect(code.toast(`Pinned shared to ${commit}`)).toContainText(
    /commit .*shared\.fingerprints/,
  );
  await expect.poll(() => code.listed("shared")).toContain(`Pinned (${commit})`);
  await code.expectHighlight(linesOf("shifted", 5, 6), "debrief-git");
  await expect(code.step("Title e1")).toContainText("shifted.ts:7–8");
  await expect(code.timeline.locator(".pointer")).toHaveText("8");
  expect((await code.editors())[0].pointed).toEqual(linesOf("shifted", 6, 6));
  await expectCalm(code);

  await code.run("Debrief: Unpin");
  await expect.poll(() => code.listed("shared")).not.toContain("Pinned");
  project.commit();
});

test("a pin whose every step has moved follows them all", async ({ code, project }) => {
  project.write("lower.ts", source("lower"));
  await project.trace("lower", [highlight("e1", "lower.ts", 5, 6)]);
  project.write("lower.ts", IMPORTS + source("lower"));
  const commit = project.commit();
  await code.openTrace("lower");
  await code.run("Debrief: Pin to commit…");
  await code.panel.locator("button.primary").click();
  await expect(code.status).toHaveText(`Debrief: Pinned (${commit})`);
  await code.expectHighlight(linesOf("lower", 5, 6), "debrief-git");
});

test("a pin publishes nothing but what was shown", async ({ code, project }) => {
  project.write("late.ts", source("late", 20));
  await project.trace("late", [highlight("e1", "late.ts", 2, 3)]);
  project.write("late.ts", formatted(source("late", 20), 1, 20));
  project.commit();
  await code.openTrace("late");
  await code.run("Debrief: Pin to commit…");
  await expect(code.panel.locator("td")).toHaveText(linesOf("late", 2, 3));

  project.write("later.ts", source("unshown"));
  await project.append("late", [highlight("e2", "later.ts", 1, 2)]);
  await expect(code.place).toHaveText("1/2");
  project.write("later.ts", source("other"));
  project.commit();
  await code.panel.getByRole("button", { name: "Pin", exact: true }).click();
  await expect(code.page.locator(".notification-toast .codicon-error")).toBeVisible();
  expect(project.ctl("list").traces.find(({ name }) => name === "late").state).toBe("snapshot");
});

test("a refused pin says why, and offers the way on", async ({ code, project }) => {
  project.write("dirty.ts", source("before"));
  project.commit();
  project.write("dirty.ts", source("seen"));
  await project.trace("dirty", [highlight("e1", "dirty.ts", 2, 3)]);
  await code.openTrace("dirty");
  await code.run("Debrief: Pin to commit…");
  await expect(code.dialog).toContainText(/To pin, commit your changes.*dirty\.ts/s);
  await code.dialog.getByRole("button", { name: "Open Source Control" }).click();
  await expect(code.page.locator(".sidebar .title-label")).toContainText("Source Control");
  await code.showSidebar();

  const commit = project.commit();
  project.write("dirty.ts", source("after"));
  project.commit();
  await code.run("Debrief: Pin to commit…");
  await code.panel.getByRole("button", { name: "Choose a commit…" }).click();
  await expect(code.page.locator(".quick-input-box input")).toHaveValue("HEAD~1");
  await code.page.keyboard.press("Enter");
  await expect(code.status).toHaveText(`Debrief: Pinned (${commit})`);

  await project.trace("hopeless", [highlight("absent", "nowhere.ts", 1, 2)]);
  await code.openTrace("hopeless");
  await code.run("Debrief: Pin to commit…");
  await expect(code.dialog).toContainText("absent");
  await expect(code.dialog.getByRole("button")).toContainText(["Choose a Commit…"]);
  await code.dialog.getByRole("button", { name: "Cancel" }).click();
});

test("in a partly pinned trace, the badge is each step's own", async ({ code, project }) => {
  project.write(".gitignore", "ignored.ts\n");
  project.write("ignored.ts", source("ignored"));
  project.write("still.ts", source("still"));
  const commit = project.commit();
  await project.trace("partly", [
    highlight("e1", "ignored.ts", 2, 3),
    highlight("e2", "still.ts", 1, 2),
  ]);
  await code.openTrace("partly");
  await code.run("Debrief: Pin to commit…");
  await expect(code.panel.locator("section")).toContainText(/Left out.*Title e1/);
  await code.panel.getByRole("button", { name: "Pin", exact: true }).click();
  await expect(code.toast("Left out: e1")).toBeVisible();
  await expect.poll(() => code.listed("partly")).toContain("Partly pinned");
  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("still", 1, 2), "debrief-git");
  await expect(code.status).toHaveText(`Debrief: Pinned (${commit})`);
  await code.press("Alt+ArrowLeft");
  await code.expectHighlight(linesOf("ignored", 2, 3));
  await expect(code.status).toHaveText("Debrief: Snapshot");
});

test("a rebind follows moved lines, or takes the proposed ones", async ({ code, project }) => {
  project.write("follow.ts", source("line", 30));
  await project.trace("follow", [
    highlight("e1", "follow.ts", 4, 5, { narration: "See [line:5]." }),
    highlight("e2", "follow.ts", 12, 12),
    highlight("e3", "follow.ts", 22, 23),
  ]);
  project.write("follow.ts", IMPORTS + formatted(source("line", 30), 22, 23));
  await code.openTrace("follow");
  await code.timeline.getByRole("button", { name: "Rebind…" }).click();
  await code.choice("Follow this step's lines").click();
  await expect(code.step("Title e1")).toContainText("follow.ts:6–7");
  await expect(code.timeline.locator(".pointer")).toHaveText("7");
  await code.expectHighlight(linesOf("line", 4, 5));
  await expect(code.timeline.locator(".since")).toHaveCount(2);

  await code.run("Debrief: Rebind step…");
  await code.choice("Follow every step").click();
  await expect(code.toast("Not followed: e3")).toBeVisible();
  await expect(code.timeline.locator(".since")).toHaveCount(1);

  await code.step("Title e3").locator(".title").click();
  await expect(code.place).toHaveText("3/3");
  await code.run("Debrief: Rebind step…");
  await code.choice("follow.ts:24–25").click();
  await code.expectHighlight(["const line22=0;", "const line23=0;"]);
  await expect(code.timeline.locator(".since")).toHaveCount(0);
  await expectCalm(code);
  project.commit();
});

test("a shallow clone shows the author's lines calmly, and nothing else as theirs", async ({
  browser,
  server,
  world,
}) => {
  const authors = new World();
  const clone = new Project(world, join(world.root, "clone"));
  try {
    const origin = authors.project("origin");
    const whole = source("line", 40);
    origin.write("diffed.ts", whole);
    origin.commit();
    origin.write("diffed.ts", whole.replace("line20 ", "edited "));
    origin.write("formatted.ts", whole);
    origin.write("moved.ts", source("kept"));
    const diffRef = { left: "git:HEAD:diffed.ts", right: "workspace:diffed.ts" };
    await origin.trace("pinned", [
      highlight("e1", "formatted.ts", 10, 11, { narration: "See [line:11]." }),
      { id: "e2", type: "showDiff", narration: "Edited.", metadata: { diffRef } },
    ]);
    origin.write("formatted.ts", formatted(whole, 10, 11));
    origin.write("diffed.ts", formatted(origin.read("diffed.ts"), 20, 20));
    origin.commit();
    await origin.call("pin", { trace: "pinned", embed: true });
    await origin.trace("unpinned", [
      highlight("e1", "moved.ts", 5, 6, { narration: "See [line:6]." }),
    ]);
    origin.write("moved.ts", IMPORTS + source("kept"));
    origin.git("add", "--all");
    origin.commit();
    world.run(world.root, "git", "clone", "-q", "--depth=1", `file://${origin.dir}`, clone.dir);
  } finally {
    authors.end();
  }

  const code = await Workbench.open(browser, `${server.url}?folder=${clone.dir}`);
  await code.showSidebar();
  await code.trace("pinned").click();
  const { warnings } = clone.ctl("resolve", "pinned", "e1");
  await code.expectHighlight(linesOf("line", 10, 11));
  await expect(code.status).toHaveText("Debrief: Excerpt");
  const [{ lines, pointed }] = await code.editors();
  expect(pointed).toEqual(linesOf("line", 11, 11));
  expect(lines).toContain("⋯");
  await expect.poll(() => code.labels()).toContain("lines 1–6 are not known");
  await expect.poll(() => code.labels()).toContain("⋯ nothing is known after line 14");
  await expect(code.card).toContainText(`Note: ${warnings[0].message}`);
  await expect(code.card).toContainText(since(clone, "pinned", "e1"));
  await expect(code.timeline.getByRole("button", { name: "Open workspace version" })).toBeVisible();
  await expect(code.timeline.getByRole("button", { name: "Show diff" })).toBeHidden();
  await expect(code.traces.locator(".codicon-warning")).toHaveCount(0);
  await expectCalm(code);

  await code.press("Alt+ArrowRight");
  await expect(code.card).toContainText(since(clone, "pinned", "e2"));
  await expect
    .poll(async () => (await code.editors()).map(({ lines }) => lines.filter((l) => l !== "⋯")))
    .toEqual([
      linesOf("line", 17, 23),
      [...linesOf("line", 17, 19), "const edited = 0;", ...linesOf("line", 21, 23)],
    ]);
  await expectCalm(code);

  await code.trace("unpinned").click();
  await expect(code.step("Title e1")).toContainText("moved.ts:7–8");
  await expect
    .poll(async () => (await code.editors()).map(({ marked, pointed }) => ({ marked, pointed })))
    .toEqual([{ marked: linesOf("kept", 5, 6), pointed: linesOf("kept", 6, 6) }]);
  await expect(code.traces.locator(".codicon-warning")).toHaveCount(0);
  await expectCalm(code);
  await code.page.close();
});
