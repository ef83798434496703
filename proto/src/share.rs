//! Pinning, settling and checking traces. `workspace`, `trace` and `step` are as in `resolve`.

use crate::Warning;
use crate::resolve::{Confidence, Range};

methods! {
    "pin": Pin => Pinned,
    "pin.preview": PreviewPin => PinPreview,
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
        /// Also pin the steps whose lines have only moved.
        #[serde(default)]
        pub follow: bool,
        /// Also pin the steps whose lines the commit lacks, by writing those lines in the pin file.
        #[serde(default)]
        pub embed: bool,
        /// From `pin.preview`. The pin is refused unless it would still do just what that said.
        pub previewed: Option<String>,
    }

    /// Says what it would take to pin a trace, and writes nothing. It is refused as `pin` is if no
    /// step can be pinned, and with `dirtyTree` if the steps' own code is yet to be committed.
    pub struct PreviewPin {
        /// The workspace.
        pub workspace: String,
        /// The trace; by default the newest.
        pub trace: Option<String>,
        /// The revision; by default HEAD.
        pub commit: Option<String>,
    }

    /// What to tell the user before pinning.
    pub struct PinPreview {
        /// The trace's name.
        pub name: String,
        /// The commit's full id.
        pub commit: String,
        /// How many steps the commit has in place.
        pub matching: usize,
        /// The other steps that show code.
        pub steps: Vec<PreviewedStep>,
        /// Tracked files with changes that are not committed, and that no step needs.
        pub uncommitted: Vec<String>,
        /// What to ask, after showing the above. Absent if there is nothing to ask.
        pub question: Option<String>,
        /// The request that does it.
        pub pin: Pin,
    }

    /// A step that a commit does not have in place.
    pub struct PreviewedStep {
        /// Its position from 1.
        pub index: usize,
        /// Its id.
        pub id: String,
        /// What to call it.
        pub label: String,
        /// What the pin would do with it.
        pub action: PinAction,
        /// What has become of its lines, or why it cannot be pinned.
        pub message: String,
        /// The text that is not in the commit, and that the pin file would hold. Show all of it.
        pub published: Vec<PublishedLine>,
    }

    /// A line that a pin would make public.
    pub struct PublishedLine {
        /// Its number in its file.
        pub line: u32,
        /// Its text. For a diff step, that starts with a space, `-` or `+`.
        pub text: String,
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
        /// The options that `git add` needs to take those files here.
        #[serde(default)]
        pub add_options: Vec<String>,
        /// The ids of the pinned steps whose lines had moved.
        #[serde(default)]
        pub followed: Vec<String>,
        /// The ids of the pinned steps whose lines are only in the pin file.
        #[serde(default)]
        pub embedded: Vec<String>,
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
        /// `stored`, `other`, `previous`, `workspace`, `git:<rev>`, or `lines:<first>-<last>` of the
        /// working file. Empty with `follow`.
        pub to: String,
        /// Other lines to highlight in that text.
        pub range: Option<Range>,
        /// Move the step, or by default every step, whose very lines have moved in the working files.
        #[serde(default)]
        pub follow: bool,
    }

    /// The steps that were rebound.
    pub struct Rebound {
        /// Each with the one text that it now has.
        pub steps: Vec<StepCandidates>,
        /// With `follow`, the steps that have changed or are in doubt, and what each could take.
        #[serde(default)]
        pub remaining: Vec<StepCandidates>,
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
        /// With `fresh`, pass the lines that have only moved.
        #[serde(default)]
        pub allow_moves: bool,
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
        /// What will be a finding if the trace is committed as things stand.
        #[serde(default)]
        pub notices: Vec<Finding>,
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

wire_enum! {
    /// What a pin would do with a step.
    pub enum PinAction {
        /// Pin it where its lines have moved to.
        Follow,
        /// Write its lines in the pin file.
        Embed,
        /// Leave it out, or as it was pinned before.
        #[default]
        #[serde(other)]
        Skip,
    }
}
