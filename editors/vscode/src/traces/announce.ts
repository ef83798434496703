// The notice of a new trace.

import * as vscode from "vscode";
import * as notices from "../notices";
import type { Player } from "../player/player";
import * as settings from "../settings";
import { type NewTrace, type TraceList, sameTrace } from "./list";

/** A branch switch can bring many traces at once. They share one notice. */
const BATCH_MS = 400;

export function announceNewTraces(traceList: TraceList, player: Player): vscode.Disposable {
  const waiting: NewTrace[] = [];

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

  return traceList.onDidAddTrace((newTrace) => {
    if (waiting.push(newTrace) === 1) setTimeout(() => notices.reporting(announce()), BATCH_MS);
  });
}
