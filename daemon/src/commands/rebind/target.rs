//! The texts that one step can be bound to.

use std::sync::Arc;

use debrief_model::binding::{Binding, Decision};
use debrief_model::diff;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::shown::{Fate, ShownSide, ShownStep};
use debrief_model::text::{NewTexts, NoText, Range, Text};
use debrief_model::trace::{Event, SideRole};
use debrief_model::warning::{Code, Warning};
use debrief_model::words::{place, short};
use debrief_proto::share::{Candidate, StepCandidates};
use debrief_repo::resolve::Resolver;
use debrief_repo::source;
use debrief_repo::view::TraceView;
use globset::GlobSet;

use crate::commands::hints::rebind_command;
use crate::commands::resolve::require_code;
use crate::wire::ToWire;

/// How many lines a candidate gives of a step that highlights none.
const OPENING: usize = 40;
pub(super) const MOVED_LABEL: &str = "the same lines, where the working file has them now";

/// The texts that a step can be bound to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Choice<'a> {
    Stored,
    Other,
    Previous,
    Workspace,
    /// Other lines of the working file.
    Lines(u32, u32),
    Revision(&'a str),
}

/// The file of a step that `rebind` acts on: the one on show, unless a diff's left is more in doubt.
pub(super) struct Target<'a> {
    view: &'a TraceView,
    resolver: &'a Resolver<'a>,
    event: &'a Event,
    pub(super) binding: &'a Binding,
    pub(super) step: ShownStep,
    pub(super) side: ShownSide,
}

/// What a choice comes to.
pub(super) struct Offer {
    pub(super) label: String,
    pub(super) text: Arc<Text>,
    pub(super) range: Option<Range>,
    pub(super) commit: Option<String>,
    pub(super) is_absent: bool,
}

impl<'a> Choice<'a> {
    pub(super) fn parse(to: &'a str) -> Self {
        let lines = || {
            let (first, last) = to.strip_prefix("lines:")?.split_once('-')?;
            Some(Self::Lines(first.parse().ok()?, last.parse().ok()?))
        };
        match to {
            "stored" => Self::Stored,
            "other" => Self::Other,
            "previous" => Self::Previous,
            "workspace" => Self::Workspace,
            other => lines().unwrap_or(Self::Revision(other.strip_prefix("git:").unwrap_or(other))),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Stored => "stored".to_owned(),
            Self::Other => "other".to_owned(),
            Self::Previous => "previous".to_owned(),
            Self::Workspace => "workspace".to_owned(),
            Self::Lines(first, last) => format!("lines:{first}-{last}"),
            Self::Revision(revision) => format!("git:{revision}"),
        }
    }
}

impl<'a> Target<'a> {
    pub(super) fn of(
        view: &'a TraceView,
        resolver: &'a Resolver<'a>,
        event: &'a Event,
    ) -> Result<Self> {
        if let Some(fault) = &event.fault {
            return Err(Error::new(
                ErrorKind::BadInput,
                format!("{}:{}: {fault}", view.path, event.line),
            )
            .hint("Correct that line of the trace."));
        }
        let step = require_code(view, resolver, event)?;
        // The trace may have been rewritten since this step was chosen, but a binding outlives its step.
        let binding = view.binding(event).ok_or_else(|| {
            Error::new(ErrorKind::Store, format!("the step `{}` has lost its binding", event.id))
        })?;
        Ok(Self { view, resolver, event, binding, side: step.least_sure().clone(), step })
    }

