//! Traces and their steps.
//!
//! `workspace` is always an absolute path of the workspace or of a folder in it. `trace` is a
//! name, or a path that is absolute or relative to `workspace`. `step` is an id, `@N`, or a
//! step's `identity`.

use serde_json::{Map, Value};

use crate::diff::FileDiff;
use crate::resolve::{Confidence, Mode, Range, Resolved, Source};
use crate::{Done, Warning};

methods! {
    "trace.list": ListTraces => TraceList,
    "trace.get": GetTrace => Trace,
    "trace.show": ShowTrace => ShownTrace,
    "trace.markRead": MarkRead => Done,
    "trace.remove": RemoveTrace => Removed,
    "capture": Capture => Captured,
}

wire! {
    /// Gives a trace with each step's lines, all from one moment and without whole files.
    pub struct ShowTrace {
        /// The workspace.
        pub workspace: String,
        /// By default, the newest.
        pub trace: Option<String>,
        /// Only this step.
        pub step: Option<String>,
        /// As in `resolve`.
        pub mode: Option<Mode>,
        /// How many lines to give on each side of a highlight. Without it, no code is given.
        pub context: Option<u32>,
    }

    /// A trace, ready to print.
    pub struct ShownTrace {
        /// As in `trace.get`, with only the steps that were asked for.
        pub trace: Trace,
        /// One for each of those.
        pub code: Vec<StepCode>,
    }

    /// What one step shows. For a step without code, nothing is set.
    pub struct StepCode {
        /// As in `resolve`, but its `content` is only the lines that were asked for.
        pub file: Option<Resolved>,
        /// The number of the first of those.
        pub first_line: u32,
        /// For a diff step in authored mode: as in `diff`, without the files and the patch.
        pub diff: Option<FileDiff>,
    }

    /// Lists a workspace's traces.
    pub struct ListTraces {
        /// The workspace.
        pub workspace: String,
    }

    /// A workspace's traces.
    pub struct TraceList {
        /// The workspace's root.
        pub workspace: String,
        /// Newest first.
        pub traces: Vec<TraceInfo>,
    }

    /// One trace at a glance.
    pub struct TraceInfo {
        /// The file's stem, or its folder's name for `trace.jsonl`. Two traces may share one.
        pub name: String,
        /// Relative to the workspace's root; the root joined to it always names this trace.
        pub path: String,
        /// The `title` in its metadata, or else the first title in it.
        pub title: String,
        /// Whether `title` is from its metadata.
        #[serde(default)]
        pub has_own_title: bool,
        /// When it was last written, in RFC 3339.
        pub modified: String,
        /// How many events it has, without section marks that say nothing.
        pub steps: usize,
        /// Whether it is pinned to a commit.
        pub state: TraceState,
        /// The commit that it is pinned to.
        pub commit: Option<String>,
        /// Whether its steps have changed since it was last marked read.
        pub unread: bool,
        /// How many steps are suspect.
        pub suspect: usize,
        /// How many steps have no authored text.
        pub missing: usize,
        /// How many lines could not be read in full.
        pub problems: usize,
        /// How many steps carry a comment, and how many open comments have lost their step.
        pub comments: usize,
        /// How many of its open threads the agent wrote in last.
        #[serde(default)]
        pub answered: usize,
        /// How much of the change that it was written for it explains, if that change is known.
        pub explained: Option<Explained>,
        /// Faults of the trace as a whole, such as a capture that is not yet durable.
        pub warnings: Vec<Warning>,
    }

    /// How much of a change a trace explains.
    pub struct Explained {
        /// The added and removed lines of the change.
        pub lines: u64,
        /// Those that a step shows.
        pub explained_lines: u64,
    }

    /// Reads one trace, without the text of its sources.
    pub struct GetTrace {
        /// The workspace.
        pub workspace: String,
        /// The trace; by default the newest.
        pub trace: Option<String>,
    }

    /// One trace in full.
    pub struct Trace {
        /// The workspace's root.
        pub workspace: String,
        /// Its name and counts.
        pub info: TraceInfo,
        /// The text of `summary.md`.
        pub summary: Option<String>,
        /// `metadata.json`, with the header line's fields over it.
        pub metadata: Map<String, Value>,
        /// The agent's session that wrote it, if a hook saw that.
        pub session: Option<crate::agent::Session>,
        /// Every event, section marks included.
        pub steps: Vec<Step>,
        /// The sections, in order of their starts.
        pub sections: Vec<Section>,
        /// The lines that could not be read in full.
        pub problems: Vec<Problem>,
    }

    /// One event of a trace.
    pub struct Step {
        /// Its position from 1. `@index` always names it, even where ids repeat.
        pub index: usize,
        /// Its id, or `@index` if it has none.
        pub id: String,
        /// Names this step in every later reading of its trace, and is taken as a `step` parameter.
        /// It lasts when the step is moved, reworded or given other lines.
        #[serde(default)]
        pub identity: String,
        /// Its title on one line, or what stands in for one: its place, first words or id.
        #[serde(default)]
        pub label: String,
        /// Whether a reader stops here. A section's marks are passed unless they say something.
        #[serde(default)]
        pub stop: bool,
        /// `highlightRange`, `openFile`, `showDiff`, `say`, `sectionStart`, `sectionEnd`,
        /// or a type that Debrief does not know.
        #[serde(rename = "type")]
        pub kind: String,
        /// The line of the trace file at which it starts.
        pub line: usize,
        /// How many sections are open around it. A section's own marks are outside it.
        pub depth: usize,
        /// Its title.
        pub title: String,
        /// Its narration as written.
        pub narration: String,
        /// Its narration without line pointers, for showing or speaking.
        pub text: String,
        /// The lines that the narration points at, in order. They have moved with the highlight, so
        /// they may not be the numbers in `narration`.
        pub pointers: Vec<Pointer>,
        /// Its source, relative to the workspace.
        pub path: Option<String>,
        /// The highlighted lines.
        pub range: Option<Range>,
        /// The reviewer's request for a change.
        pub comment: Option<String>,
        /// The threads that are on it, done ones included, oldest first.
        #[serde(default)]
        pub threads: Vec<crate::agent::Thread>,
        /// What its author flagged.
        pub risks: Vec<Risk>,
        /// What `resolve` would say of it. Absent for a step that shows no code.
        pub state: Option<StepState>,
        /// Its `metadata`, and any fields that Debrief does not know.
        pub extra: Map<String, Value>,
    }

    /// A `[line:N]` or `<line:N>` mark in a narration.
    pub struct Pointer {
        /// The source line.
        pub line: u32,
        /// Where it stood in the step's `text`, in Unicode code points.
        pub offset: usize,
    }

    /// Something that a step's author flagged.
    pub struct Risk {
        /// Usually `security`, `breaking-change`, `migration` or `performance`.
        pub category: String,
        /// What the risk is.
        pub label: String,
    }

    /// Where a step's text comes from, and how far it can be trusted.
    pub struct StepState {
        /// Where the text is served from.
        pub source: Source,
        /// How sure it is that the author saw this text.
        pub confidence: Confidence,
        /// The commit that the text is from.
        pub commit: Option<String>,
        /// Whether the working file differs from it anywhere.
        pub workspace_differs: bool,
        /// Whether the working file has other text at the highlighted lines.
        pub lines_changed: bool,
        /// What to call this version, such as `Snapshot`, `Pinned (a1b2c3d)` or `Excerpt`.
        #[serde(default)]
        pub origin: String,
        /// Whether only some lines of the file are known, from a pin's excerpt.
        #[serde(default)]
        pub partial: bool,
        /// Says what has become of the step's code in the working file, if anything: `lines-moved`,
        /// `lines-changed`, `file-gone`, or for a diff step `file-changed`. Show it quietly.
        pub since: Option<Warning>,
        /// Never empty unless the step is exact.
        pub warnings: Vec<Warning>,
    }

    /// The steps from a `sectionStart` to its `sectionEnd`.
    pub struct Section {
        /// Its title.
        pub title: String,
        /// The index of its `sectionStart`.
        pub start: usize,
        /// The index of its `sectionEnd`, if it has one.
        pub end: Option<usize>,
        /// How many sections are open around it.
        pub depth: usize,
    }

    /// A line that could not be read in full.
    pub struct Problem {
        /// The file, relative to the workspace.
        pub file: String,
        /// The line, from 1.
        pub line: usize,
        /// The cause.
        pub message: String,
    }

    /// Marks a trace as read, for every client.
    pub struct MarkRead {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
    }

    /// Deletes a trace and the files that belong to it alone. The store keeps a copy.
    pub struct RemoveTrace {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
    }

    /// What `trace.remove` deleted.
    pub struct Removed {
        /// The trace's name.
        pub name: String,
        /// The files, relative to the workspace.
        pub files: Vec<String>,
    }

    /// Binds whatever is unbound. Returns once the captures are durable.
    pub struct Capture {
        /// The workspace.
        pub workspace: String,
        /// One trace; by default all.
        pub trace: Option<String>,
    }

    /// The traces that were captured.
    pub struct Captured {
        /// Newest first.
        pub traces: Vec<TraceInfo>,
    }
}

wire_enum! {
    /// What a trace is played from.
    pub enum TraceState {
        /// Saved copies.
        #[default]
        Snapshot,
        /// A git commit.
        Pinned,
        /// A git commit for some steps, and saved copies for the rest.
        PartlyPinned,
    }
}
