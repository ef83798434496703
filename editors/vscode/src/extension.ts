// Puts the parts together. Every rule about traces is the daemon's; these only present its answers.

import * as vscode from "vscode";
import { offerPrograms } from "./actions/agents";
import { hasClash, reportClash } from "./clash";
import { registerCommands } from "./commands";
import { setContext } from "./context";
import { DaemonClient, setDaemonState } from "./daemon/client";
import { Documents } from "./editor/documents";
import { EditorDisplay } from "./editor/display";
import { showStatus } from "./editor/status";
import { followSources, keepPlace } from "./player/follow";
import { Playback } from "./player/playback";
import { Player } from "./player/player";
import { CodeViewLoader } from "./player/code-view";
import { Replays } from "./replay/replays";
import { ReviewPages } from "./review/pages";
import { Reviews } from "./review/reviews";
import { showReviewStatus } from "./review/status";
import * as settings from "./settings";
import { TimelineView } from "./timeline/view";
import { announceNewTraces } from "./traces/announce";
import { TraceList } from "./traces/list";
import { showTraces } from "./traces/tree";

export function activate(context: vscode.ExtensionContext): void {
  const { subscriptions, extensionUri, workspaceState } = context;
  if (hasClash()) {
    setDaemonState("clash");
    const treeDataProvider = { getChildren: () => [], getTreeItem: (item: never) => item };
    subscriptions.push(vscode.window.createTreeView("debrief.traces", { treeDataProvider }));
    void reportClash();
    return;
  }

  const daemon = new DaemonClient();
  const traceList = new TraceList(daemon);
  const documents = new Documents();
  const display = new EditorDisplay(extensionUri);
  const player = new Player(daemon, new CodeViewLoader(daemon, documents), display);
  const playback = new Playback(player);
  const reviews = new Reviews(daemon, traceList, player);
  const reviewPages = new ReviewPages();
  const timeline = new TimelineView(extensionUri, daemon, player, playback, display, reviews);
  const replays = new Replays(extensionUri, daemon, documents);
  const parts = {
    daemon,
    traceList,
    documents,
    display,
    player,
    playback,
    timeline,
    replays,
    reviews,
    reviewPages,
  };
  subscriptions.push(
    ...Object.values(parts),
    registerCommands(extensionUri, parts),
    showTraces(traceList),
    announceNewTraces(traceList, player),
    showStatus(player, playback),
    showReviewStatus(reviews),
    followSources(player),
    keepPlace(player, workspaceState),
    playback.onDidChange(() => display.point(playback.pointer)),
    settings.onDidChange("programPath", () => daemon.start()),
    vscode.extensions.onDidChange(() => {
      if (hasClash()) void reportClash();
    }),
  );
  setContext({ active: true });
  daemon.start();
  void offerPrograms(context.environmentVariableCollection);
}
