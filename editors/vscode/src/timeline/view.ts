// The extension's side of the Timeline view.

import * as vscode from "vscode";
import { openAsText } from "../actions/file";
import { isFailure } from "../daemon/failure";
import type { DaemonClient } from "../daemon/client";
import type { EditorDisplay } from "../editor/display";
import { offers } from "../editor/status";
import * as notices from "../notices";
import { loadPage } from "../page";
import type { Playback } from "../player/playback";
import type { Player } from "../player/player";
import type * as wire from "../protocol";
import type { Reviews } from "../review/reviews";
import type { CommentDraft, FromTimeline, ReplyDraft, ReviewState, ToTimeline } from "./messages";

const VIEW = "debrief.steps";

export class TimelineView implements vscode.WebviewViewProvider, vscode.Disposable {
  private view?: vscode.WebviewView;
  private ready = false;
  /** The trace that the page has. */
  private sent?: wire.Trace | null;
  private sentReview?: ReviewState;
  private composing = false;
  private dismissed = false;
  private lastIdentity?: string;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly daemon: DaemonClient,
    private readonly player: Player,
    private readonly playback: Playback,
    private readonly display: EditorDisplay,
    private readonly reviews: Reviews,
  ) {
    this.listeners = vscode.Disposable.from(
      vscode.window.registerWebviewViewProvider(VIEW, this, {
        webviewOptions: { retainContextWhenHidden: true },
      }),
      player.onDidOpen(({ reveal }) => {
        this.dismissed = !reveal;
        this.lastIdentity = undefined;
        if (reveal) notices.reporting(vscode.commands.executeCommand(`${VIEW}.focus`));
      }),
      player.onDidChange(() => {
        this.update();
        this.revealIfNeeded();
      }),
      playback.onDidChange(() => this.update()),
      reviews.onDidChange(() => this.update()),
    );
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    this.ready = false;
    view.webview.onDidReceiveMessage((message: FromTimeline) =>
      notices.reporting(this.receive(message)),
    );
    view.onDidChangeVisibility(() => this.update());
    view.onDidDispose(() => {
      if (this.view === view) this.view = undefined;
    });
    loadPage(view.webview, this.extension, "timeline");
  }

  /** Opens the comment box on the present step. */
  async compose(): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW}.focus`);
    this.composing = true;
    this.update();
  }

  dispose(): void {
    this.listeners.dispose();
  }

  /** A step without a card is told nowhere else. */
  private revealIfNeeded(): void {
    const { step, codeView } = this.player.now ?? {};
    const moved = this.lastIdentity !== undefined && step && step.identity !== this.lastIdentity;
    this.lastIdentity = step?.identity;
    if (moved && !codeView && !this.view?.visible) {
      notices.reporting(vscode.commands.executeCommand(`${VIEW}.focus`, { preserveFocus: true }));
    }
  }

  private update(): void {
    if (!this.ready || !this.view?.visible) return;
    const { now } = this.player;
    const trace = now?.trace ?? null;
    const badge = now?.codeView?.badge;
    // The banner promises accuracy, so it gives way wherever that would not be true.
    const isTrue = now?.codeView
      ? now.codeView.source === "snapshot" && !badge?.loud
      : !now?.failure;
    this.view.description = trace?.info.name;
    this.send({
      type: "state",
      trace: trace === this.sent ? undefined : trace,
      position: {
        index: now?.step?.index,
        badge,
        failure: now?.failure,
        offers: offers(now),
        banner:
          !this.dismissed &&
          isTrue &&
          this.player.mode === "authored" &&
          trace?.info.state === "snapshot" &&
          trace.steps.some(({ state }) => state?.source === "snapshot"),
        playing: this.playback.playing,
        speed: this.playback.speed,
      },
    });
    this.sent = trace;
    const review = this.reviews.now;
    if (review !== this.sentReview) this.send({ type: "review", review });
    this.sentReview = review;
    if (this.composing) this.send({ type: "compose" });
    this.composing = false;
  }

  private send(message: ToTimeline): void {
    void this.view?.webview.postMessage(message);
  }

  private async receive(message: FromTimeline): Promise<void> {
    switch (message.type) {
      case "ready":
        this.ready = true;
        this.sent = this.sentReview = undefined;
        this.update();
        break;
      case "command":
        await vscode.commands.executeCommand(`debrief.${message.command}`);
        break;
      case "goTo":
        await this.player.goTo(message.index);
        break;
      case "point":
        await this.player.showView(
          this.player.now?.codeView?.view === "workspace" ? "workspace" : "authored",
        );
        this.display.point(message.line);
        break;
      case "speed":
        this.playback.setSpeed(message.speed);
        break;
      case "dismiss":
        this.dismissed = true;
        this.update();
        break;
      case "openProblem": {
        const { workspace } = this.player.now?.ref ?? {};
        const { file, line } = message.problem;
        if (workspace) await openAsText({ workspace, trace: file }, line);
        break;
      }
      case "done": {
        const { workspace, thread } = message;
        await this.daemon.call("review.reply", {
          workspace,
          thread,
          done: true,
          author: "reviewer",
        });
        break;
      }
      case "save": {
        const { draft } = message;
        await ("step" in draft ? this.saveComment(draft) : this.saveReply(draft));
        await this.player.refresh();
        // The page keeps the draft until it hears this.
        this.send({ type: "saved" });
      }
    }
  }

  private async saveComment({ workspace, trace, step, text }: CommentDraft): Promise<void> {
    try {
      await this.daemon.call("comment", { workspace, trace, step: step.identity, text });
    } catch (cause) {
      if (!isFailure(cause, "notFound")) throw cause;
      throw new Error("That step is no longer in the trace, so nothing was saved.", { cause });
    }
  }

  private async saveReply({
    workspace,
    thread: { thread },
    text,
    once,
  }: ReplyDraft): Promise<void> {
    await this.daemon.call("review.reply", { workspace, thread, text, once, author: "reviewer" });
  }
}
