//! Why a step has the text that it has, and what its reader is told of that.

use serde::{Deserialize, Serialize};

use crate::confidence::Confidence;
use crate::warning::{Code, Warning};
use crate::words::FETCH_ALL_OBJECTS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    /// The pin file names it.
    Pin,
    /// The user chose it with `rebind`.
    Rebound,
    /// The working file, unchanged since before the step existed.
    Unchanged,
    /// The working file, no newer than the trace.
    Older,
    /// The working file, changed while several steps were saved unseen.
    #[serde(rename = "crowded")]
    ChangedBetweenSteps,
    /// The working file, newer than the trace.
    Newer,
    /// The working file, where the same step in another trace has other lines.
    #[serde(rename = "namesake")]
    BoundElsewhere,
    /// The working file, for want of the trace's `commitSha`.
    CommitAbsent,
    /// The working file, where a bundle that came just afterwards has other lines.
    LateBundle,
    /// The trace's `commitSha`.
    Commit,
    /// The same, where the working file had other lines.
    CommitDisputed,
    /// The commit that introduced the step.
    History,
    /// The oldest commit that a shallow clone has.
    Shallow,
    /// The oldest commit whose trace a partial clone has.
    PartialClone,
    /// The oldest commit that holds the trace, where another that does has other lines.
    CommitsDisputed,
    /// The working file or the index, beside a trace that a tool put here from no known commit.
    PutByTool,
    /// The index.
    Staged,
    /// The same, where an older working file had other lines.
    StagedDisputed,
    /// The bundle that came with the trace.
    Bundle,
    /// The text of the step's earlier wording, whose lines had changed since.
    Reworded,
    /// A diff side's revision, which cannot have moved since the step was saved.
    Revision,
    /// A diff side's ref, no newer than the trace.
    Ref,
    /// A diff side's ref, which may have moved.
    MovedRef,
    /// A diff side's `snapshot:`, as an earlier step of the trace saw it.
    EarlierStep,
    /// No file: a diff side before its file was added, or after it was deleted.
    NoFile,
    /// A pin's excerpt, which only a comment keeps.
    Excerpt,
}

impl Basis {
    /// The most that this basis allows.
    pub(crate) fn confidence(self) -> Confidence {
        use Basis::*;
        match self {
            Pin | Rebound | Unchanged | Revision | NoFile | Excerpt => Confidence::Exact,
            Older | Commit | History | Staged | Bundle | Ref | EarlierStep => Confidence::Inferred,
            ChangedBetweenSteps | Newer | BoundElsewhere | CommitAbsent | LateBundle
            | CommitDisputed | Shallow | StagedDisputed | Reworded | MovedRef | PartialClone
            | CommitsDisputed | PutByTool => Confidence::Suspect,
        }
    }

    /// Whether the text is simply what was on disk when the step was first seen.
    pub(crate) fn is_working_file(self) -> bool {
        matches!(
            self,
            Self::Unchanged
                | Self::Older
                | Self::ChangedBetweenSteps
                | Self::Newer
                | Self::CommitAbsent
        )
    }

    /// Whether nothing suggests that the step was written anywhere but here.
    pub(crate) fn is_first_hand(self) -> bool {
        use Basis::*;
        matches!(self, Unchanged | Older | ChangedBetweenSteps | Newer | BoundElsewhere)
            || matches!(self, Revision | Ref | MovedRef | EarlierStep | NoFile)
    }

    /// Whether the step itself came out of git, and so may be a stranger's.
    pub fn is_from_git(self) -> bool {
        use Basis::*;
        matches!(self, Pin | Excerpt | History | Shallow | PartialClone | Staged)
            || matches!(self, CommitsDisputed | PutByTool)
    }

