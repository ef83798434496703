//! Showing a step by what travels with its trace: an entry of the pin file, or a fingerprint.

use std::cell::LazyCell;

use super::search::Found;
use super::{ShownSide, ShownStep, Source, StepFile, Texts, fetch_advice, working_file_instead};
use crate::binding::{Basis, Decision, Local};
use crate::confidence::Confidence;
use crate::excerpt::{self, PartialText};
use crate::pin_file::{Pinned, PinnedStep};
use crate::state::TraceState;
use crate::text::{NoText, Text};
use crate::trace::{Event, layout};
use crate::warning::{Code, Warning};
use crate::words::short;

/// What a file beside the trace says of one file of a step.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    step: &'a PinnedStep,
    pub(super) pinned: Pinned<'a>,
    is_in_pin_file: bool,
}

/// Whether a clone would get the lines that an unpinned step shows here. `added_in` is the commit
/// that added the step, and `has_fingerprints` whether the fingerprint file is committed too.
pub fn reaches_clones(
    trace: &TraceState,
    event: &Event,
    step: &ShownStep,
    (added_in, has_fingerprints): (&str, bool),
    texts: &dyn Texts,
) -> bool {
    step.sides().all(|side| {
        let Some(reference) = event.side(side.role) else { return true };
        let file = StepFile { trace, event, role: side.role, reference, texts };
        let fingerprint = || file.fingerprint_entry().filter(|_| has_fingerprints);
        match (file.pin_entry().or_else(fingerprint), side.known_text(), &reference.path) {
            _ if side.is_pinned || side.is_absent() || reference.is_revision() => true,
            (Some(entry), ..) => {
                file.embedded(entry).or_else(|| file.in_commits(entry, Some(added_in))).is_some()
            }
            (None, Some(own), Some(path)) => texts.committed(added_in, path).is_ok_and(|text| {
                let is_diff = event.left.is_some();
                let [theirs, ours] =
                    [file.written_range(), side.range].map(|it| it.filter(|_| !is_diff));
                text.highlighted(theirs).eq(own.highlighted(ours))
            }),
            _ => true,
        }
    })
}

impl Entry<'_> {
    fn is_pinned(self) -> bool {
        self.is_in_pin_file && (self.step.has_excerpt() || !self.pinned.side.is_in_no_commit())
    }

    fn basis(self) -> Basis {
        let side = self.pinned.side;
        match side.confidence == Confidence::Exact && side.note.is_some() {
            _ if side.absent => Basis::NoFile,
            true => Basis::Rebound,
            false => Basis::Pin,
        }
    }

    /// Why its text was not exact on its author's machine, or that it was chosen there.
    fn note(self) -> Option<Warning> {
        let side = self.pinned.side;
        let code = match side.confidence {
            Confidence::Exact => side.note.as_ref().map(|_| Code::Rebound)?,
            _ if self.is_in_pin_file => Code::NotExactWhenPinned,
            _ => Code::NotExactWhenSaved,
        };
        let unexplained = "This text was not certain on its author's machine.";
        let message = side.note.as_deref().unwrap_or(unexplained);
        Some(Warning::new(code, message).for_confidence(side.confidence))
    }
}

