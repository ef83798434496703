//! Finding a pinned text in a repository whose history may have been rewritten or cut short.

use std::sync::Arc;

use super::Pinned;
use crate::git::{Git, ObjectId};
use crate::path::RelPath;
use crate::text::Text;

/// A text in git that has the pinned lines.
pub(crate) struct Located {
    pub(crate) text: Arc<Text>,
    pub(crate) commit: Option<String>,
    pub(crate) found: Found,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Found {
    InItsCommit,
    /// The very file, whose commit was lost to a squash or a rebase.
    AsBlob,
    /// Another version of the file.
    ByItsLines,
}

impl Pinned<'_> {
    /// Whether a text has the lines that were pinned, at the same numbers.
    pub(crate) fn fits(&self, text: &Text) -> bool {
        self.side.lines == Some(text.lines_hash(self.range))
    }

    pub(crate) fn locate(&self, git: &Git<'_>, path: Option<&RelPath>) -> Option<Located> {
        self.side.lines?;
        let read = |blob: ObjectId, commit: Option<String>, found| {
            Some(Located {
                text: git.blob(blob).ok().filter(|text| self.fits(text))?,
                commit,
                found,
            })
        };
        let in_commit = |commit: ObjectId, found| {
            read(git.entry(commit, path?).ok()?, Some(commit.to_string()), found)
        };
        let commit = self.commit.and_then(|commit| git.revision(commit));
        let as_blob = || {
            // A commit that is here and lacks the blob must not be named as its source.
            let named = self.commit.filter(|_| commit.is_none()).map(str::to_owned);
            read(self.side.blob.as_ref()?.parse().ok()?, named, Found::AsBlob)
        };
        let by_lines = || {
            let head = git.head()?;
            in_commit(head, Found::ByItsLines).or_else(|| {
                let versions = git.versions(head, path?);
                versions.iter().find_map(|(blob, commit)| {
                    read(*blob, Some(commit.to_string()), Found::ByItsLines)
                })
            })
        };
        commit
            .and_then(|commit| in_commit(commit, Found::InItsCommit))
            .or_else(as_blob)
            .or_else(by_lines)
    }
}
