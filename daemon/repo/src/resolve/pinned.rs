//! Finding a pinned text in a repository whose history may have been rewritten or cut short.

use debrief_model::path::RelPath;
use debrief_model::pin_file::Pinned;
use debrief_model::shown::{FoundBy, Located};

use crate::git::{Git, ObjectId};

/// Looks in the pinned commit, then for the blob, then in `likely` and in HEAD.
pub(crate) fn locate(
    git: &Git<'_>,
    pinned: Pinned<'_>,
    path: Option<&RelPath>,
    likely: Option<&str>,
) -> Option<Located> {
    let in_commit = |commit: ObjectId, found_by| {
        read(git, pinned, git.entry(commit, path?).ok()?, Some(commit.to_string()), found_by)
    };
    let commit = pinned.commit.and_then(|commit| git.revision(commit));
    let as_blob = || {
        // A commit that is here and lacks the blob must not be named as its source.
        let named = pinned.commit.filter(|_| commit.is_none()).map(str::to_owned);
        read(git, pinned, pinned.side.blob.as_ref()?.parse().ok()?, named, FoundBy::ItsBlob)
    };
    let by_lines = || {
        let mut others = likely.into_iter().chain(["HEAD"]);
        others.find_map(|other| in_commit(git.revision(other)?, FoundBy::ItsLines))
    };
    commit
        .and_then(|commit| in_commit(commit, FoundBy::ItsCommit))
        .or_else(as_blob)
        .or_else(by_lines)
}

/// The last resort, which is slow: the file's recent versions.
pub(super) fn search(git: &Git<'_>, pinned: Pinned<'_>, path: &RelPath) -> Option<Located> {
    pinned.side.lines?;
    git.versions(git.head()?, path).iter().find_map(|(blob, commit)| {
        read(git, pinned, *blob, Some(commit.to_string()), FoundBy::ItsLines)
    })
}

fn read(
    git: &Git<'_>,
    pinned: Pinned<'_>,
    blob: ObjectId,
    commit: Option<String>,
    found_by: FoundBy,
) -> Option<Located> {
    Some(Located { text: git.blob(blob).ok().filter(|text| pinned.fits(text))?, commit, found_by })
}
