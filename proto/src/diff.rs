//! Differences between versions of a source.

use crate::Warning;
use crate::resolve::{Confidence, Range, Source};

methods! {
    "diff": Diff => FileDiff,
    "diff.trace": DiffTrace => TraceDiff,
    "diff.refs": DiffRefs => FileDiff,
}

wire! {
    /// Gives the frozen sides of a diff step, or authored against workspace for any other step.
    pub struct Diff {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// The trace's name or path.
        pub trace: String,
        /// The step's id, or `@N`.
        pub step: String,
    }

    /// Compares every authored text of a trace with its working file.
    pub struct DiffTrace {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// The trace's name or path.
        pub trace: String,
    }

    /// Compares two of `snapshot:<path>`, `git:<rev>:<path>` and `workspace:<path>`.
    pub struct DiffRefs {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// The trace whose snapshots are meant.
        pub trace: Option<String>,
        /// The old side.
        pub left: String,
        /// The new side.
        pub right: String,
    }

    /// How a trace's sources have changed.
    pub struct TraceDiff {
        /// One for each authored version of each file.
        pub files: Vec<FileDiff>,
        /// One patch for `git apply`, from the version of each file that the trace shows last.
        pub patch: String,
    }

    /// Two versions of a file. A BOM, and CRLF against LF, are no difference.
    pub struct FileDiff {
        /// The old side.
        pub left: DiffSide,
        /// The new side.
        pub right: DiffSide,
        /// What differs, with three lines of context.
        pub hunks: Vec<Hunk>,
        /// The same as a patch for `git apply`. Empty when nothing differs.
        pub patch: String,
        /// The steps that show this text.
        pub steps: Vec<DiffStep>,
        /// Whether the working file has other text at the highlighted lines of any of them.
        pub lines_changed: bool,
        /// Reasons to doubt either side.
        pub warnings: Vec<Warning>,
    }

    /// A step that a diff concerns.
    pub struct DiffStep {
        /// Its position from 1.
        pub index: usize,
        /// Its id.
        pub id: String,
        /// Its highlighted lines.
        pub range: Option<Range>,
        /// Whether the working file has other text at those lines.
        pub lines_changed: bool,
        /// Where the working file has those very lines instead, if they can be followed.
        pub moved_to: Option<Range>,
        /// The same in words, as in `resolve`.
        pub since: Option<Warning>,
    }

    /// One side of a diff.
    pub struct DiffSide {
        /// What to call it, such as `Snapshot`, `Pinned (a1b2c3d)` or `Workspace`.
        pub label: String,
        /// Where it is served from.
        pub source: Source,
        /// How sure it is that this is the text meant.
        pub confidence: Confidence,
        /// As in `resolve`.
        pub uri: String,
        /// Relative to the workspace.
        pub path: String,
        /// False if the file is absent on this side.
        pub exists: bool,
        /// The whole file, unless it is `partial`.
        pub content: String,
        /// Whether only some lines of the file are known, from a pin's excerpt.
        #[serde(default)]
        pub partial: bool,
        /// If it is partial, the lines that are known, as in `resolve`.
        #[serde(default)]
        pub known: Vec<Range>,
    }

    /// A run of changed lines with their context.
    pub struct Hunk {
        /// Its first line on the left, as in a unified diff's header.
        pub left_start: u32,
        /// How many lines it has on the left.
        pub left_lines: u32,
        /// Its first line on the right, as in a unified diff's header.
        pub right_start: u32,
        /// How many lines it has on the right.
        pub right_lines: u32,
        /// Each starts with a space, `-` or `+`, and has no line ending.
        pub lines: Vec<String>,
    }
}
