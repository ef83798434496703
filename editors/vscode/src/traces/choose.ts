import * as vscode from "vscode";
import * as notices from "../notices";
import type { TraceList, TraceRef } from "./list";
import { describeTrace } from "./tree";

/** Asks which trace is meant. */
export async function chooseTrace(
  traceList: TraceList,
  title: string,
): Promise<TraceRef | undefined> {
  await traceList.reload();
  const items = traceList.folders.flatMap(({ root, name, traces }) =>
    traces.map((info) => ({
      label: notices.escapeMarkup(
        traceList.folders.length > 1 ? `${name}: ${info.name}` : info.name,
      ),
      description: notices.escapeMarkup(describeTrace(info)),
      ref: { workspace: root, trace: info.path },
    })),
  );
  const placeHolder = items.length ? "Newest first" : "There are no traces in .debrief/ yet";
  const options = { title, placeHolder, matchOnDescription: true };
  return (await vscode.window.showQuickPick(items, options))?.ref;
}
