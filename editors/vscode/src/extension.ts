// Puts the parts together. Every rule about traces is the daemon's; these only present its answers.

import * as vscode from "vscode";
import { hasClash, reportClash } from "./clash";
import { registerCommands } from "./commands";
import { setContext } from "./context";
import { Link, setLinkState } from "./daemon/link";
import { Documents } from "./editor/documents";
import { Stage } from "./editor/stage";
import { showStatus } from "./editor/status";
import { followSources, keepPlace } from "./player/follow";
import { Playback } from "./player/playback";
import { Player } from "./player/player";
import { Scenes } from "./player/scene";
import { Replays } from "./replay/replays";
import * as settings from "./settings";
import { TimelineView } from "./timeline/view";
import { announceArrivals } from "./traces/arrivals";
import { Library } from "./traces/library";
import { showTraces } from "./traces/tree";

export function activate(context: vscode.ExtensionContext): void {
  const { subscriptions, extensionUri, workspaceState } = context;
  if (hasClash()) {
    setLinkState("clash");
    const treeDataProvider = { getChildren: () => [], getTreeItem: (item: never) => item };
    subscriptions.push(vscode.window.createTreeView("debrief.traces", { treeDataProvider }));
    void reportClash();
    return;
  }

  const link = new Link();
  const library = new Library(link);
  const documents = new Documents();
  const stage = new Stage(extensionUri);
  const player = new Player(link, new Scenes(link, documents), stage);
  const playback = new Playback(player);
  const timeline = new TimelineView(extensionUri, link, player, playback, stage);
  const replays = new Replays(extensionUri, link, documents);
  const parts = { link, library, documents, stage, player, playback, timeline, replays };
  subscriptions.push(
    ...Object.values(parts),
    registerCommands(parts),
    showTraces(library),
    announceArrivals(library, player),
    showStatus(player, playback),
    followSources(player),
    keepPlace(player, workspaceState),
    playback.onDidChange(() => stage.point(playback.pointer)),
    settings.onDidChange("programPath", () => link.start()),
    vscode.extensions.onDidChange(() => {
      if (hasClash()) void reportClash();
    }),
  );
  setContext({ active: true });
  link.start();
}
