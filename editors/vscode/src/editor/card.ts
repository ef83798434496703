// The inline card: a comment thread, which is VS Code's one widget that sits between lines of code.
// Every body is a plain string, which VS Code shows as it is.

import * as vscode from "vscode";
import type { PlayerState } from "../player/player";
import type { CodeView } from "../player/code-view";
import type * as wire from "../protocol";
import { capitalised, withPointers } from "../words";

/** Below a longer highlight, the card would be out of sight. */
const LONGEST_ABOVE_CARD = 14;

export class Card implements vscode.Disposable {
  private readonly controller = vscode.comments.createCommentController("debrief", "Debrief");
  private shown?: { thread: vscode.CommentThread; key: string };

  constructor(private readonly extension: vscode.Uri) {}

  /** `unfold` brings back a card that the reader folded away. */
  show(playerState: PlayerState | undefined, unfold: boolean): void {
    const { step, codeView, stops = [] } = playerState ?? {};
    if (!step || !codeView) {
      this.hide();
      return;
    }
    const { label, confidence, warnings, notes } = codeView.badge;
    const badge = confidence === "exact" ? label : `${label} · ${confidence}`;
    const since = step.state?.since?.message;
    const narration = [
      withPointers(step, (line) => `▸${line}`),
      ...step.risks.map((risk) => `Risk (${risk.category}): ${risk.label}`),
      ...notes.map((note) => `Note: ${note}`),
      since && ![...warnings, ...notes].includes(since) && `Note: ${since}`,
    ];
    const comments = [this.comment("debrief", step.label, narration, badge)];
    if (warnings.length) comments.unshift(this.comment("warning", "Warning", warnings));
    comments.push(...step.threads.filter(({ done }) => !done).flatMap((it) => this.messages(it)));
    const heading = `Step ${stops.indexOf(step) + 1} of ${stops.length}`;
    const line = Math.max(lineAboveCard(codeView), 1) - 1;
    const key = JSON.stringify([codeView.document.uri.toString(), line, heading, comments]);
    const isOpen = this.shown?.thread.collapsibleState !== FOLDED;
    if (key === this.shown?.key && (isOpen || !unfold)) return;
    this.hide();
    const range = new vscode.Range(line, 0, line, 0);
    const thread = this.controller.createCommentThread(codeView.document.uri, range, comments);
    thread.label = heading;
    thread.canReply = false;
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    this.shown = { thread, key };
  }

  dispose(): void {
    this.controller.dispose();
  }

  private hide(): void {
    this.shown?.thread.dispose();
    this.shown = undefined;
  }

  private messages({ messages, state }: wire.Thread): vscode.Comment[] {
    return messages.map(({ author, text }, at) => {
      const label = at === messages.length - 1 ? state : undefined;
      return this.comment(
        author === "agent" ? "debrief" : "comment",
        capitalised(author),
        [text],
        label,
      );
    });
  }

  private comment(
    icon: "debrief" | "warning" | "comment",
    name: string,
    paragraphs: (string | false | null | undefined)[],
    label?: string,
  ): vscode.Comment {
    return {
      author: { name, iconPath: vscode.Uri.joinPath(this.extension, `media/${icon}.svg`) },
      body: paragraphs.filter(Boolean).join("\n"),
      label,
      mode: vscode.CommentMode.Preview,
    };
  }
}

const FOLDED = vscode.CommentThreadCollapsibleState.Collapsed;

/** Counted from 1. */
export function lineAboveCard({ highlight, diff, document }: CodeView): number {
  if (!highlight) return Math.min((diff?.firstChange ?? 1) - 1, document.lines);
  const { startLine, endLine } = highlight.range;
  return Math.min(
    endLine - startLine < LONGEST_ABOVE_CARD ? endLine : startLine - 1,
    document.lines,
  );
}
