// The traces of every open folder, kept current by the daemon's notifications.

import * as vscode from "vscode";
import { explain, isFailure } from "../daemon/failure";
import type { Link } from "../daemon/link";
import type * as wire from "../protocol";

/** Names one trace to the daemon: a workspace's root, and a path below it. */
export interface TraceRef {
  workspace: string;
  trace: string;
}

/** One workspace. Several open folders may lie in it. */
export interface Shelf {
  root: string;
  name: string;
  traces: wire.TraceInfo[];
  warnings: string[];
}

export interface Arrival {
  ref: TraceRef;
  info: wire.TraceInfo;
}

export function sameTrace(one?: TraceRef, other?: TraceRef): boolean {
  return one?.workspace === other?.workspace && one?.trace === other?.trace;
}

export function openFolders(): readonly vscode.WorkspaceFolder[] {
  return (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
}

export class Library implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly arrived = new vscode.EventEmitter<Arrival>();
  readonly onDidChange = this.changed.event;
  readonly onDidArrive = this.arrived.event;
  shelves: Shelf[] = [];

  private readonly listeners: vscode.Disposable;
  /** Listings and notifications are applied in order, so that neither undoes a later one. */
  private queue: Promise<void> = Promise.resolve();

  constructor(private readonly link: Link) {
    // A workspace's root moves when `.debrief/` first appears in a folder below it.
    const roots = vscode.workspace.createFileSystemWatcher("**/.debrief", false, true, false);
    this.listeners = vscode.Disposable.from(
      roots,
      roots.onDidCreate(() => void this.reload()),
      roots.onDidDelete(() => void this.reload()),
      link.onDidConnect(() => void this.reload()),
      link.onDidChangeTrace((change) => void this.inOrder(() => this.apply(change))),
      vscode.workspace.onDidChangeWorkspaceFolders(() => void this.reload()),
    );
  }

  reload(): Promise<void> {
    return this.inOrder(async () => {
      try {
        const shelves = await Promise.all(openFolders().map((folder) => this.read(folder)));
        const before = this.shelves;
        this.shelves = shelves.filter(
          ({ root }, at) => shelves.findIndex((shelf) => shelf.root === root) === at,
        );
        this.changed.fire();
        for (const shelf of this.shelves) {
          const known = before.find(({ root }) => root === shelf.root);
          if (known) this.announce(shelf, known.traces);
        }
      } catch (error) {
        // The link says why, and connecting again reloads.
        if (!isFailure(error, "unavailable")) throw error;
      }
    });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async read({ uri, name }: vscode.WorkspaceFolder): Promise<Shelf> {
    const workspace = uri.fsPath;
    try {
      await this.link.call("subscribe", { workspace });
      const { root, warnings } = await this.link.call("workspace.watch", { workspace });
      const { traces } = await this.link.call("trace.list", { workspace });
      return { root, name, traces, warnings: warnings.map(({ message }) => message) };
    } catch (error) {
      if (isFailure(error, "unavailable")) throw error;
      return { root: workspace, name, traces: [], warnings: [explain(error)] };
    }
  }

  private apply({ workspace, path, info }: wire.TraceChanged): void {
    const shelf = this.shelves.find(({ root }) => root === workspace);
    if (!shelf) return;
    const before = shelf.traces;
    shelf.traces = before
      .filter((trace) => trace.path !== path)
      .concat(info ?? [])
      .sort((one, other) => Date.parse(other.modified) - Date.parse(one.modified));
    this.changed.fire();
    this.announce(shelf, before);
  }

  /** Agents often reuse a name, so a trace that becomes unread again is news too. */
  private announce({ root, traces }: Shelf, before: wire.TraceInfo[]): void {
    const isNews = ({ unread, steps }: wire.TraceInfo): boolean => unread && steps > 0;
    const announced = new Set(before.filter(isNews).map(({ path }) => path));
    for (const info of traces.filter((trace) => isNews(trace) && !announced.has(trace.path))) {
      this.arrived.fire({ ref: { workspace: root, trace: info.path }, info });
    }
  }

  private inOrder(work: () => void | Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(work, work));
  }
}
