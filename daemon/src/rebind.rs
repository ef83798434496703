//! Moving a binding to other text, on the user's word.

use std::sync::Arc;

use debrief_proto::Warning;
use debrief_proto::resolve::{Confidence, Mode, Range};
use debrief_proto::share::{Candidate, CandidateList, Rebound, StepCandidates};
use globset::GlobSet;

use crate::bind::{Basis, Binding, Decision, Hand, Side};
use crate::check::trace_word;
use crate::error::{Error, ErrorKind, Result};
use crate::resolve::{Resolver, Served};
use crate::store::{Change, Record};
use crate::text::{Flaw, Text};
use crate::trace::{Event, Reference};
use crate::words::short;
use crate::workspace::{View, Workspace};
use crate::{pin, source};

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
struct Doubt<'a> {
    view: &'a View,
    resolver: &'a Resolver<'a>,
    event: &'a Event,
    binding: &'a Binding,
    hand: Hand,
    reference: &'a Reference,
    served: Served,
}

/// What a choice comes to.
struct Offer {
    label: String,
    text: Arc<Text>,
    range: Option<Range>,
    commit: Option<String>,
    is_absent: bool,
}

pub(crate) fn candidates(
    view: &View,
    step: Option<&str>,
    excluded: &GlobSet,
) -> Result<CandidateList> {
    let resolver = Resolver::new(view);
    let describe = |event| {
        let doubt = Doubt::of(view, &resolver, event)?;
        let mut offers: Vec<(Choice<'_>, Offer)> = Vec::new();
        for choice in [
            Choice::Stored,
            Choice::Other,
            Choice::Workspace,
            Choice::Revision("HEAD"),
            Choice::Previous,
        ] {
            let Ok(mut offer) = doubt.offer(choice, excluded) else { continue };
            let twin = offers.iter().find(|(_, earlier)| {
                earlier.range == offer.range && earlier.text.agrees(&offer.text, offer.range)
            });
            match (twin, offers.first()) {
                // The working file is always worth naming, since its lines can be chosen anew.
                (Some((twin, _)), _) if choice == Choice::Workspace => {
                    offer.label += &format!(", with the same lines as `{}`", twin.name())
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
        let dead_end = offers.is_empty().then(|| doubt.way_on(excluded));
        let mut step =
            doubt.describe(offers.iter().map(|(choice, offer)| offer.candidate(*choice)).collect());
        step.warnings.extend(dead_end);
        Ok(step)
    };
    Ok(CandidateList {
        steps: chosen(view, step)?.into_iter().map(describe).collect::<Result<_>>()?,
    })
}

/// Rebinds all the chosen steps, or none.
pub(crate) fn rebind(
    workspace: &Arc<Workspace>,
    view: &Arc<View>,
    step: Option<&str>,
    to: &str,
    range: Option<Range>,
    excluded: &GlobSet,
) -> Result<Rebound> {
    let (choice, events) = (Choice::parse(to), chosen(view, step)?);
    if range.is_some() && step.is_none() {
        return Err(Error::new(
            ErrorKind::InvalidRequest,
            "other lines can be chosen for one step at a time",
        )
        .hint("Name the step."));
    }
    let (resolver, mut change, mut taken) = (Resolver::new(view), Change::default(), Vec::new());
    for event in &events {
        let doubt = Doubt::of(view, &resolver, event)?;
        let refused = |error: Error| Error {
            cause: format!("cannot rebind {}: {}", event.id, error.cause),
            ..error
        };
        let offer = doubt.offer(choice, excluded).map_err(refused)?;
        let (offer, binding) =
            match doubt.previous().filter(|_| choice == Choice::Previous && range.is_none()) {
                Some(previous) => (offer, previous.clone()),
                None => {
                    let offer = Offer { range: range.or(offer.range), ..offer };
                    let binding = doubt.take(choice, &offer, &mut change).map_err(refused)?;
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
        let mut step = Doubt::of(&view, &resolver, event)?.describe(vec![candidate]);
        step.warnings.retain(|warning| warning.code != "rebound");
        if left_pin {
            let message = format!(
                "This step is not pinned now. `debriefctl pin {}` shares its new text.",
                trace_word(&view)
            );
            step.warnings.push(Warning::new("left-pin", message));
        }
        Ok(step)
    };
    Ok(Rebound { steps: events.iter().copied().zip(taken).map(describe).collect::<Result<_>>()? })
}

/// The named step, or else those that are suspect or missing for a reason that `rebind` can cure.
fn chosen<'a>(view: &'a View, step: Option<&str>) -> Result<Vec<&'a Event>> {
    if let Some(step) = step {
        return Ok(vec![view.file.step(step)?]);
    }
    let resolver = Resolver::new(view);
    let steps = view.file.code_steps().map(Arc::as_ref);
    Ok(steps
        .filter(|event| event.fault.is_none() && resolver.grade(event).0 >= Confidence::Suspect)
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

impl<'a> Doubt<'a> {
    fn of(view: &'a View, resolver: &'a Resolver<'a>, event: &'a Event) -> Result<Self> {
        if let Some(fault) = &event.fault {
            return Err(Error::new(
                ErrorKind::BadInput,
                format!("{}:{}: {fault}", view.path, event.line),
            )
            .hint("Correct that line of the trace."));
        }
        let sides = event
            .sides()
            .map(|(hand, reference)| (hand, reference, resolver.authored(event, hand, reference)));
        let least_sure = sides.max_by_key(|(hand, _, served)| {
            (served.confidence.max(Confidence::Inferred), *hand == Hand::Shown)
        });
        let ((hand, reference, served), binding) = least_sure
            .zip(view.binding(event))
            .ok_or_else(|| crate::resolve::shows_no_code(view, event))?;
        Ok(Self { view, resolver, event, binding, hand, reference, served })
    }

    fn offer(&self, choice: Choice<'_>, excluded: &GlobSet) -> Result<Offer> {
        let none = |what: &str| {
            Error::new(ErrorKind::NotFound, format!("it has no {what}")).hint(format!(
                "`{}` shows the texts that it can take.",
                crate::check::rebind_command(self.view, self.event)
            ))
        };
        let flawed = |flaw: Flaw| Error {
            cause: format!("{} {}", self.reference.name(), flaw.predicate()),
            ..none("")
        };
        let path = self.reference.path.as_ref().ok_or_else(|| flawed(Flaw::Outside))?;
        if source::is_excluded(&self.view.ground.root, path, excluded) {
            return Err(flawed(Flaw::Excluded));
        }
        let (store, served) = (&self.view.ground.store, &self.served);
        let offer = |label: &str, text| Offer {
            label: label.to_owned(),
            text,
            range: served.range,
            commit: None,
            is_absent: false,
        };
        Ok(match choice {
            Choice::Stored => {
                let text = served.known_text().ok_or_else(|| none("stored text"))?.clone();
                Offer {
                    commit: served.commit.clone(),
                    is_absent: served.is_absent,
                    ..offer("the text that it has now", text)
                }
            }
            Choice::Other => {
                let other = self.binding.side(self.hand).and_then(|side| side.other);
                offer(
                    "the other text that was seen with it",
                    store.text(other.ok_or_else(|| none("other text"))?)?,
                )
            }
            Choice::Previous => {
                let previous = self.previous().ok_or_else(|| none("earlier binding"))?;
                let text = previous.side(self.hand).and_then(|side| side.text().ok());
                let text =
                    text.map_or_else(|| Ok(Text::new(String::new())), |text| store.text(text))?;
                let range =
                    previous.range.or(self.event.range).filter(|_| self.hand == Hand::Shown);
                Offer { range, ..offer("the text that it had before", text) }
            }
            Choice::Workspace => {
                // Through the resolver, a stranger's step is not given an ignored file.
                let working = match (self.hand, served.known_text()) {
                    (Hand::Shown, _) => self.resolver.state(self.event, Mode::Workspace)?.0.text,
                    (Hand::Left, None) => served.text.clone(),
                    (Hand::Left, Some(_)) => self.resolver.working(self.reference),
                };
                offer("the working file", working.map_err(flawed)?)
            }
            Choice::Revision(revision) => {
                let git = self.view.ground.require_git()?;
                let commit = git.require(Some(revision)).map_err(|error| {
                    error.hint("Take stored, other, previous, workspace or git:REV.")
                })?;
                let (text, commit) = (git.file(commit, path).map_err(flawed)?, commit.to_string());
                Offer {
                    commit: Some(commit.clone()),
                    ..offer(&format!("the file in {}", short(&commit)), text)
                }
            }
        })
    }

    /// What is left to do where no text is on offer.
    fn way_on(&self, excluded: &GlobSet) -> Warning {
        let cause = self.offer(Choice::Workspace, excluded).err().map(|error| error.cause);
        let message = format!(
            "There is no text to offer: {}. Correct or delete the step at {}:{}.",
            cause.unwrap_or_default(),
            self.view.path,
            self.event.line
        );
        Warning::new("no-candidate", message)
    }

    /// The binding before the last rebind that has not been undone.
    fn previous(&self) -> Option<&'a Arc<Binding>> {
        let mut trail: Vec<&Arc<Binding>> = Vec::new();
        for binding in
            self.view.manifest.history.iter().filter(|binding| binding.key == self.binding.key)
        {
            match trail[..] {
                [.., last] if last == binding => {}
                [.., before, _] if before == binding => drop(trail.pop()),
                _ => trail.push(binding),
            }
        }
        trail.into_iter().nth_back(1)
    }

    fn take(&self, choice: Choice<'_>, offer: &Offer, change: &mut Change) -> Result<Binding> {
        if offer.range.is_some() && self.hand == Hand::Left {
            return Err(Error::new(ErrorKind::Refused, "the left side of a diff has no highlight")
                .hint("Settle it first, without `--lines`."));
        }
        if !offer.text.holds(offer.range) {
            let (place, count) =
                (crate::check::place(self.reference.name(), offer.range), offer.text.line_count());
            return Err(Error::new(
                ErrorKind::Refused,
                format!("{place} is not within {}, which has {count} lines", offer.label),
            )
            .hint("Choose its lines with `--lines FIRST-LAST`."));
        }
        let mut binding = self.binding.clone();
        for (hand, reference) in self.event.sides() {
            let served = self.resolver.authored(self.event, hand, reference);
            let mut side = |text: &Arc<Text>, commit: &Option<String>, is_absent, basis| -> Side {
                let decision =
                    Decision::new(Ok(text.clone()), if is_absent { Basis::NoFile } else { basis });
                Decision { commit: commit.clone(), ..decision }
                    .record(reference.path.clone(), change)
            };
            match served.known_text() {
                _ if hand == self.hand => binding.replace(
                    self.event,
                    hand,
                    side(&offer.text, &offer.commit, offer.is_absent, Basis::Rebound),
                    offer.range,
                ),
                // `stored` vouches for the whole diff.
                Some(text) if choice == Choice::Stored => binding.replace(
                    self.event,
                    hand,
                    side(text, &served.commit, served.is_absent, Basis::Rebound),
                    served.range,
                ),
                Some(text) if served.is_pinned => {
                    let pinned = Side {
                        confidence: served.confidence,
                        ..side(text, &served.commit, served.is_absent, Basis::Pin)
                    };
                    binding.replace(self.event, hand, pinned, served.range);
                }
                _ => {}
            }
        }
        Ok(binding)
    }

    fn describe(self, candidates: Vec<Candidate>) -> StepCandidates {
        StepCandidates {
            index: self.event.index,
            id: self.event.id.clone(),
            title: self.event.title.clone(),
            path: self.reference.name().to_owned(),
            confidence: self.served.confidence,
            warnings: self.served.warnings,
            candidates,
        }
    }
}

impl Offer {
    fn candidate(&self, choice: Choice<'_>) -> Candidate {
        let most = if self.range.is_some() { usize::MAX } else { OPENING };
        let lines = self.text.highlighted(self.range).take(most).map(str::to_owned).collect();
        Candidate { to: choice.name(), label: self.label.clone(), range: self.range, lines }
    }
}
