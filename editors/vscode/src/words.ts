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

/** How many changed lines are unread, and how many no step explains. Nothing, if there is no change. */
export function remaining({ lines, unreadLines, explainedLines }: wire.ReviewProgress): string {
  if (lines === 0 && unreadLines === 0) return "";
  const unread = unreadLines ? `${count(unreadLines, "line")} unread` : "All read";
  const unexplained = (lines - explainedLines).toLocaleString("en");
  return `${unread} · ${lines > explainedLines ? `${unexplained} unexplained` : "all explained"}`;
}

/** A narration, with what `write` makes of each line pointer where it stood. */
export function withPointers(
  { text, pointers }: wire.Step,
  write: (line: number) => string,
): string {
  const characters = Array.from(text);
  let [written, from] = ["", 0];
  for (const { line, offset } of pointers) {
    written += characters.slice(from, offset).join("");
    const before = /[\p{L}\p{N}]$/u.test(written) ? " " : "";
    const after = /[^\s.,;:!?)\]]/.test(characters[offset] ?? " ") ? " " : "";
    written += before + write(line) + after;
    from = offset;
  }
  return written + characters.slice(from).join("");
}

function withCommit(label: string, commit?: string | null): string {
  return commit ? `${label} (${shortCommit(commit)})` : label;
}
