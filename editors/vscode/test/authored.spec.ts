// A highlight shows the text that its author saw, or says that it may not.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "./support/fixtures";
import { highlight, linesOf, source, traceFile } from "./support/world";

const MISSING = "Authored snapshot missing; highlighting may be incorrect.";

test("a source edited 100 ms after its trace shows as it was", async ({ code, project }) => {
  project.write("quick.ts", source("seen"));
  await project.writeTrace(traceFile("quick"), [highlight("e1", "quick.ts", 3, 5)]);
  await sleep(100);
  project.write("quick.ts", source("later"));

  await expect(code.trace("quick")).toContainText("unread");
  await code.toast("New trace: quick").getByRole("button", { name: "Open" }).click();
  await code.expectHighlight(linesOf("seen", 3, 5));
  await expect(code.status).toHaveText("Debrief: Snapshot");
  await expect(code.status).toHaveAttribute("aria-label", /a saved copy so highlights never drift/);
  await expect(code.card).toContainText("About quick.ts in e1.");
  await expect(code.card.getByText("Snapshot", { exact: true })).toBeVisible();
  await expect(code.step("Title e1").locator(".since")).toContainText("changed");
  await expect(code.trace("quick")).not.toContainText("unread");

  const line = code.page.locator(".editor-instance .view-line", { hasText: "seen12" });
  await expect(line.locator("span[class^=mtk]:not(.mtk1)").first()).toBeVisible();
  await line.click();
  await code.page.keyboard.type("x");
  await expect(code.page.getByText("Cannot edit in read-only editor").first()).toBeVisible();
});

test("a step appended after an edit arrives live, with its own text", async ({ code, project }) => {
  project.write("grow.ts", source("first"));
  await project.trace("grow", [highlight("e1", "grow.ts", 2, 3)]);
  await code.openTrace("grow");
  project.write("grow.ts", source("second"));
  await expect(code.step("Title e1").locator(".since")).toContainText("changed");
  await project.append("grow", [highlight("e2", "grow.ts", 2, 4)]);

  await expect(code.place).toHaveText("1/2");
  await code.expectHighlight(linesOf("first", 2, 3));
  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("second", 2, 4));
  await code.press("Alt+ArrowLeft");
  await code.expectHighlight(linesOf("first", 2, 3));
});

test("two traces in one folder keep their versions of a file, also once one is pinned", async ({
  code,
  project,
}) => {
  project.write("both.ts", source("older"));
  await project.trace("one", [highlight("e1", "both.ts", 4, 6)], ".debrief/replay/flat-one.jsonl");
  project.write("both.ts", source("newer"));
  await project.trace("two", [highlight("e1", "both.ts", 4, 7)], ".debrief/replay/flat-two.jsonl");
  const commit = project.commit();

  await code.trace("flat-one").click();
  await code.expectHighlight(linesOf("older", 4, 6));
  await code.trace("flat-two").click();
  await code.expectHighlight(linesOf("newer", 4, 7));

  await code.timeline.getByRole("button", { name: "Pin to commit…" }).click();
  await code.expectHighlight(linesOf("newer", 4, 7), "debrief-git");
  await expect(code.status).toHaveText(`Debrief: Pinned (${commit})`);
  await expect(code.status).toHaveAttribute("aria-label", new RegExp(`from git commit ${commit}`));
  await expect(code.card).toContainText(`Pinned (${commit})`);

  await code.trace("flat-one").click();
  await code.expectHighlight(linesOf("older", 4, 6));
  await expect(code.status).toHaveText("Debrief: Snapshot");
});