impl<'a> StepFile<'a> {
    pub(super) fn pin_entry(self) -> Option<Entry<'a>> {
        let (step, pinned) =
            (self.trace.pin_entry(self.event)?, self.trace.pinned(self.event, self.role)?);
        Some(Entry { step, pinned, is_in_pin_file: true })
    }

    /// Its fingerprint if it has one, or one that it inherits; else its binding.
    pub(super) fn by_fingerprint(self) -> ShownSide {
        if let Some(entry) = self.fingerprint_entry() {
            return self.by_entry(entry, false);
        }
        let mut side = self.by_binding();
        if self.trace.binding(self.event).is_some_and(|binding| binding.local.is_some()) {
            return side;
        }
        let inherited = self.trace.fingerprints_at_anchor(self.event);
        let inherited: Vec<_> = inherited.filter_map(|it| self.unpinned_entry(&it.step)).collect();
        if let Some(first) = inherited.first() {
            // A typo fix and a rewrite after a code change look alike, unless the lines are as they were.
            let has_same_lines = side.decision.basis != Basis::Reworded
                && side
                    .known_text()
                    .is_some_and(|own| inherited.iter().all(|it| it.pinned.fits(own)));
            side = self.by_entry(*first, false);
            let is_doubted = !has_same_lines
                && side.warning(Code::Reworded).is_none()
                && side.known_text().is_some();
            let doubt = Basis::Reworded.warning(side.name(), None, Confidence::Suspect);
            if let Some(doubt) = doubt.filter(|_| is_doubted) {
                side.decision = side.decision.doubted(Basis::Reworded, None);
                side.doubt(doubt);
            }
        } else if self.trace.companions.fingerprints.damage.is_some()
            && side.confidence != Confidence::Exact
        {
            let file = layout::fingerprint_file(&self.trace.path);
            let message =
                format!("{file} cannot be read in full, so these may not be the author's lines.");
            side.doubt(Warning::new(Code::FingerprintsUnreadable, message));
        }
        side
    }

    /// Only a text with the entry's lines will do. `docs/sharing.md` has the order as a table.
    pub(super) fn by_entry(self, entry: Entry<'_>, only_excerpt: bool) -> ShownSide {
        let (bound, is_pinned) = (LazyCell::new(|| self.by_binding()), entry.is_pinned());
        if !is_pinned && self.outranks(&bound, entry) {
            return bound.clone();
        }
        let snapshot = || {
            let found = self.place(entry, bound.known_text()?.clone(), Source::Snapshot)?;
            Some(Found { commit: bound.commit.clone(), ..found })
        };
        let own_first = || snapshot().filter(|found| !is_pinned && found.is_very_file);
        // An entry from before excerpts has nothing else to go on without git.
        let working = || {
            if entry.pinned.side.fingerprint.is_some() {
                return None;
            }
            let text = working_file_instead(self.reference, true, self.texts).ok()?;
            self.place(entry, text, Source::Workspace)
        };
        let found = match entry.pinned.side.absent {
            true => Some(Found::whole(entry, Text::new(String::new()), Source::Git)),
            false if only_excerpt => self.excerpt(entry),
            false => (self.embedded(entry).or_else(own_first))
                .or_else(|| self.in_git(entry))
                .or_else(snapshot)
                .or_else(|| self.excerpt(entry))
                .or_else(working),
        };
        let mut side =
            found.map_or_else(|| self.not_found(entry), |found| self.served(entry, found));
        side.is_pinned = is_pinned;
        side
    }

    fn fingerprint_entry(self) -> Option<Entry<'a>> {
        self.unpinned_entry(&self.trace.companions.fingerprints.get(self.event.key)?.step)
    }

    fn unpinned_entry(self, step: &'a PinnedStep) -> Option<Entry<'a>> {
        Some(Entry { step, pinned: step.find(self.event, self.role, None)?, is_in_pin_file: false })
    }

    /// Whether the binding of a step that is not pinned knows as much as the entry does.
    fn outranks(self, bound: &ShownSide, entry: Entry<'_>) -> bool {
        let Some((binding, side)) = self.trace.binding(self.event).zip(self.bound_side()) else {
            return false;
        };
        let (pinned, basis) = (entry.pinned, side.basis());
        let is_news = self.trace.manifest.unfingerprinted.contains(&binding.key);
        if is_news && binding.local == Some(Local::Stated) {
            return true;
        }
        let Some(text) = bound.known_text() else {
            // An import binds by its pin file, whose note says why there is no text.
            let is_void = pinned.side.lines.is_none() || side.text() == Err(NoText::Excluded);
            return side.text() == Err(NoText::Purged) || (is_void && basis != Basis::Pin);
        };
        let fingerprint = pinned.side.fingerprint.as_ref();
        let is_same = pinned.fits(text)
            && bound.placement() == pinned.placement()
            && fingerprint.is_none_or(|fingerprint| fingerprint.is_of(text));
        match basis {
            Basis::Rebound if entry.is_in_pin_file && fingerprint.is_none() => true,
            Basis::LateBundle => is_same,
            _ => is_same && bound.confidence() == pinned.side.confidence && !basis.is_from_git(),
        }
    }

    /// The file that a step which was imported from a tour carries.
    fn embedded(self, entry: Entry<'_>) -> Option<Found> {
        let text =
            self.event.embedded().filter(|text| !entry.is_pinned() && entry.pinned.fits(text))?;
        Some(Found::whole(entry, text, Source::Snapshot))
    }

    fn excerpt(self, entry: Entry<'_>) -> Option<Found> {
        let hunks = entry.step.hunks.as_ref().filter(|hunks| excerpt::are_well_formed(hunks));
        let of_hunks = hunks.map(|hunks| excerpt::side_of(hunks, self.role));
        let runs =
            if self.event.left.is_some() { of_hunks.as_ref() } else { entry.step.excerpt.as_ref() };
        let PartialText { text, known } = PartialText::of(runs.filter(|_| entry.is_in_pin_file)?)?;
        let is_sound = entry.pinned.range.is_none() || entry.pinned.fits(&text);
        let found = Found::whole(entry, text, Source::Snapshot);
        is_sound.then_some(Found { known: Some(known), is_very_file: false, ..found })
    }

    fn served(self, entry: Entry<'_>, found: Found) -> ShownSide {
        let Found { text, source, commit, path, placement, is_very_file, known } = found;
        let (reference, recorded) = (self.reference.renamed(path.as_ref()), entry.pinned.side);
        let remark = match commit.as_deref().map(short) {
            _ if known.is_some() => {
                Basis::Excerpt.warning(reference.name(), None, Confidence::Exact)
            }
            _ if is_very_file => None,
            commit => {
                let here =
                    commit.map_or("this one".into(), |commit| format!("the one in {commit}"));
                let name = self.reference.name();
                let message = format!(
                    "These are the very lines that the author saw. The rest of {name} differed from {here}."
                );
                Some(Warning::new(Code::SameLines, message))
            }
        };
        let basis = if known.is_some() { Basis::Excerpt } else { entry.basis() };
        let decision = Decision::new(Ok(text), basis).no_surer_than(recorded.confidence).at(commit);
        let warnings = entry.note().into_iter().chain(remark).collect();
        ShownSide {
            pointers: placement.pointers,
            original: recorded.fingerprint.clone().filter(|_| !is_very_file),
            known,
            ..ShownSide::new(self.role, &reference, placement.range, source, decision, warnings)
        }
    }

    fn not_found(self, entry: Entry<'_>) -> ShownSide {
        let (name, pinned) = (self.reference.name(), entry.pinned);
        let wanted = match pinned.range.filter(|_| self.event.left.is_none()) {
            Some(_) => format!("this step's lines of {name}"),
            None => format!("{name} as this step's author saw it"),
        };
        let (code, message) = match pinned.commit.map(short) {
            Some(pin) => (
                Code::CommitMissing,
                format!("Git cannot supply {name} as it was pinned in {pin}."),
            ),
            None if entry.step.has_excerpt() => (
                Code::PinUnreadable,
                format!("The excerpt of {name} in the pin file has been altered."),
            ),
            None if entry.is_in_pin_file => {
                (Code::LeftOut, format!("No commit here has {wanted}, and none is pinned for it."))
            }
            None if pinned.side.lines.is_none() => (
                Code::LinesNotFound,
                format!("{name} could not be captured on its author's machine."),
            ),
            None => {
                let advice = match self.texts.omission() {
                    Some(_) => fetch_advice(self.texts),
                    None => "Its author can pin it.",
                };
                (Code::LinesNotFound, format!("No commit here has {wanted}. {advice}"))
            }
        };
        // The note is on the entry's text. It stays only where there never was one, and says why.
        let note =
            entry.note().filter(|_| pinned.side.lines.is_none() && pinned.side.note.is_some());
        let causes = note.into_iter().chain([Warning::new(code, message)]).collect();
        let working = working_file_instead(self.reference, true, self.texts);
        ShownSide::missing(
            self.role,
            self.reference,
            pinned.range,
            NoText::NotInGit,
            working,
            causes,
        )
    }
}
