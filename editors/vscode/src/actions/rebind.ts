import * as vscode from "vscode";
import type { DaemonClient } from "../daemon/client";
import type { Documents } from "../editor/documents";
import * as notices from "../notices";
import type { Player } from "../player/player";
import type * as wire from "../protocol";
import type { TraceRef } from "../traces/list";
import { count, isLoud, place } from "../words";
import { askForRevision } from "./revision";

interface Choice extends vscode.QuickPickItem {
  candidate?: wire.Candidate;
  /** The trace, or its one step, that is to follow its lines. */
  follows?: Omit<wire.Rebind, "to">;
}

/** Asks which text the present step means, showing each one's lines, and records the answer. */
export async function rebind(
  daemon: DaemonClient,
  player: Player,
  documents: Documents,
): Promise<void> {
  const { ref, step, stops = [] } = player.now ?? {};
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
    [...followChoices(ref, step, stops), ...choices, { label: "The file at a commit…" }],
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
    if (choice?.follows) {
      reportFollowing(await daemon.call("rebind", { ...choice.follows, to: "", follow: true }));
      return;
    }
    const revision = choice && !choice.candidate && (await askForRevision("Rebind step"));
    const to = revision ? `git:${revision}` : choice?.candidate?.to;
    if (to) await daemon.call("rebind", { ...target, to });
  } finally {
    await Promise.allSettled([previewing, player.refresh()]);
    await player.showView(player.mode);
  }
}

function followChoices(ref: TraceRef, step: wire.Step, stops: wire.Step[]): Choice[] {
  const moved = stops.filter(({ state }) => state?.since?.code === "lines-moved");
  const choices: Choice[] = [];
  if (moved.includes(step)) {
    choices.push({
      label: "Follow this step's lines",
      detail: notices.escapeMarkup(step.state?.since?.message ?? ""),
      follows: { ...ref, step: step.identity },
    });
  }
  if (moved.some((other) => other !== step)) {
    choices.push({ label: "Follow every step whose lines have moved", follows: ref });
  }
  return choices;
}

function reportFollowing({ steps, remaining = [] }: wire.Rebound): void {
  const warnings = steps.flatMap((step) => step.warnings);
  const message = [
    `Followed ${count(steps.length, "step")}.`,
    remaining.length > 0 && `Not followed: ${remaining.map(({ id }) => id).join(", ")}.`,
    ...new Set(warnings.map((warning) => warning.message)),
  ];
  const notify = warnings.some(isLoud) ? notices.warn : notices.inform;
  void notify(message.filter(Boolean).join(" "));
}
