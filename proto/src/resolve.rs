//! The text behind a step.

use crate::Warning;

methods! {
    "resolve": Resolve => Resolved,
}

wire! {
    /// Gives the file that a step points at. For a diff step, that is its right side.
    pub struct Resolve {
        /// An absolute path of the workspace, or of a folder in it.
        pub workspace: String,
        /// The trace's name or path.
        pub trace: String,
        /// The step's id, or `@N` for the Nth event.
        pub step: String,
        /// Which version to give; by default the authored one.
        pub mode: Option<Mode>,
    }

    /// A step's file.
    pub struct Resolved {
        /// Where the text is served from.
        pub source: Source,
        /// How sure it is that the author saw these lines.
        pub confidence: Confidence,
        /// `debrief-git:/<sha>/<path>`, `debrief-snapshot:/<content id>/<path>` or `file://…`,
        /// percent-encoded. The first two always name the same text.
        pub uri: String,
        /// The source, relative to the workspace.
        pub path: String,
        /// The highlighted lines. Never clamped: they may lie past the end of the text.
        pub range: Option<Range>,
        /// The whole file, unless it is `partial`. Empty if there is none to show; a warning then says why.
        pub content: String,
        /// The commit that the text is from.
        pub commit: Option<String>,
        /// Whether the working file differs from the authored text anywhere.
        pub workspace_differs: bool,
        /// Whether the working file has other text at the highlighted lines.
        pub lines_changed: bool,
        /// What to call this version, such as `Snapshot`, `Pinned (a1b2c3d)` or `Excerpt`.
        #[serde(default)]
        pub origin: String,
        /// Whether only some lines of the file are known, from a pin's excerpt.
        #[serde(default)]
        pub partial: bool,
        /// If it is partial, the lines that are known. `content` has empty lines in place of the
        /// others, and ends with the last known one.
        #[serde(default)]
        pub known: Vec<Range>,
        /// Says what has become of the step's code in the working file, if anything: `lines-moved`,
        /// `lines-changed`, `file-gone`, or for a diff step `file-changed`. Show it quietly.
        pub since: Option<Warning>,
        /// Never empty unless the answer is exact.
        pub warnings: Vec<Warning>,
    }

    /// Whole lines of a source.
    #[derive(Copy, Eq)]
    pub struct Range {
        /// The first line, from 1.
        pub start_line: u32,
        /// A column on the first line, from 0.
        #[serde(default)]
        pub start_col: u32,
        /// The last line, included.
        pub end_line: u32,
        /// A column on the last line, from 0.
        #[serde(default)]
        pub end_col: u32,
    }
}

wire_enum! {
    /// Which version of a file to show.
    pub enum Mode {
        /// The one that the step's author saw.
        #[default]
        Authored,
        /// The working file.
        Workspace,
    }

    /// Where a text is served from.
    pub enum Source {
        /// The commit that the step is pinned to.
        Git,
        /// The store.
        Snapshot,
        /// The working file.
        #[default]
        Workspace,
    }

    /// How sure it is that a step's author saw a text. Later variants are less sure.
    #[derive(PartialOrd, Ord)]
    pub enum Confidence {
        /// The file as it stood when the step was saved.
        Exact,
        /// Very likely right, without proof. Show it quietly.
        Inferred,
        /// There is reason to think it wrong. Show that loudly.
        Suspect,
        /// No authored text is known. Show that loudly.
        #[default]
        Missing,
    }
}
