// The extension's side of the "Replayed prompt" view.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { DaemonClient } from "../daemon/client";
import type { Documents } from "../editor/documents";
import * as notices from "../notices";
import { loadPage } from "../page";
import type * as wire from "../protocol";
import type { Draft, FromReplay, ToReplay } from "./messages";

/** How many bubbles are shown at first, and how many more each time the reader asks. */
export const PAGE = 30;

export class ReplayPanel implements vscode.Disposable {
  readonly panel: vscode.WebviewPanel;
  private limit = PAGE;

  constructor(
    extension: vscode.Uri,
    private readonly daemon: DaemonClient,
    private readonly documents: Documents,
    private timeline: wire.Timeline,
    /** By fork. They outlast the tab, but are never stored. */
    private readonly drafts: Map<string, Draft[]>,
  ) {
    this.panel = vscode.window.createWebviewPanel(
      "debrief.replay",
      `${timeline.label}: ${basename(timeline.file)}`,
      vscode.ViewColumn.Active,
      { enableFindWidget: true, retainContextWhenHidden: true },
    );
    this.panel.iconPath = vscode.Uri.joinPath(extension, "media/debrief.svg");
    this.panel.webview.onDidReceiveMessage((message: FromReplay) =>
      notices.reporting(this.receive(message)),
    );
    loadPage(this.panel.webview, extension, "replay");
  }

  show(timeline: wire.Timeline): void {
    this.timeline = timeline;
    this.send({ type: "timeline", timeline });
  }

  dispose(): void {
    this.panel.dispose();
  }

  private send(message: ToReplay): void {
    void this.panel.webview.postMessage(message);
  }

  private async receive(message: FromReplay): Promise<void> {
    if (message.type === "earlier") this.limit += PAGE;
    const request = { fork: this.timeline.id, page: { limit: this.limit } };
    switch (message.type) {
      case "ready":
        this.show(this.timeline);
        this.send({ type: "drafts", drafts: this.drafts.get(this.timeline.id) ?? [] });
        break;
      case "drafts":
        this.drafts.set(this.timeline.id, message.drafts);
        break;
      case "earlier":
        this.show(await this.daemon.read("replay.show", request));
        break;
      case "undo":
        this.show(await this.daemon.call("replay.undo", request));
        break;
      case "diff":
        await this.diff(message.section);
        break;
      case "edit":
        try {
          const { version } = this.timeline;
          this.show(
            await this.daemon.call("replay.edit", { ...request, ...message.edit, version }),
          );
          if (!message.edit.action) this.send({ type: "saved", section: message.edit.section });
        } catch (error) {
          // If the fork was edited elsewhere, the reader sees that before saving again.
          void notices.fail(error);
          this.show(await this.daemon.read("replay.show", request));
        }
    }
  }

  private async diff(section: string): Promise<void> {
    const fork = this.timeline.id;
    const { label, original, edited } = await this.daemon.read("replay.diff", { fork, section });
    const sides = [
      this.documents.note("original", original),
      this.documents.note("edited", edited),
    ];
    await vscode.commands.executeCommand("vscode.diff", ...sides, `${label} (Original ↔ Edited)`);
  }
}
