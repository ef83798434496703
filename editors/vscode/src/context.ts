import * as vscode from "vscode";

const current = new Map<string, boolean>();

/** Sets the `debrief.*` keys that menus and key bindings in package.json test. */
export function setContext(keys: Record<string, boolean>): void {
  for (const [key, value] of Object.entries(keys)) {
    if (current.get(key) === value) continue;
    current.set(key, value);
    void vscode.commands.executeCommand("setContext", `debrief.${key}`, value);
  }
}
