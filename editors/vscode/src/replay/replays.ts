// Offering chat replay, and opening it. Nothing of it shows until `replay.enabled` is true.

import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import { setContext } from "../context";
import { type Failure, explain, isFailure } from "../daemon/failure";
import type { DaemonClient } from "../daemon/client";
import type { Documents } from "../editor/documents";
import * as notices from "../notices";
import type * as wire from "../protocol";
import { type TraceRef, openFolders } from "../traces/list";
import type { Draft } from "./messages";
import { PAGE, ReplayPanel } from "./panel";

/** The daemon announces no new agent session, so while replay is on it is asked. */
const ASK_EVERY_MS = 30_000;

const homes: wire.AgentHomes = {
  home: process.env.HOME,
  claudeConfigDir: process.env.CLAUDE_CONFIG_DIR,
  codexHome: process.env.CODEX_HOME,
  geminiCliHome: process.env.GEMINI_CLI_HOME,
  copilotHome: process.env.COPILOT_HOME,
  xdgDataHome: process.env.XDG_DATA_HOME,
};

interface Choice extends vscode.QuickPickItem {
  open(): Promise<wire.Timeline>;
}

/** The file in the active editor, with its turns or the reason that it has none. */
interface ActiveFile {
  workspace: string;
  name: string;
  turns?: wire.TurnList;
  refusal?: Failure;
}

export class Replays implements vscode.Disposable {
  /** By fork: a turn has one. */
  private readonly panels = new Map<string, ReplayPanel>();
  private readonly drafts = new Map<string, Draft[]>();
  private readonly listeners: vscode.Disposable[];
  private configWatcher?: vscode.Disposable;
  private enabled = false;
  private asking = 0;

  constructor(
    private readonly extension: vscode.Uri,
    private readonly daemon: DaemonClient,
    private readonly documents: Documents,
  ) {
    const ifEnabled = (): void => {
      if (this.enabled) this.offer();
    };
    const timer = setInterval(ifEnabled, ASK_EVERY_MS);
    this.listeners = [
      new vscode.Disposable(() => clearInterval(timer)),
      daemon.onDidConnect(() => {
        this.watchConfig().catch(() => undefined);
        this.offer();
      }),
      vscode.window.onDidChangeActiveTextEditor(ifEnabled),
      vscode.window.onDidChangeWindowState(({ focused }) => {
        if (focused) this.offer();
      }),
    ];
  }

  /** Decides again whether the command is offered. */
  offer(): void {
    const asking = ++this.asking;
    void this.findAvailability()
      .catch(() => ({ replaySessions: false, replayOffered: false }))
      .then((keys) => {
        if (asking === this.asking) setContext(keys);
      });
  }

  /** Replays the request in the active editor, or else one of the open folders' own. */
  async replay(): Promise<void> {
    const active = await this.activeFile();
    const choices = active?.turns
      ? this.turnsOf(active.workspace, active.turns)
      : await this.ofFolders();
    const unusable = active && !active.turns;
    if (unusable) {
      const cause = active.refusal ? explain(active.refusal) : "It holds no prompt.";
      void notices.warn(`Nothing to replay in ${active.name}: ${cause}`);
    } else if (choices.length === 0) {
      void notices.inform(
        "Nothing to replay. Open a saved request, or run an agent in this folder.",
      );
    }
    // Another file's replay must never pass for the one that was asked for.
    const asks = choices.length > (unusable ? 0 : 1);
    const title = unusable ? "Replay another prompt" : "Replay prompt";
    const options = { title, placeHolder: "Newest first" };
    const choice = asks ? await vscode.window.showQuickPick(choices, options) : choices[0];
    if (choice) await this.show(choice.open());
  }

  /** Replays the turn that wrote a trace. */
  replayTrace(ref: TraceRef): Promise<void> {
    return this.show(this.daemon.call("replay.open", { ...ref, homes, page: { limit: PAGE } }));
  }

  dispose(): void {
    this.configWatcher?.dispose();
    vscode.Disposable.from(...this.listeners, ...this.panels.values()).dispose();
  }

  private async findAvailability(): Promise<Record<"replaySessions" | "replayOffered", boolean>> {
    const { capabilities } = await this.daemon.read("hello", {});
    this.enabled = capabilities.includes("replay.open");
    if (!this.enabled) {
      for (const panel of this.panels.values()) panel.dispose();
      this.drafts.clear();
      return { replaySessions: false, replayOffered: false };
    }
    const found = await this.available();
    return {
      replaySessions: found.some(({ file }) => file),
      replayOffered: found.some(({ available }) => available) || !!(await this.activeFile())?.turns,
    };
  }

