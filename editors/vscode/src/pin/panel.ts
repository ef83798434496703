// The extension's side of the page that asks before a pin. A dialog could not hold its text.

import * as vscode from "vscode";
import { loadPage } from "../page";
import type * as wire from "../protocol";
import type { FromPin, PinAnswer } from "./messages";

let openPanel: vscode.WebviewPanel | undefined;

/** Closing the page cancels, and so does asking again. */
export function askToPin(extension: vscode.Uri, preview: wire.PinPreview): Promise<PinAnswer> {
  openPanel?.dispose();
  const panel = vscode.window.createWebviewPanel(
    "debrief.pin",
    `Pin ${preview.name}`,
    vscode.ViewColumn.Beside,
    { enableFindWidget: true },
  );
  openPanel = panel;
  panel.iconPath = vscode.Uri.joinPath(extension, "media/debrief.svg");
  let answer: PinAnswer = "cancel";
  panel.webview.onDidReceiveMessage((message: FromPin) => {
    if (message.type === "ready") {
      void panel.webview.postMessage(preview);
      return;
    }
    answer = message.answer;
    panel.dispose();
  });
  loadPage(panel.webview, extension, "pin");
  return new Promise((resolve) => panel.onDidDispose(() => resolve(answer)));
}
