// What the "Replayed prompt" page and the extension say to each other.

import type * as wire from "../protocol";

/** New words for a section, or with `call` for the arguments of that tool call. */
export interface Draft {
  section: string;
  /** The section's heading, for when the section is not shown. */
  label: string;
  call?: string;
  text: string;
}

export type ToReplay =
  | { type: "timeline"; timeline: wire.Timeline }
  | { type: "drafts"; drafts: Draft[] }
  | { type: "saved"; section: string };

export type Edit = Omit<wire.EditSection, "fork" | "page">;

export type FromReplay =
  | { type: "ready" }
  | { type: "earlier" }
  | { type: "undo" }
  | { type: "drafts"; drafts: Draft[] }
  | { type: "diff"; section: string }
  | { type: "edit"; edit: Edit };