    pub(crate) fn warning(
        self,
        path: &str,
        commit: Option<&str>,
        confidence: Confidence,
    ) -> Option<Warning> {
        let commit = commit.map_or("?", crate::words::short);
        let (code, message) = match self {
            Self::Pin | Self::Unchanged | Self::Revision | Self::NoFile
                if confidence == Confidence::Exact =>
            {
                return None;
            }
            Self::Pin => (
                Code::NotExactWhenPinned,
                "This text was not certain when it was pinned.".to_owned(),
            ),
            Self::Excerpt => (
                Code::Excerpt,
                format!("Only these lines of {path} are known. They come from the pin file."),
            ),
            Self::Rebound => {
                (Code::Rebound, "This text was chosen with `debriefctl rebind`.".to_owned())
            }
            Self::NoFile => {
                (Code::NoFile, format!("{path} is taken to be absent on this side, without proof."))
            }
            Self::Unchanged | Self::Revision | Self::Older => (
                Code::SavedUnseen,
                format!(
                    "{path} is no newer than the trace, but nothing proves that this step was written against it."
                ),
            ),
            Self::ChangedBetweenSteps => (
                Code::ChangedBetweenSteps,
                format!(
                    "{path} changed while steps were saved unseen; this step may be older than the change."
                ),
            ),
            Self::Newer => (
                Code::ChangedAfterTrace,
                format!(
                    "{path} changed after this step was saved and before it could be captured."
                ),
            ),
            Self::BoundElsewhere => (
                Code::BoundElsewhere,
                format!("The same step in another trace highlights other text in {path}."),
            ),
            Self::CommitAbsent => (
                Code::CommitAbsent,
                format!(
                    "This is {path} as it was found on disk, not in the commit that the trace names."
                ),
            ),
            Self::LateBundle => (
                Code::BundleDisagrees,
                format!(
                    "The snapshot that came with this trace has other text at these lines of {path}."
                ),
            ),
            Self::Commit => (
                Code::FromCommit,
                format!("These lines are taken from {commit}, the commit that the trace names."),
            ),
            Self::CommitDisputed => (
                Code::CommitDisagrees,
                format!(
                    "The trace names the commit {commit}, but {path} on disk had other text at these lines."
                ),
            ),
            Self::History => (
                Code::FromHistory,
                format!("These lines are taken from {commit}, the commit that added this step."),
            ),
            Self::Shallow => (
                Code::ShallowHistory,
                format!(
                    "This clone's history ends at {commit}, and the step may be older. `git fetch --unshallow` settles it."
                ),
            ),
            Self::PartialClone => (
                Code::ShallowHistory,
                format!(
                    "This partial clone lacks the trace from before {commit}, and the step may be older. `{FETCH_ALL_OBJECTS}` settles it."
                ),
            ),
            Self::CommitsDisputed => (
                Code::CommitsDisagree,
                format!(
                    "These lines are taken from {commit}, but another commit with this trace has other text at these lines of {path}."
                ),
            ),
            Self::PutByTool => (
                Code::PutByTool,
                format!(
                    "A tool put this trace here, so this step may have been written against another version of {path}."
                ),
            ),
            Self::Staged => {
                (Code::FromIndex, format!("This is {path} as it was staged with the trace."))
            }
            Self::StagedDisputed => (
                Code::IndexDisagrees,
                format!(
                    "This is {path} as it was staged with the trace, but the file on disk had other text at these lines."
                ),
            ),
            Self::Bundle if confidence > Confidence::Inferred => (
                Code::FromBundle,
                "This snapshot came with the trace, marked as suspect.".to_owned(),
            ),
            Self::Bundle => {
                (Code::FromBundle, "This is the snapshot that came with the trace.".to_owned())
            }
            Self::Reworded => (
                Code::Reworded,
                format!(
                    "This step was reworded after its lines in {path} changed, so it may mean the old text or the new."
                ),
            ),
            Self::Ref => (
                Code::RefUnseen,
                format!(
                    "The revision is taken to mean {commit}, but nothing proves that it did when this step was saved."
                ),
            ),
            Self::MovedRef => (
                Code::RefMoved,
                format!(
                    "The revision is taken to mean {commit}, but it may have moved since this step was saved."
                ),
            ),
            Self::EarlierStep => (
                Code::FromEarlierStep,
                format!("`snapshot:` is taken to mean {path} as an earlier step saw it."),
            ),
        };
        Some(Warning::new(code, message).for_confidence(confidence))
    }
}
