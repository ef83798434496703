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

    /// Looks in the pinned commit, then for the blob, then in `likely` and in HEAD.
    pub(crate) fn locate(
        &self,
        git: &Git<'_>,
        path: Option<&RelPath>,
        likely: Option<&str>,
    ) -> Option<Located> {
        let in_commit = |commit: ObjectId, found| {
            self.read(git, git.entry(commit, path?).ok()?, Some(commit.to_string()), found)
        };
        let commit = self.commit.and_then(|commit| git.revision(commit));
        let as_blob = || {
            // A commit that is here and lacks the blob must not be named as its source.
            let named = self.commit.filter(|_| commit.is_none()).map(str::to_owned);
            self.read(git, self.side.blob.as_ref()?.parse().ok()?, named, Found::AsBlob)
        };
        let by_lines = || {
            likely
                .into_iter()
                .chain(["HEAD"])
                .find_map(|other| in_commit(git.revision(other)?, Found::ByItsLines))
        };
        commit
            .and_then(|commit| in_commit(commit, Found::InItsCommit))
            .or_else(as_blob)
            .or_else(by_lines)
    }

    /// The last resort, which is slow: the file's recent versions.
    pub(crate) fn search(&self, git: &Git<'_>, path: &RelPath) -> Option<Located> {
        self.side.lines?;
        let versions = git.versions(git.head()?, path);
        versions.iter().find_map(|(blob, commit)| {
            self.read(git, *blob, Some(commit.to_string()), Found::ByItsLines)
        })
    }

    fn read(
        &self,
        git: &Git<'_>,
        blob: ObjectId,
        commit: Option<String>,
        found: Found,
    ) -> Option<Located> {
        Some(Located { text: git.blob(blob).ok().filter(|text| self.fits(text))?, commit, found })
    }
}