test("a missing commit is said at the code, with or without a snapshot", async ({
  code,
  project,
}) => {
  project.write("lost.ts", source("seen"));
  await project.trace("lost", [
    { commitSha: "0123456789abcdef0123456789abcdef01234567" },
    highlight("e1", "lost.ts", 2, 3),
    highlight("e2", "unsaved.ts", 2, 3),
  ]);
  project.write("lost.ts", source("later"));
  project.write("unsaved.ts", source("working"));

  await code.openTrace("lost");
  await code.expectHighlight(linesOf("seen", 2, 3));
  await expect(code.card).toContainText("Note: The pinned commit 0123456");
  await expect(code.card).not.toContainText("Warning");
  await expect(code.status).toHaveText("Debrief: Snapshot");

  await code.press("Alt+ArrowRight");
  await code.expectHighlight(["const working2 = 0;", "const working3 = 0;"], "file");
  await expect(code.card).toContainText(MISSING);
  await expect(code.status).toHaveText("Debrief: Workspace · missing");
  await expect(code.timeline.locator(".banner")).toBeHidden();
});

test("a diff step keeps its two sides after more commits", async ({ code, project }) => {
  const version = (name) => {
    project.write("diffed.ts", source(name, 2));
    project.commit();
  };
  version("before");
  version("after");
  const diffRef = { left: "git:HEAD~1:diffed.ts", right: "workspace:diffed.ts" };
  await project.trace("diffed", [
    { id: "e1", type: "showDiff", narration: "Renamed.", metadata: { diffRef } },
  ]);
  version("third");
  version("fourth");

  await code.openTrace("diffed");
  await expect
    .poll(async () => (await code.editors()).map(({ lines }) => lines))
    .toEqual([linesOf("before", 1, 2), linesOf("after", 1, 2)]);
  await expect(code.card).toContainText("Renamed.");
});

test("a range past the end and an absent file each name their cause", async ({ code, project }) => {
  project.write("short.ts", source("short", 5));
  await project.trace("faulty", [
    highlight("e1", "short.ts", 40, 42),
    highlight("e2", "short.ts", 4, 9),
    highlight("e3", "nowhere.ts", 1, 2),
    "{ not json }",
  ]);

  await code.openTrace("faulty");
  await expect(code.card).toContainText(/Warning.*past the end/s);
  await expect(code.status).toHaveText("Debrief: Snapshot · suspect");
  await code.expectHighlight([]);
  await expect(code.timeline.locator(".banner")).toBeHidden();
  await expect(code.timeline.locator(".overview .warning")).toContainText("faulty.jsonl:4");
  await expect(code.step("Title e2")).toContainText("suspect");
  await expect(code.step("Title e3")).toContainText("missing");

  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("short", 4, 5));

  await code.press("Alt+ArrowRight");
  await expect(code.card).toContainText("nowhere.ts does not exist");
  await expect(code.status).toHaveText("Debrief: Workspace · missing");
  await code.expectHighlight([], "debrief-note");
});

test("odd characters move no highlight", async ({ code, project }) => {
  const path = "odd dir/字 #1%.ts";
  project.write(path, "\ufeffone\rstill one\u2028too\r\ntwo\r\nthree\r\n");
  await project.trace("odd", [highlight("e1", path, 2, 2)]);
  await code.openTrace("odd");
  await code.expectHighlight(["two"]);
});

test("reading goes on when the daemon is stopped or killed", async ({ code, project }) => {
  project.write("again.ts", source("seen"));
  await project.trace("again", [
    highlight("e1", "again.ts", 1, 2),
    highlight("e2", "again.ts", 5, 6),
  ]);
  project.write("again.ts", source("later"));
  await code.openTrace("again");
  await code.expectHighlight(linesOf("seen", 1, 2));

  project.ctl("daemon", "stop");
  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("seen", 5, 6));

  // With no word from the reader, the window reconnects and hears of changes again.
  process.kill(project.ctl("daemon", "status").pid, "SIGKILL");
  await project.append("again", [highlight("e3", "again.ts", 8, 8)]);
  await expect(code.place).toHaveText("2/3");
  await project.append("again", [highlight("e4", "again.ts", 9, 9)]);
  await expect(code.place).toHaveText("2/4");
  await code.expectHighlight(linesOf("seen", 5, 6));
});
