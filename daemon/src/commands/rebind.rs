//! Moving a binding to other text, on the user's word.

use std::sync::Arc;

use debrief_model::binding::{Binding, Decision};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::shown::{ShownSide, ShownStep};
use debrief_model::text::{NoText, Range, Text};
use debrief_model::trace::{Event, SideRole};
use debrief_model::warning::{Code, Warning};
use debrief_model::words::{place, short};
use debrief_proto::share::{
    Candidate, CandidateList, ListCandidates, Rebind, Rebound, StepCandidates,
};
use debrief_repo::resolve::Resolver;
use debrief_repo::source;
use debrief_repo::view::TraceView;
use globset::GlobSet;

use super::hints::{rebind_command, trace_word};
use super::pin;
use super::resolve::require_code;
use crate::commands::Call;
use crate::wire::{self, ToWire};

/// How many lines a candidate gives of a step that highlights none.
const OPENING: usize = 40;

/// The texts that a step can be bound to.
#[derive(Clone, Copy, PartialEq)]
enum Choice<'a> {
    Stored,
    Other,
    Previous,
    Workspace,
    Revision(&'a str),
}

/// The file of a step that `rebind` acts on: the one on show, unless a diff's left is more in doubt.
struct Target<'a> {
    view: &'a TraceView,
    resolver: &'a Resolver<'a>,
    event: &'a Event,
    binding: &'a Binding,
    step: ShownStep,
    side: ShownSide,
}

/// What a choice comes to.
struct Offer {
    label: String,
    text: Arc<Text>,
    range: Option<Range>,
    commit: Option<String>,
    is_absent: bool,
}

pub(crate) fn candidates(call: &Call<'_>, request: ListCandidates) -> Result<CandidateList> {
    let view = &call.open(&request.workspace)?.view(Some(&request.trace))?;
    let (step, excluded) = (request.step.as_deref(), &call.daemon.config.excluded());
    let resolver = Resolver::new(view);
    let describe = |event| {
        let target = Target::of(view, &resolver, event)?;
        let mut offers: Vec<(Choice<'_>, Offer)> = Vec::new();
        for choice in [
            Choice::Stored,
            Choice::Other,
            Choice::Workspace,
            Choice::Revision("HEAD"),
            Choice::Previous,
        ] {
            let Ok(mut offer) = target.offer(choice, excluded) else { continue };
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
        let no_candidate = offers.is_empty().then(|| target.no_candidate_warning(excluded));
        let mut step = target
            .describe(offers.iter().map(|(choice, offer)| offer.candidate(*choice)).collect());
        step.warnings.extend(no_candidate.to_wire());
        Ok(step)
    };
    Ok(CandidateList {
        steps: chosen(view, step)?.into_iter().map(describe).collect::<Result<_>>()?,
    })
}

/// Rebinds all the chosen steps, or none.
pub(crate) fn rebind(call: &Call<'_>, request: Rebind) -> Result<Rebound> {
    let (opened, excluded) = (call.open(&request.workspace)?, &call.daemon.config.excluded());
    let (workspace, view) = (&opened.workspace, &opened.view(Some(&request.trace))?);
    let (step, range) = (request.step.as_deref(), request.range.map(wire::range_from));
    let (choice, events) = (Choice::parse(&request.to), chosen(view, step)?);
    if range.is_some() && step.is_none() {
        return Err(Error::new(
            ErrorKind::InvalidRequest,
            "other lines can be chosen for one step at a time",
        )
        .hint("Name the step."));
    }
    let (resolver, mut change, mut taken) = (Resolver::new(view), Change::default(), Vec::new());
    for event in &events {
        let target = Target::of(view, &resolver, event)?;
        let refused = |error: Error| Error {
            cause: format!("cannot rebind {}: {}", event.id, error.cause),
            ..error
        };
        let offer = target.offer(choice, excluded).map_err(refused)?;
        let (offer, binding) =
            match target.previous().filter(|_| choice == Choice::Previous && range.is_none()) {
                Some(previous) => (offer, previous.clone()),
                None => {
                    let offer = Offer { range: range.or(offer.range), ..offer };
                    let binding = target.take(choice, &offer, &mut change).map_err(refused)?;
                    (offer, Arc::new(binding))
                }
            };
        change.records.push(Record::Rebind(binding));
        taken.push(offer.candidate(choice));
    }
    let kept = pin::keep_pinned_texts(workspace, view, events.iter().copied())?;
    let left_pin = pin::leave_out(workspace, &*workspace.amend(&kept, change)?, &events)?;

    let view = workspace.view(&view.path)?;
    let resolver = Resolver::new(&view);
    let describe = |(event, candidate)| {
        let mut target = Target::of(&view, &resolver, event)?;
        target.side.warnings.retain(|warning| warning.code != Code::Rebound);
        if left_pin {
            let message = format!(
                "This step is not pinned now. `debriefctl pin {}` shares its new text.",
                trace_word(&view)
            );
            target.side.warnings.push(Warning::new(Code::LeftPin, message));
        }
        Ok(target.describe(vec![candidate]))
    };
    Ok(Rebound {
        steps: events.iter().copied().zip(taken).map(describe).collect::<Result<_>>()?,
        ..Rebound::default()
    })
}

/// The named step, or else those that are suspect or missing for a reason that `rebind` can cure.
fn chosen<'a>(view: &'a TraceView, step: Option<&str>) -> Result<Vec<&'a Event>> {
    if let Some(step) = step {
        return Ok(vec![view.step(step)?]);
    }
    let resolver = Resolver::new(view);
    let steps = view.file.code_steps().map(Arc::as_ref);
    Ok(steps
        .filter(|event| {
            event.fault.is_none()
                && resolver.show(event).is_some_and(|step| step.confidence().is_in_doubt())
        })
        .collect())
}

