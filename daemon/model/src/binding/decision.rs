//! A text for one file of a step, and how far it can be trusted.

use std::sync::Arc;

use super::{Awaited, Basis, Binding, BoundSide, StoredText};
use crate::confidence::Confidence;
use crate::digest::{ContentId, Key};
use crate::follow::Pointers;
use crate::path::RelPath;
use crate::text::{MaybeText, NewTexts, NoText, Range, Text};
use crate::trace::SideRole;

/// Other crates get one from the binding table, or from a constructor that names its occasion.
#[derive(Debug, Clone)]
pub struct Decision {
    pub(crate) text: MaybeText,
    pub(crate) basis: Basis,
    pub(crate) confidence: Confidence,
    pub(crate) commit: Option<String>,
    /// The text that a suspect step may mean instead.
    pub(crate) other: Option<Arc<Text>>,
    pub(crate) awaits: Option<Awaited>,
    /// Other lines than the step's, which came with the text.
    pub(crate) range: Option<Range>,
    pub(crate) pointers: Pointers,
    /// Another path than the step's, to which its file was followed.
    pub(crate) path: Option<RelPath>,
    /// The step whose text this was.
    pub(crate) replaces: Option<Key>,
}

/// The decisions for all the files of one step.
#[derive(Debug, Clone)]
pub struct Decisions {
    pub left: Option<Decision>,
    pub shown: Decision,
}

impl Decision {
    /// For a working file that is read while its step is being recorded.
    pub fn recorded_from_file(text: MaybeText, changed_during_read: bool) -> Self {
        Self::new(text, if changed_during_read { Basis::Newer } else { Basis::Unchanged })
    }

    /// For a revision that is read while its step is being recorded.
    pub fn recorded_from_revision(text: MaybeText, commit: String) -> Self {
        Self::new(text, Basis::Revision).at(Some(commit))
    }

    /// For a step of a recording that was started with a `commitSha`.
    pub fn recorded_from_claim(text: MaybeText, commit: String) -> Self {
        Self::new(text, Basis::Commit).at(Some(commit))
    }

    /// For a text that the user chose with `rebind`. `None` is the side of a diff that has no file.
    pub fn chosen(text: Option<Arc<Text>>, commit: Option<String>) -> Self {
        text.map_or_else(Self::no_file, |text| Self::new(Ok(text), Basis::Rebound)).at(commit)
    }

    /// What a binding records. `load` gives the stored texts.
    pub fn recalled(
        binding: &Binding,
        role: SideRole,
        load: impl Fn(ContentId) -> MaybeText,
    ) -> Option<Self> {
        let side = binding.side(role)?;
        Some(Self {
            other: side.other.and_then(|other| load(other).ok()),
            awaits: side.awaits.clone(),
            range: binding.range.filter(|_| role == SideRole::Shown),
            pointers: binding.pointers.clone(),
            path: side.path.clone(),
            replaces: Some(binding.key),
            ..Self::of_side(side, side.text().and_then(&load))
        })
    }

    /// The same, with a narration's pointers standing where they do in `other`.
    #[must_use]
    pub fn pointing_like(self, other: Self) -> Self {
        Self { pointers: other.pointers, ..self }
    }

    pub fn text(&self) -> &MaybeText {
        &self.text
    }

    pub fn commit(&self) -> Option<&str> {
        self.commit.as_deref()
    }

    pub(crate) fn new(text: MaybeText, basis: Basis) -> Self {
        let confidence = if text.is_ok() { basis.confidence() } else { Confidence::Missing };
        Self {
            text,
            basis,
            confidence,
            commit: None,
            other: None,
            awaits: None,
            range: None,
            pointers: Pointers::default(),
            path: None,
            replaces: None,
        }
    }

    /// The side of a diff before its file was added, or after it was deleted.
    pub(crate) fn no_file() -> Self {
        Self::new(Ok(Text::new(String::new())), Basis::NoFile)
    }

    /// A recorded side, given its text.
    pub(crate) fn of_side(side: &BoundSide, text: MaybeText) -> Self {
        Self::new(text, side.basis).no_surer_than(side.confidence).at(side.commit.clone())
    }

    /// Says which commit the text is from.
    pub(crate) fn at(self, commit: Option<String>) -> Self {
        Self { commit, ..self }
    }

    pub(crate) fn no_surer_than(self, confidence: Confidence) -> Self {
        Self { confidence: self.confidence.max(confidence), ..self }
    }

    /// Makes it suspect, and keeps the other text. With no text of its own, it stays as it is.
    pub(crate) fn doubted(self, basis: Basis, other: Option<&MaybeText>) -> Self {
        if self.text.is_err() {
            return self;
        }
        let other = other.and_then(|other| other.clone().ok());
        Self { basis, other, ..self.no_surer_than(basis.confidence()) }
    }

    /// Adds its texts to `texts`, and gives the side that names them.
    pub(crate) fn record(self, path: Option<RelPath>, texts: &mut NewTexts) -> BoundSide {
        let stored = match &self.text {
            Ok(text) => StoredText::Text { text: texts.keep(text), lines: text.line_count() },
            Err(why) => StoredText::Nothing { why: *why },
        };
        BoundSide {
            path: self.path.or(path),
            stored,
            confidence: self.confidence,
            basis: self.basis,
            commit: self.commit,
            other: self.other.map(|other| texts.keep(&other)),
            awaits: self.awaits,
        }
    }
}

impl Decisions {
    /// Takes a diff that has a file on one side only to show it being added or deleted.
    #[must_use]
    pub fn allowing_absence(mut self) -> Self {
        if let Some(left) = &mut self.left {
            allow_absence(left, &self.shown);
            allow_absence(&mut self.shown, left);
        }
        self
    }
}

fn allow_absence(side: &mut Decision, other: &Decision) {
    let confidence = match (&side.text, &other.text) {
        (Err(NoText::NotInGit), Ok(_)) => side.basis.confidence(),
        (Err(NoText::Absent), Ok(_)) => Confidence::Inferred,
        _ => return,
    };
    if other.basis != Basis::NoFile {
        *side = Decision::no_file().no_surer_than(confidence).at(side.commit.take());
    }
}
