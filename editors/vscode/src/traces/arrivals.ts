// The notice of a new trace.

import * as vscode from "vscode";
import * as notices from "../notices";
import type { Player } from "../player/player";
import * as settings from "../settings";
import { type Arrival, type Library, sameTrace } from "./library";

/** A branch switch can bring many traces at once. They share one notice. */
const GATHER_MS = 400;

export function announceArrivals(library: Library, player: Player): vscode.Disposable {
  const waiting: Arrival[] = [];

  async function announce(): Promise<void> {
    const news = waiting.splice(0).filter(({ ref }) => !sameTrace(ref, player.now?.ref));
    const [first] = news;
    if (!first || !settings.notifyOnNewTrace()) return;
    if (news.length > 1) {
      if (await notices.inform(`${news.length} new traces.`, "Show")) {
        await vscode.commands.executeCommand("debrief.traces.focus");
      }
      return;
    }
    const { name, title } = first.info;
    if (await notices.inform(`New trace: ${name}${title && ` — ${title}`}`, "Open")) {
      await player.open(first.ref);
    }
  }

  return library.onDidArrive((arrival) => {
    if (waiting.push(arrival) === 1) setTimeout(() => notices.reporting(announce()), GATHER_MS);
  });
}
