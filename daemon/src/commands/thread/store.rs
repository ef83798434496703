//! Reading and changing a worktree's threads. Every change is durable, and then announced.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use debrief_model::error::Result;
use debrief_model::manifest::Change;
use debrief_model::text::NewTexts;
use debrief_model::thread::{Thread, Threads};
use debrief_model::trace::layout;
use debrief_proto::event::ReviewPart;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::store::Batch;
use debrief_repo::view::TraceView;
use debrief_system::failure::Failed;
use debrief_system::paths::OnDisk;

use crate::capture::Workspace;
use crate::commands::Daemon;

const OPEN: &str = "open";
const CLOSED: &str = "closed";

/// The last round, and the threads that are not done with.
pub(in crate::commands) fn open(context: &WorkspaceContext) -> Result<Threads> {
    read(context, OPEN)
}

pub(in crate::commands) fn all(context: &WorkspaceContext) -> Result<Threads> {
    // In this order, a thread that is being closed meanwhile is in at least one of them.
    Ok(open(context)?.with_closed(&read(context, CLOSED)?))
}

/// Stores what `change` makes of the threads, along with `texts`. It must ask for no view.
pub(in crate::commands) fn update<T>(
    daemon: &Daemon,
    context: &WorkspaceContext,
    texts: NewTexts,
    change: impl FnOnce(&mut Threads) -> Result<T>,
) -> Result<T> {
    let writing = daemon.offers.writing.lock();
    let old_closed = read(context, CLOSED)?;
    let old = open(context)?.with_closed(&old_closed);
    let mut new = old.clone();
    let result = change(&mut new)?;
    if new == old {
        return Ok(result);
    }
    let changed = new.changed_since(&old);
    let mut closed = old_closed.clone();
    let open = new.without_closed(&mut closed);
    let mut batch = texts.0.into_values().fold(Batch::default(), Batch::text);
    if closed != old_closed {
        batch = batch.put(CLOSED, &closed);
    }
    if context.repository.is_none() {
        // Outside git the store is under `.debrief/`, which no trace need have made.
        let store = layout::debrief_folder().child(layout::LOCAL_STORE);
        store.prepare(&context.root).cannot("create", &store.unchecked(&context.root))?;
    }
    context.documents().save(batch.put(OPEN, &open))?;
    drop(writing);

    daemon.offers.wake();
    let names = changed.iter().map(|thread| thread.name.clone()).collect();
    daemon.announce(context, ReviewPart::Threads, names);
    for (workspace, view) in changed.iter().filter_map(|thread| trace_of(daemon, context, thread)) {
        // This has the trace's own subscribers told, and writes nothing.
        let _ = workspace.amend(&view, Change::default());
    }
    Ok(result)
}

/// The trace that a thread is on, if that can be read.
pub(super) fn trace_of(
    daemon: &Daemon,
    context: &WorkspaceContext,
    thread: &Thread,
) -> Option<(Arc<Workspace>, Arc<TraceView>)> {
    let (trace, root) = (&thread.step.as_ref()?.trace, root_of(context, thread));
    let workspace = daemon.workspaces.get(&root).or_else(|| {
        let found = daemon.workspaces.open(root.to_str()?).ok()?.workspace;
        (found.root == root).then_some(found)
    })?;
    let renamed = || {
        let mut views = workspace.traces().into_iter().filter_map(|path| workspace.view(&path).ok());
        views.find(|view| view.paths().any(|path| path == trace))
    };
    let view = workspace.view(trace).ok().or_else(renamed)?;
    Some((workspace, view))
}

/// The folder that a thread's paths start from. A worktree may hold several workspaces.
pub(super) fn root_of(context: &WorkspaceContext, thread: &Thread) -> PathBuf {
    worktree_root(context).join(&thread.workspace).components().collect()
}

/// Outside git, the workspace's own.
pub(super) fn worktree_root(context: &WorkspaceContext) -> &Path {
    let depth = context.scope.workspace.matches('/').count();
    context.root.ancestors().nth(depth).unwrap_or(&context.root)
}

fn read(context: &WorkspaceContext, name: &str) -> Result<Threads> {
    Ok(context.documents().read(name)?.unwrap_or_default())
}