impl<'a> Choice<'a> {
    fn parse(to: &'a str) -> Self {
        match to {
            "stored" => Self::Stored,
            "other" => Self::Other,
            "previous" => Self::Previous,
            "workspace" => Self::Workspace,
            revision => Self::Revision(revision.strip_prefix("git:").unwrap_or(revision)),
        }
    }

    fn name(self) -> String {
        match self {
            Self::Stored => "stored".to_owned(),
            Self::Other => "other".to_owned(),
            Self::Previous => "previous".to_owned(),
            Self::Workspace => "workspace".to_owned(),
            Self::Revision(revision) => format!("git:{revision}"),
        }
    }
}

impl<'a> Target<'a> {
    fn of(view: &'a TraceView, resolver: &'a Resolver<'a>, event: &'a Event) -> Result<Self> {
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

    fn offer(&self, choice: Choice<'_>, excluded: &GlobSet) -> Result<Offer> {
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
                let text = side.known_text().ok_or_else(|| none("stored text"))?.clone();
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
    fn previous(&self) -> Option<&'a Arc<Binding>> {
        let mut bindings: Vec<&Arc<Binding>> = Vec::new();
        for binding in
            self.view.manifest.history.iter().filter(|binding| binding.key == self.binding.key)
        {
            match bindings[..] {
                [.., last] if last == binding => {}
                [.., before, _] if before == binding => drop(bindings.pop()),
                _ => bindings.push(binding),
            }
        }
        bindings.into_iter().nth_back(1)
    }

    fn take(&self, choice: Choice<'_>, offer: &Offer, change: &mut Change) -> Result<Binding> {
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
                    (Decision::chosen(text, offer.commit.clone()), offer.range)
                }
                // `stored` vouches for the whole diff.
                Some(text) if choice == Choice::Stored => {
                    let text = Some(text.clone()).filter(|_| !side.is_absent());
                    (Decision::chosen(text, side.commit.clone()), side.range)
                }
                Some(_) if side.is_pinned => (side.to_decision(), side.range),
                _ => continue,
            };
            binding.replace(self.event, side.role, decision, range, &mut change.texts);
        }
        Ok(binding)
    }

    fn describe(self, candidates: Vec<Candidate>) -> StepCandidates {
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
    fn candidate(&self, choice: Choice<'_>) -> Candidate {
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
