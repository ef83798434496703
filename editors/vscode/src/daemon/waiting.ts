// Saying so when the daemon is slow to answer.

import * as vscode from "vscode";
import type { Method } from "./connection";

const PATIENCE_MS = 1500;
/** No reader waits for these. */
const BACKGROUND: Method[] = ["review.status", "hello", "replay.available"];

export class WaitingSign implements vscode.Disposable {
  private overdue = 0;
  private message?: vscode.Disposable;

  async during<T>(method: Method, answer: Promise<T>): Promise<T> {
    if (BACKGROUND.includes(method)) return answer;
    const timer = setTimeout(() => {
      this.count(1);
      const answered = (): void => this.count(-1);
      answer.then(answered, answered);
    }, PATIENCE_MS);
    return answer.finally(() => clearTimeout(timer));
  }

  dispose(): void {
    this.message?.dispose();
    this.message = undefined;
  }

  private count(change: 1 | -1): void {
    this.overdue += change;
    if (this.overdue === 0) this.dispose();
    else this.message ??= vscode.window.setStatusBarMessage("$(sync~spin) Waiting for debriefd…");
  }
}
