// Where the review of the present workspace stands: its progress, its threads and its last round.

import * as vscode from "vscode";
import type { DaemonClient } from "../daemon/client";
import { explain } from "../daemon/failure";
import type { Player } from "../player/player";
import type { ReviewState } from "../timeline/messages";
import type { TraceList } from "../traces/list";

/** The daemon never watches sources. While they keep changing, it is asked this often. */
const FILES_PAUSE_MS = 2000;

export class Reviews implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  now?: ReviewState;

  private stale = false;
  private reading?: Promise<void>;
  private timer?: NodeJS.Timeout;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly daemon: DaemonClient,
    private readonly traceList: TraceList,
    private readonly player: Player,
  ) {
    const ifElsewhere = (): void => {
      if (this.workspace() !== this.now?.workspace) void this.refresh();
    };
    const soon = (): void => {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        void this.refresh();
      }, FILES_PAUSE_MS);
    };
    const touched = (): void => {
      if (vscode.window.state.focused) soon();
    };
    const files = vscode.workspace.createFileSystemWatcher("**");
    this.listeners = vscode.Disposable.from(
      files,
      files.onDidCreate(touched),
      files.onDidChange(touched),
      files.onDidDelete(touched),
      vscode.window.onDidChangeWindowState(touched),
      vscode.window.onDidChangeActiveTextEditor(ifElsewhere),
      player.onDidChange(ifElsewhere),
      traceList.onDidChange(() => (this.now ? soon() : ifElsewhere())),
      daemon.onDidChangeReview(({ workspace }) => {
        if (workspace === this.workspace()) void this.refresh();
      }),
    );
  }

  /** The open trace's workspace, or else the active file's, or else the first. */
  workspace(): string | undefined {
    const active = vscode.window.activeTextEditor?.document.uri;
    const folder = active && vscode.workspace.getWorkspaceFolder(active);
    const { folders } = this.traceList;
    const holding = folders.find(({ name }) => name === folder?.name);
    const last = folders.find(({ root }) => root === this.now?.workspace);
    return this.player.now?.ref.workspace ?? (holding ?? last ?? folders[0])?.root;
  }

  /** One reading at a time, and one more if anything has happened since it began. */
  refresh(): Promise<void> {
    this.stale = true;
    return (this.reading ??= this.readUntilCurrent());
  }

  /** Hands the draft comments to the agent. */
  async send(): Promise<string | undefined> {
    const workspace = this.workspace();
    if (!workspace) return undefined;
    const round = await this.daemon.read("review.round", { workspace });
    if (round.drafts === 0) return undefined;
    return (await this.daemon.call("review.send", { workspace })).summary;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listeners.dispose();
  }

  private async readUntilCurrent(): Promise<void> {
    while (this.stale) {
      this.stale = false;
      const now = await this.read();
      if (JSON.stringify(now) === JSON.stringify(this.now)) continue;
      this.now = now;
      this.changed.fire();
    }
    this.reading = undefined;
  }

  private async read(): Promise<ReviewState | undefined> {
    const workspace = this.workspace();
    if (!workspace) return undefined;
    const [list, round, status] = await Promise.allSettled([
      this.daemon.read("comment.list", { workspace, all: true }),
      this.daemon.read("review.round", { workspace }),
      this.daemon.read("review.status", { workspace }),
    ]);
    return {
      workspace,
      threads: valueOf(list)?.comments ?? [],
      round: valueOf(round),
      // Outside git there are comments, but no change to measure.
      progress: valueOf(status)?.progress,
      failure: list.status === "rejected" ? explain(list.reason) : undefined,
    };
  }
}

function valueOf<T>(result: PromiseSettledResult<T>): T | undefined {
  return result.status === "fulfilled" ? result.value : undefined;
}
