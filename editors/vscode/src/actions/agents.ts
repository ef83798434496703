// Setting up agents, for a user who has never opened a terminal for Debrief.

import { delimiter } from "node:path";
import * as vscode from "vscode";
import { BUNDLED_FOLDER, findProgram, isBundled } from "../daemon/program";
import * as notices from "../notices";
import { openFolders } from "../traces/list";

/** Runs `init` as a task, whose terminal asks its questions and stays open afterwards. */
export async function setUpAgents(): Promise<void> {
  const [only, second] = openFolders();
  const folder = second ? await vscode.window.showWorkspaceFolderPick() : only;
  if (!only) void notices.inform("Open a folder to set up its agents.");
  if (!folder) return;
  const init = new vscode.ProcessExecution(await findProgram(), ["init"]);
  const task = new vscode.Task({ type: "process" }, folder, "Set up agents", "Debrief", init);
  task.presentationOptions = { focus: true, echo: false, showReuseMessage: false };
  await vscode.tasks.executeTask(task);
}

/** Lets the window's terminals, and the agents in them, run the programs of this package. */
export async function offerPrograms(
  variables: vscode.EnvironmentVariableCollection,
): Promise<void> {
  variables.persistent = false;
  if (await findProgram().then(isBundled, () => false)) {
    variables.append("PATH", `${delimiter}${BUNDLED_FOLDER}`);
  }
}
