import * as vscode from "vscode";
import type { DaemonClient } from "../daemon/client";
import type { Documents } from "../editor/documents";
import * as notices from "../notices";
import type { Player } from "../player/player";
import type * as wire from "../protocol";
import { place } from "../words";
import { askForRevision } from "./pin";

interface Choice extends vscode.QuickPickItem {
  candidate?: wire.Candidate;
}

/** Asks which text the present step means, showing each one's lines, and records the answer. */
export async function rebind(
  daemon: DaemonClient,
  player: Player,
  documents: Documents,
): Promise<void> {
  const { ref, step } = player.now ?? {};
  if (!ref || !step) return;
  const target = { ...ref, step: step.identity };
  const { steps } = await daemon.read("rebind.candidates", target);
  const { path = "", candidates = [] } = steps[0] ?? {};
  const choices: Choice[] = candidates.map((candidate) => ({
    label: notices.escapeMarkup(candidate.label),
    description: notices.escapeMarkup(place(path, candidate.range)),
    detail: notices.escapeMarkup(
      candidate.lines
        .slice(0, 5)
        .map((line) => line.trim())
        .join(" ⏎ "),
    ),
    candidate,
  }));
  let previewing: Thenable<unknown> = Promise.resolve();
  const choice = await vscode.window.showQuickPick<Choice>(
    [...choices, { label: "The file at a commit…" }],
    {
      title: "Rebind step",
      placeHolder: "Which text does this step mean? Your choice is recorded.",
      ignoreFocusOut: true,
      onDidSelectItem: ({ candidate }: Choice) => {
        if (!candidate) return;
        const lines = documents.note(`${candidate.to}/${path}`, candidate.lines.join("\n"));
        previewing = vscode.window.showTextDocument(lines, { preview: true, preserveFocus: true });
      },
    },
  );
  try {
    const revision = choice && !choice.candidate && (await askForRevision("Rebind step"));
    const to = revision ? `git:${revision}` : choice?.candidate?.to;
    if (to) await daemon.call("rebind", { ...target, to });
  } finally {
    await Promise.allSettled([previewing, player.refresh()]);
    await player.showView(player.mode);
  }
}
