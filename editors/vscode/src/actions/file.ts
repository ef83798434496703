// Acting on a trace's file.

import * as vscode from "vscode";
import type { DaemonClient } from "../daemon/client";
import * as notices from "../notices";
import type { Player } from "../player/player";
import { type TraceRef, sameTrace } from "../traces/list";

export async function deleteTrace(
  daemon: DaemonClient,
  player: Player,
  ref: TraceRef,
): Promise<void> {
  const detail = `This deletes ${ref.trace} and the files that belong to it alone.`;
  if (await notices.ask("Delete this trace?", detail, "Delete")) {
    await daemon.call("trace.remove", ref);
    if (sameTrace(ref, player.now?.ref)) await player.close();
  }
}

export async function openAsText({ workspace, trace }: TraceRef, line = 1): Promise<void> {
  const file = vscode.Uri.joinPath(vscode.Uri.file(workspace), trace);
  const start = new vscode.Position(Math.max(line, 1) - 1, 0);
  await vscode.window.showTextDocument(file, { selection: new vscode.Range(start, start) });
}
