//! Importing and exporting traces. `workspace` and `trace` are as in `resolve`.

use crate::Warning;
use crate::diff::Hunk;
use crate::resolve::Confidence;
use crate::review::{Review, ReviewProgress};
use crate::trace::{Problem, Section, Step, TraceInfo};

methods! {
    "export": Export => Exported,
    "import": Import => Imported,
}

wire! {
    /// Gives as much of a trace and its code as may be passed on to others.
    pub struct Export {
        /// The workspace.
        pub workspace: String,
        /// The trace; by default the newest.
        pub trace: Option<String>,
        /// How many lines to give on each side of a highlight; by default 3.
        pub context: Option<u32>,
        /// Give the whole of each file instead.
        #[serde(default)]
        pub whole_files: bool,
        /// Also give the whole change that the trace was written for.
        #[serde(default)]
        pub change: bool,
    }

    /// A trace, with authored text only, and none from a file that git ignores.
    pub struct Exported {
        /// Its name and counts.
        pub info: TraceInfo,
        /// The text of `summary.md`.
        pub summary: Option<String>,
        /// Who wrote it, if its metadata says.
        pub agent: Option<String>,
        /// Every event, section marks included.
        pub steps: Vec<ExportedStep>,
        /// The sections, in order of their starts.
        #[serde(default)]
        pub sections: Vec<Section>,
        /// How much of its change the steps explain, if that change is known. All of it counts as unread.
        pub progress: Option<ReviewProgress>,
        /// That change, if it was asked for.
        pub change: Option<Review>,
        /// The lines of the trace that could not be read in full.
        pub problems: Vec<Problem>,
        /// What was left out.
        pub warnings: Vec<Warning>,
    }

    /// One event, with what it shows.
    pub struct ExportedStep {
        /// The event. Its `extra` is empty, and its state's warnings say if code was left out.
        /// Its threads hold only the messages that were sent, and no code.
        #[serde(flatten)]
        pub step: Step,
        /// Its authored lines.
        pub code: Option<ExportedCode>,
        /// The authored lines that its narration points at, where they lie outside `code` or `diff`.
        #[serde(default)]
        pub pointed: Vec<ExportedCode>,
        /// For a diff step, how its frozen sides differ.
        pub diff: Option<ExportedDiff>,
        /// Its lines on GitHub or GitLab, if it is pinned.
        pub permalink: Option<String>,
    }

    /// Consecutive lines of a source.
    pub struct ExportedCode {
        /// The number of the first, from 1.
        pub first_line: u32,
        /// The lines, without their endings.
        pub lines: Vec<String>,
    }

    /// The change that a diff step shows.
    pub struct ExportedDiff {
        /// What to call the old side.
        pub left: String,
        /// What to call the new side.
        pub right: String,
        /// What differs.
        pub hunks: Vec<Hunk>,
    }

    /// Makes a trace of a CodeTour file, with each step bound to the text that it was written for.
    pub struct Import {
        /// The workspace.
        pub workspace: String,
        /// The tour: absolute, or relative to `workspace`.
        pub file: String,
        /// The trace's name; by default the file's stem. A name that is taken is refused.
        pub name: Option<String>,
    }

    /// A tour that has become a trace.
    pub struct Imported {
        /// The trace's name.
        pub name: String,
        /// The trace, relative to the workspace.
        pub path: String,
        /// The files to commit, relative to the workspace.
        pub files: Vec<String>,
        /// In the tour's order.
        pub steps: Vec<ImportedStep>,
        /// What of the tour was not carried over.
        pub warnings: Vec<Warning>,
    }

    /// Where one step of a tour was placed.
    pub struct ImportedStep {
        /// Its id in the trace: `s1`, `s2` and so on.
        pub id: String,
        /// Its title.
        pub title: String,
        /// Its source.
        pub path: Option<String>,
        /// The commit that its text is from.
        pub commit: Option<String>,
        /// Never `exact`. Absent for a step that shows no code.
        pub confidence: Option<Confidence>,
        /// How its text was found, or why it was not.
        pub note: Option<String>,
    }
}
