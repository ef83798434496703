// Wording that the extension and its pages share.

import type * as wire from "./protocol";

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

/** Whether a warning is more than a note. So is one whose level is from a later release. */
export function isLoud({ level }: wire.Warning): boolean {
  return level !== "note";
}

export function traceState({ state, commit }: wire.TraceInfo): string {
  if (state === "snapshot") return "Snapshot";
  return withCommit(state === "pinned" ? "Pinned" : "Partly pinned", commit);
}

export function place(path: string, range?: wire.Range | null): string {
  if (!range) return path;
  const { startLine, endLine } = range;
  return startLine === endLine ? `${path}:${startLine}` : `${path}:${startLine}–${endLine}`;
}

function withCommit(label: string, commit?: string | null): string {
  return commit ? `${label} (${shortCommit(commit)})` : label;
}
