// The lines that a pin's excerpt does not have.

import * as vscode from "vscode";
import type * as wire from "../protocol";
import type { ShownDocument } from "./documents";

/** Stands for each unknown line, which would otherwise pass for an empty one. */
const PLACEHOLDER = "⋯";

export type Gap = Pick<wire.Range, "startLine" | "endLine">;

/** The runs of lines before and between the known ones. */
export function gapsAround(known: wire.Range[]): Gap[] {
  return known
    .map(({ startLine }, at) => ({
      startLine: (known[at - 1]?.endLine ?? 0) + 1,
      endLine: startLine - 1,
    }))
    .filter(({ startLine, endLine }) => startLine <= endLine);
}

export function withPlaceholders(content: string, gaps: Gap[]): string {
  const lines = content.split("\n");
  for (const { startLine, endLine } of gaps) lines.fill(PLACEHOLDER, startLine - 1, endLine);
  return lines.join("\n");
}

export class GapMarks implements vscode.Disposable {
  private readonly dimmed = vscode.window.createTextEditorDecorationType({ opacity: "0.4" });
  private readonly label = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("descriptionForeground"), fontStyle: "italic" },
  });

  /** Marks those of the documents that are on screen. The marks stay, since the text never changes. */
  draw(documents: (ShownDocument | undefined)[]): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const uri = editor.document.uri.toString();
      const { gaps, lines = 0 } = documents.find((shown) => shown?.uri.toString() === uri) ?? {};
      if (!gaps) continue;
      const labelAt = (line: number, words: string): vscode.DecorationOptions => {
        const { end } = editor.document.lineAt(Math.min(line, editor.document.lineCount) - 1).range;
        const after = { contentText: words, margin: end.character ? "0 0 0 1ch" : undefined };
        return { range: new vscode.Range(end, end), renderOptions: { after } };
      };
      editor.setDecorations(
        this.dimmed,
        gaps.map(({ startLine, endLine }) => new vscode.Range(startLine - 1, 0, endLine - 1, 1)),
      );
      editor.setDecorations(this.label, [
        ...gaps.flatMap((gap) =>
          [...new Set([gap.startLine, gap.endLine])].map((line) => labelAt(line, describe(gap))),
        ),
        labelAt(lines + 1, `${PLACEHOLDER} nothing is known after line ${lines}`),
      ]);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.dimmed, this.label).dispose();
  }
}

function describe({ startLine, endLine }: Gap): string {
  return startLine === endLine
    ? `line ${startLine} is not known`
    : `lines ${startLine}–${endLine} are not known`;
}
