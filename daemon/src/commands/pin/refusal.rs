//! Saying why steps are not pinned as they stand, and what will pin them.

use debrief_model::diff::{self, ChangedRun};
use debrief_model::error::{Error, ErrorKind};
use debrief_model::text::{NoText, Range, Text};
use debrief_model::warning::Code;
use debrief_model::words::{place, short};
use debrief_proto::share::Finding;
use debrief_repo::git::ObjectId;
use debrief_repo::privacy::Private;
use debrief_repo::view::TraceView;

use super::fit::{Cause, Fit, Mismatch, PinChecker};
use super::plan::{Options, Plan, PlannedStep};
use crate::commands::check::finding;
use crate::commands::hints::{rebind_command, trace_word};

/// How many commits are searched for one that every step matches.
const RECENT: usize = 200;
/// How many files or steps a refusal names.
const LISTED: usize = 50;
/// How many runs of differing lines a refusal shows of a step, and how much of each.
const SHOWN_RUNS: usize = 3;
const SHOWN_LINES: usize = 8;
const SHOWN_WIDTH: usize = 160;

impl Plan<'_> {
    /// The command that succeeds. `revision` is what to give `--commit`.
    pub(super) fn command(&self, revision: Option<&str>) -> Option<String> {
        let revision = revision.map(|revision| shlex::try_quote(revision).unwrap_or_default());
        let commit = revision.map(|revision| format!(" --commit {revision}")).unwrap_or_default();
        Some(format!("debriefctl pin {}{commit}{}", trace_word(self.view), self.needs()?.flags()))
    }

    pub(super) fn refusal(
        &self,
        options: Options,
        revision: Option<&str>,
        checker: &PinChecker<'_>,
    ) -> Error {
        let (view, commit) = (self.view, self.commit.to_string());
        let failed: Vec<_> =
            self.steps.iter().filter(|step| step.entry(options).is_none()).collect();
        let details =
            failed.iter().map(|step| step.finding(view, &commit).message + &step.differences());
        let mut hint = match self.needs().zip(self.command(revision)) {
            Some((needs, command)) => {
                let effects = [
                    (needs.follow, "follows the lines that have moved"),
                    (needs.embed, "publishes the author's text of those that have changed"),
                    (needs.partial, "leaves out the steps that cannot be pinned"),
                ];
                let effects: Vec<_> = effects.into_iter().filter_map(|(is, effect)| is.then_some(effect)).collect();
                format!("`{command}` {}.", effects.join(", and "))
            }
            None => "Settle these steps, or take them out of the trace, and pin again. Until then it plays from its snapshots.".to_owned(),
        };
        if let Some(better) = self.matching_commit(&failed, checker) {
            let better = better.to_string();
            hint += &format!(
                "\n      With `--commit {}` instead, every step is in place.",
                short(&better)
            );
        } else if self.needs().is_some_and(|needs| {
            needs.embed && self.pinned_count(Options { embed: false, ..needs }) > 0
        }) {
            hint += "\n      To publish nothing, give `--partial` instead of `--embed`.";
        }
        let steps = match self.steps.len() {
            1 => "its step is not there as its author saw it".to_owned(),
            all => format!(
                "{} of its {all} steps with code are not there as their author saw them",
                failed.len()
            ),
        };
        let cause = format!("cannot pin {} to {}: {steps}", view.name(), short(&commit));
        Error::new(ErrorKind::Refused, cause).details(listed(details)).hint(hint)
    }

    fn matching_commit(
        &self,
        failed: &[&PlannedStep<'_>],
        checker: &PinChecker<'_>,
    ) -> Option<ObjectId> {
        if failed.iter().any(|step| matches!(step.fit, Fit::Blocked(_))) {
            return None;
        }
        // The steps that failed here are the quickest to rule another commit out.
        let steps = || failed.iter().copied().chain(&self.steps);
        let mut recent =
            checker.git.log([self.commit].into_iter().chain(checker.git.head())).take(RECENT);
        recent.find(|commit| {
            steps().all(|step| matches!(checker.fit(&step.candidate, *commit), Fit::InPlace(_)))
        })
    }
}

