// What the timeline's page and the extension say to each other.

import type * as wire from "../protocol";

export const SPEEDS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3];

/** Where the text on screen is from, and how far to trust it. */
export interface Badge {
  label: string;
  confidence: wire.Confidence;
  loud: boolean;
  warnings: string[];
  /** Warnings to show quietly. */
  notes: string[];
}

/** What can be done with the present step. Each is also a `debrief.*` context key. */
export type Offers = Record<
  "showsCode" | "offersAuthored" | "offersWorkspace" | "offersDiff" | "inDoubt" | "pinned",
  boolean
>;

/** Where one workspace's review stands. */
export interface ReviewState {
  workspace: string;
  /** Every thread, those that are done included. */
  threads: wire.Thread[];
  round?: wire.Round;
  progress?: wire.ReviewProgress;
  /** Why the threads could not be read. */
  failure?: string;
}

export interface Position {
  /** The present step's `index`. */
  index?: number;
  badge?: Badge;
  failure?: string;
  offers: Offers;
  banner: boolean;
  playing: boolean;
  speed: number;
}

/** A comment that is being written. It holds a copy of its step, which may leave the trace. */
export interface CommentDraft {
  workspace: string;
  trace: string;
  step: wire.Step;
  text: string;
}

export interface ReplyDraft {
  workspace: string;
  thread: wire.Thread;
  text: string;
  /** Lets the daemon take it once, however often it is saved. */
  once: string;
}

export type Draft = CommentDraft | ReplyDraft;

export type ToTimeline =
  /** `trace` is sent only when it has changed; null if none is open. */
  | { type: "state"; trace?: wire.Trace | null; position: Position }
  | { type: "review"; review?: ReviewState }
  | { type: "compose" }
  | { type: "saved" };

export type TimelineCommand =
  | "openTrace"
  | "nextStep"
  | "previousStep"
  | "togglePlayPause"
  | "openWorkspaceVersion"
  | "openAuthoredVersion"
  | "showDiff"
  | "comment"
  | "openReview"
  | "sendComments"
  | "rebind"
  | "pinTraceToCommit";

export type FromTimeline =
  | { type: "ready" }
  | { type: "command"; command: TimelineCommand }
  | { type: "goTo"; index: number }
  | { type: "point"; line: number }
  | { type: "speed"; speed: number }
  | { type: "dismiss" }
  | { type: "openProblem"; problem: wire.Problem }
  | { type: "save"; draft: Draft }
  | { type: "done"; workspace: string; thread: string };
