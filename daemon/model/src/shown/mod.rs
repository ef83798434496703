//! What a step shows: which text, from where, how surely, and with what warnings.
//!
//! Every command that speaks of a step's text asks [`show_step`].

mod claim;
mod drift;
mod entry;
mod fingerprinting;
mod search;
mod sharing;
mod side;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::binding::{BoundSide, Decision};
use crate::confidence::Confidence;
use crate::diff::Hunk;
use crate::digest::ContentId;
use crate::error::Result;
use crate::path::RelPath;
use crate::state::TraceState;
use crate::text::{MaybeText, NoText, Range, Text};
use crate::trace::{Event, Reference, SideRole, layout};
use crate::warning::{self, Code, Warning};
pub use drift::{Drift, Fate, Followed};
pub use entry::reaches_clones;
pub use fingerprinting::{FingerprintUpdate, Publishing, update_fingerprints};
pub use side::{ShownSide, Source};

/// Where texts are read from. Each is asked for only when a rule needs it.
pub trait Texts {
    fn stored(&self, id: ContentId) -> Result<Arc<Text>>;
    fn working(&self, path: &RelPath) -> MaybeText;
    /// Whether git ignores the working file.
    fn is_ignored(&self, path: &RelPath) -> bool;
    /// The full id of a commit, if the repository has it.
    fn commit(&self, revision: &str) -> Option<String>;
    fn committed(&self, commit: &str, path: &RelPath) -> MaybeText;
    fn blob(&self, id: &str) -> Option<Arc<Text>>;
    /// The id that git would give a text.
    fn blob_id(&self, text: &Text) -> String;
    /// Each blob that a path has lately held, with the newest commit that has it. Newest first.
    fn versions(&self, path: &RelPath) -> Vec<(String, String)>;
    /// What git takes a file to be called in a commit that lacks it; with none, in the index.
    fn renamed(&self, path: &RelPath, commit: Option<&str>) -> Option<RelPath>;
    /// What this clone has left out of its history, if anything.
    fn omission(&self) -> Option<Omission>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Omission {
    Shallow,
    Partial,
}

/// The files of a step that shows code.
#[derive(Debug, Clone)]
pub struct ShownStep {
    /// The left side of a diff step.
    pub left: Option<ShownSide>,
    pub shown: ShownSide,
    /// Of a diff step whose sides are partial, how those differ.
    pub hunks: Option<Vec<Hunk>>,
}

/// Its pin if it has one; else its fingerprint; else its binding. `None` if it shows no code.
pub fn show_step(trace: &TraceState, event: &Event, texts: &dyn Texts) -> Option<ShownStep> {
    let show = |only_excerpt| {
        each_side(trace, event, texts, |file| {
            let mut side = match file.pin_entry() {
                Some(entry) => file.by_entry(entry, only_excerpt),
                None => file.by_claim(file.by_fingerprint()),
            };
            if trace.companions.has_unreadable_pin_file() {
                let file = layout::pin_file(&trace.path);
                let message =
                    format!("{file} cannot be read, so this may not be the text that was pinned.");
                side.warnings.push(Warning::new(Code::PinUnreadable, message));
            }
            side
        })
    };
    let step = show(false)?;
    if step.left.is_none() || !step.sides().any(ShownSide::is_partial) {
        return Some(step);
    }
    // A part of a file cannot be compared with the whole of it.
    let hunks = trace.pin_entry(event).and_then(|entry| entry.hunks.clone());
    Some(ShownStep { hunks, ..show(true)? })
}

/// What [`show_step`] would give if the trace were not pinned.
pub fn show_unpinned(trace: &TraceState, event: &Event, texts: &dyn Texts) -> Option<ShownStep> {
    each_side(trace, event, texts, StepFile::by_fingerprint)
}

/// Shows again a side that was recorded, as for a comment.
pub fn show_recorded(
    side: &BoundSide,
    name: &str,
    range: Option<Range>,
    texts: &dyn Texts,
) -> ShownSide {
    let reference = Reference::working_file(side.path.clone(), name);
    let mut shown = from_store(Some(side), SideRole::Shown, &reference, range, texts);
    shown.check_range();
    shown
}

/// How to get a commit that the repository lacks.
pub fn fetch_advice(texts: &dyn Texts) -> &'static str {
    match texts.omission() {
        Some(Omission::Shallow) => "This clone is shallow: `git fetch --unshallow` may bring it.",
        Some(Omission::Partial) => {
            "This clone is partial: `git fetch --refetch --no-filter` may bring it."
        }
        None => "`git fetch` may bring it.",
    }
}

impl ShownStep {
    /// The left side, if there is one, and then the one on show.
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = &ShownSide> {
        self.left.iter().chain([&self.shown])
    }

