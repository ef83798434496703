//! Whether a commit holds what a step shows, and if not, what the user can do about it.

use std::cell::RefCell;
use std::sync::Arc;

use debrief_model::diff::{self, ChangedRun, moved_to};
use debrief_model::pin_file::{PinnedSide, PinnedStep};
use debrief_model::shown::{ShownSide, ShownStep};
use debrief_model::text::{NoText, Range, Text};
use debrief_model::trace::{Event, Reference, SideRole};
use debrief_model::warning::Code;
use debrief_model::words::{place, short};
use debrief_proto::share::Finding;
use debrief_repo::git::{Git, Ignores, ObjectId};
use debrief_repo::view::TraceView;

use crate::commands::check::finding;
use crate::commands::hints::rebind_command;

/// How many runs of differing lines a refusal shows of a step, and how much of each.
const SHOWN_RUNS: usize = 3;
const SHOWN_LINES: usize = 8;
const SHOWN_WIDTH: usize = 160;

/// A step, with the texts that it is played from now.
pub(super) struct PinCandidate<'a> {
    pub(super) event: &'a Event,
    pub(super) step: ShownStep,
}

/// Why one file of a step cannot be pinned.
pub(super) struct PinRefusal<'a> {
    side: &'a ShownSide,
    cause: Cause,
}

enum Cause {
    Ignored,
    Missing,
    Suspect,
    Unheld(NoText),
    /// The commit's text.
    Differs(Arc<Text>),
}

/// Tries steps against commits.
pub(super) struct PinChecker<'a> {
    view: &'a TraceView,
    git: &'a Git<'a>,
    ignores: RefCell<Ignores<'a>>,
}

impl PinCandidate<'_> {
    /// An entry that names no blob. With it, a clone does not take other lines for this step's.
    pub(super) fn left_out(&self) -> PinnedStep {
        PinnedStep {
            shown: self.step.shown.to_pin_entry(),
            left: self.step.left.as_ref().map(ShownSide::to_pin_entry),
            range: self.step.shown.range.filter(|range| Some(*range) != self.event.range),
        }
    }
}

impl<'a> PinChecker<'a> {
    pub(super) fn new(view: &'a TraceView, git: &'a Git<'a>) -> Self {
        Self { view, git, ignores: RefCell::new(Ignores::new(&view.context.root)) }
    }

    /// The step's entry in a pin of `commit`.
    pub(super) fn fit<'s>(
        &self,
        candidate: &'s PinCandidate<'_>,
        commit: ObjectId,
    ) -> Result<PinnedStep, PinRefusal<'s>> {
        let side = |side| self.fit_side(side, commit).map_err(|cause| PinRefusal { side, cause });
        Ok(PinnedStep {
            shown: side(&candidate.step.shown)?,
            left: candidate.step.left.as_ref().map(side).transpose()?,
            range: candidate.step.shown.range.filter(|range| Some(*range) != candidate.event.range),
        })
    }

    /// Whether git keeps a file of the step out of its commits, or holds something else for it.
    /// Not even a hash of such a file is published, since a short secret could be guessed from it.
    pub(super) fn is_private(&self, step: &PinCandidate<'_>, commit: ObjectId) -> bool {
        step.event.references().any(|reference| {
            match reference.path.as_ref().map(|path| self.git.file(commit, path)) {
                Some(Ok(_)) => false,
                Some(Err(NoText::NotInGit)) => {
                    !matches!(self.absence(reference), Cause::Unheld(NoText::NotInGit))
                }
                _ => true,
            }
        })
    }

    fn fit_side(&self, side: &ShownSide, pinned: ObjectId) -> Result<PinnedSide, Cause> {
        let reference = &side.reference;
        let (Some(text), Some(path)) = (side.known_text(), &reference.path) else {
            return Err(Cause::Missing);
        };
        if side.confidence().is_suspect() {
            return Err(Cause::Suspect);
        }
        if side.is_absent() {
            return Ok(side.to_pin_entry());
        }
        let held_in = |commit: ObjectId| {
            let blob = self.git.entry(commit, path).map_err(Cause::Unheld)?;
            let committed = self.git.blob(blob).map_err(Cause::Unheld)?;
            if !committed.agrees(text, side.range) {
                return Err(Cause::Differs(committed));
            }
            let mut entry = side.to_pin_entry();
            entry.commit = (commit != pinned).then(|| commit.to_string());
            entry.blob = Some(blob.to_string());
            Ok(entry)
        };
        // The old side of a diff, and a side that names its revision, belong to other commits.
        let is_revision = reference.is_revision();
        let own =
            side.commit.as_ref().filter(|_| is_revision).and_then(|own| self.git.revision(own));
        held_in(own.unwrap_or(pinned)).or_else(|cause| {
            let older = (is_revision || side.role == SideRole::Left)
                .then(|| self.git.versions(pinned, path));
            let found =
                older.and_then(|older| older.iter().find_map(|(_, commit)| held_in(*commit).ok()));
            found.ok_or_else(|| match cause {
                Cause::Unheld(NoText::NotInGit) => self.absence(reference),
                other => other,
            })
        })
    }

    /// Why a file is not in a commit.
    fn absence(&self, reference: &Reference) -> Cause {
        let Some(path) = &reference.path else {
            return Cause::Unheld(NoText::Outside);
        };
        let mut folders = std::iter::successors(path.parent(), |folder| folder.parent());
        if self.ignores.borrow_mut().covers(path) {
            Cause::Ignored
        } else if folders
            .any(|folder| folder.unchecked(&self.view.context.root).join(".git").exists())
        {
            Cause::Unheld(NoText::InSubmodule)
        } else {
            Cause::Unheld(NoText::NotInGit)
        }
    }
}

