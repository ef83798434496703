// Threads, the review's progress, and its page, in a repository of their own.

import { expect, test as base } from "./support/fixtures";
import { Workbench } from "./support/workbench";
import { type Project, highlight, source } from "./support/world";

const test = base.extend<object, { reviewed: { code: Workbench; project: Project } }>({
  reviewed: [
    async ({ browser, server, world }, use) => {
      const project = world.project("reviewed");
      project.write("main.ts", source("old", 40));
      project.commit();
      project.git("switch", "-q", "-c", "work");
      const code = await Workbench.open(browser, `${server.url}?folder=${project.dir}`);
      await code.showSidebar();
      await expect(code.page.getByText("No traces yet.")).toBeVisible();
      await use({ code, project });
      await code.page.close();
    },
    { scope: "worker", timeout: 240_000 },
  ],
});
test.describe.configure({ mode: "serial" });

test("the status bar says how much is unread and unexplained", async ({ reviewed }) => {
  const { code, project } = reviewed;
  await expect(code.remaining).toBeHidden();
  project.write("added.ts", source("added", 10));
  await expect(code.remaining).toHaveText("10 lines unread · 10 unexplained");
  await project.trace("walk", [highlight("e1", "added.ts", 2, 4)]);
  await expect(code.remaining).toHaveText("10 lines unread · 7 unexplained");
  project.ctl("review", "mark", "--checkpoint", project.ctl("review").checkpoint);
  await expect(code.remaining).toHaveText("All read · 7 unexplained");
  await expect(code.timeline.locator(".remaining")).toHaveText("All read · 7 unexplained");
});

test("a step's thread grows as the agent answers, and takes a reply", async ({ reviewed }) => {
  const { code, project } = reviewed;
  await code.openTrace("walk");
  project.ctl("comment", "walk", "e1", "Retry less.");
  const thread = code.step("Title e1").locator(".thread");
  await expect(thread).toContainText("Retry less.");
  project.ctl("comment", "walk", "e1", "--reply", "3 or 4?");
  await expect(thread.locator(".comment.agent")).toHaveText("3 or 4?");
  await expect(code.card).toContainText(/Reviewer.*Retry less\..*Agent.*answered.*3 or 4\?/s);

  // The card's button answers too, and replaces nothing.
  await code.card.getByRole("button", { name: "Comment on step…" }).click();
  await code.timeline.getByLabel("Reply to “3 or 4?”").fill("Three.");
  await code.timeline.getByRole("button", { name: "Save" }).dblclick();
  await expect(thread.locator(".comment")).toHaveText(["Retry less.", "3 or 4?", "Three."]);
  await expect(thread.locator(".state")).toHaveText("draft");
  await code.timeline.getByRole("button", { name: "Send 1 comment" }).click();
  await expect(thread.locator(".state")).toHaveText("queued");
  const { comments } = project.ctl("review", "wait", "--timeout", "30");
  expect(comments[0].messages.at(-1)).toMatchObject({ author: "reviewer", text: "Three." });
  await expect(thread.locator(".state")).toHaveText("delivered");

  await thread.getByRole("button", { name: "Mark done" }).click();
  await expect(thread.locator(".state")).toHaveText("done");
  await expect(code.card).not.toContainText("Three.");
});

test("a comment whose step is dropped is still counted and shown", async ({ reviewed }) => {
  const { code, project } = reviewed;
  const kept = highlight("e1", "added.ts", 1, 1);
  await project.trace("dropped", [kept, highlight("e2", "added.ts", 8, 9)]);
  project.ctl("comment", "dropped", "e2", "Keep this.");
  await code.openTrace("dropped");
  await project.trace("dropped", [kept]);
  await expect(code.place).toHaveText("1/1");
  await code.timeline.getByText("1 other open comment").click();
  await expect(code.timeline.locator(".review .thread")).toContainText(/Title e2.*Keep this\./s);
  expect(await code.listed("dropped")).toContain("1 comment");
});

test("a thread on lines needs no trace, and shows the code then and now", async ({ reviewed }) => {
  const { code, project } = reviewed;
  await code.run("Debrief: Close trace");
  project.ctl("review");
  const markup = "<img src=x>[run](command:workbench.action.showCommands)";
  const { thread: id } = project.ctl("review", "comment", "main.ts:20", `Rename. ${markup}`);
  project.ctl("review", "send");
  const thread = code.timeline.locator(".thread", { hasText: "main.ts:20" });
  await expect(thread.locator("pre")).toHaveText(["const old20 = 0;"]);
  project.write("main.ts", source("old", 40).replace("old20", "named"));
  project.ctl("review", "reply", id, "--as=agent", "Renamed.");
  await expect(thread.locator("pre")).toHaveText(["const old20 = 0;", "const named = 0;"]);
  await expect(thread.locator(".comment")).toHaveText([`Rename. ${markup}`, "Renamed."]);
  await expect(code.timeline.locator("a, img")).toHaveCount(0);
});

test("the review's page opens through the window's forwarded port", async ({ reviewed }) => {
  const { code, project } = reviewed;
  project.write("unseen.ts", source("unseen", 2));
  const opened = async (click) => {
    const [page] = await Promise.all([code.page.context().waitForEvent("page"), click()]);
    await expect(page.getByText("unseen2").first()).toBeVisible();
    const url = page.url();
    await page.close();
    return url;
  };
  const first = await opened(() => code.run("Debrief: Open review in the browser"));
  expect(first).toContain("/proxy/");
  // One server serves the window.
  expect(await opened(() => code.remaining.click())).toBe(first);
});
