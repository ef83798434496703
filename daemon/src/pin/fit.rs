//! Whether a commit holds what a step shows, and if not, what the user can do about it.

use std::cell::RefCell;
use std::sync::Arc;

use debrief_proto::resolve::{Confidence, Range};
use debrief_proto::share::Finding;

use super::file::{PinnedSide, PinnedStep};
use crate::bind::Hand;
use crate::check::{finding, place, rebind_command};
use crate::diff::lines::{self, Change, moved_to};
use crate::git::{Git, Ignores, ObjectId};
use crate::resolve::Served;
use crate::text::{Flaw, Text};
use crate::trace::{Event, Reference, Target};
use crate::words::short;
use crate::workspace::View;

/// How many runs of differing lines a refusal shows of a step, and how much of each.
const SHOWN_RUNS: usize = 3;
const SHOWN_LINES: usize = 8;
const SHOWN_WIDTH: usize = 160;

/// A step, with the texts that it is played from now.
pub(super) struct Subject<'a> {
    pub(super) event: &'a Event,
    shown: (&'a Reference, Served),
    left: Option<(&'a Reference, Served)>,
}

/// Why one file of a step cannot be pinned.
pub(super) struct Obstacle<'a> {
    reference: &'a Reference,
    served: &'a Served,
    cause: Cause,
}

enum Cause {
    Ignored,
    Missing,
    Suspect,
    Unheld(Flaw),
    /// The commit's text.
    Differs(Arc<Text>),
}

/// Tries steps against commits.
pub(super) struct Fitter<'a> {
    view: &'a View,
    git: &'a Git<'a>,
    ignores: RefCell<Ignores<'a>>,
}

impl<'a> Subject<'a> {
    pub(super) fn of(event: &'a Event, serve: impl Fn(Hand, &Reference) -> Served) -> Option<Self> {
        let side = |hand, reference: &'a Reference| (reference, serve(hand, reference));
        Some(Self {
            shown: side(Hand::Shown, event.shows.as_ref()?),
            left: event.left.as_ref().map(|left| side(Hand::Left, left)),
            event,
        })
    }

    /// An entry that names no blob. With it, a clone does not take other lines for this step's.
    pub(super) fn left_out(&self) -> PinnedStep {
        PinnedStep {
            shown: unplaced(&self.shown.1),
            left: self.left.as_ref().map(|(_, served)| unplaced(served)),
            range: self.shown.1.range.filter(|range| Some(*range) != self.event.range),
        }
    }
}

impl<'a> Fitter<'a> {
    pub(super) fn new(view: &'a View, git: &'a Git<'a>) -> Self {
        Self { view, git, ignores: RefCell::new(Ignores::new(&view.ground.root)) }
    }

    /// The step's entry in a pin of `commit`.
    pub(super) fn fit<'s>(
        &self,
        step: &'s Subject<'_>,
        commit: ObjectId,
    ) -> Result<PinnedStep, Obstacle<'s>> {
        let side = |hand, (reference, served): &'s (&Reference, Served)| {
            self.fit_side(hand, reference, served, commit).map_err(|cause| Obstacle {
                reference,
                served,
                cause,
            })
        };
        Ok(PinnedStep {
            shown: side(Hand::Shown, &step.shown)?,
            left: step.left.as_ref().map(|left| side(Hand::Left, left)).transpose()?,
            range: step.shown.1.range.filter(|range| Some(*range) != step.event.range),
        })
    }

    /// Whether git keeps a file of the step out of its commits, or holds something else for it.
    /// Not even a hash of such a file is published, since a short secret could be guessed from it.
    pub(super) fn is_private(&self, step: &Subject<'_>, commit: ObjectId) -> bool {
        step.event.references().any(|reference| {
            match reference.path.as_ref().map(|path| self.git.file(commit, path)) {
                Some(Ok(_)) => false,
                Some(Err(Flaw::NotInGit)) => {
                    !matches!(self.absence(reference), Cause::Unheld(Flaw::NotInGit))
                }
                _ => true,
            }
        })
    }

    fn fit_side(
        &self,
        hand: Hand,
        reference: &Reference,
        served: &Served,
        pinned: ObjectId,
    ) -> Result<PinnedSide, Cause> {
        let (Some(text), Some(path)) = (served.known_text(), &reference.path) else {
            return Err(Cause::Missing);
        };
        if served.confidence == Confidence::Suspect {
            return Err(Cause::Suspect);
        }
        if served.is_absent {
            return Ok(unplaced(served));
        }
        let held_in = |commit: ObjectId| {
            let blob = self.git.entry(commit, path).map_err(Cause::Unheld)?;
            let committed = self.git.blob(blob).map_err(Cause::Unheld)?;
            if !committed.agrees(text, served.range) {
                return Err(Cause::Differs(committed));
            }
            let commit = (commit != pinned).then(|| commit.to_string());
            Ok(PinnedSide { commit, blob: Some(blob.to_string()), ..unplaced(served) })
        };
        // The old side of a diff, and a side that names its revision, belong to other commits.
        let is_revision = matches!(reference.target, Target::Revision(_));
        let own =
            served.commit.as_ref().filter(|_| is_revision).and_then(|own| self.git.revision(own));
        held_in(own.unwrap_or(pinned)).or_else(|cause| {
            let older =
                (is_revision || hand == Hand::Left).then(|| self.git.versions(pinned, path));
            let found =
                older.and_then(|older| older.iter().find_map(|(_, commit)| held_in(*commit).ok()));
            found.ok_or_else(|| match cause {
                Cause::Unheld(Flaw::NotInGit) => self.absence(reference),
                other => other,
            })
        })
    }

    /// Why a file is not in a commit.
    fn absence(&self, reference: &Reference) -> Cause {
        let Some(path) = &reference.path else {
            return Cause::Unheld(Flaw::Outside);
        };
        let mut folders = std::iter::successors(path.parent(), |folder| folder.parent());
        if self.ignores.borrow_mut().covers(path) {
            Cause::Ignored
        } else if folders
            .any(|folder| folder.unchecked(&self.view.ground.root).join(".git").exists())
        {
            Cause::Unheld(Flaw::InSubmodule)
        } else {
            Cause::Unheld(Flaw::NotInGit)
        }
    }
}

