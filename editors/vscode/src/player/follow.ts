// Keeping the open trace true while its sources change and across reloads of the window.

import { posix } from "node:path";
import * as vscode from "vscode";
import type { TraceRef } from "../traces/list";
import type { Place, Player } from "./player";

const DEBOUNCE_MS = 300;
const PLACE = "place";

/** The daemon never watches sources, so it is asked again when VS Code sees one change. */
export function followSources(player: Player): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const refresh = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => void player.refresh(), DEBOUNCE_MS);
  };
  // A name stands for every file and folder so called: symlinks give one file several paths.
  let names = new Set<string>();
  let named: unknown;
  const touched = ({ path }: vscode.Uri): void => {
    const trace = player.now?.trace;
    if (trace !== named) names = new Set(trace?.steps.flatMap((s) => s.path?.split("/") ?? []));
    named = trace;
    if (names.has(posix.basename(path))) refresh();
  };
  const files = vscode.workspace.createFileSystemWatcher("**");
  return vscode.Disposable.from(
    files,
    files.onDidCreate(touched),
    files.onDidChange(touched),
    files.onDidDelete(touched),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.uri.toString() === player.now?.codeView?.document.uri.toString()) refresh();
    }),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused) refresh();
    }),
    new vscode.Disposable(() => clearTimeout(timer)),
  );
}

/** Reopens the trace that this window last had open, without taking over the editor. */
export function keepPlace(player: Player, memory: vscode.Memento): vscode.Disposable {
  const place = memory.get<Place & { ref: TraceRef }>(PLACE);
  if (place) {
    // A trace that has gone since is no fault.
    player.open(place.ref, { place, reveal: false }).catch(() => undefined);
  }
  return player.onDidChange(() => {
    const { ref, step } = player.now ?? {};
    void memory.update(PLACE, ref && { ref, identity: step?.identity, index: step?.index });
  });
}
