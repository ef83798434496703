// How much of the change is unread and unexplained, in the status bar.

import * as vscode from "vscode";
import { setContext } from "../context";
import { statusItem } from "../editor/status";
import * as notices from "../notices";
import { count, remaining } from "../words";
import type { Reviews } from "./reviews";

export function showReviewStatus(reviews: Reviews): vscode.Disposable {
  const item = statusItem("review", "Debrief: review", "debrief.openReview", 0);
  const listener = reviews.onDidChange(() => {
    const { progress, round } = reviews.now ?? {};
    setContext({ hasDrafts: Boolean(round?.drafts) });
    const words = progress && remaining(progress);
    if (!words) {
      item.hide();
      return;
    }
    item.text = `$(git-pull-request) ${words}`;
    item.tooltip = [
      `The change has ${count(progress.lines, "line")} in ${count(progress.files, "file")}.`,
      round?.state && notices.escapeMarkup(round.summary),
      "Click to review it in the browser.",
    ]
      .filter(Boolean)
      .join("\n");
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}
