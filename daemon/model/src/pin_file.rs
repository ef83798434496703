//! `<trace>.pin.json`: which git blob each step shows, and its lines. It is committed, so it is untrusted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::confidence::Confidence;
use crate::diff::Hunk;
use crate::digest::{Key, is_object_id};
use crate::excerpt::Run;
use crate::follow::{Fingerprint, Placement, Pointers};
use crate::path::RelPath;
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
    /// The lines to highlight, where those are not the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// The excerpt of a step that is no diff, numbered as `range` is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<Vec<Run>>,
    /// The excerpt of a diff step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hunks: Option<Vec<Hunk>>,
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
    /// The blob's path, where that is not the step's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<RelPath>,
    #[serde(default, skip_serializing_if = "Pointers::is_empty")]
    pub pointers: Pointers,
    /// Of the file as its author saw it, which the blob need not be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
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
        self.steps.get(&event.key)?.find(event, role, self.commit.as_deref())
    }
}

impl PinnedStep {
    /// A step with no excerpt, on its own lines.
    pub fn new(shown: PinnedSide, left: Option<PinnedSide>) -> Self {
        Self { shown, left, range: None, excerpt: None, hunks: None }
    }

    pub fn sides(&self) -> impl Iterator<Item = &PinnedSide> {
        self.left.iter().chain([&self.shown])
    }

    pub fn has_excerpt(&self) -> bool {
        self.excerpt.is_some() || self.hunks.is_some()
    }

    /// Whether it only says which lines the author saw, and supplies none.
    pub fn is_left_out(&self) -> bool {
        !self.has_excerpt() && self.sides().any(PinnedSide::is_in_no_commit)
    }

    /// `commit` is the pin file's own.
    pub(crate) fn find<'a>(
        &'a self,
        event: &Event,
        role: SideRole,
        commit: Option<&'a str>,
    ) -> Option<Pinned<'a>> {
        let (side, range) = match role {
            SideRole::Shown => (&self.shown, self.range.or(event.range)),
            SideRole::Left => (self.left.as_ref()?, None),
        };
        let commit = side.commit.as_deref().or(commit);
        let commit = commit.filter(|commit| is_object_id(commit) && side.blob.is_some());
        Some(Pinned { side, commit, range })
    }
}

impl Pinned<'_> {
    /// Whether a text has the lines that were pinned, at the same numbers.
    pub fn fits(&self, text: &Text) -> bool {
        self.side.lines == Some(text.lines_hash(self.range))
    }

    /// The same of the pinned blob. That of a filtered file is known by its id alone.
    pub fn fits_blob(&self, text: &Text) -> bool {
        self.side.lines.is_none() || self.fits(text)
    }

    pub(crate) fn placement(&self) -> Placement {
        Placement { range: self.range, pointers: self.side.pointers.clone() }
    }
}

impl PinnedSide {
    pub(crate) fn new(lines: Option<Key>, confidence: Confidence, note: Option<String>) -> Self {
        Self {
            commit: None,
            blob: None,
            absent: false,
            lines,
            confidence,
            note,
            path: None,
            pointers: Pointers::default(),
            fingerprint: None,
        }
    }

    pub fn is_in_no_commit(&self) -> bool {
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
