//! What the files beside a trace say of a step that is shown.

use super::{Followed, ShownSide, ShownStep, Texts};
use crate::confidence::Confidence;
use crate::excerpt::{self, Run};
use crate::follow::{Fingerprint, Placement};
use crate::path::RelPath;
use crate::pin_file::{PinnedSide, PinnedStep};
use crate::text::Text;
use crate::trace::{Event, SideRole};
use crate::warning::Code;

impl ShownStep {
    /// Whether another version of a diff step's file still has each of its hunks as it was made.
    pub fn is_change_in(&self, other: &Text) -> bool {
        let sides = self.left.as_ref().and_then(ShownSide::known_text).zip(self.shown.known_text());
        let frozen =
            || sides.and_then(|(left, right)| excerpt::freeze(left, right, self.shown.range, &[]));
        self.hunks
            .clone()
            .or_else(frozen)
            .is_some_and(|hunks| excerpt::are_applied_in(&hunks, other))
    }

    /// An entry of hashes alone. With it, a clone does not take other lines for this step's.
    pub fn to_hashes(&self, event: &Event, texts: &dyn Texts) -> PinnedStep {
        let side = |side: &ShownSide| side.to_hashes(event, texts);
        let range = self.shown.range.filter(|range| Some(*range) != event.range);
        PinnedStep { range, ..PinnedStep::new(side(&self.shown), self.left.as_ref().map(side)) }
    }

    /// An entry for a step that is no diff, whose lines a commit has at `found`.
    pub fn to_entry_at(&self, event: &Event, found: &Followed, texts: &dyn Texts) -> PinnedStep {
        let Followed { path, text, placement } = found;
        let mut entry = self.to_hashes(event, texts);
        entry.range = placement.range.filter(|range| Some(*range) != event.range);
        entry.shown.path = other_path(event, SideRole::Shown, Some(path));
        entry.shown.pointers = placement.pointers.clone();
        entry.excerpt = excerpt::cut(text, placement.range, &pointed(event, placement), Some(text));
        entry
    }

    /// An entry with the author's own lines. `public` is the file in the commit, if it is there.
    pub fn to_entry_with_lines(
        &self,
        event: &Event,
        public: Option<&Text>,
        texts: &dyn Texts,
    ) -> PinnedStep {
        let (mut entry, range) = (self.to_hashes(event, texts), self.shown.range);
        let pointed = pointed(event, &self.shown.placement());
        match (self.left.as_ref().map(ShownSide::known_text), self.shown.known_text()) {
            (None, Some(text)) if let Some(known) = &self.shown.known => {
                entry.excerpt = Some(known.iter().map(|range| Run::of(text, *range)).collect());
            }
            (None, Some(text)) => entry.excerpt = excerpt::cut(text, range, &pointed, public),
            (Some(Some(left)), Some(right)) => {
                entry.hunks =
                    self.hunks.clone().or_else(|| excerpt::freeze(left, right, range, &pointed));
            }
            _ => {}
        }
        entry
    }
}

impl ShownSide {
    fn to_hashes(&self, event: &Event, texts: &dyn Texts) -> PinnedSide {
        let needs_note = matches!(self.confidence, Confidence::Inferred | Confidence::Suspect);
        let note = self.warnings.first().filter(|first| needs_note || first.code == Code::Rebound);
        let (text, path) =
            (self.known_text(), other_path(event, self.role, self.reference.path.as_ref()));
        let written = if self.role == SideRole::Shown { event.pointed_lines() } else { Vec::new() };
        let own = || {
            let text = text.filter(|_| !self.is_absent() && !self.is_partial())?;
            let mut fingerprint = Fingerprint::of(text, &self.placement(), &written);
            (fingerprint.blob, fingerprint.path) = (Some(texts.blob_id(text)), path.clone());
            Some(fingerprint)
        };
        let fingerprint = self.original.clone().or_else(own);
        let lines = fingerprint.as_ref().map(Fingerprint::lines);
        let lines = lines.or_else(|| text.map(|text| text.lines_hash(self.range)));
        PinnedSide {
            absent: self.is_absent(),
            pointers: self.pointers.clone(),
            fingerprint,
            path,
            ..PinnedSide::new(lines, self.confidence, note.map(|warning| warning.message.clone()))
        }
    }
}

/// The path, unless it is the step's own.
fn other_path(event: &Event, role: SideRole, path: Option<&RelPath>) -> Option<RelPath> {
    path.filter(|path| event.side(role).is_some_and(|own| own.path.as_ref() != Some(*path)))
        .cloned()
}

fn pointed(event: &Event, placement: &Placement) -> Vec<u32> {
    event.pointed_lines().into_iter().filter_map(|line| placement.pointers.line_of(line)).collect()
}
