//! A step's `comment` field, which holds its open request.

use std::sync::Arc;

use debrief_model::comments::{self, FieldComment};
use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, CommentNote, Note};
use debrief_model::path::RelPath;
use debrief_model::text::NewTexts;
use debrief_model::thread::{StepThread, Thread};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;

use super::store;
use crate::capture::{Editing, Listener, Workspace};
use crate::commands::Daemon;

/// Records each comment that turns up in a trace's file, whoever wrote it there.
pub(in crate::commands) struct CommentRecorder;

impl Listener for CommentRecorder {
    fn bound(&self, view: &TraceView) -> Change {
        comments::unrecorded(view, &Resolver::new(view))
    }
}

/// Sets the field or removes it, and gives the trace with that recorded.
pub(in crate::commands) fn set(
    editing: &mut Editing<'_>,
    workspace: &Workspace,
    path: &RelPath,
    step: Key,
    text: Option<&str>,
) -> Result<Arc<TraceView>> {
    editing.rewrite(path, |view| {
        let gone = || {
            Error::new(ErrorKind::NotFound, "the step has just left the trace")
                .hint("Look at the trace again.")
        };
        let event = view.file.events.iter().find(|event| event.key == step).ok_or_else(gone)?;
        view.file.commented(event, text)
    })?;
    recorded(workspace, path)
}

/// Takes a thread's request out of its trace, if it is there.
pub(super) fn clear(daemon: &Daemon, context: &WorkspaceContext, thread: &Thread) -> Result<()> {
    let Some((workspace, view)) = store::trace_of(daemon, context, thread) else { return Ok(()) };
    let mut editing = workspace.editing();
    let view = recorded(&workspace, &view.path)?;
    let Some(FieldComment { number, opening, event, .. }) =
        placed(&view, thread)?.and_then(|own| own.field)
    else {
        return Ok(());
    };
    let later = match event.filter(|event| event.comment.as_ref() == Some(&opening.text)) {
        Some(event) => set(&mut editing, &workspace, &view.path, event.key, None)?,
        None => view.clone(),
    };
    workspace.amend(&later, Change::of([Note::Comment(CommentNote::Done(number))])).map(drop)
}

/// Puts a thread's request in its step's field, unless that is taken.
pub(super) fn fill(daemon: &Daemon, context: &WorkspaceContext, thread: &Thread) -> Result<()> {
    let Some((workspace, view)) = store::trace_of(daemon, context, thread) else { return Ok(()) };
    let mut editing = workspace.editing();
    let view = recorded(&workspace, &view.path)?;
    let free = placed(&view, thread)?.filter(|own| own.field.is_none() && !own.thread.is_done());
    let Some(event) = free.and_then(|own| own.event).filter(|event| event.comment.is_none()) else {
        return Ok(());
    };
    let request = thread.request();
    let view = set(&mut editing, &workspace, &view.path, event.key, Some(request))?;
    store::update(daemon, context, NewTexts::default(), |threads| {
        let on_trace = threads.on_trace(&view.context.scope.workspace, &view);
        let found = on_trace.iter().find(|own| own.holds(event) && own.says(request));
        if let Some(found) = found.filter(|found| found.thread.is_unstored()) {
            threads.entry(thread).take_over(&found.thread);
        }
        Ok(())
    })
}

/// The trace, with each comment in it recorded. No earlier state of it is left to record one.
pub(in crate::commands) fn recorded(
    workspace: &Workspace,
    path: &RelPath,
) -> Result<Arc<TraceView>> {
    workspace.catch_up();
    with_comments(workspace, workspace.view(path)?)
}

pub(super) fn with_comments(workspace: &Workspace, view: Arc<TraceView>) -> Result<Arc<TraceView>> {
    let change = CommentRecorder.bound(&view);
    if change.records.is_empty() {
        return Ok(view);
    }
    // What cannot be written is kept in memory, and is in the next view.
    workspace.amend(&view, change).or_else(|_| workspace.view(&view.path))
}

/// A thread in the present state of its trace.
pub(super) fn placed<'a>(view: &'a TraceView, thread: &Thread) -> Result<Option<StepThread<'a>>> {
    let on_trace = store::all(&view.context)?.on_trace(&view.context.scope.workspace, view);
    Ok(on_trace.into_iter().find(|own| own.thread.name == thread.name))
}
