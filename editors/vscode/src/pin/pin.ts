// Pinning a trace, with at most one question, and unpinning it.

import * as vscode from "vscode";
import { askForRevision } from "../actions/revision";
import type { DaemonClient } from "../daemon/client";
import { type Failure, isFailure } from "../daemon/failure";
import * as notices from "../notices";
import type * as wire from "../protocol";
import type { TraceRef } from "../traces/list";
import { capitalised, isLoud, shortCommit } from "../words";
import { askToPin } from "./panel";

const DETAILS_SHOWN = 12;
const PROGRESS = { location: vscode.ProgressLocation.Window, title: "Pinning" };

export async function pin(
  extension: vscode.Uri,
  daemon: DaemonClient,
  request: wire.PreviewPin,
): Promise<void> {
  try {
    const preview = await vscode.window.withProgress(PROGRESS, () =>
      daemon.read("pin.preview", request),
    );
    const answer = preview.question ? await askToPin(extension, preview) : "pin";
    if (answer === "pin") {
      report(await vscode.window.withProgress(PROGRESS, () => daemon.call("pin", preview.pin)));
    }
    if (answer !== "otherCommit") return;
  } catch (error) {
    if (isFailure(error, "dirtyTree")) return offerSourceControl(error);
    if (!isFailure(error, "refused") || error.details.length === 0) throw error;
    if (!(await showRefusal(error, "Choose a Commit…"))) return;
  }
  const commit = await askForRevision("Pin to commit");
  if (commit) await pin(extension, daemon, { ...request, commit });
}

export async function unpin(daemon: DaemonClient, ref: TraceRef): Promise<void> {
  const { name, files } = await daemon.call("unpin", ref);
  void notices.inform(
    files.length ? `${name} now plays from snapshots.` : `${name} is not pinned.`,
  );
}

function report({ name, commit, files, addOptions = [], skipped, warnings }: wire.Pinned): void {
  const leftOut = skipped.map(({ step, message }) => step ?? message).join(", ");
  const message = [
    `Pinned ${name} to ${shortCommit(commit)}.`,
    leftOut && `Left out: ${leftOut}.`,
    files.length > 0 && `To share it, commit ${files.join(", ")}.`,
    addOptions.length > 0 && `Add them with "git add ${addOptions.join(" ")}".`,
    ...warnings.map((warning) => warning.message),
  ];
  const notify = leftOut || warnings.some(isLoud) ? notices.warn : notices.inform;
  void notify(message.filter(Boolean).join(" "));
}

async function offerSourceControl(refusal: Failure): Promise<void> {
  if (await showRefusal(refusal, "Open Source Control")) {
    await vscode.commands.executeCommand("workbench.view.scm");
  }
}

function showRefusal(
  { message, details, hint }: Failure,
  action: string,
): Thenable<string | undefined> {
  const unshown = details.length - DETAILS_SHOWN;
  const detail = [...details.slice(0, DETAILS_SHOWN), unshown > 0 && `And ${unshown} more.`, hint];
  return notices.ask(capitalised(message), detail.filter(Boolean).join("\n\n"), action);
}
