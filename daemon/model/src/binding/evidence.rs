//! What was observed about one file of a step. None of it is graded yet.

use std::sync::Arc;

use super::{Awaited, BoundSide, Decision};
use crate::confidence::Confidence;
use crate::dating::{FileTime, Timing};
use crate::pin_file::Pinned;
use crate::text::{MaybeText, Range, Text};

#[derive(Debug, Clone)]
pub struct Evidence<'a> {
    /// The lines that the step highlights in this file.
    pub range: Option<Range>,
    pub timing: Timing,
    /// Whether it is the last of the steps that are new.
    pub is_last_step: bool,
    /// Whether the user's settings keep the file from being captured.
    pub is_excluded: bool,
    /// What was decided before, if the step is bound already.
    pub earlier: Option<Decision>,
    pub pinned: Option<PinnedText<'a>>,
    pub claim: Option<ClaimedText>,
    pub from_git: Option<FromGit>,
    /// Whether git got the step with the trace as it is now, and in no earlier state.
    pub was_added_as_is: bool,
    pub bundled: Option<BundledText>,
    /// What was decided for the steps with its anchor that have left the trace, oldest first.
    pub replaced: Vec<Decision>,
    pub present: Present<'a>,
    /// The texts that other traces have for the same step.
    pub elsewhere: Vec<Arc<Text>>,
}

/// An entry of the pin file, and the text that git has for it.
#[derive(Debug, Clone)]
pub struct PinnedText<'a> {
    pub entry: Pinned<'a>,
    pub text: Arc<Text>,
    pub commit: Option<String>,
}

/// The `commitSha` that a step arrived with.
#[derive(Debug, Clone)]
pub struct ClaimedText {
    pub commit: String,
    /// Whether it is said of several traces at once.
    pub shared: bool,
    /// `None` if the repository lacks the commit.
    pub text: Option<MaybeText>,
}

/// Where git has a step that came out of it.
#[derive(Debug, Clone)]
pub enum FromGit {
    Committed(History),
    /// Only commits that are not checked out hold the trace.
    OtherCommits {
        oldest: History,
        later: Vec<History>,
    },
    /// The step is only in the index, which has this for its file.
    Staged(MaybeText),
    /// The side names a ref. This is what that meant just before the step was committed, if known.
    Ref(Option<CommittedText>),
}

/// A step's file in the commits that shaped the step.
#[derive(Debug, Clone)]
pub struct History {
    /// In the oldest of the consecutive commits that hold the step.
    pub introduced: CommittedText,
    /// In the later commits that changed its words, newest first.
    pub reworded: Vec<CommittedText>,
    /// Whether a shallow or partial clone ended the search for older commits.
    pub is_cut_short: bool,
    /// Whether it was a partial one.
    pub is_partial_clone: bool,
    pub awaits: Option<Awaited>,
}

/// A file in one commit, and the lines that a step highlights in it.
#[derive(Debug, Clone)]
pub struct CommittedText {
    pub commit: String,
    pub text: MaybeText,
    pub range: Option<Range>,
}

/// A file in a bundle that came with the trace.
#[derive(Debug, Clone)]
pub struct BundledText {
    pub text: Arc<Text>,
    /// How sure its writer was, if the bundle says.
    pub recorded: Option<Confidence>,
    /// Other lines than the step's, if the bundle says.
    pub range: Option<Range>,
}

/// What the step's reference meant when its trace was read.
#[derive(Debug, Clone)]
pub enum Present<'a> {
    /// It leads out of the workspace.
    Outside,
    File {
        text: MaybeText,
        times: SourceTimes,
        /// For a diff's left side `snapshot:`, the file as an earlier step of the trace saw it.
        earlier_step: Option<(&'a BoundSide, Arc<Text>)>,
    },
    Revision {
        commit: String,
        text: MaybeText,
        /// When the refs behind it last moved. `None` if it counts from an object id.
        moved: Option<FileTime>,
    },
    /// A revision that git does not have. One that counts from an object id may yet arrive.
    UnknownRevision(Option<Awaited>),
}

/// How long a working file has been as it is.
#[derive(Debug, Clone, Copy, Default)]
pub struct SourceTimes {
    /// The last change of the file, or of a symlink that leads to it.
    pub file: FileTime,
    /// The last change of any folder on its path.
    pub folders: FileTime,
    /// Whether it changed while it was being read.
    pub unsteady: bool,
}
