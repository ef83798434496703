//! `<trace>.pin.json`: which git blob each step shows. It is committed, so it is untrusted.

use std::collections::BTreeMap;

use debrief_proto::resolve::{Confidence, Range};
use serde::{Deserialize, Serialize};

use crate::bind::Hand;
use crate::digest::Key;
use crate::git;
use crate::trace::Event;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct PinFile {
    pub(crate) format: Format,
    /// The commit that the trace was last pinned to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<String>,
    /// By each step's key.
    pub(crate) steps: BTreeMap<Key, PinnedStep>,
}

/// The one version of the format that this release reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct Format;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PinnedStep {
    #[serde(flatten)]
    pub(crate) shown: PinnedSide,
    /// The left side of a diff step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) left: Option<PinnedSide>,
    /// The lines to highlight, where `rebind` chose others than the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) range: Option<Range>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PinnedSide {
    /// The commit that held the blob, where that is not the file's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) commit: Option<String>,
    /// Absent if the text is in no commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) blob: Option<String>,
    /// Whether this is the side of a diff on which there is no file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) absent: bool,
    /// The hash of the highlighted lines. Absent if no text is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) lines: Option<Key>,
    pub(crate) confidence: Confidence,
    /// Why it is not exact, or that it was chosen with `rebind`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) note: Option<String>,
}

/// What a pin file says of one file of a step.
pub(crate) struct Pinned<'a> {
    pub(crate) side: &'a PinnedSide,
    pub(crate) commit: Option<&'a str>,
    /// The lines that were pinned.
    pub(crate) range: Option<Range>,
}

impl PinFile {
    pub(crate) fn find(&self, event: &Event, hand: Hand) -> Option<Pinned<'_>> {
        let step = self.steps.get(&event.key)?;
        let (side, range) = match hand {
            Hand::Shown => (&step.shown, step.range.or(event.range)),
            Hand::Left => (step.left.as_ref()?, None),
        };
        let commit = side
            .commit
            .as_deref()
            .or(self.commit.as_deref())
            .filter(|commit| git::is_object_id(commit) && side.blob.is_some());
        Some(Pinned { side, commit, range })
    }
}

impl PinnedSide {
    /// Whether it only says which lines the author saw, and not where git has them.
    pub(crate) fn is_left_out(&self) -> bool {
        self.blob.is_none() && !self.absent
    }
}

impl TryFrom<u32> for Format {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        (number == u32::from(Self))
            .then_some(Self)
            .ok_or_else(|| format!("pin format {number} needs a newer Debrief"))
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        1
    }
}
