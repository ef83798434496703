// Puts a step's code in the editor: its document or diff, its highlight and its card.

import * as vscode from "vscode";
import { setContext } from "../context";
import type { Display, PlayerState } from "../player/player";
import type { CodeView } from "../player/code-view";
import { Card, lineAboveCard } from "./card";
import { SCHEMES } from "./documents";
import { GapMarks } from "./excerpt";
import { Highlight } from "./highlight";

export class EditorDisplay implements Display, vscode.Disposable {
  private readonly card: Card;
  private readonly highlight: Highlight;
  private readonly gapMarks = new GapMarks();
  private readonly listeners: vscode.Disposable;
  private playerState?: PlayerState;
  /** Outlasts a step that shows no code. */
  private lastCodeView?: CodeView;
  private pointed?: number;

  constructor(extension: vscode.Uri) {
    this.card = new Card(extension);
    this.highlight = new Highlight(extension);
    this.listeners = vscode.Disposable.from(
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.draw()),
    );
  }

  async show(playerState: PlayerState | undefined, reveal: boolean): Promise<void> {
    const [before, codeView] = [this.playerState?.codeView, playerState?.codeView];
    // A reader who is looking at a step when its text changes is shown the new text.
    const moved = before && editorsOf(before).length > 0 && position(before) !== position(codeView);
    const opens = codeView && (reveal || moved);
    if (opens) await open(codeView);
    if (playerState?.step?.identity !== this.playerState?.step?.identity || reveal)
      this.pointed = undefined;
    this.playerState = playerState;
    this.lastCodeView = codeView ?? this.lastCodeView;
    this.card.show(playerState, reveal);
    this.draw();
    if (!opens) return;
    const top = Math.min(firstLine(codeView), lineAboveCard(codeView));
    for (const editor of editorsOf(codeView)) {
      editor.revealRange(lineAt(top), vscode.TextEditorRevealType.AtTop);
    }
  }

  /** Singles out one of the lines that the narration points at. */
  point(line: number | undefined): void {
    if (line === this.pointed) return;
    this.pointed = line;
    this.draw();
    const codeView = this.playerState?.codeView;
    if (!line || !codeView) return;
    for (const editor of editorsOf(codeView)) {
      editor.revealRange(lineAt(line), vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.card, this.highlight, this.gapMarks, this.listeners).dispose();
  }

  private draw(): void {
    this.highlight.draw(this.playerState, this.pointed);
    const { document, diff } = this.playerState?.codeView ?? {};
    this.gapMarks.draw([document, diff?.left]);
    // In any other editor, Alt+Left and Alt+Right keep their usual meaning.
    const active = vscode.window.activeTextEditor?.document.uri;
    const isLast = active?.toString() === this.lastCodeView?.document.uri.toString();
    setContext({ onStep: isLast || SCHEMES.includes(active?.scheme ?? "") });
  }
}

async function open(codeView: CodeView): Promise<void> {
  const { document, diff } = codeView;
  const options = { preview: true, preserveFocus: true, selection: lineAt(firstLine(codeView)) };
  await (diff
    ? vscode.commands.executeCommand(
        "vscode.diff",
        diff.left.uri,
        document.uri,
        diff.title,
        options,
      )
    : vscode.window.showTextDocument(document.uri, options));
}

function editorsOf({ document }: CodeView): vscode.TextEditor[] {
  const uri = document.uri.toString();
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri);
}

function position(codeView: CodeView | undefined): string {
  return [
    codeView?.diff?.left.uri,
    codeView?.document.uri,
    codeView?.highlight?.range.startLine,
  ].join();
}

function firstLine({ highlight, diff }: CodeView): number {
  return highlight?.range.startLine ?? diff?.firstChange ?? 1;
}

function lineAt(line: number): vscode.Range {
  const start = new vscode.Position(Math.max(line, 1) - 1, 0);
  return new vscode.Range(start, start);
}
