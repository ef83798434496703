// The open trace and the reader's place in it.

import * as vscode from "vscode";
import { explain, isFailure } from "../daemon/failure";
import type { DaemonClient } from "../daemon/client";
import type * as wire from "../protocol";
import * as settings from "../settings";
import { type TraceRef, sameTrace } from "../traces/list";
import type { CodeView, CodeViewLoader, View } from "./code-view";

/** Everything that is shown at one time, so that no part of the window can disagree with another. */
export interface PlayerState {
  ref: TraceRef;
  trace: wire.Trace;
  stops: wire.Step[];
  step?: wire.Step;
  /** Absent if the step shows no code. */
  codeView?: CodeView;
  /** Why this could not be shown, or brought up to date. */
  failure?: string;
}

/** Where a reader is in a trace. */
export type Place = Partial<Pick<wire.Step, "identity" | "index">>;

export interface Display {
  /** With `reveal`, brings the code into view; without, leaves the reader where they are. */
  show(playerState: PlayerState | undefined, reveal: boolean): Promise<void>;
}

/** What the reader has asked for. What is shown follows once the daemon has answered. */
interface RequestedState extends Omit<PlayerState, "codeView" | "failure"> {
  /** The reader's step while it is not in the trace, as in the middle of a rewrite. */
  awaited?: Place;
  view: View;
  /** The trace must be read again. */
  stale: boolean;
  reveal: boolean;
}

const GONE = "This trace's file is gone. If it is written again, it goes on from this step.";

