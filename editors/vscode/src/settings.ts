import * as vscode from "vscode";
import type * as wire from "./protocol";

export function sourceMode(): wire.Mode {
  return all().get("replaySourceMode") === "workspace" ? "workspace" : "authored";
}

export function warnOnWorkspaceMode(): boolean {
  return all().get("warnOnWorkspaceMode", true);
}

export function notifyOnNewTrace(): boolean {
  return all().get("notifyOnNewTrace", true);
}

export function programPath(): string {
  const path = usersOwn("programPath");
  return typeof path === "string" ? path.trim() : "";
}

/** The program and its arguments, or nothing. */
export function speechCommand(): string[] {
  const command = usersOwn("speechCommand") ?? [];
  if (Array.isArray(command) && command.every((word) => typeof word === "string")) return command;
  throw new Error('debrief.speechCommand must be a list of words, such as ["say"].');
}

export function onDidChange(name: string, listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration(`debrief.${name}`)) listener();
  });
}

/** A repository's settings must never name a program. */
function usersOwn(name: string): unknown {
  return all().inspect(name)?.globalValue;
}

function all(): vscode.WorkspaceConfiguration {
  return vscode.workspace.getConfiguration("debrief");
}
