//! Pinning, settling and checking traces. `workspace`, `trace` and `step` are as in `resolve`.

use crate::Warning;
use crate::resolve::{Confidence, Range};

methods! {
    "pin": Pin => Pinned,
    "unpin": Unpin => Unpinned,
    "rebind.candidates": ListCandidates => CandidateList,
    "rebind": Rebind => Rebound,
    "check": Check => Findings,
    "coverage": Coverage => CoverageReport,
}

wire! {
    /// Pins a trace to a commit. A dirty tree is refused with the kind `dirtyTree`.
    pub struct Pin {
        /// The workspace.
        pub workspace: String,
        /// The trace; by default the newest.
        pub trace: Option<String>,
        /// The revision; by default HEAD, which needs a clean tree.
        pub commit: Option<String>,
        /// Pin the steps that match, and list the rest.
        #[serde(default)]
        pub partial: bool,
    }

    /// A pin that was made.
    pub struct Pinned {
        /// The workspace's root.
        pub workspace: String,
        /// The trace's name.
        pub name: String,
        /// The trace, relative to the workspace.
        pub path: String,
        /// The commit's full id.
        pub commit: String,
        /// How many steps were pinned.
        pub pinned: usize,
        /// The steps that were left out.
        pub skipped: Vec<Finding>,
        /// The files to commit, relative to the workspace.
        pub files: Vec<String>,
        /// For instance, that the commit is on no remote branch.
        pub warnings: Vec<Warning>,
    }

    /// Returns a trace to its snapshots.
    pub struct Unpin {
        /// The workspace.
        pub workspace: String,
        /// The trace; by default the newest.
        pub trace: Option<String>,
    }

    /// A pin that was removed.
    pub struct Unpinned {
        /// The trace's name.
        pub name: String,
        /// The files that were changed or deleted. Empty if it was not pinned.
        pub files: Vec<String>,
    }

    /// Lists the texts that a step could be bound to.
    pub struct ListCandidates {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// One step; by default every suspect or missing step.
        pub step: Option<String>,
    }

    /// Steps, and what each could be bound to.
    pub struct CandidateList {
        /// In the trace's order.
        pub steps: Vec<StepCandidates>,
    }

    /// What one step could be bound to.
    pub struct StepCandidates {
        /// Its position from 1.
        pub index: usize,
        /// Its id.
        pub id: String,
        /// Its title.
        pub title: String,
        /// Its source.
        pub path: String,
        /// Its confidence now.
        pub confidence: Confidence,
        /// Why it is in doubt.
        pub warnings: Vec<Warning>,
        /// The texts.
        pub candidates: Vec<Candidate>,
    }

    /// One text that a step could be bound to.
    pub struct Candidate {
        /// The value of `to` that takes it.
        pub to: String,
        /// What it is, for people.
        pub label: String,
        /// The lines that would be highlighted.
        pub range: Option<Range>,
        /// The text of those lines.
        pub lines: Vec<String>,
    }

    /// Records the user's word on which text a step means.
    pub struct Rebind {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// One step; by default every suspect or missing step.
        pub step: Option<String>,
        /// `stored`, `other`, `previous`, `workspace` or `git:<rev>`.
        pub to: String,
        /// Other lines to highlight in that text.
        pub range: Option<Range>,
    }

    /// The steps that were rebound.
    pub struct Rebound {
        /// Each with the one text that it now has.
        pub steps: Vec<StepCandidates>,
    }

    /// Looks for anything that would mislead a reader.
    pub struct Check {
        /// The workspace.
        pub workspace: String,
        /// The traces; by default all.
        #[serde(default)]
        pub traces: Vec<String>,
        /// Also report steps whose highlighted lines have since changed.
        #[serde(default)]
        pub fresh: bool,
    }

    /// The result of `check`.
    pub struct Findings {
        /// The workspace's root.
        pub workspace: String,
        /// How many traces were checked.
        pub traces: usize,
        /// How many steps that show code were checked.
        pub steps: usize,
        /// Empty if all is well.
        pub findings: Vec<Finding>,
    }

    /// Something wrong with a trace.
    pub struct Finding {
        /// The file, relative to the workspace.
        pub file: String,
        /// The line in it, from 1.
        pub line: usize,
        /// The id of the step concerned.
        pub step: Option<String>,
        /// A stable kebab-case name.
        pub code: String,
        /// What is wrong.
        pub message: String,
    }

    /// Lists the changes that no step mentions.
    pub struct Coverage {
        /// The workspace.
        pub workspace: String,
        /// The trace.
        pub trace: String,
        /// The revision to compare the working files with; by default, where HEAD left the
        /// default branch.
        pub since: Option<String>,
    }

    /// What a trace does and does not mention.
    pub struct CoverageReport {
        /// The workspace's root.
        pub workspace: String,
        /// The commit that the working files were compared with.
        pub since: String,
        /// How many hunks have changed.
        pub hunks: usize,
        /// The ones that no step mentions.
        pub unmentioned: Vec<ChangedHunk>,
        /// Reasons to doubt the count.
        pub warnings: Vec<Warning>,
    }

    /// A run of changed lines.
    pub struct ChangedHunk {
        /// The file, relative to the workspace.
        pub path: String,
        /// Its first line in the working file, or the line after a deletion.
        pub line: u32,
        /// How many lines it adds.
        pub added: u32,
        /// How many lines it removes.
        pub removed: u32,
        /// Its first changed line, or what happened to the file.
        pub preview: String,
    }
}