impl Obstacle<'_> {
    /// Whether another commit might not have it.
    pub(super) fn is_of_the_commit(&self) -> bool {
        matches!(self.cause, Cause::Differs(_) | Cause::Unheld(Flaw::NotInGit))
    }

    pub(super) fn finding(&self, view: &View, event: &Event, commit: &str) -> Finding {
        let (name, commit) = (self.reference.name(), short(commit));
        let rebind = rebind_command(view, event);
        let reason = self.served.warnings.last().map_or("", |warning| &warning.message);
        let is_gone = || {
            self.reference.path.as_ref().is_some_and(|it| !it.unchecked(&view.ground.root).exists())
        };
        let (code, message) = match &self.cause {
            Cause::Ignored => {
                ("ignored", format!("git ignores {name}, so it is never pinned or shared."))
            }
            Cause::Missing => (
                "missing",
                format!("no authored text is known. {reason} `{rebind}` shows what it can take."),
            ),
            Cause::Suspect if event.fault.is_some() => {
                ("suspect", format!("{reason} Correct that line."))
            }
            Cause::Suspect => {
                ("suspect", format!("its text is in doubt. {reason} `{rebind}` settles it."))
            }
            Cause::Unheld(Flaw::NotInGit) if is_gone() => (
                "not-in-commit",
                format!(
                    "{name} is in neither {commit} nor the workspace. If it was moved, correct its path at {}:{}.",
                    view.path, event.line
                ),
            ),
            Cause::Unheld(Flaw::NotInGit) => (
                "not-in-commit",
                format!("{name} is not in {commit}. If it is new, `git add` and commit it."),
            ),
            Cause::Unheld(Flaw::InSubmodule) => (
                "in-submodule",
                format!(
                    "{name} is in a submodule or another repository, so {commit} does not hold its text. A trace recorded in that repository can be pinned."
                ),
            ),
            Cause::Unheld(Flaw::InLfs) => (
                "in-lfs",
                format!("{name} is stored in Git LFS, so {commit} holds only a pointer to it."),
            ),
            Cause::Unheld(Flaw::UnknownRevision) => (
                "not-fetched",
                format!(
                    "this partial clone has not fetched {name} as it is in {commit}. Checking that commit out fetches it."
                ),
            ),
            Cause::Unheld(flaw) => {
                (flaw.code(), format!("in {commit}, {name} {}.", flaw.predicate()))
            }
            Cause::Differs(committed) => {
                let range = self.served.range;
                let advice = match self
                    .served
                    .known_text()
                    .and_then(|text| moved_to(text, range, committed))
                {
                    Some(Range { start_line, end_line, .. }) => format!(
                        " It has these lines further {}: `{rebind} --to git:{commit} --lines {start_line}-{end_line}` takes them.",
                        if range.is_some_and(|old| old.start_line < start_line) {
                            "down"
                        } else {
                            "up"
                        },
                    ),
                    None => String::new(),
                };
                (
                    "lines-differ",
                    format!("{} has other text in {commit}.{advice}", place(name, range)),
                )
            }
        };
        finding(view, event, code, &message)
    }

    /// The lines that differ: the author's with `-`, the commit's with `+`.
    pub(super) fn excerpt(&self) -> String {
        let (Cause::Differs(committed), Some(authored)) = (&self.cause, self.served.known_text())
        else {
            return String::new();
        };
        let range = self.served.range;
        let [old, new] =
            [authored, committed].map(|text| text.highlighted(range).collect::<Vec<_>>());
        // A short highlight is shown whole. Of a long one, only what differs says anything.
        let runs = match old.len() <= SHOWN_LINES / 2 {
            true => vec![Change { left: 0..old.len(), right: 0..new.len() }],
            false => lines::between(old.iter().copied(), new.iter().copied()),
        };
        let first = range.map_or(1, |range| range.start_line as usize);
        let mut excerpt = String::new();
        for run in runs.iter().take(SHOWN_RUNS) {
            for (sign, text, run) in [('-', &old, &run.left), ('+', &new, &run.right)] {
                for at in run.clone().take(SHOWN_LINES) {
                    let line: String = text[at].chars().take(SHOWN_WIDTH).collect();
                    excerpt += &format!("\n{:6} {sign} {line}", first + at);
                }
                if run.len() > SHOWN_LINES {
                    excerpt += &format!("\n{:6} {sign} …", "");
                }
            }
        }
        if runs.len() > SHOWN_RUNS {
            excerpt += &format!("\n{:6} …", "");
        }
        excerpt
    }
}

/// What a pin file says of a text, short of where git has it.
fn unplaced(served: &Served) -> PinnedSide {
    let is_in_doubt = matches!(served.confidence, Confidence::Inferred | Confidence::Suspect);
    let note = served.warnings.first().filter(|first| is_in_doubt || first.code == "rebound");
    PinnedSide {
        commit: None,
        blob: None,
        absent: served.is_absent,
        lines: served.known_text().map(|text| text.lines_hash(served.range)),
        confidence: served.confidence,
        note: note.map(|warning| warning.message.clone()),
    }
}
