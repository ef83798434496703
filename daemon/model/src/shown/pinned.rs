//! Showing a step from git, by its pin file or by the commit that its trace names.

use std::cell::LazyCell;
use std::sync::Arc;

use super::{ShownSide, Source, StepFile, fetch_advice, working_file_instead};
use crate::binding::{Basis, Decision};
use crate::confidence::Confidence;
use crate::pin_file::Pinned;
use crate::text::{NoText, Text};
use crate::warning::{Code, Warning};
use crate::words::short;

/// A text in git that has the pinned lines.
pub struct Located {
    pub text: Arc<Text>,
    pub commit: Option<String>,
    pub found_by: FoundBy,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FoundBy {
    ItsCommit,
    /// The very file, whose commit was lost to a squash or a rebase.
    ItsBlob,
    /// Another version of the file.
    ItsLines,
}

impl StepFile<'_> {
    /// Any text with the pinned lines will do: git's, else the store's, else the working file.
    pub(super) fn by_pin(self, pinned: Pinned<'_>) -> ShownSide {
        let Self { role, reference, texts, .. } = self;
        let (name, confidence, range) = (reference.name(), pinned.side.confidence, pinned.range);
        let bound = LazyCell::new(|| self.by_binding());
        let is_pinned = !pinned.side.is_left_out();
        if !is_pinned && self.outranks(&bound, pinned) {
            return bound.clone();
        }
        let is_rebound = confidence == Confidence::Exact && pinned.side.note.is_some();
        let code = if is_rebound { Code::Rebound } else { Code::NotExactWhenPinned };
        let note = pinned.side.note.as_ref();
        let note = note.map(|note| Warning::new(code, note).for_confidence(confidence));
        let mut warnings =
            Vec::from_iter(note.or_else(|| Basis::Pin.warning(name, None, confidence)));
        let basis = match pinned.side.absent {
            true => Basis::NoFile,
            false if is_rebound => Basis::Rebound,
            false => Basis::Pin,
        };
        let shown = |source, text, commit, warnings| {
            let decision = Decision::new(Ok(text), basis).no_surer_than(confidence).at(commit);
            let mut side = ShownSide::new(role, reference, range, source, decision, warnings);
            side.is_pinned = is_pinned;
            side
        };
        if pinned.side.absent {
            return shown(Source::Git, Text::new(String::new()), None, warnings);
        }
        if !is_pinned && let Some(text) = self.event.embedded().filter(|text| pinned.fits(text)) {
            return shown(Source::Snapshot, text, None, warnings);
        }
        let pin = short(pinned.commit.unwrap_or("?"));
        // Where the blob is lost, a clone has bound the step to the commit that added it, however old.
        let likely = self.bound_side().and_then(|side| side.commit.as_deref());
        if let Some(located) = texts.pinned(pinned, reference.path.as_ref(), likely) {
            let other = short(located.commit.as_deref().unwrap_or("?"));
            warnings.extend(match located.found_by {
                FoundBy::ItsCommit => None,
                FoundBy::ItsBlob => Some(Warning::new(
                    Code::CommitMissing,
                    format!("Git cannot supply the pinned commit {pin}, but it has the very file that was pinned."),
                )),
                FoundBy::ItsLines => Some(Warning::new(
                    Code::SameLines,
                    format!("Git lacks {name} as its author saw it. This is the file in {other}: the highlighted lines are the same, and others may differ."),
                )),
            });
            return shown(Source::Git, located.text, located.commit, warnings);
        }
        let lost = match is_pinned {
            true => Warning::new(
                Code::CommitMissing,
                format!("Git cannot supply {name} as it was pinned in {pin}."),
            ),
            false => Warning::new(
                Code::LeftOut,
                format!(
                    "No commit here has this step's lines of {name}, and none is pinned for it."
                ),
            ),
        };
        warnings.push(lost.clone());
        let stored = bound.known_text().map(|text| (Source::Snapshot, text.clone()));
        let working = working_file_instead(reference, true, texts);
        let on_disk = working.clone().ok().map(|text| (Source::Workspace, text));
        if let Some((source, text)) =
            stored.into_iter().chain(on_disk).find(|it| pinned.fits(&it.1))
        {
            return shown(source, text, None, warnings);
        }
        // The note is on the pinned text. It stays only where there never was one, and says why.
        let causes = if pinned.side.lines.is_some() { vec![lost] } else { warnings };
        let mut side =
            ShownSide::missing(role, reference, range, NoText::NotInGit, working, causes);
        side.is_pinned = is_pinned;
        side
    }

    /// Whether the binding of a step that a pin left out knows as much as the pin file does.
    fn outranks(self, bound: &ShownSide, pinned: Pinned<'_>) -> bool {
        let basis = self.bound_side().map(|side| side.basis());
        let Some((text, basis)) = bound.known_text().zip(basis) else {
            // An import binds by its pin file, whose note says why there is no text.
            return pinned.side.lines.is_none() && basis != Some(Basis::Pin);
        };
        let is_same = pinned.fits(text)
            && (bound.range, bound.confidence()) == (pinned.range, pinned.side.confidence);
        basis == Basis::Rebound || (is_same && !basis.is_from_git())
    }

    /// Without a pin file, a `commitSha` is shown only where it has the lines of the binding.
    pub(super) fn by_claim(self, mut side: ShownSide) -> ShownSide {
        let companions = &self.trace.companions;
        let Some(claim) = companions.commit.as_ref().filter(|_| !companions.has_pin_file) else {
            return side;
        };
        if self.reference.is_revision() {
            side.is_pinned = true;
            return side;
        }
        let (name, short) = (self.reference.name(), short(&claim.commit));
        let Some(commit) = self.texts.commit(&claim.commit) else {
            let advice = fetch_advice(self.texts);
            let message = format!("The pinned commit {short} is not in this repository. {advice}");
            side.warnings.push(Warning::new(Code::CommitMissing, message));
            side.is_pinned = true;
            return side;
        };
        let Some(own) = side.known_text() else {
            return side;
        };
        let path = self.reference.path.as_ref().ok_or(NoText::Outside);
        let difference = match path.and_then(|path| self.texts.committed(&commit, path)) {
            Ok(text) if text.agrees(own, side.range) => {
                (side.source, side.text) = (Source::Git, Ok(text));
                (side.commit, side.is_pinned) = (Some(commit), true);
                return side;
            }
            Ok(_) => "has other text at these lines there",
            Err(why) => why.predicate(),
        };
        let message = format!(
            "The trace names the commit {short}, but {name} {difference}, so the snapshot is shown."
        );
        side.warnings.push(Warning::new(Code::PinDiffers, message));
        side
    }
}
