//! What it takes to pin one step to a commit.

use std::sync::Arc;

use debrief_model::excerpt;
use debrief_model::path::RelPath;
use debrief_model::pin_file::{PinnedSide, PinnedStep};
use debrief_model::shown::{Followed, ShownSide, ShownStep};
use debrief_model::text::{NoText, Text};
use debrief_model::trace::{Event, SideRole};
use debrief_repo::git::{Git, ObjectId};
use debrief_repo::privacy::{Privacy, Private};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use globset::GlobSet;

/// A step, with the texts that it is played from now.
pub(super) struct PinCandidate<'a> {
    pub(super) event: &'a Event,
    pub(super) step: ShownStep,
}

/// How a step stands to a commit.
pub(super) enum Fit {
    InPlace(PinnedStep),
    /// Its very lines are elsewhere in the commit.
    Moved(PinnedStep),
    /// The entry, if there is one, holds lines that the commit does not.
    Changed(Option<PinnedStep>, Mismatch),
    Blocked(Mismatch),
}

/// Why a commit does not have one file of a step.
pub(super) struct Mismatch {
    pub(super) role: SideRole,
    pub(super) cause: Cause,
}

pub(super) enum Cause {
    Private(Private),
    Missing,
    Suspect,
    Unheld(NoText),
    /// The commit's text.
    Differs(Arc<Text>),
}

/// Tries steps against commits.
pub(super) struct PinChecker<'a> {
    pub(super) resolver: &'a Resolver<'a>,
    pub(super) git: &'a Git<'a>,
    privacy: Privacy<'a>,
}

/// One file of a commit.
struct Held {
    path: RelPath,
    blob: ObjectId,
    text: Arc<Text>,
}

impl<'a> PinChecker<'a> {
    pub(super) fn new(
        view: &'a TraceView,
        resolver: &'a Resolver<'a>,
        git: &'a Git<'a>,
        excluded: &'a GlobSet,
    ) -> Self {
        Self { resolver, git, privacy: Privacy::new(&view.context.root, excluded) }
    }

    pub(super) fn fit(&self, candidate: &PinCandidate<'_>, commit: ObjectId) -> Fit {
        let PinCandidate { event, step } = candidate;
        let fault =
            step.sides().rev().find_map(|side| Some((side.role, self.fault(side, commit)?)));
        match (fault, &step.left) {
            (Some((_, Cause::Private(Private::Filtered))), _)
                if let Some(entry) = self.by_blob_alone(candidate, commit) =>
            {
                Fit::InPlace(entry)
            }
            (Some((role, cause)), _) => Fit::Blocked(Mismatch { role, cause }),
            (None, None) => self.fit_lines(event, step, commit),
            (None, Some(left)) => self.fit_diff(event, step, left, commit),
        }
    }

    /// An entry of hashes alone, unless not even those may be published.
    pub(super) fn left_out(&self, candidate: &PinCandidate<'_>) -> Option<PinnedStep> {
        let PinCandidate { event, step } = candidate;
        let is_public = |side: &ShownSide| {
            side.reference.path.as_ref().is_some_and(|it| self.privacy.of(it).is_none())
        };
        step.sides().all(is_public).then(|| step.to_hashes(event, self.resolver))
    }

    fn fault(&self, side: &ShownSide, commit: ObjectId) -> Option<Cause> {
        let Some(path) = side.known_text().and(side.reference.path.as_ref()) else {
            return Some(Cause::Missing);
        };
        match (self.privacy.of(path), self.git.file(commit, path)) {
            (_, Err(why @ (NoText::InLfs | NoText::InSubmodule | NoText::Outside))) => {
                Some(Cause::Unheld(why))
            }
            _ if side.confidence().is_suspect() => Some(Cause::Suspect),
            (private, _) => private.map(Cause::Private),
        }
    }

    fn fit_lines(&self, event: &Event, step: &ShownStep, commit: ObjectId) -> Fit {
        let changed = |public: Option<&Text>, cause| {
            let entry = step.to_entry_with_lines(event, public, self.resolver);
            Fit::Changed(
                entry.has_excerpt().then_some(entry),
                Mismatch { role: SideRole::Shown, cause },
            )
        };
        let Held { path, blob, text } = match self.held(&step.shown, commit) {
            Ok(held) => held,
            Err(why) => return changed(None, Cause::Unheld(why)),
        };
        let Some(placement) = step.shown.follow(event, &text) else {
            return changed(Some(&text), Cause::Differs(text.clone()));
        };
        let is_in_place = placement.range == step.shown.range
            && Some(&path) == step.shown.reference.path.as_ref();
        let mut entry = step.to_entry_at(event, &Followed { path, text, placement }, self.resolver);
        entry.shown.blob = Some(blob.to_string());
        if is_in_place { Fit::InPlace(entry) } else { Fit::Moved(entry) }
    }

