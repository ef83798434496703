import * as vscode from "vscode";
import { type Failure, isFailure } from "../daemon/failure";
import type { DaemonClient } from "../daemon/client";
import * as notices from "../notices";
import type * as wire from "../protocol";
import type { TraceRef } from "../traces/list";
import { capitalised, count, shortCommit } from "../words";

const DETAILS_SHOWN = 12;

export async function pin(daemon: DaemonClient, request: wire.Pin): Promise<void> {
  let pinned: wire.Pinned;
  try {
    const progress = { location: vscode.ProgressLocation.Window, title: "Pinning" };
    pinned = await vscode.window.withProgress(progress, () => daemon.call("pin", request));
  } catch (error) {
    if (isFailure(error, "dirtyTree")) return offerSourceControl();
    if (isFailure(error, "refused") && error.details.length > 0 && !request.partial) {
      return offerAlternatives(daemon, request, error);
    }
    throw error;
  }
  const { name, commit, files, skipped, warnings } = pinned;
  const leftOut = skipped.map(({ step, message }) => step ?? message).join(", ");
  const message = [
    `Pinned ${name} to ${shortCommit(commit)}.`,
    leftOut && `Left on snapshots: ${count(skipped.length, "step")} (${leftOut}).`,
    files.length > 0 && `To share it, commit ${files.join(", ")}.`,
    ...warnings.map((warning) => warning.message),
  ];
  void (leftOut ? notices.warn : notices.inform)(message.filter(Boolean).join(" "));
}

export async function unpin(daemon: DaemonClient, ref: TraceRef): Promise<void> {
  const { name, files } = await daemon.call("unpin", ref);
  void notices.inform(
    files.length ? `${name} now plays from snapshots.` : `${name} is not pinned.`,
  );
}

export function askForRevision(title: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({ title, prompt: "A commit, branch or tag", value: "HEAD~1" });
}

async function offerSourceControl(): Promise<void> {
  const message = "To pin, commit your changes so this trace matches a stable git version.";
  if ((await notices.warn(message, "Open Source Control", "Cancel")) === "Open Source Control") {
    await vscode.commands.executeCommand("workbench.view.scm");
  }
}

async function offerAlternatives(
  daemon: DaemonClient,
  request: wire.Pin,
  refusal: Failure,
): Promise<void> {
  const [partial, other] = ["Pin Matching Steps", "Choose a Commit…"];
  const { message, details, hint } = refusal;
  const unshown = details.length - DETAILS_SHOWN;
  const detail = [...details.slice(0, DETAILS_SHOWN), unshown > 0 && `And ${unshown} more.`, hint];
  const text = detail.filter(Boolean).join("\n\n");
  const choice = await notices.ask(capitalised(message), text, partial, other);
  if (choice === partial) await pin(daemon, { ...request, partial: true });
  const commit = choice === other && (await askForRevision("Pin to commit"));
  if (commit) await pin(daemon, { ...request, commit });
}
