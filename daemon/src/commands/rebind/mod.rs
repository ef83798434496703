//! Moving a binding to other text, on the user's word.

mod target;

use std::sync::Arc;

use debrief_model::binding::{Binding, Local};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::shown::Fate;
use debrief_model::text::NewTexts;
use debrief_model::trace::Event;
use debrief_model::warning::{Code, Warning};
use debrief_proto::share::{
    Candidate, CandidateList, ListCandidates, Rebind, Rebound, StepCandidates,
};
use debrief_repo::resolve::Resolver;
use debrief_repo::source;
use debrief_repo::view::TraceView;
use globset::GlobSet;

use crate::commands::hints::trace_word;
use crate::commands::{Call, pin};
use crate::wire;
use target::{Choice, MOVED_LABEL, Offer, Target};

pub(crate) fn candidates(call: &Call<'_>, request: ListCandidates) -> Result<CandidateList> {
    let view = &call.open(&request.workspace)?.view(Some(&request.trace))?;
    let (step, excluded) = (request.step.as_deref(), &call.daemon.config.excluded());
    let resolver = Resolver::new(view);
    let describe = |event| Ok(Target::of(view, &resolver, event)?.with_candidates(excluded));
    Ok(CandidateList {
        steps: chosen(view, step)?.into_iter().map(describe).collect::<Result<_>>()?,
    })
}

/// Rebinds all the chosen steps, or none.
pub(crate) fn rebind(call: &Call<'_>, request: Rebind) -> Result<Rebound> {
    let (opened, excluded) = (call.open(&request.workspace)?, &call.daemon.config.excluded());
    let (workspace, view) = (&opened.workspace, &opened.view(Some(&request.trace))?);
    let (resolver, mut texts) = (Resolver::new(view), NewTexts::default());
    let (taken, remaining) = match request.follow {
        true => follow(view, &resolver, &request, excluded, &mut texts)?,
        false => (take_choice(view, &resolver, &request, excluded, &mut texts)?, Vec::new()),
    };
    let events: Vec<_> = taken.iter().map(|taken| taken.event).collect();
    pin::check_writable(view, &events)?;
    let stated =
        |taken: &Taken<'_>| Binding { local: Some(Local::Stated), ..taken.binding.clone() };
    let records = taken.iter().map(|taken| Record::Rebind(Arc::new(stated(taken)))).collect();
    let kept = pin::keep_pinned_texts(workspace, view, events.iter().copied())?;
    let amended = workspace.amend(&kept, Change { records, texts, ..Change::default() })?;
    let left_pin = pin::leave_out(workspace, &amended, &events, excluded)?;
    let unshared = workspace.write_fingerprints(&view.path);

    let view = workspace.view(&view.path)?;
    let resolver = Resolver::new(&view);
    let describe = |(event, candidate)| {
        let mut target = Target::of(&view, &resolver, event)?;
        let warnings = &mut target.side.warnings;
        warnings.retain(|warning| warning.code != Code::Rebound);
        if left_pin {
            let message = format!(
                "This step is not pinned now. `debriefctl pin {}` shares its new text.",
                trace_word(&view)
            );
            warnings.push(Warning::new(Code::LeftPin, message));
        }
        warnings.extend(unshared.clone());
        Ok(target.describe(vec![candidate]))
    };
    let taken = taken.into_iter().map(|taken| (taken.event, taken.candidate));
    Ok(Rebound { steps: taken.map(describe).collect::<Result<_>>()?, remaining })
}

/// A step's new binding.
struct Taken<'a> {
    event: &'a Event,
    binding: Binding,
    candidate: Candidate,
}

fn take_choice<'a>(
    view: &'a TraceView,
    resolver: &'a Resolver<'a>,
    request: &Rebind,
    excluded: &GlobSet,
    texts: &mut NewTexts,
) -> Result<Vec<Taken<'a>>> {
    let (step, range) = (request.step.as_deref(), request.range.map(wire::range_from));
    let choice = Choice::parse(&request.to);
    if (range.is_some() || matches!(choice, Choice::Lines(..))) && step.is_none() {
        return Err(Error::new(
            ErrorKind::InvalidRequest,
            "other lines can be chosen for one step at a time",
        )
        .hint("Name the step."));
    }
    let take = |event: &'a Event| {
        let target = Target::of(view, resolver, event)?;
        let refused = |error: Error| Error {
            cause: format!("cannot rebind {}: {}", event.id, error.cause),
            ..error
        };
        let mut offer = target.offer(choice, excluded).map_err(refused)?;
        offer.range = range.or(offer.range);
        let binding =
            match target.previous().filter(|_| choice == Choice::Previous && range.is_none()) {
                Some(previous) => Binding::clone(previous),
                None => target.take(choice, &offer, texts).map_err(refused)?,
            };
        Ok(Taken { event, binding, candidate: offer.candidate(choice) })
    };
    chosen(view, step)?.into_iter().map(take).collect()
}

/// Moves the steps whose very lines are elsewhere in the working files. Also gives the others that
/// are not in place.
fn follow<'a>(
    view: &'a TraceView,
    resolver: &'a Resolver<'a>,
    request: &Rebind,
    excluded: &GlobSet,
    texts: &mut NewTexts,
) -> Result<(Vec<Taken<'a>>, Vec<StepCandidates>)> {
    if !request.to.is_empty() || request.range.is_some() {
        return Err(Error::new(ErrorKind::InvalidRequest, "following takes no text and no lines"));
    }
    let events: Vec<_> = match &request.step {
        Some(step) => vec![view.step(step)?],
        None => view.file.code_steps().filter(|event| event.fault.is_none()).collect(),
    };
    let (mut taken, mut remaining) = (Vec::new(), Vec::new());
    for event in events {
        let mut target = Target::of(view, resolver, event)?;
        let (side, is_in_doubt) = (&target.step.shown, target.step.confidence().is_in_doubt());
        let is_allowed = |path| !source::is_excluded(&view.context.root, path, excluded);
        match &side.fate(event, resolver) {
            Fate::Moved(to) if !is_in_doubt && event.left.is_none() && is_allowed(&to.path) => {
                let (mut binding, range) = (target.binding.clone(), to.placement.range);
                binding.replace(event, side.role, side.followed_to(to), range, texts);
                let label = MOVED_LABEL.to_owned();
                let offer =
                    Offer { label, text: to.text.clone(), range, commit: None, is_absent: false };
                taken.push(Taken { event, binding, candidate: offer.candidate(Choice::Workspace) });
            }
            // A diff shows a change that was made, wherever its lines are now.
            _ if !is_in_doubt && event.left.is_some() => {}
            Fate::InPlace if !is_in_doubt => {}
            fate => {
                let remark = fate.remark(side);
                target.side.warnings.extend(remark);
                remaining.push(target.with_candidates(excluded));
            }
        }
    }
    Ok((taken, remaining))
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
