//! Listing, reading and resolving traces.

use std::sync::Arc;

use debrief_proto::Done;
use debrief_proto::resolve::Resolve;
use debrief_proto::trace::{
    Capture, Captured, GetTrace, ListTraces, MarkRead, RemoveTrace, Removed, TraceInfo, TraceList,
};

use crate::describe;
use crate::error::{ErrorKind, Result};
use crate::path::RelPath;
use crate::resolve::Resolver;
use crate::rpc::{Call, Methods};
use crate::store::{Change, Record};
use crate::trace::layout;
use crate::worker::give_way;
use crate::workspace::{View, Workspace};

pub(super) fn register(methods: &mut Methods) {
    methods.add(|call, request: Resolve| {
        let (view, event) = call.open(&request.workspace)?.step(&request.trace, &request.step)?;
        Resolver::new(&view).resolve(&event, request.mode.unwrap_or_default())
    });
    methods.add(|call, request: GetTrace| {
        Ok(describe::trace(&*call.open(&request.workspace)?.view(request.trace.as_deref())?))
    });
    methods.add(|call, request: ListTraces| {
        let workspace = call.open(&request.workspace)?.workspace;
        workspace.catch_up();
        Ok(TraceList {
            workspace: workspace.label(),
            traces: describe_all(&workspace, Workspace::view),
        })
    });
    methods.add(mark_read);
    methods.add(capture);
    methods.add(|call, request: RemoveTrace| {
        let opened = call.open(&request.workspace)?;
        let path = opened.find(&request.trace)?;
        let files = opened.workspace.remove(&path)?.iter().map(RelPath::to_string).collect();
        Ok(Removed { name: layout::name(&path), files })
    });
}

fn mark_read(call: &Call, request: MarkRead) -> Result<Done> {
    let opened = call.open(&request.workspace)?;
    let view = opened.view(Some(&request.trace))?;
    if let Some(version) =
        view.file.version().filter(|version| view.manifest.read != Some(*version))
    {
        // In a read-only checkout the mark lasts as long as the daemon, which is no reason to refuse.
        let _ = opened.workspace.amend(&view, Change::of(Record::Read(version)));
    }
    Ok(Done {})
}

fn capture(call: &Call, request: Capture) -> Result<Captured> {
    let opened = call.open(&request.workspace)?;
    if let Some(trace) = &request.trace {
        return Ok(Captured {
            traces: vec![describe::info(&*opened.workspace.capture(&opened.find(trace)?)?)],
        });
    }
    call.daemon.workspaces.finish(&opened.workspace);
    let traces = describe_all(&opened.workspace, |workspace, path| {
        give_way();
        workspace.capture(path)
    });
    let store = &opened.workspace.ground().store;
    store.folder.check_format().and_then(|_| store.flush())?;
    Ok(Captured { traces })
}

/// Every trace, newest first. One that cannot be read is listed with the cause.
fn describe_all(
    workspace: &Arc<Workspace>,
    read: fn(&Arc<Workspace>, &RelPath) -> Result<Arc<View>>,
) -> Vec<TraceInfo> {
    let describe = |path: RelPath| match read(workspace, &path) {
        Ok(view) => Some(describe::info(&view)),
        Err(error) => (error.kind != ErrorKind::NotFound)
            .then(|| describe::unreadable(&workspace.root, &path, &error)),
    };
    workspace.traces().into_iter().filter_map(describe).collect()
}