    pub(super) fn offer(&self, choice: Choice<'_>, excluded: &GlobSet) -> Result<Offer> {
        let none = |what: &str| {
            Error::new(ErrorKind::NotFound, format!("it has no {what}")).hint(format!(
                "`{}` shows the texts that it can take.",
                rebind_command(self.view, self.event)
            ))
        };
        let without_text = |why: NoText| Error {
            cause: format!("{} {}", self.side.reference.name(), why.predicate()),
            ..none("")
        };
        let path =
            self.side.reference.path.as_ref().ok_or_else(|| without_text(NoText::Outside))?;
        if source::is_excluded(&self.view.context.root, path, excluded) {
            return Err(without_text(NoText::Excluded));
        }
        let (store, side) = (&self.view.context.store, &self.side);
        let offer = |label: &str, text| Offer {
            label: label.to_owned(),
            text,
            range: side.range,
            commit: None,
            is_absent: false,
        };
        Ok(match choice {
            Choice::Stored => {
                let text = side.known_text().filter(|_| !side.is_partial());
                let text = text.ok_or_else(|| none("stored text"))?.clone();
                Offer {
                    commit: side.commit.clone(),
                    is_absent: side.is_absent(),
                    ..offer("the text that it has now", text)
                }
            }
            Choice::Other => {
                let other = self.binding.side(self.side.role).and_then(|side| side.other);
                offer(
                    "the other text that was seen with it",
                    store.text(other.ok_or_else(|| none("other text"))?)?,
                )
            }
            Choice::Previous => {
                let previous = self.previous().ok_or_else(|| none("earlier binding"))?;
                let text = previous.side(self.side.role).and_then(|side| side.text().ok());
                let text =
                    text.map_or_else(|| Ok(Text::new(String::new())), |text| store.text(text))?;
                let range = previous
                    .range
                    .or(self.event.range)
                    .filter(|_| self.side.role == SideRole::Shown);
                Offer { range, ..offer("the text that it had before", text) }
            }
            Choice::Workspace => {
                let working = side.working_text(self.resolver);
                offer("the working file", working.map_err(without_text)?)
            }
            Choice::Lines(first, last) => {
                let working = side.working_text(self.resolver).map_err(without_text)?;
                let range = Some(Range::lines(first, last));
                let is_same = side
                    .known_text()
                    .is_some_and(|own| own.highlighted(side.range).eq(working.highlighted(range)));
                let label = match is_same {
                    true => MOVED_LABEL,
                    false => "the lines that replace them in the working file",
                };
                Offer { range, ..offer(label, working) }
            }
            Choice::Revision(revision) => {
                let git = self.view.context.require_git()?;
                let commit = git.require(Some(revision)).map_err(|error| {
                    error.hint("Take stored, other, previous, workspace or git:REV.")
                })?;
                let (text, commit) =
                    (git.file(commit, path).map_err(without_text)?, commit.to_string());
                Offer {
                    commit: Some(commit.clone()),
                    ..offer(&format!("the file in {}", short(&commit)), text)
                }
            }
        })
    }

    pub(super) fn with_candidates(self, excluded: &GlobSet) -> StepCandidates {
        let mut offers: Vec<(Choice<'_>, Offer)> = Vec::new();
        let choices = [Choice::Stored, Choice::Other].into_iter().chain(self.proposal());
        for choice in choices.chain([Choice::Workspace, Choice::Revision("HEAD"), Choice::Previous])
        {
            let Ok(mut offer) = self.offer(choice, excluded) else { continue };
            let same_offer = offers.iter().find(|(_, earlier)| {
                earlier.range == offer.range && earlier.text.agrees(&offer.text, offer.range)
            });
            match (same_offer, offers.first()) {
                // The working file is always worth naming, since its lines can be chosen anew.
                (Some((same_offer, _)), _) if choice == Choice::Workspace => {
                    offer.label += &format!(", with the same lines as `{}`", same_offer.name())
                }
                (Some(_), _) => continue,
                (None, Some((first, earlier))) if offer.range.is_none() => {
                    let same = earlier
                        .text
                        .lines()
                        .zip(offer.text.lines())
                        .take_while(|(a, b)| a == b)
                        .count();
                    offer.label +=
                        &format!(", which differs from `{}` at line {}", first.name(), same + 1);
                }
                (None, _) if !offer.text.holds(offer.range) => {
                    offer.label += &format!(", which has only {} lines", offer.text.line_count())
                }
                (None, _) => {}
            }
            offers.push((choice, offer));
        }
        let no_candidate = offers.is_empty().then(|| self.no_candidate_warning(excluded));
        let mut step =
            self.describe(offers.iter().map(|(choice, offer)| offer.candidate(*choice)).collect());
        step.warnings.extend(no_candidate.to_wire());
        step
    }

    /// The lines of the working file that it has moved to, or that stand in the place of its own.
    fn proposal(&self) -> Option<Choice<'static>> {
        let (side, own) = (&self.side, self.side.range.filter(|_| self.event.left.is_none())?);
        let range = match side.fate(self.event, self.resolver) {
            Fate::Moved(to) if Some(&to.path) == side.reference.path.as_ref() => to.placement.range,
            Fate::Changed => {
                let working = side.working_text(self.resolver).ok()?;
                diff::replacement(side.known_text()?, own, &working)
            }
            _ => None,
        };
        let Range { start_line, end_line, .. } = range?;
        ((start_line, end_line) != (own.start_line, own.end_line))
            .then_some(Choice::Lines(start_line, end_line))
    }

