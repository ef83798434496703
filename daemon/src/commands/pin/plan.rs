//! What it takes to pin each step of a trace to a commit.

use std::collections::BTreeMap;

use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::pin_file::PinnedStep;
use debrief_model::trace::{Event, layout};
use debrief_repo::git::ObjectId;
use debrief_repo::view::TraceView;

use super::fit::{Cause, Fit, Mismatch, PinCandidate, PinChecker};
use crate::commands::Call;
use crate::commands::hints::trace_word;

/// What the user has agreed to.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Options {
    pub(super) follow: bool,
    pub(super) embed: bool,
    pub(super) partial: bool,
}

pub(super) struct Plan<'a> {
    pub(super) view: &'a TraceView,
    pub(super) commit: ObjectId,
    pub(super) steps: Vec<PlannedStep<'a>>,
}

pub(super) struct PlannedStep<'a> {
    pub(super) candidate: PinCandidate<'a>,
    pub(super) fit: Fit,
    /// Its entry in the pin file as it is, made to stand without that file's commit.
    pub(super) earlier: Option<PinnedStep>,
}

impl<'a> Plan<'a> {
    pub(super) fn make(
        view: &'a TraceView,
        checker: &PinChecker<'_>,
        commit: ObjectId,
        call: Option<&Call<'_>>,
    ) -> Result<Self> {
        if view.companions.has_unreadable_pin_file() {
            let file = layout::pin_file(&view.path);
            let causes = view.companions.problems.iter().filter(|problem| problem.file == file);
            return Err(Error::new(
                ErrorKind::BadInput,
                format!("{file} cannot be read, so it is not replaced"),
            )
            .details(causes.map(|problem| format!("line {}: {}", problem.line, problem.message)))
            .hint(format!(
                "Repair it, or delete it with `debriefctl unpin {}`.",
                trace_word(view)
            )));
        }
        let plan_step = |event: &'a Event| {
            let candidate = PinCandidate { event, step: checker.resolver.show(event)? };
            let earlier = earlier_entry(view, event);
            let fit = agreed_before(checker.fit(&candidate, commit), earlier.as_ref());
            Some(PlannedStep { candidate, fit, earlier })
        };
        let (mut steps, total) = (Vec::new(), view.file.events.len());
        for event in view.file.code_steps() {
            call.map_or(Ok(()), |call| {
                call.advance("Finding steps in the commit", event.index, total)
            })?;
            steps.extend(plan_step(event));
        }
        Ok(Self { view, commit, steps })
    }

    /// The fewest options with which it succeeds. `None` if no step can be pinned.
    pub(super) fn needs(&self) -> Option<Options> {
        let any = |is: fn(&Fit) -> bool| self.steps.iter().any(|step| is(&step.fit));
        let options = Options {
            follow: any(|fit| matches!(fit, Fit::Moved(_))),
            embed: any(|fit| matches!(fit, Fit::Changed(Some(_), _))),
            partial: any(|fit| matches!(fit, Fit::Changed(None, _) | Fit::Blocked(_))),
        };
        self.is_allowed(options).then_some(options)
    }

    pub(super) fn is_allowed(&self, options: Options) -> bool {
        let pinned = self.pinned_count(options);
        pinned == self.steps.len() || (options.partial && pinned > 0)
    }

    pub(super) fn pinned_count(&self, options: Options) -> usize {
        self.steps.iter().filter(|step| step.entry(options).is_some()).count()
    }

    pub(super) fn entries(
        &self,
        options: Options,
        checker: &PinChecker<'_>,
    ) -> BTreeMap<Key, PinnedStep> {
        let mut entries = BTreeMap::new();
        for step in &self.steps {
            let kept = step.entry(options).or(step.earlier.as_ref()).cloned();
            // The commit holds something else for such a file, as for one in LFS.
            let is_foreign =
                matches!(step.fit, Fit::Blocked(Mismatch { cause: Cause::Unheld(_), .. }));
            let left_out = || checker.left_out(&step.candidate).filter(|_| !is_foreign);
            if let Some(entry) = kept.or_else(left_out) {
                entries.extend(step.candidate.event.keys().map(|key| (key, entry.clone())));
            }
        }
        entries
    }
}

impl PlannedStep<'_> {
    pub(super) fn entry(&self, options: Options) -> Option<&PinnedStep> {
        match &self.fit {
            Fit::InPlace(entry) => Some(entry),
            Fit::Moved(entry) if options.follow => Some(entry),
            Fit::Changed(entry, _) if options.embed => entry.as_ref(),
            _ => None,
        }
    }
}

impl Options {
    pub(super) fn flags(self) -> String {
        let flags =
            [(self.follow, " --follow"), (self.embed, " --embed"), (self.partial, " --partial")];
        flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).collect()
    }
}

/// What an earlier pin followed or published needs no second consent.
fn agreed_before(fit: Fit, earlier: Option<&PinnedStep>) -> Fit {
    let Some(earlier) = earlier else { return fit };
    let is_embedded = earlier.sides().any(|side| side.is_in_no_commit());
    match fit {
        Fit::Moved(new)
            if (&new.range, &new.shown.path, &new.hunks)
                == (&earlier.range, &earlier.shown.path, &earlier.hunks) =>
        {
            Fit::InPlace(new)
        }
        Fit::Changed(..) if is_embedded => Fit::InPlace(earlier.clone()),
        other => other,
    }
}

fn earlier_entry(view: &TraceView, event: &Event) -> Option<PinnedStep> {
    let commit = &view.companions.pin.as_ref()?.commit;
    let mut entry = view.pin_entry(event).filter(|entry| !entry.is_left_out())?.clone();
    for side in entry.left.iter_mut().chain([&mut entry.shown]).filter(|side| side.blob.is_some()) {
        side.commit = side.commit.take().or_else(|| commit.clone());
    }
    Some(entry)
}