export class Player implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly opened = new vscode.EventEmitter<{ reveal: boolean }>();
  readonly onDidChange = this.changed.event;
  readonly onDidOpen = this.opened.event;
  now?: PlayerState;
  mode = settings.sourceMode();

  private requested?: RequestedState;
  private needsUpdate = false;
  private updating?: Promise<void>;
  private openCount = 0;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly daemon: DaemonClient,
    private readonly codeViews: CodeViewLoader,
    private readonly display: Display,
  ) {
    this.listeners = vscode.Disposable.from(
      daemon.onDidConnect(() => void this.refresh()),
      daemon.onDidChangeTrace(({ workspace, path }) => {
        if (sameTrace({ workspace, trace: path }, this.requested?.ref)) void this.refresh();
      }),
      daemon.onDidChangeReview(({ workspace, part }) => {
        if (part === "threads" && workspace === this.requested?.ref.workspace) void this.refresh();
      }),
      settings.onDidChange("replaySourceMode", () => void this.setMode(settings.sourceMode())),
      settings.onDidChange("warnOnWorkspaceMode", () => void this.refresh()),
    );
  }

  async open(
    wanted: TraceRef,
    { place = {}, reveal = true }: { place?: Place; reveal?: boolean } = {},
  ): Promise<void> {
    const opening = ++this.openCount;
    const { trace, stops } = await this.read(wanted);
    if (opening !== this.openCount) return;
    const ref = { workspace: trace.workspace, trace: trace.info.path };
    const isOpen = sameTrace(ref, this.requested?.ref);
    const step = stopAt((isOpen && this.requested?.step) || place, stops);
    if (!isOpen) this.mode = settings.sourceMode();
    this.requested = { ref, trace, stops, step, view: this.mode, stale: false, reveal };
    this.opened.fire({ reveal });
    await this.update();
  }

  close(): Promise<void> {
    this.requested = undefined;
    return this.update();
  }

  goTo(index: number): Promise<void> {
    const step = stopAt({ index }, this.requested?.stops ?? []);
    return this.request({ step, awaited: undefined, view: this.mode, reveal: true });
  }

  /** At either end, shows the present step again. */
  move(by: 1 | -1): Promise<void> {
    const { stops = [], step } = this.requested ?? {};
    const target = step && (stops[stops.indexOf(step) + by] ?? step);
    return this.request({ step: target, awaited: undefined, view: this.mode, reveal: true });
  }

  /** Shows this step another way. The next step returns to the mode. */
  showView(view: View): Promise<void> {
    return this.request({ view, reveal: true });
  }

  setMode(mode: wire.Mode): Promise<void> {
    this.mode = mode;
    return this.showView(mode);
  }

  refresh(): Promise<void> {
    return this.request({ stale: true });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async request(change: Partial<RequestedState>): Promise<void> {
    if (!this.requested) return;
    Object.assign(this.requested, change);
    await this.update();
  }

  /** One update at a time, for the latest request: a held key neither queues nor reorders steps. */
  private update(): Promise<void> {
    this.needsUpdate = true;
    return (this.updating ??= this.updateUntilCurrent());
  }

  private async updateUntilCurrent(): Promise<void> {
    try {
      while (this.needsUpdate) {
        this.needsUpdate = false;
        await (this.requested ? this.updateOnce(this.requested) : this.present(undefined, false));
      }
    } finally {
      this.updating = undefined;
    }
  }

  private async updateOnce(requested: RequestedState): Promise<void> {
    const rereads = requested.stale;
    let failure: string | undefined;
    try {
      if (rereads) await this.reread(requested);
    } catch (error) {
      // An agent may delete a trace and write it again, so it stays open.
      failure = isFailure(error, "notFound") ? GONE : explain(error);
      requested.stale = true;
    }
    const { ref, trace, stops, step, view } = requested;
    let codeView: CodeView | undefined;
    try {
      if (step && failure !== GONE) {
        codeView = await this.codeViews.of({ ...ref, step: step.identity }, step, view);
      }
    } catch (error) {
      // The step has left the trace, and the notification is still on its way.
      if (isFailure(error, "notFound") && !rereads) {
        void this.refresh();
        return;
      }
      failure = explain(error);
    }
    // A fetch can change which version is served, and so move the step's lines and pointers.
    const line = codeView?.view === "authored" && codeView.highlight?.range.startLine;
    if (line && line !== step?.range?.startLine && !rereads) {
      void this.refresh();
      return;
    }
    if (this.requested !== requested || requested.step !== step || requested.view !== view) return;
    const { reveal } = requested;
    requested.reveal = false;
    await this.present({ ref, trace, stops, step, codeView, failure }, reveal);
    if (reveal && trace.info.unread) {
      // Reading must work where the store cannot be written. The mark then stays.
      await this.daemon.call("trace.markRead", ref).catch(() => undefined);
    }
  }

  private async read(ref: TraceRef): Promise<Pick<PlayerState, "trace" | "stops">> {
    const trace = await this.daemon.read("trace.get", ref);
    return { trace, stops: trace.steps.filter(({ stop }) => stop) };
  }

  private async reread(requested: RequestedState): Promise<void> {
    requested.stale = false;
    Object.assign(requested, await this.read(requested.ref));
    const { step, stops } = requested;
    const awaited = requested.awaited ?? step ?? {};
    const isBack = stops.some(({ identity }) => identity === awaited.identity);
    // A step that has taken its place keeps it. One from an unfinished trace does not.
    const standIn = !isBack && step && step.index >= (awaited.index ?? 1) ? step : awaited;
    requested.step = stopAt(standIn, stops);
    requested.awaited = isBack || !awaited.identity ? undefined : awaited;
    if (step && requested.step && step.identity !== requested.step.identity)
      requested.view = this.mode;
  }

  private async present(playerState: PlayerState | undefined, reveal: boolean): Promise<void> {
    try {
      await this.display.show(playerState, reveal);
      this.now = playerState;
    } catch (error) {
      this.now = playerState && { ...playerState, codeView: undefined, failure: explain(error) };
      await this.display.show(this.now, false);
    }
    this.changed.fire();
  }
}

/** The step with that identity or, if it has left the trace, the first stop from that index on. */
function stopAt({ identity, index = 1 }: Place, stops: wire.Step[]): wire.Step | undefined {
  return (
    stops.find((stop) => stop.identity === identity) ??
    stops.find((stop) => stop.index >= index) ??
    stops.at(-1)
  );
}
