// What needs a window of its own.

import { chmodSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "./support/fixtures";
import { Workbench } from "./support/workbench";
import { Project, highlight, linesOf, say, source, traceFile } from "./support/world";

test("a window finds a late install, refuses an old one, reads several folders, and keeps its place", async ({
  browser,
  server,
  world,
}) => {
  const [front, back] = [world.project("front"), world.project("back")];
  symlinkSync(back.dir, back.path("../linked"));
  const folders = [{ path: "front" }, { path: "linked" }];
  front.write("../both.code-workspace", JSON.stringify({ folders }));
  server.settings({ "debrief.programPath": `${world.root}/absent/debriefctl` });
  const code = await Workbench.open(
    browser,
    `${server.url}?workspace=${world.root}/both.code-workspace`,
  );
  await expect(code.toast("absent/debriefctl")).toContainText("cargo install");
  await code.showSidebar();
  await expect(code.page.getByText("Debrief is not installed on this machine.")).toBeVisible();

  const [old, greeting] = [
    front.path("../old"),
    { version: "0.1.2", socket: front.path("../socket") },
  ];
  front.write("../old", `#!/bin/sh\necho '${JSON.stringify(greeting)}'\n`);
  chmodSync(old, 0o755);
  await code.useSettings(server, { "debrief.programPath": old });
  await expect(code.toast("version 0.1.2 is installed")).toContainText("Upgrade Debrief.");

  await code.useSettings(server, {});
  await expect(code.traces.getByRole("treeitem")).toHaveText([/front/, /linked/]);
  for (const [project, version] of [
    [front, "front"],
    [back, "back"],
  ]) {
    project.write("main.ts", source(version));
    await project.writeTrace(traceFile("same"), [
      highlight("e1", "main.ts", 2, 3),
      say("e2", "Next."),
      highlight("e3", "main.ts", 6, 6),
    ]);
  }
  await expect(code.trace("same")).toHaveCount(2);
  await code.trace("same").first().click();
  await code.expectHighlight(linesOf("front", 2, 3));
  await code.trace("same").last().click();
  await code.expectHighlight(linesOf("back", 2, 3));
  await code.run("Debrief: Open workspace version");
  await code.expectHighlight(linesOf("back", 2, 3), "file");
  await expect(code.page.locator(".editor-instance [data-uri$='/linked/main.ts']")).toBeVisible();

  // A step without code brings the timeline back, since nothing else tells it.
  await code.press("Control+b");
  await expect(code.traces).toBeHidden();
  await code.press("Alt+ArrowRight");
  await expect(code.step("Title e2").getByText("Next.")).toBeVisible();
  await code.press("Alt+ArrowRight");
  await code.expectHighlight(linesOf("back", 6, 6));

  back.write("main.ts", source("later"));
  await expect.poll(() => code.savedState()).toContain('"index":3');
  await code.page.reload();
  await expect(code.place).toHaveText("3/3");
  await code.step("Title e3").locator(".title").click();
  await code.expectHighlight(linesOf("back", 6, 6));
  await code.page.close();
});

test("a clash with the other Debrief extension is reported", async ({ browser, server, world }) => {
  const other = new Project(world, `${world.root}/other`);
  const manifest = {
    name: "debrief",
    publisher: "muath-zaher",
    version: "0.7.0",
    engines: { vscode: "^1.90.0" },
  };
  other.write("package.json", JSON.stringify({ ...manifest, files: ["package.json"] }));
  const vsce = resolve(__dirname, "../node_modules/.bin/vsce");
  const lenient = ["--no-dependencies", "--allow-missing-repository", "--skip-license"];
  world.run(other.dir, vsce, "package", ...lenient, "--out", "other.vsix");
  server.manage("--install-extension", other.path("other.vsix"));

  const code = await Workbench.open(browser, `${server.url}?folder=${other.dir}`);
  await expect(code.toast("they clash")).toContainText("muath-zaher.debrief");
  expect(await code.offers("Debrief: Open trace…")).toBe(false);
  await code.page.close();
});
