//! Comparing two versions that the user names.

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::shown::ShownSide;
use debrief_model::text::NoText;
use debrief_model::trace::{Reference, Target};
use debrief_proto::diff::{DiffRefs, FileDiff};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::resolve::Resolver;
use debrief_repo::source;
use debrief_repo::view::TraceView;

use super::compare;
use crate::capture::OpenedWorkspace;
use crate::commands::Call;

pub(crate) fn diff_refs(call: &Call<'_>, request: DiffRefs) -> Result<FileDiff> {
    let DiffRefs { workspace, trace, left, right } = &request;
    let (opened, trace) = (&call.open(workspace)?, trace.as_deref());
    let context = opened.workspace.context();
    let (old, new) =
        (version(opened, &context, trace, left)?, version(opened, &context, trace, right)?);
    if old.is_absent() && new.is_absent() {
        return Err(Error::new(
            ErrorKind::NotFound,
            format!("there is a file on neither side: `{left}`, `{right}`"),
        )
        .hint(format!("Paths start from the workspace's root, {}", context.root.display())));
    }
    Ok(compare(&context, old, new, None, Vec::new(), super::Detail::Whole))
}

fn version(
    opened: &OpenedWorkspace,
    context: &WorkspaceContext,
    trace: Option<&str>,
    written: &str,
) -> Result<ShownSide> {
    let reference = Reference::parse(written, context.path_root());
    if written.starts_with("git:") && !reference.is_revision() {
        return Err(Error::new(ErrorKind::InvalidRequest, format!("`{written}` names no file"))
            .hint("Write it as git:<rev>:<path>."));
    }
    let refusal =
        |why: NoText| Error::new(ErrorKind::Refused, format!("`{written}` {}", why.predicate()));
    let path = reference.path.as_ref().ok_or_else(|| refusal(NoText::Outside))?;
    let version = match &reference.target {
        Target::Snapshot => return snapshot(opened, trace, path),
        Target::Workspace => {
            ShownSide::of_file(&reference, source::text(&context.root, path), None)
        }
        Target::Revision(revision) => {
            let git = context.require_git()?;
            let commit = git.require(Some(revision))?;
            ShownSide::of_file(&reference, git.file(commit, path), Some(commit.to_string()))
        }
    };
    match version.text {
        Err(why) if !version.is_absent() => Err(refusal(why)),
        _ => Ok(version),
    }
}

/// The file as the trace showed it last. With no trace named, that is the newest that shows it.
fn snapshot(opened: &OpenedWorkspace, trace: Option<&str>, path: &RelPath) -> Result<ShownSide> {
    let found = match trace {
        Some(trace) => last_shown(&*opened.view(Some(trace))?, path),
        None => opened
            .workspace
            .traces()
            .iter()
            .find_map(|trace| last_shown(&*opened.workspace.view(trace).ok()?, path)),
    };
    found.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("there is no snapshot of {path}")).hint(
            "Paths start from the workspace's root, and only a file that a step shows has a snapshot.",
        )
    })
}

fn last_shown(view: &TraceView, path: &RelPath) -> Option<ShownSide> {
    let resolver = Resolver::new(view);
    view.file.code_steps().rev().find_map(|event| {
        event.shows.as_ref().filter(|it| it.path.as_ref() == Some(path) && !it.is_revision())?;
        Some(resolver.show(event)?.shown)
            .filter(|side| side.known_text().is_some() && !side.is_partial())
    })
}
