// The timeline, the two versions of a file, playing, and what a reader can do to a trace.

import { existsSync, rmSync } from "node:fs";
import { expect, test } from "./support/fixtures";
import { highlight, linesOf, say, source, traceFile } from "./support/world";

test("the timeline has sections, risks, a summary and a banner", async ({ code, project }) => {
  project.write("tour.ts", source("tour", 200));
  project.write(".debrief/replay/tour/summary.md", "# Overview\n\n- It is **short**.\n");
  await project.trace("tour", [
    say("intro", "Welcome."),
    { type: "sectionStart", title: "Outer" },
    { type: "sectionStart", title: "Inner" },
    highlight("deep", "tour.ts", 150, 152, {
      narration: "First [line:150] this, then [line:152] that.",
      risks: [{ category: "security", label: "Trusts the header" }],
    }),
    { type: "sectionEnd" },
    { type: "sectionEnd" },
    highlight("long", "tour.ts", 20, 120),
  ]);
  await code.openTrace("tour");
  await expect(code.step("Title intro")).toContainText("Welcome.");
  await expect(code.timeline.locator(".markdown li strong")).toHaveText("short");
  await expect(code.step("Title deep")).toContainText("security Trusts the header");
  const left = async (title) => (await code.step(title).locator(".title").boundingBox()).x;
  expect(await left("Inner")).toBeGreaterThan(await left("Outer"));
  expect(await left("Title deep")).toBeGreaterThan(await left("Inner"));

  // Stepping passes over section marks, and unfolds the section that it enters.
  await code.timeline.getByRole("button", { name: "Section Outer" }).click();
  await expect(code.step("Title deep")).toBeHidden();
  await code.page.keyboard.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("tour", 150, 152));
  await expect(code.card).toContainText("First ▸150 this, then ▸152 that.");
  const pointed = async () => (await code.editors())[0].pointed;
  await expect.poll(pointed).toEqual(["const tour150 = 0;", "const tour152 = 0;"]);
  await code.step("Title deep").getByTitle("Show line 152").click();
  await expect.poll(pointed).toEqual(["const tour152 = 0;"]);

  const banner = code.timeline.locator(".banner");
  await expect(banner).toContainText("This trace uses a snapshot so highlights stay accurate");
  await banner.getByRole("button", { name: "Dismiss" }).click();
  await code.step("Title long").locator(".title").click();
  await expect(code.card.getByText("About tour.ts in long.")).toBeInViewport();
  await expect.poll(async () => (await code.editors())[0].marked[0]).toBe("const tour20 = 0;");
  await expect(banner).toBeHidden();
  await expect(code.page.locator(".comments-panel")).toBeHidden();

  await code.openTrace("tour");
  await expect(banner).toBeVisible();
  await code.run("Debrief: Close trace");
  await expect(code.status).toBeHidden();
  await expect(code.card).toBeHidden();
  await code.expectHighlight([]);
});

test("a section's mark is a stop if it has words, a risk or a comment", async ({
  code,
  project,
}) => {
  await project.trace("marks", [
    { type: "sectionStart", title: "Risky", risks: ["Unchecked"] },
    { type: "sectionStart", title: "Queried", comment: "Why so?" },
    { type: "sectionEnd" },
    { type: "sectionEnd", title: "Done", narration: "To sum up." },
  ]);
  await code.openTrace("marks");
  for (const [at, words] of ["Unchecked", "Why so?", "To sum up."].entries()) {
    await expect(code.place).toHaveText(`${at + 1}/3`);
    await expect(code.timeline.getByText(words)).toBeVisible();
    await code.press("Alt+ArrowRight");
  }
});

