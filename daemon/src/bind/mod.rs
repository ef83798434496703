//! Binding a step to its text: `gather` collects the evidence, and `decide` weighs it.

mod adopt;
mod age;
mod basis;
mod committed;
mod decide;
mod gather;
mod sources;

use debrief_proto::resolve::{Confidence, Range};
use serde::{Deserialize, Serialize};

use crate::digest::{ContentId, Key};
use crate::path::RelPath;
use crate::platform::FileTime;
use crate::text::Flaw;
use crate::trace::Event;
pub(crate) use adopt::adopt;
pub(crate) use age::Timing;
pub(crate) use basis::Basis;
pub(crate) use decide::Decision;
pub(crate) use gather::{Occasion, allow_absence};
pub(crate) use sources::Sources;

/// What a step's author saw, as a manifest records it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub(crate) key: Key,
    /// Another key that the step may come to have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) alias: Option<Key>,
    pub(crate) anchor: Key,
    /// The step that this one is a rewording of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) replaces: Option<Key>,
    /// When the trace had last been written.
    pub(crate) saved: FileTime,
    pub(crate) shown: Side,
    /// The left side of a diff step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) left: Option<Side>,
    /// The lines to highlight, where `rebind` chose others than the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) range: Option<Range>,
}

/// One file of a step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Side {
    /// `None` if it is outside the workspace.
    pub(crate) path: Option<RelPath>,
    #[serde(flatten)]
    pub(crate) held: Held,
    pub(crate) confidence: Confidence,
    pub(crate) basis: Basis,
    /// The commit that the text was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<String>,
    /// The rival text of a suspect step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) other: Option<ContentId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) awaits: Option<Awaited>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Held {
    Text { text: ContentId, lines: usize },
    Nothing { flaw: Flaw },
}

/// What the repository lacked. When it arrives, the step is bound again.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Awaited {
    /// The `commitSha` that the step arrived with.
    Claim(String),
    /// A diff side's revision.
    Revision(String),
    /// A piece of history that a shallow or partial clone left out.
    Object(String),
}

/// Which file of a step.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hand {
    Shown,
    Left,
}

impl Binding {
    pub(crate) fn side(&self, hand: Hand) -> Option<&Side> {
        match hand {
            Hand::Shown => Some(&self.shown),
            Hand::Left => self.left.as_ref(),
        }
    }

    /// Gives one file of its step another text, in which `range` is highlighted.
    pub(crate) fn replace(&mut self, event: &Event, hand: Hand, side: Side, range: Option<Range>) {
        match hand {
            Hand::Shown => {
                (self.shown, self.range) = (side, range.filter(|_| range != event.range))
            }
            Hand::Left => self.left = Some(side),
        }
    }

    pub(crate) fn sides(&self) -> impl Iterator<Item = &Side> {
        self.left.iter().chain([&self.shown])
    }
}

impl Side {
    pub(crate) fn text(&self) -> Result<ContentId, Flaw> {
        match self.held {
            Held::Text { text, .. } => Ok(text),
            Held::Nothing { flaw } => Err(flaw),
        }
    }
}

impl Awaited {
    pub(crate) fn has_arrived(&self, git: &crate::git::Git<'_>) -> bool {
        match self {
            Self::Claim(revision) | Self::Revision(revision) => git.revision(revision).is_some(),
            Self::Object(id) => id.parse().is_ok_and(|id| git.has(id)),
        }
    }
}
