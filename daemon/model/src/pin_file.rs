//! `<trace>.pin.json`: which git blob each step shows. It is committed, so it is untrusted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::confidence::Confidence;
use crate::digest::{Key, is_object_id};
use crate::text::{Range, Text};
use crate::trace::{Event, SideRole};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct PinFile {
    pub format: Format,
    /// The commit that the trace was last pinned to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// By each step's key.
    pub steps: BTreeMap<Key, PinnedStep>,
}

/// The one version of the format that this release reads.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Format;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedStep {
    #[serde(flatten)]
    pub shown: PinnedSide,
    /// The left side of a diff step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<PinnedSide>,
    /// The lines to highlight, where `rebind` chose others than the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedSide {
    /// The commit that held the blob, where that is not the file's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Absent if the text is in no commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blob: Option<String>,
    /// Whether this is the side of a diff on which there is no file.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub absent: bool,
    /// The hash of the highlighted lines. Absent if no text is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<Key>,
    pub(crate) confidence: Confidence,
    /// Why it is not exact, or that it was chosen with `rebind`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// What a pin file says of one file of a step.
#[derive(Debug, Clone, Copy)]
pub struct Pinned<'a> {
    pub side: &'a PinnedSide,
    pub commit: Option<&'a str>,
    /// The lines that were pinned.
    pub range: Option<Range>,
}

impl PinFile {
    pub fn find(&self, event: &Event, role: SideRole) -> Option<Pinned<'_>> {
        let step = self.steps.get(&event.key)?;
        let (side, range) = match role {
            SideRole::Shown => (&step.shown, step.range.or(event.range)),
            SideRole::Left => (step.left.as_ref()?, None),
        };
        let commit = side
            .commit
            .as_deref()
            .or(self.commit.as_deref())
            .filter(|commit| is_object_id(commit) && side.blob.is_some());
        Some(Pinned { side, commit, range })
    }
}

impl Pinned<'_> {
    /// Whether a text has the lines that were pinned, at the same numbers.
    pub fn fits(&self, text: &Text) -> bool {
        self.side.lines == Some(text.lines_hash(self.range))
    }
}

impl PinnedSide {
    /// Whether it only says which lines the author saw, and not where git has them.
    pub fn is_left_out(&self) -> bool {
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
