// Notifications and dialogs. VS Code reads links and icons in their text, so it is escaped here.

import * as vscode from "vscode";
import { explain } from "./daemon/failure";

type Choice = Thenable<string | undefined>;

export function inform(message: string, ...actions: string[]): Choice {
  return vscode.window.showInformationMessage(escapeMarkup(message), ...actions);
}

export function warn(message: string, ...actions: string[]): Choice {
  return vscode.window.showWarningMessage(escapeMarkup(message), ...actions);
}

export function fail(error: unknown, ...actions: string[]): Choice {
  return vscode.window.showErrorMessage(escapeMarkup(`Debrief: ${explain(error)}`), ...actions);
}

/** A modal question, to which VS Code adds Cancel. */
export function ask(message: string, detail: string, ...actions: string[]): Choice {
  const options = { modal: true, detail: escapeMarkup(detail) };
  return vscode.window.showWarningMessage(escapeMarkup(message), options, ...actions);
}

/** Runs work that nothing waits for, and reports its failure. */
export function reporting(work: Thenable<unknown>): void {
  work.then(undefined, (error: unknown) => void fail(error));
}

/** Breaks `[label](command:…)` and `$(icon)` with a zero-width space. */
export function escapeMarkup(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
