// The other extension named Debrief claims the same commands, keys and document schemes.

import * as vscode from "vscode";
import * as notices from "./notices";

const OTHER = "muath-zaher.debrief";

export function hasClash(): boolean {
  return vscode.extensions.getExtension(OTHER) !== undefined;
}

export async function reportClash(): Promise<void> {
  const message = `Two extensions named Debrief are enabled, and they clash: both serve the same commands and documents. Disable ${OTHER} and reload the window to use this one.`;
  if (await notices.warn(message, "Show Extension")) {
    await vscode.commands.executeCommand("workbench.extensions.search", `@installed ${OTHER}`);
  }
}