impl PlannedStep<'_> {
    pub(super) fn finding(&self, view: &TraceView, commit: &str) -> Finding {
        let (code, message) = self.explain(view, commit);
        finding(view, self.candidate.event, code, &message)
    }

    /// What has become of its lines in the commit.
    pub(super) fn explain(&self, view: &TraceView, commit: &str) -> (Code, String) {
        let (event, shown, commit) =
            (self.candidate.event, &self.candidate.step.shown, short(commit));
        match &self.fit {
            Fit::InPlace(_) | Fit::Moved(_) if event.left.is_some() => (
                Code::LinesMoved,
                format!("{commit} has this change, but the rest of {} differs.", shown.name()),
            ),
            Fit::InPlace(entry) | Fit::Moved(entry) => {
                let path = entry.shown.path.as_ref().map_or(shown.name(), |path| path.as_str());
                let (own, to) =
                    (place(shown.name(), shown.range), place(path, entry.range.or(event.range)));
                (Code::LinesMoved, format!("{own} has moved to {to} in {commit}."))
            }
            Fit::Changed(None, mismatch) => {
                let (code, message) = self.explain_mismatch(view, mismatch, commit);
                (code, message + " It is past the limit of 1 MiB for an excerpt.")
            }
            Fit::Changed(_, mismatch) | Fit::Blocked(mismatch) => {
                self.explain_mismatch(view, mismatch, commit)
            }
        }
    }

    fn explain_mismatch(
        &self,
        view: &TraceView,
        mismatch: &Mismatch,
        commit: &str,
    ) -> (Code, String) {
        let (event, side) = (self.candidate.event, self.candidate.side(mismatch.role));
        let (name, rebind) = (side.name(), rebind_command(view, event));
        let reason = side.warnings.last().map_or("", |warning| &warning.message);
        let is_gone = || {
            side.reference
                .path
                .as_ref()
                .is_some_and(|it| !it.unchecked(&view.context.root).exists())
        };
        match &mismatch.cause {
            Cause::Private(Private::Ignored) => {
                (Code::Ignored, format!("git ignores {name}, so it is never pinned or shared."))
            }
            Cause::Private(Private::Excluded) => (
                Code::Excluded,
                format!(
                    "{name} {}, so it is never pinned or shared.",
                    NoText::Excluded.predicate()
                ),
            ),
            Cause::Private(Private::Filtered) => (
                Code::Filtered,
                format!(
                    "git passes {name} through a filter, and {commit} holds other text for it. Its lines are never shared."
                ),
            ),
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
            Cause::Private(Private::InSubmodule) | Cause::Unheld(NoText::InSubmodule) => (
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
            Cause::Differs(_) => {
                let range = side.range.filter(|_| event.left.is_none());
                (Code::LinesDiffer, format!("{} has changed in {commit}.", place(name, range)))
            }
        }
    }

    /// The author's lines with `-`, and what the commit has in their place with `+`.
    fn differences(&self) -> String {
        let Fit::Changed(_, Mismatch { role, cause: Cause::Differs(committed) }) = &self.fit else {
            return String::new();
        };
        let side = self.candidate.side(*role);
        let Some(authored) = side.known_text().filter(|_| !side.is_partial()) else {
            return String::new();
        };
        match side.range.filter(|_| self.candidate.event.left.is_none()) {
            Some(own) => {
                let deleted = Range::lines(1, 0);
                let theirs = diff::replacement(authored, own, committed).unwrap_or(deleted);
                differences([(authored, Some(own)), (committed, Some(theirs))])
            }
            None => differences([(authored, None), (committed, None)]),
        }
    }
}

fn differences(sides: [(&Text, Option<Range>); 2]) -> String {
    let firsts = sides.map(|(_, range)| range.map_or(1, |range| range.start_line as usize));
    let [old, new] = sides.map(|(text, range)| text.highlighted(range).collect::<Vec<_>>());
    // A short highlight is shown whole. Of a long one, only what differs says anything.
    let runs = match old.len() <= SHOWN_LINES / 2 {
        true => vec![ChangedRun { left: 0..old.len(), right: 0..new.len() }],
        false => diff::between(old.iter().copied(), new.iter().copied()),
    };
    let mut listing = String::new();
    for run in runs.iter().take(SHOWN_RUNS) {
        for (sign, text, run, first) in
            [('-', &old, &run.left, firsts[0]), ('+', &new, &run.right, firsts[1])]
        {
            for at in run.clone().take(SHOWN_LINES) {
                let line: String = text[at].chars().take(SHOWN_WIDTH).collect();
                listing += &format!("\n{:6} {sign} {line}", first + at);
            }
            if run.len() > SHOWN_LINES {
                listing += &format!("\n{:6} {sign} …", "");
            }
        }
    }
    if runs.len() > SHOWN_RUNS {
        listing += &format!("\n{:6} …", "");
    }
    listing
}

pub(super) fn listed(mut entries: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let mut shown: Vec<_> = entries.by_ref().take(LISTED).collect();
    shown.extend((entries.len() > 0).then(|| format!("and {} more", entries.len())));
    shown
}