    fn fit_diff(&self, event: &Event, step: &ShownStep, left: &ShownSide, commit: ObjectId) -> Fit {
        let mut entry = step.to_entry_with_lines(event, None, self.resolver);
        let old =
            entry.left.as_mut().and_then(|entry| self.find_file(event, left, entry, commit).err());
        let new = self.find_file(event, &step.shown, &mut entry.shown, commit).err();
        let is_applied = |text: &Text| {
            entry.hunks.as_ref().is_some_and(|hunks| excerpt::are_applied_in(hunks, text))
        };
        let (role, cause) = match (old, new) {
            (None, None) => return Fit::InPlace(entry),
            // Every line of its hunks is public, though no commit has the file that they made.
            (None, Some(Cause::Differs(text))) if is_applied(&text) => return Fit::Moved(entry),
            (_, Some(cause)) => (SideRole::Shown, cause),
            (Some(cause), None) => (SideRole::Left, cause),
        };
        Fit::Changed(entry.has_excerpt().then_some(entry), Mismatch { role, cause })
    }

    /// Names in `entry` a blob that is the very file of one side of a diff.
    fn find_file(
        &self,
        event: &Event,
        side: &ShownSide,
        entry: &mut PinnedSide,
        pinned: ObjectId,
    ) -> Result<(), Cause> {
        let Some(path) = side.reference.path.as_ref().filter(|_| !side.is_absent()) else {
            return Ok(());
        };
        let held_in = |commit: ObjectId| {
            let blob = self.git.entry(commit, path).map_err(Cause::Unheld)?;
            let text = self.git.blob(blob).map_err(Cause::Unheld)?;
            side.follow(event, &text).map(|_| (blob, commit)).ok_or(Cause::Differs(text))
        };
        // The old side of a diff, and a side that names its revision, belong to other commits.
        let is_revision = side.reference.is_revision();
        let own =
            side.commit.as_ref().filter(|_| is_revision).and_then(|own| self.git.revision(own));
        let (blob, commit) = held_in(own.unwrap_or(pinned)).or_else(|cause| {
            let older = (is_revision || side.role == SideRole::Left)
                .then(|| self.git.versions(pinned, path));
            older
                .and_then(|older| older.iter().find_map(|(_, commit)| held_in(*commit).ok()))
                .ok_or(cause)
        })?;
        (entry.blob, entry.commit) =
            (Some(blob.to_string()), (commit != pinned).then(|| commit.to_string()));
        Ok(())
    }

    /// A filter may leave the lines as they are. The blob's id then tells nothing that git does not.
    fn by_blob_alone(&self, candidate: &PinCandidate<'_>, commit: ObjectId) -> Option<PinnedStep> {
        let PinCandidate { event, step } = candidate;
        let (side, own) = (&step.shown, step.shown.known_text().filter(|_| step.left.is_none())?);
        let Held { path, blob, text } = self.held(side, commit).ok()?;
        let mut entry = step.to_hashes(event, self.resolver);
        (entry.shown.blob, entry.shown.lines, entry.shown.fingerprint) =
            (Some(blob.to_string()), None, None);
        (Some(path) == side.reference.path && text.agrees(own, None)).then_some(entry)
    }

    fn held(&self, side: &ShownSide, commit: ObjectId) -> Result<Held, NoText> {
        let own = side.reference.path.as_ref().ok_or(NoText::Outside)?;
        let path = match self.git.entry(commit, own) {
            Err(NoText::NotInGit) => {
                self.git.renamed(commit, own).filter(|new| self.privacy.of(new).is_none())
            }
            _ => None,
        };
        let path = path.unwrap_or_else(|| own.clone());
        let blob = self.git.entry(commit, &path)?;
        Ok(Held { text: self.git.blob(blob)?, path, blob })
    }
}

impl PinCandidate<'_> {
    pub(super) fn side(&self, role: SideRole) -> &ShownSide {
        self.step.left.as_ref().filter(|_| role == SideRole::Left).unwrap_or(&self.step.shown)
    }
}
