// The commands that package.json contributes.

import { dirname } from "node:path";
import * as vscode from "vscode";
import { setUpAgents } from "./actions/agents";
import { deleteTrace, openAsText } from "./actions/file";
import { rebind } from "./actions/rebind";
import type { DaemonClient } from "./daemon/client";
import type { Documents } from "./editor/documents";
import { isOnWorkspace } from "./editor/status";
import * as notices from "./notices";
import { pin, unpin } from "./pin/pin";
import type { Playback } from "./player/playback";
import type { Player } from "./player/player";
import type { Replays } from "./replay/replays";
import type { ReviewPages } from "./review/pages";
import type { Reviews } from "./review/reviews";
import { SPEEDS } from "./timeline/messages";
import type { TimelineView } from "./timeline/view";
import { chooseTrace } from "./traces/choose";
import type { TraceList, TraceRef } from "./traces/list";
import { TraceItem } from "./traces/tree";

interface Parts {
  daemon: DaemonClient;
  traceList: TraceList;
  documents: Documents;
  player: Player;
  playback: Playback;
  timeline: TimelineView;
  replays: Replays;
  reviews: Reviews;
  reviewPages: ReviewPages;
}

type Command = (argument: unknown) => Promise<unknown>;

export function registerCommands(extension: vscode.Uri, parts: Parts): vscode.Disposable {
  const registered = Object.entries(commands(extension, parts)).map(([name, run]) =>
    vscode.commands.registerCommand(`debrief.${name}`, (argument: unknown) =>
      // VS Code's own report of a failed command would turn its text into links.
      run(argument).catch((error: unknown) => void notices.fail(error)),
    ),
  );
  return vscode.Disposable.from(...registered);
}

function commands(extension: vscode.Uri, parts: Parts): Record<string, Command> {
  const { daemon, traceList, documents, player, playback, timeline, replays } = parts;
  const { reviews, reviewPages } = parts;

  /** For the trace that was clicked, or else the open one, or else one that the user picks. */
  const onTrace =
    (title: string, action: (ref: TraceRef) => Promise<void>): Command =>
    async (clicked) => {
      const ref = clicked instanceof TraceItem ? clicked.ref : player.now?.ref;
      const chosen = ref ?? (await chooseTrace(traceList, title));
      if (chosen) await action(chosen);
    };

  /** Shows the step another way, and stays there. From one without code, goes to the next with. */
  const showView = async (view: "workspace" | "comparison"): Promise<void> => {
    playback.pause();
    const { stops = [], step } = player.now ?? {};
    const next = stops.find(({ index, state }) => state && index >= (step?.index ?? 0));
    if (next && next !== step) void player.goTo(next.index);
    await player.showView(view);
  };

  return {
    openTrace: async (clicked) => {
      const ref =
        clicked instanceof TraceItem ? clicked.ref : await chooseTrace(traceList, "Open trace");
      if (ref) await player.open(ref);
    },
    playFile: async (file) => {
      if (!(file instanceof vscode.Uri)) return;
      await player.open({ workspace: dirname(file.fsPath), trace: file.fsPath });
    },
    closeTrace: () => player.close(),
    refresh: () => {
      replays.offer();
      return Promise.all([traceList.reload(), player.refresh(), reviews.refresh()]);
    },
    nextStep: () => player.move(1),
    previousStep: () => player.move(-1),
    togglePlayPause: () => playback.toggle(),
    setSpeed: async () => {
      const speeds = SPEEDS.map((speed) => ({ label: `${speed}×`, speed }));
      const placeHolder = `Now ${playback.speed}×`;
      const choice = await vscode.window.showQuickPick(speeds, { title: "Speed", placeHolder });
      if (choice) playback.setSpeed(choice.speed);
    },
    toggleSourceMode: () => player.setMode(isOnWorkspace(player) ? "authored" : "workspace"),
    openAuthoredVersion: () => player.setMode("authored"),
    openWorkspaceVersion: () => showView("workspace"),
    showDiff: () => showView("comparison"),
    comment: () => {
      playback.pause();
      return timeline.compose();
    },
    openReview: async () => {
      await traceList.reload();
      const workspace = reviews.workspace();
      if (workspace) await reviewPages.open(workspace);
      else void notices.inform("Open a folder to review its change.");
    },
    sendComments: async () => {
      void notices.inform((await reviews.send()) ?? "No comment is waiting to be sent.");
    },
    rebind: () => {
      playback.pause();
      return rebind(daemon, player, documents);
    },
    pinTraceToCommit: onTrace("Pin to commit", (ref) => pin(extension, daemon, ref)),
    unpinTrace: onTrace("Unpin", (ref) => unpin(daemon, ref)),
    deleteTrace: onTrace("Delete trace", (ref) => deleteTrace(daemon, player, ref)),
    openTraceAsText: onTrace("Open trace file", openAsText),
    setUpAgents,
    replayPrompt: () => replays.replay(),
    replayTracePrompt: onTrace("Replay prompt", (ref) => replays.replayTrace(ref)),
  };
}
