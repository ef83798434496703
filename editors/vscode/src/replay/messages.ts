// What the "Replayed prompt" page and the extension say to each other.

import type * as wire from "../protocol";

export type ToReplay = { type: "timeline"; timeline: wire.Timeline } | { type: "saved" };

export type Edit = Omit<wire.EditSection, "fork" | "page">;

export type FromReplay =
  | { type: "ready" }
  | { type: "earlier" }
  | { type: "undo" }
  | { type: "diff"; section: string }
  | { type: "edit"; edit: Edit };