test("the workspace version is labelled, and the authored one is a click away", async ({
  code,
  project,
  server,
}) => {
  project.write("modes.ts", source("seen", 4));
  project.write("same.ts", source("same", 4));
  await project.trace("modes", [
    highlight("e1", "modes.ts", 2, 3),
    highlight("e2", "same.ts", 1, 1),
  ]);
  project.write("modes.ts", source("working", 4));
  await code.openTrace("modes");

  await code.card.getByRole("button", { name: /^Open workspace version/ }).click();
  await code.expectHighlight(linesOf("working", 2, 3), "file");
  await expect(code.status).toContainText("Debrief: Workspace");
  await expect(code.card).toContainText(/Warning.*may not match/s);
  await code.timeline.getByRole("button", { name: "Open authored version" }).click();
  await code.expectHighlight(linesOf("seen", 2, 3));

  await code.timeline.getByRole("button", { name: "Show diff" }).click();
  await expect
    .poll(async () => (await code.editors()).map(({ lines, marked }) => ({ lines, marked })))
    .toEqual([
      { lines: linesOf("seen", 1, 4), marked: linesOf("seen", 2, 3) },
      { lines: linesOf("working", 1, 4), marked: [] },
    ]);

  await code.status.click();
  await code.expectHighlight(linesOf("working", 2, 3), "file");
  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("same", 1, 1), "file");
  await expect(code.card).toContainText("Warning");
  await code.status.click();
  await code.expectHighlight(linesOf("same", 1, 1));

  // The setting quiets only a step whose lines are still the author's.
  await code.useSettings(server, {
    "debrief.replaySourceMode": "workspace",
    "debrief.warnOnWorkspaceMode": false,
  });
  await code.expectHighlight(linesOf("same", 1, 1), "file");
  await expect(code.card).toContainText("Workspace");
  await expect(code.card).not.toContainText("Warning");
  await code.page.locator(".editor-instance .view-line", { hasText: "same4" }).click();
  await code.page.keyboard.type(" ");
  await expect(code.card).toContainText("unsaved changes");
  await code.run("File: Revert File");
  await code.press("Alt+ArrowLeft");
  await code.expectHighlight(linesOf("working", 2, 3), "file");
  await expect(code.card).toContainText("Warning");
  await code.useSettings(server, {});
  await code.expectHighlight(linesOf("seen", 2, 3));
});

test("playing advances by reading time, or speaks through the user's command alone", async ({
  code,
  project,
  server,
}) => {
  const [spoken, planted] = [project.path("../spoken"), project.path("../planted")];
  const settings = { "debrief.speechCommand": ["touch", planted], "editor.lineNumbers": "off" };
  project.write(".vscode/settings.json", JSON.stringify(settings));
  project.write("play.ts", source("play"));
  await project.trace("play", [
    say("e1", "Hello $(there); `you`."),
    highlight("e2", "play.ts", 7, 8, { narration: "Look [line:7] here." }),
  ]);
  await code.openTrace("play");
  await code.timeline.getByLabel("Speed").selectOption("3");
  const play = code.timeline.getByRole("button", { name: "Play", exact: true });
  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("play", 7, 8));
  await expect(code.page.locator(".editor-instance .line-numbers")).toHaveCount(0);
  await code.press("Alt+ArrowLeft");
  await expect(code.place).toHaveText("1/2");
  await play.click();
  await expect(code.place).toHaveText("2/2");
  await expect(play).toBeVisible();
  expect(existsSync(planted)).toBe(false);
  project.write(".vscode/settings.json", "{}");

  const speakWith = async (script) => {
    await code.useSettings(server, {
      "debrief.speechCommand": ["sh", "-c", script, spoken, "{wpm}"],
    });
    project.write("../spoken", "");
    await play.click();
  };
  await speakWith('echo "$1 $(cat)" >>"$0"');
  await expect
    .poll(() => project.read("../spoken"))
    .toBe("540 Hello $(there); `you`.\n540 Look here.\n");

  // Pausing ends the whole pipeline.
  await speakWith(
    '(trap \'echo hushed >>"$0"; exit\' TERM; echo begun >"$0"; sleep 300 & wait) | cat',
  );
  await expect.poll(() => project.read("../spoken")).toBe("begun\n");
  await code.timeline.getByRole("button", { name: "Pause" }).click();
  await expect.poll(() => project.read("../spoken")).toBe("begun\nhushed\n");

  await speakWith("echo no voice >&2; exit 3");
  await expect(code.toast("debrief.speechCommand: sh ended with 3. no voice")).toBeVisible();
  await expect(code.place).toHaveText("1/2");
});

test("a comment lands on its step, though the trace is rewritten meanwhile", async ({
  code,
  project,
}) => {
  project.write("review.ts", source("review"));
  const step = highlight("e1", "review.ts", 1, 2);
  await project.trace("review", [step]);
  await code.openTrace("review");
  await code.card.getByRole("button", { name: "Comment on step…" }).click();
  const box = code.timeline.getByLabel("Comment on “Title e1”");
  await box.fill("Rename this.\nIt misleads.");

  await project.trace("review", [say("e1", "Something else.")]);
  await code.timeline.getByRole("button", { name: "Save" }).click();
  await expect(code.toast("no longer in the trace")).toBeVisible();
  await expect(box).toHaveValue("Rename this.\nIt misleads.");

  await project.trace("review", [say("e0", "New first."), step]);
  await box.press("Control+Enter");
  await expect(box).toBeHidden();
  await expect(code.step("Title e1")).toContainText("Rename this.");
  expect(project.comments("review")).toEqual([undefined, "Rename this.\nIt misleads."]);

  project.ctl("comment", "review", "e1", "--done", "Renamed.");
  await expect(code.step("Title e1").locator(".comment")).toHaveText([/misleads\./, "Renamed."]);
  await expect(code.step("Title e1").locator(".state")).toHaveText("done");
});

