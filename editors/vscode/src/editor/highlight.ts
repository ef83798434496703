// The marks on a step's lines.

import * as vscode from "vscode";
import type { PlayerState } from "../player/player";

export class Highlight implements vscode.Disposable {
  private readonly sure = band("highlight");
  private readonly doubtful = band("doubt");
  /** Seen even where the card is folded, or comments are switched off. */
  private readonly caution = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("debrief.doubtBorder"), margin: "0 0 0 3ch" },
  });
  private readonly pointer: vscode.TextEditorDecorationType;

  constructor(extension: vscode.Uri) {
    this.pointer = vscode.window.createTextEditorDecorationType({
      isWholeLine: true,
      backgroundColor: new vscode.ThemeColor("debrief.pointerBackground"),
      gutterIconPath: vscode.Uri.joinPath(extension, "media/pointer.svg"),
      gutterIconSize: "contain",
    });
  }

  /** Marks the one line `pointed`, or else every line that the narration points at. */
  draw(playerState: PlayerState | undefined, pointed?: number): void {
    const { codeView, step } = playerState ?? {};
    const document = codeView?.highlight?.document ?? codeView?.document;
    const range = codeView?.highlight?.range;
    const loud = codeView?.badge.loud ?? false;
    const pointers = pointed ? [pointed] : (step?.pointers.map(({ line }) => line) ?? []);
    const contentText = "⚠ may not be what the author saw";
    for (const editor of vscode.window.visibleTextEditors) {
      const count =
        editor.document.uri.toString() === document?.uri.toString() ? document.lines : 0;
      const lines = range ? existing(range.startLine, range.endLine, count) : [];
      editor.setDecorations(this.sure, loud ? [] : lines);
      editor.setDecorations(this.doubtful, loud ? lines : []);
      editor.setDecorations(
        this.caution,
        (loud ? lines : []).map(({ start }) => ({
          range: new vscode.Range(start, start.with({ character: Number.MAX_SAFE_INTEGER })),
          renderOptions: { after: { contentText } },
        })),
      );
      editor.setDecorations(
        this.pointer,
        pointers.flatMap((line) => existing(line, line, count)),
      );
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.sure, this.doubtful, this.caution, this.pointer).dispose();
  }
}

/** Those of the lines that exist. Given any other, VS Code would mark the last line instead. */
function existing(first: number, last: number, count: number): vscode.Range[] {
  const [from, to] = [Math.max(first, 1), Math.min(last, count)];
  return from <= to ? [new vscode.Range(from - 1, 0, to - 1, 0)] : [];
}

function band(name: "highlight" | "doubt"): vscode.TextEditorDecorationType {
  const edge = new vscode.ThemeColor(`debrief.${name}Border`);
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor(`debrief.${name}Background`),
    borderColor: edge,
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    overviewRulerColor: edge,
    overviewRulerLane: vscode.OverviewRulerLane.Full,
  });
}
