//! What a new thread is on, in the text that its reviewer saw.

use std::fmt::Display;

use debrief_model::checkpoint::{Checkpoint, FilePath};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::text::{NewTexts, NoText};
use debrief_model::thread::{Code, KeptText, Thread, ThreadStep};
use debrief_proto::review::{GetReview, ReviewScope};
use debrief_proto::thread::StartThread;
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::resolve::Resolver;
use debrief_repo::source;

use super::store;
use crate::capture::OpenedWorkspace;
use crate::commands::{Call, review};
use crate::wire;

/// A thread with no messages yet. Its text is added to `texts`.
pub(super) fn read(
    call: &Call<'_>,
    opened: &OpenedWorkspace,
    request: &StartThread,
    texts: &mut NewTexts,
) -> Result<Thread> {
    let (context, range) = (opened.workspace.context(), request.range.map(wire::range_from));
    let mut of_file = |name: &str, prefix: &str| {
        let file = review::file_named(opened, name)?;
        let text = file_text(call, &context, request, &file)?;
        Code::of_file(&file, prefix, text, range, texts)
    };
    let refuse = |cause| Err(Error::new(ErrorKind::BadInput, cause));
    let (trace, step) = match (&request.trace, &request.step, &request.path) {
        (Some(trace), Some(step), _) => (trace, step),
        (None, Some(_), _) => return refuse("a comment on a step needs its trace"),
        (_, None, Some(path)) => return Ok(Thread::new("", None, Some(of_file(path, "")?))),
        _ if range.is_some() => return refuse("a comment on lines needs a file or a step"),
        _ => return Ok(Thread::new("", None, None)),
    };
    let ((view, event), prefix) = (opened.step(trace, step)?, &context.scope.workspace);
    let code = match (&request.path, &request.in_text, Resolver::new(&view).show(&event)) {
        (Some(path), Some(_), _) => Some(of_file(path, prefix)?),
        (.., Some(step)) => Some(Code::of_step(&step.shown, range, texts)?),
        _ if range.is_some() => return refuse("that step shows no code, and so no lines"),
        _ => None,
    };
    Ok(Thread::new(prefix, Some(ThreadStep::of(&view, &event)), code))
}

/// The checkpoint that is named, or else the one that `reader` was last shown, if any.
pub(super) fn shown(
    context: &WorkspaceContext,
    checkpoints: &Checkpoints<'_>,
    named: Option<&str>,
    reader: Option<&str>,
) -> Result<Option<Checkpoint>> {
    let absent = |name: &dyn Display| {
        Error::new(ErrorKind::NotFound, format!("there is no checkpoint `{name}`, or it has expired"))
            .hint("Look at the review again.")
    };
    let id = match (named, reader) {
        (Some(name), _) => Some(name.parse().map_err(|_| absent(&name))?),
        (None, Some(reader)) => review::last_shown(context, reader)?,
        (None, None) => None,
    };
    id.map(|id| checkpoints.kept(id)?.ok_or_else(|| absent(&id))).transpose()
}

/// A file's text as the reviewer saw it, or why that is not kept.
fn file_text(
    call: &Call<'_>,
    context: &WorkspaceContext,
    request: &StartThread,
    file: &FilePath,
) -> Result<KeptText> {
    let not_found = || {
        Error::new(ErrorKind::NotFound, format!("there is no file {file}"))
            .hint("`debriefctl review --all` shows the files of the change.")
    };
    if context.repository.is_none() {
        let is_excluded = |path| source::is_excluded(&context.root, &path, &call.daemon.config.excluded());
        let is_excluded = file.in_workspace("").is_some_and(is_excluded);
        return working_text(context, file, is_excluded).ok_or_else(not_found);
    }
    let checkpoints = call.daemon.checkpoints(context)?;
    if let Some(name) = &request.in_text {
        return review::named_text(&checkpoints, name).map(Ok);
    }
    let (named, reader) = (request.checkpoint.as_deref(), request.reader.as_deref());
    let shown = shown(context, &checkpoints, named, reader)?;
    let version = shown.as_ref().map(|shown| checkpoints.version_at(shown, file)).transpose()?;
    match version.flatten().map(|version| version.text()) {
        Some(Ok(id)) => return checkpoints.text(id).map(Ok),
        Some(Err(why)) => return Ok(Err(why.predicate())),
        None => {}
    }
    if let Some(text) = working_text(context, file, checkpoints.is_excluded(file)) {
        return Ok(text);
    }
    // The change has deleted it, so its lines are the old ones.
    let checkpoint = shown.map(|shown| shown.id().to_string());
    let scope = ReviewScope { all: true, checkpoint, ..ReviewScope::default() };
    let whole = GetReview { workspace: request.workspace.clone(), scope, ..GetReview::default() };
    let mut files = review::review(call, whole)?.files.into_iter();
    let deleted = files.find(|own| own.path == file.to_string()).ok_or_else(not_found)?;
    let text = deleted.left.map(|name| review::named_text(&checkpoints, &name)).transpose()?;
    Ok(text.ok_or("has no text"))
}

/// `None` if there is no such file.
fn working_text(context: &WorkspaceContext, file: &FilePath, is_excluded: bool) -> Option<KeptText> {
    match source::text(store::worktree_root(context), &file.in_workspace("")?) {
        Err(NoText::Absent) => None,
        _ if is_excluded => Some(Err(NoText::Excluded.predicate())),
        text => Some(text.map_err(NoText::predicate)),
    }
}
