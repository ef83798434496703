import * as vscode from "vscode";
import * as notices from "../notices";
import type { Library, TraceRef } from "./library";
import { describeTrace } from "./tree";

/** Asks which trace is meant. */
export async function chooseTrace(library: Library, title: string): Promise<TraceRef | undefined> {
  await library.reload();
  const items = library.shelves.flatMap(({ root, name, traces }) =>
    traces.map((info) => ({
      label: notices.inert(library.shelves.length > 1 ? `${name}: ${info.name}` : info.name),
      description: notices.inert(describeTrace(info)),
      ref: { workspace: root, trace: info.path },
    })),
  );
  const placeHolder = items.length ? "Newest first" : "There are no traces in .debrief/ yet";
  const options = { title, placeHolder, matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.ref;
}
