// The traces of every open folder, kept current by the daemon's notifications.

import * as vscode from "vscode";
import { setContext } from "../context";
import { explain, isFailure } from "../daemon/failure";
import type { DaemonClient } from "../daemon/client";
import type * as wire from "../protocol";

/** Names one trace to the daemon: a workspace's root, and a path below it. */
export interface TraceRef {
  workspace: string;
  trace: string;
}

/** One workspace. Several open folders may lie in it. */
export interface FolderTraces {
  root: string;
  name: string;
  traces: wire.TraceInfo[];
  warnings: wire.Warning[];
}

export interface NewTrace {
  ref: TraceRef;
  info: wire.TraceInfo;
}

export function sameTrace(one?: TraceRef, other?: TraceRef): boolean {
  return one?.workspace === other?.workspace && one?.trace === other?.trace;
}

export function openFolders(): readonly vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
}

export class TraceList implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly traceAdded = new vscode.EventEmitter<NewTrace>();
  readonly onDidChange = this.changed.event;
  readonly onDidAddTrace = this.traceAdded.event;
  folders: FolderTraces[] = [];

  private readonly listeners: vscode.Disposable;
  /** Listings and notifications are applied in order, so that neither undoes a later one. */
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly daemon: DaemonClient) {
    // A workspace's root moves when `.debrief/` first appears in a folder below it.
    const roots = vscode.workspace.createFileSystemWatcher("**/.debrief", false, true, false);
    this.listeners = vscode.Disposable.from(
      roots,
      roots.onDidCreate(() => void this.reload()),
      roots.onDidDelete(() => void this.reload()),
      daemon.onDidConnect(() => void this.reload()),
      daemon.onDidChangeTrace((change) => void this.inOrder(() => this.apply(change))),
      vscode.workspace.onDidChangeWorkspaceFolders(() => void this.reload()),
    );
  }

  reload(): Promise<void> {
    return this.inOrder(async () => {
      try {
        const folders = await Promise.all(openFolders().map((folder) => this.read(folder)));
        const before = this.folders;
        this.folders = folders.filter(
          ({ root }, at) => folders.findIndex((folder) => folder.root === root) === at,
        );
        this.changed.fire();
        setContext({ listed: true });
        for (const folder of this.folders) {
          const known = before.find(({ root }) => root === folder.root);
          if (known) this.announce(folder, known.traces);
        }
      } catch (error) {
        // The daemon client says why, and connecting again reloads.
        if (!isFailure(error, "unavailable")) throw error;
      }
    });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async read({ uri, name }: vscode.WorkspaceFolder): Promise<FolderTraces> {
    const workspace = uri.fsPath;
    try {
      await this.daemon.call("subscribe", { workspace });
      const { root, warnings } = await this.daemon.call("workspace.watch", { workspace });
      const { traces } = await this.daemon.call("trace.list", { workspace });
      return { root, name, traces, warnings };
    } catch (error) {
      if (isFailure(error, "unavailable")) throw error;
      const warning: wire.Warning = { code: "unlisted", level: "warning", message: explain(error) };
      return { root: workspace, name, traces: [], warnings: [warning] };
    }
  }

  private apply({ workspace, path, info }: wire.TraceChanged): void {
    const folder = this.folders.find(({ root }) => root === workspace);
    if (!folder) return;
    const before = folder.traces;
    folder.traces = before
      .filter((trace) => trace.path !== path)
      .concat(info ?? [])
      .sort((one, other) => Date.parse(other.modified) - Date.parse(one.modified));
    this.changed.fire();
    this.announce(folder, before);
  }

  /** Agents often reuse a name, so a trace that becomes unread again is news too. */
  private announce({ root, traces }: FolderTraces, before: wire.TraceInfo[]): void {
    const isNews = ({ unread, steps }: wire.TraceInfo): boolean => unread && steps > 0;
    const announced = new Set(before.filter(isNews).map(({ path }) => path));
    for (const info of traces.filter((trace) => isNews(trace) && !announced.has(trace.path))) {
      this.traceAdded.fire({ ref: { workspace: root, trace: info.path }, info });
    }
  }

  private inOrder(work: () => void | Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(work, work));
  }
}
