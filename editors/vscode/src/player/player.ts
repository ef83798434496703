// The open trace and the reader's place in it.

import * as vscode from "vscode";
import { explain, isFailure } from "../daemon/failure";
import type { Link } from "../daemon/link";
import type * as wire from "../protocol";
import * as settings from "../settings";
import { type TraceRef, sameTrace } from "../traces/library";
import type { Scene, Scenes, View } from "./scene";

/** Everything that is shown at one time, so that no part of the window can disagree with another. */
export interface Moment {
  ref: TraceRef;
  trace: wire.Trace;
  /** Its comments with their replies, including those that are done. */
  threads: wire.Thread[];
  stops: wire.Step[];
  step?: wire.Step;
  /** Absent if the step shows no code. */
  scene?: Scene;
  /** Why this could not be shown, or brought up to date. */
  failure?: string;
}

/** Where a reader is in a trace. */
export type Place = Partial<Pick<wire.Step, "identity" | "index">>;

export interface Display {
  /** With `reveal`, brings the scene into view; without, leaves the reader where they are. */
  show(moment: Moment | undefined, reveal: boolean): Promise<void>;
}

/** What the reader has asked for. The moment catches up with it. */
interface Wish extends Omit<Moment, "scene" | "failure"> {
  view: View;
  /** The trace must be read again. */
  stale: boolean;
  reveal: boolean;
}

export class Player implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly opened = new vscode.EventEmitter<{ reveal: boolean }>();
  readonly onDidChange = this.changed.event;
  readonly onDidOpen = this.opened.event;
  now?: Moment;
  mode = settings.sourceMode();

  private wish?: Wish;
  private behind = false;
  private catchingUp?: Promise<void>;
  private openings = 0;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly link: Link,
    private readonly scenes: Scenes,
    private readonly display: Display,
  ) {
    this.listeners = vscode.Disposable.from(
      link.onDidConnect(() => void this.refresh()),
      link.onDidChangeTrace(({ workspace, path }) => {
        if (sameTrace({ workspace, trace: path }, this.wish?.ref)) void this.refresh();
      }),
      settings.onDidChange("replaySourceMode", () => void this.setMode(settings.sourceMode())),
      settings.onDidChange("warnOnWorkspaceMode", () => void this.refresh()),
    );
  }

  async open(
    wanted: TraceRef,
    { place = {}, reveal = true }: { place?: Place; reveal?: boolean } = {},
  ): Promise<void> {
    const opening = ++this.openings;
    const { trace, threads, stops } = await this.read(wanted);
    if (opening !== this.openings) return;
    const ref = { workspace: trace.workspace, trace: trace.info.path };
    const step = stopAt(place, stops);
    this.mode = settings.sourceMode();
    this.wish = { ref, trace, threads, stops, step, view: this.mode, stale: false, reveal };
    this.opened.fire({ reveal });
    await this.catchUp();
  }

  close(): Promise<void> {
    this.wish = undefined;
    return this.catchUp();
  }

  goTo(index: number): Promise<void> {
    const step = stopAt({ index }, this.wish?.stops ?? []);
    return this.ask({ step, view: this.mode, reveal: true });
  }

  /** At either end, shows the present step again. */
  move(by: 1 | -1): Promise<void> {
    const { stops = [], step } = this.wish ?? {};
    const target = step && (stops[stops.indexOf(step) + by] ?? step);
    return this.ask({ step: target, view: this.mode, reveal: true });
  }

  /** Shows this step another way. The next step returns to the mode. */
  look(view: View): Promise<void> {
    return this.ask({ view, reveal: true });
  }

  setMode(mode: wire.Mode): Promise<void> {
    this.mode = mode;
    return this.look(mode);
  }

  refresh(): Promise<void> {
    return this.ask({ stale: true });
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private async ask(change: Partial<Wish>): Promise<void> {
    if (!this.wish) return;
    Object.assign(this.wish, change);
    await this.catchUp();
  }

  /** One pass at a time, for the latest wish: a held key neither queues nor reorders steps. */
  private catchUp(): Promise<void> {
    this.behind = true;
    return (this.catchingUp ??= this.passes());
  }

  private async passes(): Promise<void> {
    try {
      while (this.behind) {
        this.behind = false;
        await (this.wish ? this.pass(this.wish) : this.present(undefined, false));
      }
    } finally {
      this.catchingUp = undefined;
    }
  }

  private async pass(wish: Wish): Promise<void> {
    const rereads = wish.stale;
    let failure: string | undefined;
    try {
      if (rereads) await this.reread(wish);
    } catch (error) {
      if (isFailure(error, "notFound") && this.wish === wish) void this.close();
      failure = explain(error);
    }
    const { ref, trace, threads, stops, step, view } = wish;
    let scene: Scene | undefined;
    try {
      scene = step && (await this.scenes.of({ ...ref, step: step.identity }, step, view));
    } catch (error) {
      // The step has left the trace, and the notification is still on its way.
      if (isFailure(error, "notFound") && !rereads) {
        void this.refresh();
        return;
      }
      failure = explain(error);
    }
    if (this.wish !== wish || wish.step !== step || wish.view !== view) return;
    const { reveal } = wish;
    wish.reveal = false;
    await this.present({ ref, trace, threads, stops, step, scene, failure }, reveal);
    if (reveal && trace.info.unread) {
      // Reading must work where the store cannot be written. The mark then stays.
      await this.link.call("trace.markRead", ref).catch(() => undefined);
    }
  }

  private async read(ref: TraceRef): Promise<Pick<Moment, "trace" | "threads" | "stops">> {
    const trace = await this.link.read("trace.get", ref);
    const { comments } = await this.link.read("comment.list", { ...ref, all: true });
    return { trace, threads: comments, stops: trace.steps.filter(({ stop }) => stop) };
  }

  private async reread(wish: Wish): Promise<void> {
    wish.stale = false;
    Object.assign(wish, await this.read(wish.ref));
    const { step, stops } = wish;
    wish.step = stopAt(step ?? {}, stops);
    if (step && wish.step && step.identity !== wish.step.identity) wish.view = this.mode;
  }

  private async present(moment: Moment | undefined, reveal: boolean): Promise<void> {
    try {
      await this.display.show(moment, reveal);
      this.now = moment;
    } catch (error) {
      this.now = moment && { ...moment, scene: undefined, failure: explain(error) };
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