    /// A diff is only as good as both its sides.
    pub fn confidence(&self) -> Confidence {
        self.sides().map(ShownSide::confidence).fold(Confidence::Exact, Confidence::max)
    }

    /// Those of the side on show, and then the left side's others.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        warning::add_new(&mut warnings, self.sides().rev().flat_map(|side| side.warnings.clone()));
        warnings
    }

    /// The side on show, unless the left one is in more doubt.
    pub fn least_sure(&self) -> &ShownSide {
        let doubt = |side: &ShownSide| side.confidence().max(Confidence::Inferred);
        self.left.as_ref().filter(|left| doubt(left) > doubt(&self.shown)).unwrap_or(&self.shown)
    }
}

/// One file of a step, and all that its text can come from.
#[derive(Clone, Copy)]
struct StepFile<'a> {
    trace: &'a TraceState,
    event: &'a Event,
    role: SideRole,
    reference: &'a Reference,
    texts: &'a dyn Texts,
}

fn each_side<'a>(
    trace: &'a TraceState,
    event: &'a Event,
    texts: &'a dyn Texts,
    show: impl Fn(StepFile<'a>) -> ShownSide,
) -> Option<ShownStep> {
    let side = |role| {
        let mut side = show(StepFile { trace, event, role, reference: event.side(role)?, texts });
        match &event.fault {
            Some(fault) => {
                let message = format!("{}:{}: {fault}.", trace.path, event.line);
                side.doubt(Warning::new(Code::BadStep, message));
            }
            None => side.check_range(),
        }
        side.check_pointers(event);
        Some(side)
    };
    Some(ShownStep { shown: side(SideRole::Shown)?, left: side(SideRole::Left), hunks: None })
}

impl<'a> StepFile<'a> {
    fn bound_side(self) -> Option<&'a BoundSide> {
        self.trace.binding(self.event)?.side(self.role)
    }

    fn by_binding(self) -> ShownSide {
        let binding = self.trace.binding(self.event).filter(|_| self.role == SideRole::Shown);
        let range = binding.and_then(|binding| binding.range).or(self.written_range());
        let side = self.bound_side();
        let reference = self.reference.renamed(side.and_then(|side| side.path.as_ref()));
        let mut shown = from_store(side, self.role, &reference, range, self.texts);
        shown.pointers = binding.map(|binding| binding.pointers.clone()).unwrap_or_default();
        shown
    }

    fn written_range(self) -> Option<Range> {
        self.event.range.filter(|_| self.role == SideRole::Shown)
    }

    fn written_pointers(self) -> Vec<u32> {
        if self.role == SideRole::Shown { self.event.pointed_lines() } else { Vec::new() }
    }
}

fn from_store(
    side: Option<&BoundSide>,
    role: SideRole,
    reference: &Reference,
    range: Option<Range>,
    texts: &dyn Texts,
) -> ShownSide {
    let name = reference.name();
    let missing = |why, cause| {
        let is_from_git = side.is_some_and(|side| side.basis().is_from_git());
        let text = working_file_instead(reference, is_from_git, texts);
        ShownSide::missing(role, reference, range, why, text, vec![cause])
    };
    let (side, id) = match side.ok_or(NoText::Absent).and_then(|side| Ok((side, side.text()?))) {
        Ok(found) => found,
        Err(why) => {
            let is_since = matches!(why, NoText::Purged | NoText::Collected);
            let when = if is_since { "" } else { "When this step was captured: " };
            let message = format!("{when}{name} {}.", why.predicate());
            return missing(why, Warning::new(why.code(), message));
        }
    };
    let from_commit = || {
        let text = texts.committed(side.commit.as_ref()?, side.path.as_ref()?).ok();
        text.filter(|text| text.id() == id)
    };
    match texts.stored(id).or_else(|error| from_commit().ok_or(error)) {
        Ok(text) => {
            let is_revision = reference.is_revision() && side.commit.is_some();
            let source = if is_revision { Source::Git } else { Source::Snapshot };
            let warning = side.basis().warning(name, side.commit.as_deref(), side.confidence());
            let decision = Decision::of_side(side, Ok(text));
            ShownSide::new(role, reference, range, source, decision, Vec::from_iter(warning))
        }
        Err(error) => {
            let message = format!(
                "The snapshot is lost: {error}. `debriefctl doctor --repair` looks for another copy."
            );
            missing(NoText::Unreadable, Warning::new(Code::SnapshotDamaged, message))
        }
    }
}

/// What stands in for a missing text. A step from git may be a stranger's, and name a secret.
fn working_file_instead(reference: &Reference, is_from_git: bool, texts: &dyn Texts) -> MaybeText {
    let path = reference.path.as_ref().ok_or(NoText::Outside)?;
    if is_from_git && texts.is_ignored(path) { Err(NoText::NotInGit) } else { texts.working(path) }
}