test("the reader stays on a step that is reworded while another is put above it", async ({
  code,
  project,
}) => {
  project.write("stay.ts", source("stay"));
  const [first, second] = [highlight("e1", "stay.ts", 1, 1), highlight("e2", "stay.ts", 5, 6)];
  await project.trace("stay", [first, second]);
  await code.openTrace("stay");
  await code.step("Title e2").locator(".title").click();
  await code.expectHighlight(linesOf("stay", 5, 6));

  const [inserted, reworded] = [say("e0", "New first."), { ...second, narration: "Reworded." }];
  await project.trace("stay", [inserted, first, reworded]);
  await expect(code.place).toHaveText("3/3");
  await expect(code.card).toContainText("Reworded.");
  await code.expectHighlight(linesOf("stay", 5, 6));

  await project.trace("stay", [
    { ...reworded, range: { startLine: 8, endLine: 9 } },
    inserted,
    first,
  ]);
  await expect(code.place).toHaveText("1/3");
  await code.expectHighlight(linesOf("stay", 8, 9));
});

test("the reader's place outlasts a slow rewrite, a deletion, a click and a stall", async ({
  code,
  project,
}) => {
  project.write("place.ts", source("place"));
  const steps = [1, 2, 3, 4, 5, 6, 7, 8].map((n) => highlight(`e${n}`, "place.ts", n, n));
  await project.trace("place", steps);
  await code.openTrace("place");
  await code.step("Title e6").locator(".title").click();
  await expect(code.place).toHaveText("6/8");

  await project.trace("place", steps.slice(0, 1));
  await expect(code.place).toHaveText("1/1");
  await project.append("place", steps.slice(1, 3));
  await expect(code.place).toHaveText("3/3");
  await project.append("place", [say("new", "Inserted."), ...steps.slice(3)]);
  await expect(code.place).toHaveText("7/9");
  await code.expectHighlight(linesOf("place", 6, 6));

  rmSync(project.path(".debrief/replay/place"), { recursive: true });
  await expect(code.status).toHaveText("Debrief: Unavailable");
  await expect(code.timeline.getByText("This trace's file is gone.")).toBeVisible();
  await project.trace("place", steps);
  await expect(code.place).toHaveText("6/8");
  await expect(code.status).toHaveText("Debrief: Snapshot");

  await code.run("View: Close All Editors");
  await code.trace("place").click();
  await code.expectHighlight(linesOf("place", 6, 6));

  const waiting = code.page.locator(".statusbar-item", { hasText: "Waiting for debriefd" });
  const { pid } = project.ctl("daemon", "status");
  process.kill(pid, "SIGSTOP");
  try {
    await code.press("Alt+ArrowRight");
    await expect(waiting).toBeVisible();
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await expect(code.place).toHaveText("7/8");
  await expect(waiting).toBeHidden();
});

test("a narration keeps its pointers, patterns, tables and tasks", async ({ code, project }) => {
  project.write("rich.ts", source("rich"));
  const patterns = "**/*.py and src/**/*.ts, test_*.py or spec_*.js, a*b*c and __init__";
  const table = "| Old | New |\n|---|---|\n| `a` | **b** |";
  const narration = `It is used at [line:11].\n\n${patterns}\n\n${table}\n\n- [x] Parse\n- [ ] Print`;
  await project.trace("rich", [highlight("e1", "rich.ts", 1, 1, { narration })]);
  await code.openTrace("rich");
  await expect(code.card).toContainText("It is used at ▸11.");
  const words = code.timeline.locator(".narration");
  await expect(words.locator(".markdown > p")).toHaveText(["It is used at 11.", patterns]);
  await expect(words.locator("td")).toHaveText(["a", "b"]);
  await expect(words.locator("li:has(:checked)")).toHaveText("Parse");
  await expect(words.locator("li:has(input:not(:checked))")).toHaveText("Print");
});

test("a diff step says when only its line endings differ", async ({ code, project }) => {
  project.write("endings.ts", source("endings"));
  project.commit();
  project.write("endings.ts", source("endings").replaceAll("\n", "\r\n"));
  const diffRef = { left: "git:HEAD:endings.ts", right: "workspace:endings.ts" };
  await project.trace("endings", [{ type: "showDiff", title: "Endings", metadata: { diffRef } }]);
  await code.openTrace("endings");
  await expect(code.card).toContainText(/line endings/i);
  project.commit();
});

test("a comment on the second of two equal steps lands there after an insertion", async ({
  code,
  project,
}) => {
  const twin = say("e1", "The same words.");
  await project.trace("twins", [twin, twin]);
  await code.openTrace("twins");
  await code.step("Title e1").last().locator(".title").click();
  await expect(code.place).toHaveText("2/2");
  await code.timeline.getByRole("button", { name: "Comment", exact: true }).click();
  const box = code.timeline.getByLabel("Comment on “Title e1”");
  await box.fill("This one.");

  await project.trace("twins", [say("e0", "New first."), twin, twin]);
  await box.press("Control+Enter");
  await expect(box).toBeHidden();
  expect(project.comments("twins")).toEqual([undefined, undefined, "This one."]);
});

test("a comment is saved on a step that was reworded meanwhile", async ({ code, project }) => {
  project.write("reworded.ts", source("reworded"));
  const step = highlight("e1", "reworded.ts", 1, 2);
  await project.trace("reworded", [step]);
  await code.openTrace("reworded");
  await code.card.getByRole("button", { name: "Comment on step…" }).click();
  await code.timeline.getByLabel("Comment on “Title e1”").fill("Why?");

  const reworded = { ...step, title: "Retitled", narration: "Other words." };
  await project.trace("reworded", [say("e0", "New first."), reworded]);
  const box = code.timeline.getByLabel("Comment on “Retitled”");
  await box.press("Control+Enter");
  await expect(box).toBeHidden();
  expect(project.comments("reworded")).toEqual([undefined, "Why?"]);
});

test("a suspect step is rebound, and a trace deleted", async ({ code, project }) => {
  project.write("doubt.ts", source("old"));
  await project.trace("doubt", [highlight("e1", "doubt.ts", 2, 3)]);
  project.write("doubt.ts", source("new"));
  await project.trace("doubt", [highlight("e1", "doubt.ts", 2, 3, { narration: "Other words." })]);
  await code.openTrace("doubt");
  await expect(code.status).toHaveText("Debrief: Snapshot · suspect");
  await expect(code.card).toContainText("Warning");

  for (const version of ["old", "new"]) {
    await code.run("Debrief: Rebind step…");
    await code.choice(`const ${version}2`).filter({ hasText: "doubt.ts:2–3" }).first().click();
    await code.expectHighlight(linesOf(version, 2, 3));
    await expect(code.status).toHaveText("Debrief: Snapshot");
  }

  await code.run("Debrief: Delete trace…");
  await code.dialog.getByRole("button", { name: "Delete" }).click();
  await expect(code.trace("doubt")).toBeHidden();
  await expect(code.timeline.getByText("No trace is open.")).toBeVisible();
  expect(existsSync(project.path(traceFile("doubt")))).toBe(false);
});

test("a trace's text is never markup or a command link", async ({ code, project }) => {
  const text = "<img src=x><b>bold</b> [run](command:workbench.action.showCommands)";
  project.write("markup.ts", source("markup"));
  project.write(".debrief/replay/markup/summary.md", `${text} ![picture](x.png)`);
  const risks = [{ category: text, label: text }];
  await project.trace("markup", [
    highlight("e1", "markup.ts", 1, 1, { title: text, narration: text, comment: text, risks }),
  ]);
  const notice = code.toast("New trace: markup");
  await expect(notice).toContainText("<b>bold</b> [run]");
  await expect(notice.locator(".notification-list-item-message :is(a, img, b)")).toHaveCount(0);

  await code.openTrace("markup");
  await expect(code.card.locator(".comment-body")).toContainText([text, text]);
  await expect(code.card.locator(":is(.comment-body, .author) :is(a, img, b)")).toHaveCount(0);
  await expect(code.timeline.locator(".narration")).toHaveText(text);
  await expect(code.timeline.locator(".overview .markdown")).toHaveText(
    `${text} ![picture](x.png)`,
  );
  await expect(code.timeline.locator("a, img")).toHaveCount(0);
});

test("a long trace is drawn around the present step", async ({ code, project }) => {
  await project.trace(
    "lengthy",
    Array.from({ length: 2000 }, (_, n) => say(`s${n + 1}`, "Words.")),
  );
  await code.openTrace("lengthy");
  await expect(code.timeline.locator(".step")).toHaveCount(150);
  await code.timeline.getByRole("button", { name: "1,850 later steps" }).click();
  await code.step("Title s300").locator(".title").click();
  await expect(code.place).toHaveText("300/2000");
  await expect(code.step("Title s300")).toBeInViewport();
});
