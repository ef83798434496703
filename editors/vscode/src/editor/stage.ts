// Puts a scene in the editor: its document or diff, its highlight and its card.

import * as vscode from "vscode";
import { setContext } from "../context";
import type { Display, Moment } from "../player/player";
import type { Scene } from "../player/scene";
import { Card, lineAboveCard } from "./card";
import { SCHEMES } from "./documents";
import { Highlight } from "./highlight";

export class Stage implements Display, vscode.Disposable {
  private readonly card: Card;
  private readonly highlight: Highlight;
  private readonly listeners: vscode.Disposable;
  private moment?: Moment;
  /** Outlasts a step that shows no code. */
  private lastScene?: Scene;
  private pointed?: number;

  constructor(extension: vscode.Uri) {
    this.card = new Card(extension);
    this.highlight = new Highlight(extension);
    this.listeners = vscode.Disposable.from(
      vscode.window.onDidChangeVisibleTextEditors(() => this.draw()),
      vscode.window.onDidChangeActiveTextEditor(() => this.draw()),
    );
  }

  async show(moment: Moment | undefined, reveal: boolean): Promise<void> {
    const [before, scene] = [this.moment?.scene, moment?.scene];
    // A reader who is looking at a step when its text changes is shown the new text.
    const moved = before && editorsOf(before).length > 0 && position(before) !== position(scene);
    const opens = scene && (reveal || moved);
    if (opens) await open(scene);
    if (moment?.step?.identity !== this.moment?.step?.identity || reveal) this.pointed = undefined;
    this.moment = moment;
    this.lastScene = scene ?? this.lastScene;
    this.card.show(moment, reveal);
    this.draw();
    if (!opens) return;
    const top = Math.min(firstLine(scene), lineAboveCard(scene));
    for (const editor of editorsOf(scene)) {
      editor.revealRange(lineAt(top), vscode.TextEditorRevealType.AtTop);
    }
  }

  /** Singles out one of the lines that the narration points at. */
  point(line: number | undefined): void {
    if (line === this.pointed) return;
    this.pointed = line;
    this.draw();
    const scene = this.moment?.scene;
    if (!line || !scene) return;
    for (const editor of editorsOf(scene)) {
      editor.revealRange(lineAt(line), vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.card, this.highlight, this.listeners).dispose();
  }

  private draw(): void {
    this.highlight.draw(this.moment, this.pointed);
    // In any other editor, Alt+Left and Alt+Right keep their usual meaning.
    const active = vscode.window.activeTextEditor?.document.uri;
    const isLast = active?.toString() === this.lastScene?.page.uri.toString();
    setContext({ onStep: isLast || SCHEMES.includes(active?.scheme ?? "") });
  }
}

async function open(scene: Scene): Promise<void> {
  const { page, diff } = scene;
  const options = { preview: true, preserveFocus: true, selection: lineAt(firstLine(scene)) };
  await (diff
    ? vscode.commands.executeCommand("vscode.diff", diff.left.uri, page.uri, diff.title, options)
    : vscode.window.showTextDocument(page.uri, options));
}

function editorsOf({ page }: Scene): vscode.TextEditor[] {
  const uri = page.uri.toString();
  return vscode.window.visibleTextEditors.filter(({ document }) => document.uri.toString() === uri);
}

function position(scene: Scene | undefined): string {
  return [scene?.diff?.left.uri, scene?.page.uri, scene?.highlight?.range.startLine].join();
}

function firstLine({ highlight, diff }: Scene): number {
  return highlight?.range.startLine ?? diff?.firstChange ?? 1;
}

function lineAt(line: number): vscode.Range {
  const start = new vscode.Position(Math.max(line, 1) - 1, 0);
  return new vscode.Range(start, start);
}