    /// What is left to do where no text is on offer.
    fn no_candidate_warning(&self, excluded: &GlobSet) -> Warning {
        let cause = self.offer(Choice::Workspace, excluded).err().map(|error| error.cause);
        let message = format!(
            "There is no text to offer: {}. Correct or delete the step at {}:{}.",
            cause.unwrap_or_default(),
            self.view.path,
            self.event.line
        );
        Warning::new(Code::NoCandidate, message)
    }

    /// The binding before the last rebind that has not been undone.
    pub(super) fn previous(&self) -> Option<&'a Arc<Binding>> {
        let mut bindings: Vec<&Arc<Binding>> = Vec::new();
        for binding in
            self.view.manifest.history.iter().filter(|binding| binding.key == self.binding.key)
        {
            let is_same =
                |other: &Binding| Binding { local: binding.local, ..other.clone() } == **binding;
            match bindings[..] {
                [.., last] if is_same(last) => {}
                [.., before, _] if is_same(before) => drop(bindings.pop()),
                _ => bindings.push(binding),
            }
        }
        bindings.into_iter().nth_back(1)
    }

    pub(super) fn take(
        &self,
        choice: Choice<'_>,
        offer: &Offer,
        texts: &mut NewTexts,
    ) -> Result<Binding> {
        if offer.range.is_some() && self.side.role == SideRole::Left {
            return Err(Error::new(ErrorKind::Refused, "the left side of a diff has no highlight")
                .hint("Settle it first, without `--lines`."));
        }
        if !offer.text.holds(offer.range) {
            let (place, count) =
                (place(self.side.reference.name(), offer.range), offer.text.line_count());
            return Err(Error::new(
                ErrorKind::Refused,
                format!("{place} is not within {}, which has {count} lines", offer.label),
            )
            .hint("Choose its lines with `--lines FIRST-LAST`."));
        }
        let mut binding = self.binding.clone();
        for side in self.step.sides() {
            let (decision, range) = match side.known_text() {
                _ if side.role == self.side.role => {
                    let text = Some(offer.text.clone()).filter(|_| !offer.is_absent);
                    (
                        side.rebound_to(self.event, text, offer.range, offer.commit.clone()),
                        offer.range,
                    )
                }
                // `stored` vouches for the whole diff.
                Some(text) if choice == Choice::Stored && !side.is_partial() => {
                    let text = Some(text.clone()).filter(|_| !side.is_absent());
                    (Decision::chosen(text, side.commit.clone()), side.range)
                }
                Some(_) if !side.is_partial() => (side.to_decision(), side.range),
                _ => continue,
            };
            binding.replace(self.event, side.role, decision, range, texts);
        }
        Ok(binding)
    }

    pub(super) fn describe(self, candidates: Vec<Candidate>) -> StepCandidates {
        StepCandidates {
            index: self.event.index,
            id: self.event.id.clone(),
            title: self.event.title.clone(),
            path: self.side.reference.name().to_owned(),
            confidence: self.side.confidence().to_wire(),
            warnings: self.side.warnings.to_wire(),
            candidates,
        }
    }
}

impl Offer {
    pub(super) fn candidate(&self, choice: Choice<'_>) -> Candidate {
        let most = if self.range.is_some() { usize::MAX } else { OPENING };
        let lines = self.text.highlighted(self.range).take(most).map(str::to_owned).collect();
        Candidate {
            to: choice.name(),
            label: self.label.clone(),
            range: self.range.to_wire(),
            lines,
        }
    }
}
