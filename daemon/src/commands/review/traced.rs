//! The change that a trace was written for.

use std::sync::Arc;

use debrief_model::checkpoint::Checkpoint;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::review::{Extent, ShownReview, TracedChange};
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::store::Batch;
use debrief_repo::view::TraceView;

use super::branch::is_old;
use super::compared::{Compared, PastChange, Reviewer};
use super::steps::{self, Steps};
use crate::capture::OpenedWorkspace;
use crate::commands::Daemon;

/// Gives a trace that was written just now the change up to the working files.
pub(in crate::commands) fn note_trace(daemon: &Daemon, context: &WorkspaceContext, trace: &RelPath) -> Result<()> {
    let checkpoints = daemon.checkpoints(context)?;
    note(daemon, context, &checkpoints, &checkpoints.take()?.checkpoint, trace)
}

/// How many lines of a trace's own change its steps show, and how many there are.
pub(in crate::commands) fn explained(daemon: &Daemon, view: &TraceView) -> Option<(u64, u64)> {
    let mut traced = stored(&view.context, &view.path).ok()??;
    let (explanation, _) = steps::explain(view, &|_| true);
    traced.changes.retain(|change| explanation.mentions(change));
    let change = Reviewer::new(daemon, &view.context, &|| false).ok()?.change(traced.changes).ok()?;
    Some((change.explained_lines(&explanation), traced.lines))
}

pub(super) fn note(
    daemon: &Daemon,
    context: &WorkspaceContext,
    checkpoints: &Checkpoints<'_>,
    checkpoint: &Checkpoint,
    trace: &RelPath,
) -> Result<()> {
    let Some(view) = daemon.workspaces.get(&context.root).and_then(|it| it.view(trace).ok()) else {
        return Ok(());
    };
    if has_this_version(&view)? {
        return Ok(());
    }
    checkpoints.keep(checkpoint)?;
    let reviewer = Reviewer::new(daemon, context, &|| false)?;
    let compared = reviewer.of_files(Arc::new(checkpoint.clone()), None, None, None)?;
    store_if_explained(&reviewer, &compared, &Steps::of(view, &compared.change)).map(drop)
}

/// Without hooks, a trace gets its change when a review first finds it explaining one.
pub(super) fn note_if_current(reviewer: &Reviewer<'_>, compared: &Compared, steps: &Steps) -> Result<()> {
    if let Some(view) = steps.view.as_ref().filter(|_| compared.extent == Extent::Branch)
        && !has_this_version(view)?
    {
        store_if_explained(reviewer, compared, steps)?;
    }
    Ok(())
}

pub(super) fn change(reviewer: &Reviewer<'_>, opened: &OpenedWorkspace, trace: Option<&str>) -> Result<PastChange> {
    let view = opened.view(trace)?;
    let mut traced = stored(reviewer.context, &view.path)?;
    if traced.as_ref().is_none_or(|traced| traced.version != view.file.version()) {
        let compared = reviewer.of_working_files(None)?;
        let steps = Steps::of(view.clone(), &compared.change);
        traced = store_if_explained(reviewer, &compared, &steps)?.or(traced);
    }
    let traced = traced.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("the change that {} was written for is not known", view.path))
            .hint("`debriefctl review --since REV --trace TRACE` shows it with the change since a revision.")
    })?;
    let shown = ShownReview {
        checkpoint: traced.checkpoint,
        start: None,
        since: None,
        turn: None,
        trace: Some(view.path.to_string()),
        as_traced: true,
    };
    Ok(PastChange {
        name: format!("the change of {}", view.path),
        title: traced.title,
        commit: traced.base,
        branch: traced.branch,
        changes: traced.changes,
        shown,
        traces: Vec::new(),
        warnings: Vec::new(),
    })
}

/// Deletes the changes of traces that the store has forgotten.
pub(super) fn forget_stale(context: &WorkspaceContext) -> Result<()> {
    let documents = context.documents();
    for name in documents.names::<TracedChange>()?.iter().filter(|it| is_old::<TracedChange>(documents, it)) {
        let traced = documents.read::<TracedChange>(name)?;
        if traced.is_some_and(|traced| !context.store.folder.manifest_path(traced.manifest).exists()) {
            documents.delete::<TracedChange>(name)?;
        }
    }
    Ok(())
}

/// A trace that explains none of a change, as one that a pull brought, was not written for it.
fn store_if_explained(reviewer: &Reviewer<'_>, compared: &Compared, steps: &Steps) -> Result<Option<TracedChange>> {
    let change = &compared.change;
    let Some(view) = steps.view.as_ref().filter(|_| change.explained_lines(&steps.explanation) > 0) else {
        return Ok(None);
    };
    let traced = TracedChange {
        manifest: reviewer.context.subject(&view.path).name(),
        version: view.file.version(),
        title: compared.title.clone(),
        base: compared.commit.clone(),
        branch: compared.end.branch.clone(),
        checkpoint: compared.shown.checkpoint,
        changes: change.files.iter().map(|file| file.change.clone()).collect(),
        lines: change.files.iter().map(|file| file.size()).sum(),
    };
    if !reviewer.is_only_looking() {
        let ids = traced.changes.iter().flat_map(|change| change.texts()).map(|(_, id)| id);
        let absent = ids.filter(|id| !reviewer.context.store.folder.blobs.has(*id));
        let batch = absent.filter_map(|id| change.text(id)).fold(Batch::default(), Batch::text);
        reviewer.checkpoints.save(batch.put(&traced.manifest.to_string(), &traced))?;
    }
    Ok(Some(traced))
}

fn has_this_version(view: &TraceView) -> Result<bool> {
    Ok(stored(&view.context, &view.path)?.is_some_and(|traced| traced.version == view.file.version()))
}

fn stored(context: &WorkspaceContext, trace: &RelPath) -> Result<Option<TracedChange>> {
    context.documents().read(&context.subject(trace).name().to_string())
}
