//! How requests and answers name files, texts and checkpoints.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use debrief_model::checkpoint::{Checkpoint, CheckpointId, FilePath};
use debrief_model::digest::{ContentId, is_object_id};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::path::RelPath;
use debrief_model::review::Change;
use debrief_model::text::Text;
use debrief_proto::review::{GetReviewText, ReviewText};
use debrief_repo::checkpoints::Checkpoints;
use debrief_system::paths::{Canonical, OnDisk};

use crate::capture::OpenedWorkspace;
use crate::commands::Call;

pub(crate) fn text(call: &Call<'_>, request: GetReviewText) -> Result<ReviewText> {
    let context = call.open(&request.workspace)?.workspace.context();
    let text = named_text(&call.daemon.checkpoints(&context)?, &request.text)?;
    Ok(ReviewText { content: text.content().to_owned() })
}

/// A text's id and, since the store may not have it, the commit and the path that may.
pub(super) fn text_name(id: ContentId, commit: Option<&str>, path: &FilePath) -> String {
    commit.map_or(id.to_string(), |commit| format!("{id}:{commit}:{path}"))
}

/// The text that a file's `left` or `right` names. A stored text is also named by its id alone.
pub(in crate::commands) fn named_text(
    checkpoints: &Checkpoints<'_>,
    name: &str,
) -> Result<Arc<Text>> {
    let (id, place) = name.split_once(':').unwrap_or((name, ""));
    let id: ContentId = id.parse().map_err(|_| {
        Error::new(ErrorKind::InvalidRequest, format!("`{name:.80}` is not the name of a text"))
            .hint("Give a file's `left` or `right` from `review`.")
    })?;
    let from_git = || {
        let (commit, path) = place.split_once(':').filter(|(commit, _)| is_object_id(commit))?;
        let commit = Checkpoint::of_commit(Some(commit.to_owned()));
        checkpoints.version_at(&commit, &FilePath::parse(path)).ok()?;
        checkpoints.text(id).ok()
    };
    checkpoints.text(id).ok().or_else(from_git).ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "that text is no longer kept")
            .hint("Open the review again.")
    })
}

/// A file as `review` names it, or by a path that is absolute or starts with `./`.
pub(in crate::commands) fn file_named(opened: &OpenedWorkspace, written: &str) -> Result<FilePath> {
    if !written.starts_with("./") && !Path::new(written).is_absolute() {
        return Ok(FilePath::parse(written));
    }
    let context = opened.workspace.context();
    let root = context.repository.as_ref().map_or(&context.root, |it| &it.location.work_tree);
    let mut path = PathBuf::new();
    for part in opened.folder.join(written).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    // The root may be reached through a symlink. A symlink inside it is a file like any other.
    let is_root =
        |folder: &&Path| *folder == root || folder.canonical().is_ok_and(|it| it == *root);
    let inside =
        path.ancestors().filter(is_root).last().and_then(|root| path.strip_prefix(root).ok());
    let named = |path: &Path| {
        let spelled = path.to_str().and_then(RelPath::parse).and_then(|it| it.respelled(root));
        let names: Vec<_> = path.iter().map(OsStr::as_encoded_bytes).collect();
        spelled.map_or_else(|| FilePath::new(names.join(&b'/')), |it| FilePath::new(it.as_str()))
    };
    inside.map(named).ok_or_else(|| {
        let cause = format!("{} is outside the worktree {}", path.display(), root.display());
        Error::new(ErrorKind::Refused, cause)
    })
}

/// The same, except that a name copied from a patch is understood in any folder.
pub(super) fn select(opened: &OpenedWorkspace, written: &str, change: &Change) -> Result<FilePath> {
    let path = file_named(opened, written)?;
    let from_root = written.strip_prefix("./").map(FilePath::new).filter(|from_root| {
        change.file(from_root).is_some()
            && change.file(&path).is_none()
            && opened.folder.join(written).symlink_metadata().is_err()
    });
    Ok(from_root.unwrap_or(path))
}

pub(super) fn checkpoint_id(written: &str) -> Result<CheckpointId> {
    written.parse().map_err(|_| unknown_checkpoint(written))
}

pub(super) fn unknown_checkpoint(id: impl ToString) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("this worktree keeps no checkpoint `{:.80}`", id.to_string()),
    )
    .hint(
        "`debriefctl review` shows the files as they are now, and with `--json` their checkpoint.",
    )
}
