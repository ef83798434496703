import * as vscode from "vscode";

export function askForRevision(title: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({ title, prompt: "A commit, branch or tag", value: "HEAD~1" });
}
