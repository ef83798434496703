//! Replacing a step, or taking it out.

use std::sync::Arc;

use debrief_model::binding::{Binding, Local};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::shown::Fate;
use debrief_model::trace::{Event, Reference, TraceFile};
use debrief_model::words;
use debrief_proto::agent::{RecordStep, RemoveStep, RemovedStep};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;
use serde_json::{Map, Value};

use crate::capture::{Editing, Workspace};
use crate::commands::Call;
use crate::wire::ToWire;

pub(crate) fn remove(call: &Call<'_>, request: RemoveStep) -> Result<RemovedStep> {
    let opened = &call.open(&request.workspace)?;
    let (workspace, path) = (&opened.workspace, opened.find(&request.trace)?);
    let mut editing = workspace.editing();
    let (view, old) = workspace.step(&path, &request.step)?;
    let file = view.file.revised(view.context.path_root(), &old, None)?;
    store(&mut editing, workspace, &view, &old, file, Change::default())?;
    workspace.write_fingerprints(&path);
    Ok(RemovedStep { id: old.id.clone(), title: old.title.clone() })
}

/// The request, with what it leaves out taken from the step that it replaces.
pub(super) fn completed(view: &TraceView, old: &Event, request: RecordStep) -> Result<RecordStep> {
    let kept = |new: String, old: &String| if new.is_empty() { old.clone() } else { new };
    let mut request = RecordStep {
        title: kept(request.title, &old.title),
        narration: kept(request.narration, &old.narration),
        risks: if request.risks.is_empty() { old.risks.clone().to_wire() } else { request.risks },
        ..request
    };
    let has_lines = request.quote.is_some() || request.range.is_some();
    let is_other_kind = request.kind.as_ref().is_some_and(|kind| *kind != old.kind);
    if request.left.is_some() || request.path.is_some() || (is_other_kind && !has_lines) {
        return Ok(request);
    }
    let resolver = Resolver::new(view);
    let Some(step) = resolver.show(old) else {
        request.kind = request.kind.or_else(|| (!has_lines).then(|| old.kind.clone()));
        return Ok(request);
    };
    let (side, mut path) = (&step.shown, step.shown.reference.path.clone());
    if !has_lines && side.range.is_some() {
        let range = match side.fate(old, &resolver) {
            _ if step.confidence().is_in_doubt() => None,
            Fate::InPlace => side.range,
            Fate::Moved(to) => {
                path = Some(to.path);
                to.placement.range
            }
            _ => None,
        };
        request.range = Some(range.to_wire().ok_or_else(|| {
            let place = words::place(side.name(), side.range);
            Error::new(ErrorKind::Refused, format!("{place} may not be the code that {} showed", old.id))
                .hint("Quote the code that the step is to show now.")
        })?);
    }
    let root = &view.context.root;
    request.path = path.map(|path| path.unchecked(root).to_string_lossy().into_owned());
    if let Some(left) = old.left.as_ref().filter(|_| !is_other_kind) {
        let written = |side: &Reference| format!("{}{}", side.target, side.name());
        request.left = Some(written(left));
        request.right = request.right.or_else(|| old.shows.as_ref().map(written));
    }
    Ok(request)
}

/// The old step's comment and the fields that Debrief does not know, as they were written. Its
/// `metadata` is merged into `fields`, without what described its old code.
pub(super) fn carried_over(old: &Event, fields: &mut Vec<(&str, Value)>) -> String {
    let mut written = String::new();
    for (name, value) in &old.extra {
        match serde_json::from_str::<Map<_, _>>(value.get()) {
            Ok(mut metadata) if name == "metadata" => {
                metadata.retain(|name, _| name != "diffRef" && name != "contents");
                let new = fields.extract_if(.., |(name, _)| *name == "metadata");
                metadata.extend(new.filter_map(|(_, new)| new.as_object().cloned()).flatten());
                fields.extend((!metadata.is_empty()).then(|| ("metadata", metadata.into())));
            }
            _ if fields.iter().any(|(own, _)| own == name) => {}
            _ => written += &format!(",{}:{}", Value::from(&**name), value.get()),
        }
    }
    fields.extend(old.comment.as_deref().map(|comment| ("comment", comment.into())));
    written
}

/// Records `change`, and then makes `file` the trace, in which `old` is replaced or absent.
pub(super) fn store(
    editing: &mut Editing<'_>,
    workspace: &Workspace,
    view: &TraceView,
    old: &Event,
    file: TraceFile,
    mut change: Change,
) -> Result<()> {
    // Equal steps are told apart by their order, so a later one may take another's key.
    let later = view.file.events[old.index..].iter().rev().zip(file.events.iter().rev());
    for (before, after) in later.filter(|(before, after)| before.key != after.key) {
        check_unpinned(view, before)?;
        check_unpinned(view, after)?;
        change.records.extend(view.binding(before).map(|binding| {
            let (key, alias, local) = (after.key, after.alias, Some(Local::Stated));
            Record::Rebind(Arc::new(Binding { key, alias, local, ..Binding::clone(binding) }))
        }));
    }
    // Recording goes on with a store that cannot be written, and says so.
    let _ = workspace.amend(view, change);
    editing.rewrite(&view.path, |now| {
        let changed = Error::new(ErrorKind::Refused, "the trace has just been changed");
        (now.file.bytes == view.file.bytes).then_some(file.bytes).ok_or(changed.hint("Try again."))
    })?;
    workspace.view(&view.path).map(drop)
}

/// A pin would go on showing the old text under the same key.
pub(super) fn check_unpinned(view: &TraceView, event: &Event) -> Result<()> {
    if view.pin_entry(event).is_none() {
        return Ok(());
    }
    let cause = format!("the pin has a step with the very words and lines of {}", event.id);
    Err(Error::new(ErrorKind::Refused, cause)
        .hint("Change its title or narration, or run `debriefctl unpin` first."))
}
