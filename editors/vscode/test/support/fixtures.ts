// A window is slow to load, so tests share one, each with its own traces and sources.

import { test as base, expect } from "@playwright/test";
import { Server } from "./server";
import { Workbench } from "./workbench";
import { type Project, World } from "./world";

export { expect };

interface Shared {
  world: World;
  server: Server;
  project: Project;
  window: Workbench;
}

const shared = { scope: "worker", timeout: 240_000 } as const;

export const test = base.extend<{ code: Workbench }, Shared>({
  world: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads dependencies from the pattern.
    async ({}, use) => {
      const world = new World();
      await use(world);
      world.end();
    },
    shared,
  ],
  server: [
    async ({ world }, use) => {
      const server = new Server(world);
      await server.start();
      await use(server);
      await server.stop();
    },
    shared,
  ],
  project: [({ world }, use) => use(world.project("project")), shared],
  window: [
    async ({ browser, server, project }, use) => {
      const window = await Workbench.open(browser, `${server.url}?folder=${project.dir}`);
      await window.showSidebar();
      // By now the extension alone has found the programs and started the daemon.
      await expect(window.page.getByText("No traces yet.")).toBeVisible();
      await expect.poll(() => project.ctl("status").workspace.watching).toBe("events");
      await use(window);
    },
    shared,
  ],
  code: async ({ window, server }, use, info) => {
    await use(window);
    if (info.status !== info.expectedStatus) {
      await window.page.screenshot({ path: info.outputPath("window.png") });
      return;
    }
    await window.useSettings(server, {});
    await window.run("Notifications: Clear All Notifications");
  },
});
