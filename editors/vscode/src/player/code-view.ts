// What the editor shows for a step, from the daemon's answer about it.

import * as vscode from "vscode";
import type { DaemonClient } from "../daemon/client";
import type { Documents, ShownDocument } from "../editor/documents";
import type * as wire from "../protocol";
import * as settings from "../settings";
import type { Badge } from "../timeline/messages";
import { isLoud } from "../words";

/** A version of the step's file, or the two compared. */
export type View = wire.Mode | "comparison";

export interface CodeView {
  view: View | "diffStep";
  /** The document that carries the card; in a diff, the right side. */
  document: ShownDocument;
  diff?: { left: ShownDocument; title: string; firstChange: number };
  highlight?: { document: ShownDocument; range: wire.Range };
  source: wire.Source;
  /** What the daemon calls the version that the step shows. */
  origin: string;
  commit?: string | null;
  badge: Badge;
}

const LEAST_SURE_FIRST: wire.Confidence[] = ["missing", "suspect", "inferred", "exact"];

export class CodeViewLoader {
  constructor(
    private readonly daemon: DaemonClient,
    private readonly documents: Documents,
  ) {}

  async of(origin: wire.Diff, step: wire.Step, view: View): Promise<CodeView | undefined> {
    if (!step.state) return undefined;
    if (step.type === "showDiff") return this.diff(origin, step, "diffStep");
    return view === "comparison" ? this.diff(origin, step, view) : this.file(origin, view);
  }

  private async file(origin: wire.Diff, mode: wire.Mode): Promise<CodeView> {
    const answer = await this.daemon.read("resolve", { ...origin, mode });
    const { source, commit, confidence, range } = answer;
    const document = await this.documents.document(answer);
    const badge = badgeOf(answer.origin, confidence, answer.warnings);
    return withUnsavedChanges({
      view: mode,
      document,
      highlight: range ? { document, range } : undefined,
      source,
      origin: answer.origin,
      commit,
      badge: mode === "workspace" ? inWorkspaceMode(badge, answer.warnings) : badge,
    });
  }

  private async diff(
    origin: wire.Diff,
    step: wire.Step,
    view: "diffStep" | "comparison",
  ): Promise<CodeView> {
    const { left, right, hunks, warnings, steps } = await this.daemon.read("diff", origin);
    const isStep = view === "diffStep";
    // Beside a whole file, every line that an excerpt lacks would look added.
    if (!isStep && left.partial) return this.file(origin, "authored");
    const leftDocument = await this.documents.document(left);
    const document = await this.documents.document(right);
    const sides = isStep ? [left, right] : [left];
    const confidence = LEAST_SURE_FIRST.find((level) => sides.some((s) => s.confidence === level));
    const label = `${left.label} ↔ ${right.label}`;
    const range = steps.find(({ index }) => index === step.index)?.range ?? step.range;
    const [hunk] = hunks;
    const firstChange = hunk ? hunk.rightStart + hunk.lines.findIndex((l) => l[0] !== " ") : 1;
    const name = right.path.slice(right.path.lastIndexOf("/") + 1);
    return {
      view,
      document,
      diff: { left: leftDocument, title: `${name} (${label})`, firstChange },
      highlight: range ? { document: isStep ? document : leftDocument, range } : undefined,
      source: (isStep ? right : left).source,
      origin: (isStep ? right : left).label,
      commit: step.state?.commit,
      badge: badgeOf(label, confidence ?? "missing", warnings),
    };
  }
}

function badgeOf(label: string, confidence: wire.Confidence, warnings: wire.Warning[]): Badge {
  const loud = confidence !== "exact" && confidence !== "inferred";
  return {
    label,
    confidence,
    loud,
    warnings: warnings.filter(isLoud).map(({ message }) => message),
    notes: warnings.filter((warning) => !isLoud(warning)).map(({ message }) => message),
  };
}

/** The setting can quiet the general warning, but only where nothing else is in doubt. */
function inWorkspaceMode(badge: Badge, warnings: wire.Warning[]): Badge {
  if (badge.loud || settings.warnOnWorkspaceMode()) return { ...badge, loud: true };
  const others = warnings.filter(({ code }) => code !== "workspace-mode");
  return badgeOf(badge.label, badge.confidence, others);
}

/** The daemon sees the file on disk, and the reader sees the editor's copy. */
function withUnsavedChanges(codeView: CodeView): CodeView {
  const uri = codeView.document.uri.toString();
  if (!vscode.workspace.textDocuments.some((open) => open.isDirty && open.uri.toString() === uri)) {
    return codeView;
  }
  const warning = "This file has unsaved changes, so the highlight may not match.";
  const warnings = [...codeView.badge.warnings, warning];
  return { ...codeView, badge: { ...codeView.badge, loud: true, warnings } };
}
