//! Taking a trace, or some of its steps, out of its pin.

use std::sync::Arc;

use debrief_proto::share::Unpinned;

use super::fit::{Fitter, Subject};
use super::write::Edits;
use crate::bind::{Basis, Binding, Decision};
use crate::error::Result;
use crate::path::RelPath;
use crate::resolve::Resolver;
use crate::store::{Change, Record};
use crate::trace::Event;
use crate::workspace::{View, Workspace};

pub(crate) fn unpin(workspace: &Arc<Workspace>, path: &RelPath) -> Result<Unpinned> {
    let view = workspace.view(path)?;
    let view = keep_pinned_texts(workspace, &view, view.file.code_steps().map(Arc::as_ref))?;
    let mut edits = Edits::new(&view);
    edits.disclaim()?;
    edits.delete_pin_file()?;
    let files = edits.apply(workspace)?;
    Ok(Unpinned { name: view.name(), files: files.iter().map(RelPath::to_string).collect() })
}

/// Binds steps to the texts that their pin gives, where this machine's store says otherwise: it
/// may have met the trace before the pin. Without this, those texts would go with the pin file.
pub(crate) fn keep_pinned_texts<'a>(
    workspace: &Workspace,
    view: &Arc<View>,
    events: impl Iterator<Item = &'a Event>,
) -> Result<Arc<View>> {
    let (resolver, mut change) = (Resolver::new(view), Change::default());
    for event in events {
        let Some(old) = view.binding(event) else { continue };
        let mut new = Binding::clone(old);
        for (hand, reference) in
            event.sides().filter(|(hand, _)| view.pinned(event, *hand).is_some())
        {
            let (served, bound) =
                (resolver.authored(event, hand, reference), resolver.bound(event, hand, reference));
            let is_same = match (served.known_text(), bound.known_text()) {
                (Some(text), Some(own)) => {
                    text.agrees(own, served.range)
                        && served.range == bound.range
                        && bound.confidence <= served.confidence
                        && (bound.is_rebound() || !served.is_rebound())
                }
                (text, _) => text.is_none(),
            };
            if !is_same {
                let basis = match (served.is_absent, served.is_rebound()) {
                    (true, _) => Basis::NoFile,
                    (_, true) => Basis::Rebound,
                    _ => Basis::Pin,
                };
                let decision = Decision {
                    commit: served.commit,
                    ..Decision::new(served.text, basis).no_surer_than(served.confidence)
                };
                new.replace(
                    event,
                    hand,
                    decision.record(reference.path.clone(), &mut change),
                    served.range,
                );
            }
        }
        if new != **old {
            change.records.push(Record::Rebind(Arc::new(new)));
        }
    }
    if change.records.is_empty() { Ok(view.clone()) } else { workspace.amend(view, change) }
}

/// Makes the pin file say of these steps only what their bindings do. Gives whether it changed.
pub(crate) fn leave_out(
    workspace: &Arc<Workspace>,
    view: &View,
    events: &[&Event],
) -> Result<bool> {
    let Some(old) = &view.companions.pin else {
        return Ok(false);
    };
    let (resolver, mut new) = (Resolver::new(view), old.clone());
    let git = resolver.git();
    let fitter = git.and_then(|git| Some((Fitter::new(view, git), git.head()?)));
    for event in events.iter().filter(|event| old.steps.contains_key(&event.key)) {
        let subject = Subject::of(event, |hand, reference| resolver.bound(event, hand, reference));
        let public = subject.filter(|subject| {
            fitter.as_ref().is_some_and(|(fitter, head)| !fitter.is_private(subject, *head))
        });
        for key in [event.key].into_iter().chain(event.alias) {
            match &public {
                Some(subject) => new.steps.insert(key, subject.left_out()),
                None => new.steps.remove(&key),
            };
        }
    }
    if new == *old {
        return Ok(false);
    }
    let mut edits = Edits::new(view);
    edits.pin_file(&new)?;
    Ok(!edits.apply(workspace)?.is_empty())
}
