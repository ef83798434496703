// The Traces view.

import * as vscode from "vscode";
import type * as wire from "../protocol";
import { count, isLoud, traceState } from "../words";
import type { TraceList, FolderTraces, TraceRef } from "./list";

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

class FolderItem extends vscode.TreeItem {
  constructor(readonly folder: FolderTraces) {
    super(folder.name, vscode.TreeItemCollapsibleState.Expanded);
    this.id = this.tooltip = folder.root;
    this.description = count(folder.traces.length, "trace");
  }
}

export function showTraces(traceList: TraceList): vscode.Disposable {
  const view = vscode.window.createTreeView<vscode.TreeItem>("debrief.traces", {
    treeDataProvider: {
      onDidChangeTreeData: traceList.onDidChange,
      getTreeItem: (item) => item,
      getChildren: (item) => {
        if (item instanceof FolderItem) return contents(item.folder);
        const { folders } = traceList;
        return folders.length > 1
          ? folders.map((folder) => new FolderItem(folder))
          : folders.flatMap(contents);
      },
    },
  });
  const counting = traceList.onDidChange(() => {
    const value = traceList.folders.flatMap(({ traces }) => traces.filter((t) => t.unread)).length;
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

function contents({ root, traces, warnings }: FolderTraces): vscode.TreeItem[] {
  return [
    ...warnings.map((warning) => ({
      label: warning.message,
      tooltip: warning.message,
      iconPath: isLoud(warning) ? warningIcon() : new vscode.ThemeIcon("info"),
    })),
    ...traces.map((info) => new TraceItem(root, info)),
  ];
}

function icon(info: wire.TraceInfo): vscode.ThemeIcon {
  if (info.unread) {
    return new vscode.ThemeIcon("circle-filled", new vscode.ThemeColor("debrief.highlightBorder"));
  }
  if (info.suspect + info.missing + info.problems > 0 || info.warnings.some(isLoud))
    return warningIcon();
  return new vscode.ThemeIcon(info.state === "snapshot" ? "history" : "pinned");
}

function warningIcon(): vscode.ThemeIcon {
  return new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"));
}
