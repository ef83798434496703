// Playing: advancing by reading time, or as each narration has been spoken.

import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import * as notices from "../notices";
import type * as wire from "../protocol";
import * as settings from "../settings";
import type { Player } from "./player";
import { speak } from "./speech";

const WORDS_PER_MINUTE = 180;
/** Time to look at the code, after the words. */
const PAUSE_AFTER_STEP_MS = 1500;

export class Playback implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  playing = false;
  speed = 1;

  private pointerPosition?: number;
  private narrating?: { step: wire.Step; control: AbortController };
  private readonly listeners: vscode.Disposable;

  constructor(private readonly player: Player) {
    this.listeners = vscode.Disposable.from(
      player.onDidOpen(() => this.pause()),
      player.onDidChange(() => this.narrateCurrentStep()),
    );
  }

  /** The line that the narration has reached. It may move while the step is narrated. */
  get pointer(): number | undefined {
    return this.player.now?.step?.pointers[this.pointerPosition ?? -1]?.line;
  }

  async toggle(): Promise<void> {
    if (this.playing) {
      this.pause();
      return;
    }
    const { step, stops } = this.player.now ?? {};
    if (!step) return;
    await this.player.goTo(step === stops?.at(-1) ? 1 : step.index);
    this.playing = true;
    this.narrateCurrentStep();
  }

  pause(): void {
    this.playing = false;
    this.stopNarration();
    this.changed.fire();
  }

  setSpeed(speed: number): void {
    this.speed = speed;
    this.stopNarration();
    this.narrateCurrentStep();
    this.changed.fire();
  }

  dispose(): void {
    this.stopNarration();
    this.listeners.dispose();
  }

  private stopNarration(): void {
    this.narrating?.control.abort();
    this.narrating = this.pointerPosition = undefined;
  }

  private narrateCurrentStep(): void {
    if (!this.playing) return;
    const { step, failure } = this.player.now ?? {};
    if (!step || failure) {
      this.pause();
      return;
    }
    const narrated = this.narrating?.step;
    const hasSameWords = narrated?.title === step.title && narrated.narration === step.narration;
    if (hasSameWords && narrated.identity === step.identity) {
      this.changed.fire();
      return;
    }
    this.stopNarration();
    const control = new AbortController();
    this.narrating = { step, control };
    this.changed.fire();
    this.narrate(step, control.signal).catch((error: unknown) => {
      if (control.signal.aborted) return;
      this.pause();
      void notices.fail(error);
    });
  }

  private async narrate(step: wire.Step, signal: AbortSignal): Promise<void> {
    const text = step.text || step.title;
    const wpm = Math.round(WORDS_PER_MINUTE * this.speed);
    const duration = (countWords(text) / wpm) * 60_000;
    const length = Math.max(Array.from(text).length, 1);
    for (const [position, { offset }] of step.pointers.entries()) {
      const timer = setTimeout(() => this.point(position), (duration * offset) / length);
      signal.addEventListener("abort", () => clearTimeout(timer));
    }
    const command = settings.speechCommand().map((word) => word.replaceAll("{wpm}", `${wpm}`));
    await (command.length && text ? speak(command, text, signal) : sleep(duration, 0, { signal }));
    await sleep(PAUSE_AFTER_STEP_MS / this.speed, 0, { signal });
    const { now } = this.player;
    if (now?.step === now?.stops.at(-1)) this.pause();
    else await this.player.move(1);
  }

  private point(position: number): void {
    this.pointerPosition = position;
    this.changed.fire();
  }
}

/** Also in scripts that are written without spaces. */
function countWords(text: string): number {
  const pieces = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
  return Array.from(pieces).filter(({ isWordLike }) => isWordLike).length;
}
