// The status bar, and the context keys that decide which actions are offered.

import * as vscode from "vscode";
import { setContext } from "../context";
import * as notices from "../notices";
import type { Playback } from "../player/playback";
import type { PlayerState, Player } from "../player/player";
import type { Offers } from "../timeline/messages";
import { shortCommit, traceState } from "../words";

export function showStatus(player: Player, playback: Playback): vscode.Disposable {
  const source = statusItem("source", "Debrief: source", "debrief.toggleSourceMode", 2);
  const place = statusItem("place", "Debrief: step", "debrief.togglePlayPause", 1);

  function update(): void {
    const { now } = player;
    setContext({ traceOpen: now !== undefined, ...offers(now) });
    if (!now) {
      source.hide();
      place.hide();
      return;
    }
    const { label, tooltip } = describe(now, player.mode === "workspace");
    const badge = now.codeView?.badge;
    const loud = Boolean(now.failure) || badge?.loud;
    const other = isOnWorkspace(player) ? "authored" : "workspace";
    source.text = `${loud ? "$(warning) " : ""}Debrief: ${label}`;
    const { warnings = [], notes = [] } = badge ?? {};
    source.tooltip = [tooltip, ...warnings, ...notes, `Click for the ${other} version.`]
      .filter(Boolean)
      .map(notices.escapeMarkup)
      .join("\n");
    source.backgroundColor = loud
      ? new vscode.ThemeColor("statusBarItem.warningBackground")
      : undefined;
    const [icon, verb] = playback.playing ? ["debug-pause", "Pause"] : ["play", "Play"];
    const number = now.step ? now.stops.indexOf(now.step) + 1 : 0;
    place.text = `$(${icon}) ${number}/${now.stops.length}`;
    place.tooltip = `${verb} ${now.trace.info.name}`;
    source.show();
    place.show();
  }

  const listeners = [player.onDidChange(update), playback.onDidChange(update)];
  return vscode.Disposable.from(source, place, ...listeners);
}

export function isOnWorkspace({ mode, now }: Player): boolean {
  return mode === "workspace" || now?.codeView?.view === "workspace";
}

export function offers(playerState: PlayerState | undefined): Offers {
  const view = playerState?.codeView?.view;
  const confidence = playerState?.step?.state?.confidence;
  const hasAuthored = view !== undefined && view !== "diffStep" && confidence !== "missing";
  return {
    showsCode: view !== undefined,
    offersAuthored: view === "workspace" || view === "comparison",
    offersWorkspace: hasAuthored && view !== "workspace",
    offersDiff: hasAuthored && view !== "comparison" && !playerState?.step?.state?.partial,
    inDoubt: confidence === "suspect" || confidence === "missing",
    pinned: playerState?.trace.info.state === "pinned",
  };
}

/** Speaks of this step; of the trace only where the step shows no code. */
function describe(
  { codeView, trace, failure }: PlayerState,
  workspaceMode: boolean,
): { label: string; tooltip: string } {
  if (failure) return { label: "Unavailable", tooltip: failure };
  const source = codeView?.source ?? (workspaceMode ? "workspace" : undefined);
  const commit = codeView ? codeView.commit : trace.info.commit;
  const partial = codeView?.document.gaps !== undefined;
  const label = codeView?.origin ?? (workspaceMode ? "Workspace" : traceState(trace.info));
  const confidence = codeView?.badge.confidence;
  if (confidence === "suspect" || confidence === "missing") {
    return { label: `${label} · ${confidence}`, tooltip: "" };
  }
  if (source === "workspace") {
    return { label, tooltip: "Showing the working file, which may not match highlights." };
  }
  if (partial) return { label, tooltip: "" };
  if (commit && (source ? source === "git" : trace.info.state !== "snapshot")) {
    const tooltip = `Replaying from git commit ${shortCommit(commit)} (shareable/reproducible).`;
    return { label, tooltip };
  }
  return { label, tooltip: "Replaying a saved copy so highlights never drift." };
}

export function statusItem(
  id: string,
  name: string,
  command: string,
  priority: number,
): vscode.StatusBarItem {
  const made = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  made.name = name;
  made.command = command;
  return made;
}