  private async watchConfig(): Promise<void> {
    const { file } = await this.daemon.read("config.list", {});
    const pattern = new vscode.RelativePattern(vscode.Uri.file(dirname(file)), basename(file));
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) {
      on(() => this.offer());
    }
    this.configWatcher?.dispose();
    this.configWatcher = watcher;
  }

  private available(): Promise<(wire.ReplayAvailability & { workspace: string })[]> {
    return Promise.all(
      openFolders().map(async ({ uri: { fsPath: workspace } }) => ({
        workspace,
        ...(await this.daemon.read("replay.available", { workspace, homes })),
      })),
    );
  }

  private async activeFile(): Promise<ActiveFile | undefined> {
    const uri = vscode.window.activeTextEditor?.document.uri;
    if (uri?.scheme !== "file" || !/\.jsonl?$/.test(uri.path)) return undefined;
    const folder = vscode.workspace.getWorkspaceFolder(uri) ?? openFolders()[0];
    const workspace = folder?.uri.fsPath ?? dirname(uri.fsPath);
    const name = basename(uri.fsPath);
    try {
      const turns = await this.daemon.read("replay.turns", { workspace, file: uri.fsPath });
      return { workspace, name, turns: turns.turns.length > 0 ? turns : undefined };
    } catch (error) {
      if (isFailure(error, "badInput", "notFound", "tooLarge"))
        return { workspace, name, refusal: error };
      throw error;
    }
  }

  private async ofFolders(): Promise<Choice[]> {
    const choices: Choice[] = [];
    for (const { workspace, file } of await this.available()) {
      const list = file ? await this.daemon.read("replay.turns", { workspace, file }) : undefined;
      const { forks } = await this.daemon.read("replay.list", { workspace });
      choices.push(
        ...(list ? this.turnsOf(workspace, list) : []),
        ...forks
          .filter((fork) => fork.file !== list?.file)
          .map((fork) => ({
            label: notices.escapeMarkup(fork.prompt || fork.requestId),
            description: notices.escapeMarkup(`replayed before · ${basename(fork.file)}`),
            open: () => this.daemon.read("replay.show", { fork: fork.id, page: { limit: PAGE } }),
          })),
      );
    }
    return choices;
  }

  private turnsOf(workspace: string, { file, turns }: wire.TurnList): Choice[] {
    return turns.toReversed().map(({ index, prompt, live }) => ({
      label: notices.escapeMarkup(prompt || `Turn ${index}`),
      description: notices.escapeMarkup(
        `turn ${index}${live ? "" : ", rewound"} · ${basename(workspace)}`,
      ),
      open: () =>
        this.daemon.call("replay.open", {
          workspace,
          file,
          turn: `@${index}`,
          page: { limit: PAGE },
        }),
    }));
  }

  /** A fork whose every section was deleted does not open until one is back. */
  private async offerToRestore(error: unknown): Promise<wire.Timeline | undefined> {
    if (!isFailure(error, "notFound")) throw error;
    const { forks } = await this.daemon.read("replay.list", {});
    // The refusal's hint names the fork.
    const emptied = forks.find(({ id, counts }) => counts.total === 0 && error.hint.includes(id));
    if (!emptied) throw error;
    const message = `Every section of this replay of ${basename(emptied.file)} is deleted.`;
    if (!(await notices.inform(message, "Restore the First"))) return undefined;
    const request = { fork: emptied.id, section: "1", page: { limit: PAGE } };
    return this.daemon.call("replay.edit", { ...request, action: "restore" });
  }

  private async show(opening: Promise<wire.Timeline>): Promise<void> {
    const timeline = await opening.catch((error: unknown) => this.offerToRestore(error));
    if (!timeline) return;
    const known = this.panels.get(timeline.id);
    if (known) {
      known.show(timeline);
      known.panel.reveal();
      return;
    }
    const made = new ReplayPanel(
      this.extension,
      this.daemon,
      this.documents,
      timeline,
      this.drafts,
    );
    this.panels.set(timeline.id, made);
    made.panel.onDidDispose(() => this.panels.delete(timeline.id));
  }
}
