//! Taking a trace, or some of its steps, out of its pin.

use std::sync::Arc;

use debrief_model::binding::{Binding, Local};
use debrief_model::error::Result;
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_model::shown;
use debrief_model::trace::{Event, layout};
use debrief_proto::share::{Unpin, Unpinned};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;
use debrief_system::platform::Access;
use globset::GlobSet;

use super::fit::{PinCandidate, PinChecker};
use super::write::Edits;
use crate::capture::Workspace;
use crate::commands::Call;

pub(crate) fn unpin(call: &Call<'_>, request: Unpin) -> Result<Unpinned> {
    let opened = call.open(&request.workspace)?;
    let (workspace, view) = (&opened.workspace, opened.view(request.trace.as_deref())?);
    let view = keep_pinned_texts(workspace, &view, view.file.code_steps().map(Arc::as_ref))?;
    let mut edits = Edits::new(&view);
    edits.disclaim()?;
    edits.delete_pin_file()?;
    let files = edits.apply(workspace)?;
    Ok(Unpinned { name: view.name(), files: files.iter().map(RelPath::to_string).collect() })
}

/// Binds steps to the texts that their pin gives, where this machine's store says otherwise: it
/// may have met the trace before the pin. Without this, those texts would go with the pin file.
pub(in crate::commands) fn keep_pinned_texts<'a>(
    workspace: &Workspace,
    view: &Arc<TraceView>,
    events: impl Iterator<Item = &'a Event>,
) -> Result<Arc<TraceView>> {
    let (resolver, mut change) = (Resolver::new(view), Change::default());
    for event in events {
        let Some(old) = view.binding(event) else { continue };
        let mut new = Binding::clone(old);
        let steps = resolver.show(event).zip(shown::show_unpinned(view, event, &resolver));
        for (side, bound) in steps.iter().flat_map(|(step, bound)| step.sides().zip(bound.sides()))
        {
            if view.pinned(event, side.role).is_some() && !side.is_kept_by(bound) {
                new.replace(event, side.role, side.to_decision(), side.range, &mut change.texts);
            }
        }
        if new != **old {
            // A fingerprint that disagreed with the pin would take the text back.
            let disagrees = |pinned| view.companions.fingerprints.contradicts(event.key, pinned);
            new.local = view.pin_entry(event).is_some_and(disagrees).then_some(Local::Stated);
            change.records.push(Record::Rebind(Arc::new(new)));
        }
    }
    if change.records.is_empty() { Ok(view.clone()) } else { workspace.amend(view, change) }
}

/// Fails unless [`leave_out`] could write, so that a rebind is not left half made.
pub(in crate::commands) fn check_writable(view: &TraceView, events: &[&Event]) -> Result<()> {
    if events.iter().any(|event| view.pin_entry(event).is_some()) {
        let (root, path) = (&view.context.root, layout::pin_file(&view.path));
        let draft =
            path.on_disk(root).and_then(|place| disk::Draft::new(&place, b"", Access::Ordinary));
        draft.cannot("write", &path.unchecked(root))?;
    }
    Ok(())
}

/// Makes the pin file say of these steps only what their bindings do. Gives whether it changed.
pub(in crate::commands) fn leave_out(
    workspace: &Workspace,
    view: &TraceView,
    events: &[&Event],
    excluded: &GlobSet,
) -> Result<bool> {
    let Some(old) = &view.companions.pin else {
        return Ok(false);
    };
    let (resolver, mut new) = (Resolver::new(view), old.clone());
    let checker = resolver.git().map(|git| PinChecker::new(view, &resolver, git, excluded));
    for event in events.iter().filter(|event| old.steps.contains_key(&event.key)) {
        let candidate =
            shown::show_unpinned(view, event, &resolver).map(|step| PinCandidate { event, step });
        let public =
            checker.as_ref().zip(candidate).and_then(|(checker, it)| checker.left_out(&it));
        for key in event.keys() {
            match &public {
                Some(entry) => new.steps.insert(key, entry.clone()),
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
