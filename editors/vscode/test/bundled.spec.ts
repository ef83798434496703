// The package that has both programs inside, on a machine that has no other Debrief.

import { execFileSync } from "node:child_process";
import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "@playwright/test";
import { Server } from "./support/server";
import { Workbench } from "./support/workbench";
import { BIN, World } from "./support/world";

test("installing the package is all the set-up, through to init and a turn", async ({
  browser,
}, info) => {
  const world = new World([]);
  const [vsix, links] = [join(world.root, "bundled.vsix"), join(world.env.DEBRIEF_HOME, "bin")];
  const bundle = resolve(__dirname, "../scripts/bundle.mjs");
  world.run(world.root, "node", bundle, `linux-${process.arch}`, BIN, vsix);
  expect(() => world.run(world.root, "sh", "-c", "command -v debriefctl")).toThrow();
  mkdirSync(join(world.home, ".claude"));
  const project = world.project("project");
  const server = new Server(world, vsix);
  await server.start();
  try {
    const code = await Workbench.open(browser, `${server.url}?folder=${project.dir}`);
    await code.showSidebar();
    await code.page.getByRole("button", { name: "Set Up Agents" }).click();
    const terminal = code.page.locator(".terminal-wrapper.active .xterm-rows");
    await expect(terminal).toContainText("Set up Claude Code?");
    // The machine that runs this may have other agents on its PATH.
    await expect(async () => {
      if ((await terminal.innerText()).trim().endsWith("[n]o:"))
        await code.page.keyboard.press("Enter");
      await expect(terminal).toContainText("When an agent has worked", { timeout: 1_000 });
    }).toPass({ timeout: 30_000 });
    await code.page.screenshot({ path: info.outputPath("init.png") });
    project.commit();

    const { hooks } = JSON.parse(project.read(".claude/settings.json"));
    const input = JSON.stringify({ session_id: "s", cwd: project.dir, prompt: "Add a file" });
    const runHook = (event) =>
      execFileSync("sh", ["-c", hooks[event][0].hooks[0].command], {
        cwd: project.dir,
        env: world.env,
        input,
      });
    runHook("UserPromptSubmit");
    project.write("new.txt", "New\n");
    runHook("Stop");
    await code.run("Terminal: Create New Terminal");
    await expect(terminal).toContainText(/[$#] *$/);
    await code.page.keyboard.type("debriefctl turns\n");
    await expect(terminal).toContainText(/claude.*Add a file.*new\.txt/s);

    // An update of the extension leaves the links leading to a folder that is gone.
    const program = readlinkSync(join(links, "debriefctl"));
    rmSync(join(links, "debriefctl"));
    symlinkSync("/absent/debriefctl", join(links, "debriefctl"));
    await code.page.reload();
    await expect(() => expect(readlinkSync(join(links, "debriefctl"))).toBe(program)).toPass({
      timeout: 30_000,
    });
    await code.page.close();
  } finally {
    await server.stop();
    world.end();
  }
});
