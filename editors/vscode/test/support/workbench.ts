// A VS Code window, seen and worked as a user would.

import { randomUUID } from "node:crypto";
import { type Page, expect } from "@playwright/test";

export class Workbench {
  readonly status;
  readonly place;
  readonly remaining;
  readonly card;
  readonly dialog;
  readonly traces;
  readonly timeline;
  readonly panel;

  constructor(readonly page: Page) {
    this.status = page.locator('.statusbar-item[id$="debrief.source"]');
    this.place = page.locator('.statusbar-item[id$="debrief.place"]');
    this.remaining = page.locator('.statusbar-item[id$="debrief.review"]');
    this.card = page.locator(".editor-instance .review-widget:visible");
    this.dialog = page.locator(".monaco-dialog-box");
    this.traces = page.locator(".sidebar .customview-tree");
    this.timeline = this.webview('[src*="purpose=webviewView"]');
    this.panel = this.webview(':not([src*="purpose=webviewView"])');
  }

  static async open(browser, url) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.setDefaultTimeout(60_000);
    await page.goto(url);
    return new Workbench(page);
  }

  async showSidebar() {
    const tab = this.page.locator(".activitybar").getByRole("tab", { name: /^Debrief/ });
    if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
  }

  /** Types in the command palette, and gives the rows with that title. */
  async palette(title) {
    await this.leaveWebview();
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await expect(this.page.locator(".quick-input-list .monaco-list-row").first()).toBeVisible();
    return this.choice(title);
  }

  async run(title) {
    await (await this.palette(title)).first().click();
  }

  async offers(title) {
    const rows = await this.palette(title);
    const offered = (await rows.count()) > 0;
    await this.page.keyboard.press("Escape");
    return offered;
  }

  choice(text) {
    return this.page.locator(".quick-input-list .monaco-list-row:visible", { hasText: text });
  }

  async openTrace(name) {
    await this.run("Debrief: Open trace…");
    const input = this.page.getByPlaceholder("Newest first");
    await input.fill(name);
    await this.choice(name).first().click();
    await expect(this.page.locator(".pane-header", { hasText: "Timeline" })).toContainText(name);
  }

  /** What the list of traces says of one. Its row in the tree may be scrolled out of the page. */
  async listed(name) {
    await this.run("Debrief: Open trace…");
    const input = this.page.getByPlaceholder("Newest first");
    await input.fill(name);
    const text = await this.choice(name).first().textContent();
    await input.press("Escape");
    return text;
  }

  async press(key) {
    await this.leaveWebview();
    await this.page.keyboard.press(key);
  }

  /**
   * Replaces the user's settings, until the window's title shows that it has them. VS Code's
   * watcher can miss a write that closely follows another.
   */
  async useSettings(server, settings) {
    await expect(async () => {
      const title = randomUUID();
      server.settings({ ...settings, "window.title": title });
      await expect(this.page).toHaveTitle(new RegExp(title), { timeout: 5_000 });
    }).toPass({ timeout: 45_000 });
  }

  toast(text) {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  trace(name) {
    return this.traces.getByRole("treeitem", { name: new RegExp(`^${name},`) });
  }

  step(title) {
    return this.timeline.locator(".step", { has: this.timeline.getByText(title, { exact: true }) });
  }

  /** The text under the highlight, read off the screen. */
  async expectHighlight(lines, scheme = "debrief-snapshot") {
    await expect
      .poll(async () => (await this.editors()).map(({ scheme, marked }) => ({ scheme, marked })))
      .toEqual([{ scheme, marked: lines }]);
  }

  /** What each visible editor shows, from left to right. */
  editors() {
    return this.page
      .locator(".editor-instance .monaco-editor[data-uri]:visible")
      .evaluateAll((editors) =>
        editors.map((editor) => {
          const rows = [...editor.querySelectorAll(".view-lines:not(.line-delete) > .view-line")]
            // The card holds an editor of its own.
            .filter((row) => row.closest(".monaco-editor") === editor)
            .map((row) => ({
              top: parseFloat(row.style.top),
              text: row.textContent.replaceAll("\u00a0", " "),
            }))
            .sort((one, other) => one.top - other.top);
          const marks = [
            ...editor.querySelectorAll(".view-overlays [class*=TextEditorDecorationType]"),
          ];
          const under = (hasEdge) => {
            const tops = marks
              .filter((mark) => (getComputedStyle(mark).borderLeftStyle === "solid") === hasEdge)
              .map((mark) => parseFloat(mark.parentElement.style.top));
            return rows.filter(({ top }) => tops.includes(top)).map(({ text }) => text);
          };
          return {
            scheme: editor.dataset.uri.split(":")[0].replace("vscode-remote", "file"),
            lines: rows.map(({ text }) => text).filter(Boolean),
            marked: under(true),
            pointed: under(false),
          };
        }),
      );
  }

  /** The words that are drawn after the ends of lines. */
  labels() {
    return this.page
      .locator(".editor-instance .view-line [class*=TextEditorDecorationType]")
      .evaluateAll((marks) =>
        marks.map((mark) => getComputedStyle(mark, "::after").content.slice(1, -1)),
      );
  }

  /** What a reload would keep. In a browser, VS Code saves it every few seconds. */
  savedState() {
    return this.page.evaluate(async () => {
      const done = (request) =>
        new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      let state = "";
      for (const { name } of await indexedDB.databases()) {
        if (!name.startsWith("vscode-web-state-db")) continue;
        const database = await done(indexedDB.open(name));
        state += await done(database.transaction("ItemTable").objectStore("ItemTable").getAll());
        database.close();
      }
      return state;
    });
  }

  private async leaveWebview() {
    // A click could land on an item that comes and goes, such as a language server's progress.
    await this.page.locator(".part.statusbar").focus();
  }

  private webview(which) {
    return this.page.frameLocator(`iframe.webview${which}`).frameLocator("#active-frame");
  }
}