impl PinRefusal<'_> {
    /// Whether another commit might not have it.
    pub(super) fn is_of_the_commit(&self) -> bool {
        matches!(self.cause, Cause::Differs(_) | Cause::Unheld(NoText::NotInGit))
    }

    pub(super) fn finding(&self, view: &TraceView, event: &Event, commit: &str) -> Finding {
        let (name, commit) = (self.side.reference.name(), short(commit));
        let rebind = rebind_command(view, event);
        let reason = self.side.warnings.last().map_or("", |warning| &warning.message);
        let is_gone = || {
            self.side
                .reference
                .path
                .as_ref()
                .is_some_and(|it| !it.unchecked(&view.context.root).exists())
        };
        let (code, message) = match &self.cause {
            Cause::Ignored => {
                (Code::Ignored, format!("git ignores {name}, so it is never pinned or shared."))
            }
            Cause::Missing => (
                Code::Missing,
                format!("no authored text is known. {reason} `{rebind}` shows what it can take."),
            ),
            Cause::Suspect if event.fault.is_some() => {
                (Code::Suspect, format!("{reason} Correct that line."))
            }
            Cause::Suspect => {
                (Code::Suspect, format!("its text is in doubt. {reason} `{rebind}` settles it."))
            }
            Cause::Unheld(NoText::NotInGit) if is_gone() => (
                Code::NotInCommit,
                format!(
                    "{name} is in neither {commit} nor the workspace. If it was moved, correct its path at {}:{}.",
                    view.path, event.line
                ),
            ),
            Cause::Unheld(NoText::NotInGit) => (
                Code::NotInCommit,
                format!("{name} is not in {commit}. If it is new, `git add` and commit it."),
            ),
            Cause::Unheld(NoText::InSubmodule) => (
                Code::InSubmodule,
                format!(
                    "{name} is in a submodule or another repository, so {commit} does not hold its text. A trace recorded in that repository can be pinned."
                ),
            ),
            Cause::Unheld(NoText::InLfs) => (
                Code::InLfs,
                format!("{name} is stored in Git LFS, so {commit} holds only a pointer to it."),
            ),
            Cause::Unheld(NoText::UnknownRevision) => (
                Code::NotFetched,
                format!(
                    "this partial clone has not fetched {name} as it is in {commit}. Checking that commit out fetches it."
                ),
            ),
            Cause::Unheld(why) => (why.code(), format!("in {commit}, {name} {}.", why.predicate())),
            Cause::Differs(committed) => {
                let range = self.side.range;
                let advice = match self
                    .side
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
                    Code::LinesDiffer,
                    format!("{} has other text in {commit}.{advice}", place(name, range)),
                )
            }
        };
        finding(view, event, code, &message)
    }

    /// The lines that differ: the author's with `-`, the commit's with `+`.
    pub(super) fn excerpt(&self) -> String {
        let (Cause::Differs(committed), Some(authored)) = (&self.cause, self.side.known_text())
        else {
            return String::new();
        };
        let range = self.side.range;
        let [old, new] =
            [authored, committed].map(|text| text.highlighted(range).collect::<Vec<_>>());
        // A short highlight is shown whole. Of a long one, only what differs says anything.
        let runs = match old.len() <= SHOWN_LINES / 2 {
            true => vec![ChangedRun { left: 0..old.len(), right: 0..new.len() }],
            false => diff::between(old.iter().copied(), new.iter().copied()),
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
