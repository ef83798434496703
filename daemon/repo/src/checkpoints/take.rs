//! The state of the working files now.

use std::fs;

use debrief_model::checkpoint::{Checkpoint, FilePath, FileVersion, Mode, Omission};
use debrief_model::error::Result;
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::Stamp;

use super::Checkpoints;
use super::versions::{HASH_LIMIT, by_times};
use crate::git::{Found, GitLocation, Repository, TreeFile, holds_repository};

/// The most bytes of untracked files that one checkpoint reads. The smallest files come first.
const UNTRACKED_BUDGET: u64 = 256 << 20;
/// The deepest that repositories are looked into, one inside another.
const DEPTH_LIMIT: usize = 4;

pub struct Taken {
    pub checkpoint: Checkpoint,
    /// The files of a merge or rebase that are not resolved yet.
    pub conflicts: Vec<FilePath>,
}

/// What is at a path that may differ from the commit.
enum Present {
    AsCommitted,
    Otherwise(Option<FileVersion>),
}

impl Checkpoints<'_> {
    /// Writes nothing.
    pub fn take(&self) -> Result<Taken> {
        let head = self.git.head().map(|commit| commit.to_string());
        // The index may have changed since it was opened.
        self.worktree.take();
        let tree = self.tree_of(head.as_deref())?;
        let candidates = self.worktree()?.candidates(tree)?;
        let root = &self.git.location.work_tree;
        let mut sized = Vec::new();
        for (path, found) in candidates {
            let stamp = || Stamp::at(&self.worktree().ok()?.place(&path));
            let size = (found == Found::Untracked).then(stamp).flatten().map_or(0, |it| it.size);
            sized.push((if size > HASH_LIMIT { 0 } else { size }, path, found));
        }
        sized.sort_by_key(|(size, ..)| *size);

        let mut checkpoint =
            Checkpoint { branch: self.git.branch(), ..Checkpoint::of_commit(head) };
        let mut spent = 0;
        for (size, path, found) in sized {
            spent += size;
            let committed =
                self.worktree()?.trees.file(tree, &path).cannot("read HEAD in", root)?;
            let has_room = spent <= UNTRACKED_BUDGET;
            if let Present::Otherwise(version) = self.present(&path, found, committed, has_room)?
                && (version.is_some() || committed.is_some())
            {
                checkpoint.files.insert(path, version);
            }
        }
        Ok(Taken { checkpoint, conflicts: self.worktree()?.conflicts() })
    }

    fn present(
        &self,
        path: &FilePath,
        found: Found,
        committed: Option<TreeFile>,
        has_room: bool,
    ) -> Result<Present> {
        let unknown = |reason| {
            Ok(Present::Otherwise(Some(FileVersion::omitted(Mode::Plain, reason, "", None))))
        };
        let place = self.worktree()?.place(path);
        let metadata = match found {
            Found::Absent => None,
            Found::LeftOut => return unknown(Omission::TooManyFiles),
            Found::Unreadable => return unknown(Omission::Unreadable),
            _ => match optional(fs::symlink_metadata(&place)) {
                Ok(metadata) => metadata,
                Err(_) => return unknown(Omission::Unreadable),
            },
        };
        let mode = metadata.as_ref().and_then(|it| self.worktree().ok()?.mode(path, it));
        let Some((metadata, mode)) = metadata.zip(mode) else {
            return Ok(Present::Otherwise(match found {
                Found::Staged(file) => Some(self.committed(path, file)?),
                _ => None,
            }));
        };
        let Some(stamp) = Stamp::of(&place, &metadata) else {
            return unknown(Omission::Unreadable);
        };
        let version = match mode {
            Mode::Repository => {
                let version = self.inner_repository(path)?;
                let committed = committed.map(|file| self.committed(path, file)).transpose()?;
                return Ok(if version == committed {
                    Present::AsCommitted
                } else {
                    Present::Otherwise(version)
                });
            }
            // Reading these could not show them to be equal to their blobs.
            _ if found == Found::Racy
                && (stamp.size > HASH_LIMIT || self.worktree()?.is_filtered(path)) =>
            {
                None
            }
            _ if !has_room => Some(by_times(mode, Omission::PastBudget, stamp)),
            _ => self.working(path, mode, stamp, committed)?,
        };
        Ok(version.map_or(Present::AsCommitted, |version| Present::Otherwise(Some(version))))
    }

    /// A submodule, or any other repository in this one: its commit, and a hash of its changes.
    fn inner_repository(&self, path: &FilePath) -> Result<Option<FileVersion>> {
        let place = self.worktree()?.place(path);
        let Some(location) = GitLocation::find(&place).filter(|_| holds_repository(&place)) else {
            // A submodule that is not checked out.
            let indexed = self.worktree()?.indexed(path).filter(|it| it.mode == Mode::Repository);
            return indexed.map(|file| self.committed(path, file)).transpose();
        };
        let repository = Repository::new(location);
        let state = || -> Result<String> {
            let inner = Checkpoints {
                depth: self.depth + 1,
                ..Checkpoints::new(repository.open()?, self.documents, self.excluded.clone())
            };
            let commit = inner.git.head().map(|commit| commit.to_string()).unwrap_or_default();
            let taken = (inner.depth <= DEPTH_LIMIT).then(|| inner.take()).transpose()?;
            let files = taken.map(|taken| taken.checkpoint.files).unwrap_or_default();
            let changes = Checkpoint { files, ..Checkpoint::default() };
            Ok(if changes.files.is_empty() { commit } else { format!("{commit}+{}", changes.id()) })
        };
        Ok(Some(match state() {
            Ok(id) => FileVersion::omitted(Mode::Repository, Omission::Repository, id, None),
            Err(_) => FileVersion::omitted(Mode::Repository, Omission::Unreadable, "", None),
        }))
    }
}
