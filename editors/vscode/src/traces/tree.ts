// The Traces view.

import * as vscode from "vscode";
import type * as wire from "../protocol";
import { count, traceState } from "../words";
import type { Library, Shelf, TraceRef } from "./library";

export class TraceItem extends vscode.TreeItem {
  readonly ref: TraceRef;

  constructor(root: string, info: wire.TraceInfo) {
    super(info.name);
    this.ref = { workspace: root, trace: info.path };
    this.id = JSON.stringify(this.ref);
    this.description = describeTrace(info);
    this.tooltip = [
      info.title,
      info.path,
      new Date(info.modified).toLocaleString(),
      ...info.warnings.map(({ message }) => message),
    ].join("\n");
    this.accessibilityInformation = { label: `${info.name}, ${this.description}` };
    this.iconPath = icon(info);
    this.contextValue = info.state === "snapshot" ? "trace" : "trace.pinned";
    this.command = { command: "debrief.openTrace", title: "Open trace", arguments: [this] };
  }
}

class ShelfItem extends vscode.TreeItem {
  constructor(readonly shelf: Shelf) {
    super(shelf.name, vscode.TreeItemCollapsibleState.Expanded);
    this.id = this.tooltip = shelf.root;
    this.description = count(shelf.traces.length, "trace");
  }
}

export function showTraces(library: Library): vscode.Disposable {
  const view = vscode.window.createTreeView<vscode.TreeItem>("debrief.traces", {
    treeDataProvider: {
      onDidChangeTreeData: library.onDidChange,
      getTreeItem: (item) => item,
      getChildren: (item) => {
        if (item instanceof ShelfItem) return contents(item.shelf);
        const { shelves } = library;
        return shelves.length > 1
          ? shelves.map((shelf) => new ShelfItem(shelf))
          : shelves.flatMap(contents);
      },
    },
  });
  const counting = library.onDidChange(() => {
    const value = library.shelves.flatMap(({ traces }) => traces.filter((t) => t.unread)).length;
    view.badge = value ? { value, tooltip: count(value, "unread trace") } : undefined;
  });
  return vscode.Disposable.from(view, counting);
}

export function describeTrace(info: wire.TraceInfo): string {
  return [
    info.unread && "unread",
    info.suspect && `${info.suspect} suspect`,
    info.missing && `${info.missing} missing`,
    info.problems && count(info.problems, "bad line"),
    info.state !== "snapshot" && traceState(info),
    info.comments && count(info.comments, "comment"),
    info.title,
  ]
    .filter(Boolean)
    .join(" · ");
}

function contents({ root, traces, warnings }: Shelf): vscode.TreeItem[] {
  return [
    ...warnings.map((label) => ({ label, tooltip: label, iconPath: warningIcon() })),
    ...traces.map((info) => new TraceItem(root, info)),
  ];
}

function icon(info: wire.TraceInfo): vscode.ThemeIcon {
  if (info.unread) {
    return new vscode.ThemeIcon("circle-filled", new vscode.ThemeColor("debrief.highlightBorder"));
  }
  if (info.suspect + info.missing + info.problems + info.warnings.length > 0) return warningIcon();
  return new vscode.ThemeIcon(info.state === "snapshot" ? "history" : "pinned");
}

function warningIcon(): vscode.ThemeIcon {
  return new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"));
}
