//! What a new thread is on, in the text that its reviewer saw.

use std::sync::Arc;

use debrief_model::checkpoint::{Checkpoint, FilePath};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::text::{NewTexts, NoText, Text};
use debrief_model::thread::{Code, Thread, ThreadStep};
use debrief_proto::thread::StartThread;
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::resolve::Resolver;
use debrief_repo::source;

use super::store;
use crate::capture::OpenedWorkspace;
use crate::commands::{Call, Daemon, review};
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
        let file = parse(name)?;
        let text = file_text(call.daemon, &context, request, &file)?;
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
    todo!()
}

fn parse(name: &str) -> Result<FilePath> {
    let file = FilePath::parse(name);
    let is_odd = |part: &[u8]| matches!(part, b"" | b"." | b"..") || part.eq_ignore_ascii_case(b".git");
    if file.bytes().split(|byte| *byte == b'/').any(is_odd) {
        return Err(Error::new(ErrorKind::BadInput, format!("`{file}` is no file of this worktree"))
            .hint("Name it from the root of the worktree, as `debriefctl review` does."));
    }
    Ok(file)
}

/// `None` for a file that is there, or was, and has no text to keep.
fn file_text(
    daemon: &Daemon,
    context: &WorkspaceContext,
    request: &StartThread,
    file: &FilePath,
) -> Result<Option<Arc<Text>>> {
    todo!()
}
