//! `trace.list`, `trace.get`, `trace.markRead` and `capture`.

use std::sync::Arc;

use debrief_model::error::{ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_proto::Done;
use debrief_proto::trace::{
    Capture, Captured, GetTrace, ListTraces, MarkRead, Trace, TraceInfo, TraceList,
};
use debrief_repo::resolve::Resolver;
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use debrief_system::worker::yield_to_queries;

use super::{Call, describe, thread};
use crate::capture::Workspace;

pub(crate) fn get(call: &Call<'_>, request: GetTrace) -> Result<Trace> {
    let view = call.open(&request.workspace)?.view(request.trace.as_deref())?;
    Ok(describe::trace(call.daemon, &view, &Resolver::new(&view)))
}

pub(crate) fn list(call: &Call<'_>, request: ListTraces) -> Result<TraceList> {
    let workspace = call.open(&request.workspace)?.workspace;
    workspace.catch_up();
    Ok(TraceList {
        workspace: workspace.label(),
        traces: describe_all(call, &workspace, Workspace::view)?,
    })
}

pub(crate) fn mark_read(call: &Call<'_>, request: MarkRead) -> Result<Done> {
    let opened = call.open(&request.workspace)?;
    let view = opened.view(Some(&request.trace))?;
    if let Some(version) =
        view.file.version().filter(|version| view.manifest.read != Some(*version))
    {
        // In a read-only checkout the mark lasts as long as the daemon, which is no reason to refuse.
        let _ = opened.workspace.amend(&view, Change::of([Record::Read(version)]));
    }
    Ok(Done {})
}

pub(crate) fn capture(call: &Call<'_>, request: Capture) -> Result<Captured> {
    let opened = call.open(&request.workspace)?;
    if let Some(trace) = &request.trace {
        return Ok(Captured {
            traces: vec![describe::info(&*opened.workspace.capture(&opened.find(trace)?)?)],
        });
    }
    call.daemon.workspaces.finish(&opened.workspace);
    let traces = describe_all(call, &opened.workspace, |workspace, path| {
        yield_to_queries();
        workspace.capture(path)
    })?;
    let store = &opened.workspace.context().store;
    store.folder.check_format().and_then(|_| store.flush())?;
    Ok(Captured { traces })
}

/// Every trace, newest first. One that cannot be read is listed with the cause.
fn describe_all(
    call: &Call<'_>,
    workspace: &Workspace,
    read: fn(&Workspace, &RelPath) -> Result<Arc<TraceView>>,
) -> Result<Vec<TraceInfo>> {
    let threads = thread::store::open(&workspace.context());
    let describe = |path: RelPath| match read(workspace, &path) {
        Ok(view) => Some(TraceInfo {
            explained: describe::explained(call.daemon, &view),
            ..describe::info_among(&view, &threads)
        }),
        Err(error) => (error.kind != ErrorKind::NotFound)
            .then(|| describe::unreadable(&workspace.root, &path, &error)),
    };
    let (paths, mut traces) = (workspace.traces(), Vec::new());
    for (done, path) in paths.iter().enumerate() {
        call.advance("Reading traces", done, paths.len())?;
        traces.extend(describe(path.clone()));
    }
    traces.extend(trace_files::passed_over(&workspace.root).iter().map(describe::passed_over));
    Ok(traces)
}
