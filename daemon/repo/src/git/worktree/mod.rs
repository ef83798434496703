//! The working files as git would store them. No filter driver or monitor runs.

mod walk;

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use debrief_model::checkpoint::{FilePath, Mode};
use debrief_model::error::Result;
use debrief_system::failure::Failed;
use debrief_system::platform;
use gix::filter::plumbing::Pipeline;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::entry::Stage;
use gix::objs::Find;
use gix::worktree::stack::state::attributes::Source;
use gix::worktree::{Index, Stack};

use super::{GitLocation, ObjectId, TreeFile, Trees};

/// A work tree, with its index and configuration as they were when it was opened.
pub(crate) struct Worktree {
    pub(crate) root: PathBuf,
    pub(crate) trees: Trees,
    repo: gix::Repository,
    index: Index,
    capabilities: Capabilities,
    /// The `.gitattributes` files, once they have been asked for.
    attributes: Option<Stack>,
    conversion: Pipeline,
}

/// What git's configuration says of the file system.
#[derive(Clone, Copy)]
struct Capabilities {
    executable_bit: bool,
    symlink: bool,
    precompose_unicode: bool,
}

/// Why a path may differ from a commit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Found {
    /// Its size, mode or times are not those in the index.
    Touched,
    /// They are, but an edit in the same tick of the clock would have left them so.
    Racy,
    /// It is as the index has it, or outside a sparse checkout, and the commit has it otherwise.
    Staged(TreeFile),
    Untracked,
    Absent,
    /// A folder that cannot be listed.
    Unreadable,
    /// A folder with too many untracked files.
    LeftOut,
}

impl Worktree {
    pub(crate) fn open(location: &GitLocation) -> Result<Self> {
        let root = &location.work_tree;
        let open = || -> gix::Result<Self> {
            // The configuration is trusted for its ignores, attributes and line endings.
            let repo = super::options().open(root)?;
            let system = repo.filesystem_options()?;
            Ok(Self {
                root: root.clone(),
                trees: Trees::new(&repo),
                index: repo.index_or_empty()?,
                capabilities: Capabilities {
                    executable_bit: system.executable_bit,
                    symlink: system.symlink,
                    precompose_unicode: system.precompose_unicode,
                },
                attributes: None,
                conversion: super::status::conversion_without_drivers(&repo)?,
                repo,
            })
        };
        open().cannot("open the repository at", root)
    }

    /// Every path that may differ from a tree, apart from those in a `.debrief/`.
    pub(crate) fn candidates(
        &mut self,
        tree: Option<ObjectId>,
    ) -> Result<BTreeMap<FilePath, Found>> {
        let mut found: BTreeMap<_, _> =
            self.walk().cannot("read the status of", &self.root)?.into_iter().collect();
        let staged = self.trees.staged(tree, &self.index);
        for (path, file) in staged.cannot("read the status of", &self.root)? {
            if found.get(&path).is_none_or(|known| *known == Found::Racy) {
                found.insert(path, file.map_or(Found::Absent, Found::Staged));
            }
        }
        found.retain(|path, _| !path.is_debriefs());
        Ok(found)
    }

    /// The files of a merge or rebase that are not resolved yet.
    pub(crate) fn conflicts(&self) -> Vec<FilePath> {
        let unmerged = self.index.entries().iter().filter(|it| it.stage() != Stage::Unconflicted);
        let mut paths: Vec<_> = unmerged.map(|it| FilePath::new(it.path(&self.index))).collect();
        paths.dedup();
        paths
    }

    pub(crate) fn place(&self, path: &FilePath) -> PathBuf {
        self.root.join(platform::path_of(path.bytes()))
    }

    pub(crate) fn indexed(&self, path: &FilePath) -> Option<TreeFile> {
        TreeFile::of(self.index.entry_by_path(path.bytes().into())?)
    }

    /// The mode that git would record. `None` for what it cannot hold, such as a FIFO.
    pub(crate) fn mode(&self, path: &FilePath, metadata: &Metadata) -> Option<Mode> {
        let indexed = self.indexed(path).map(|file| file.mode);
        Some(match indexed {
            _ if metadata.is_dir() => Mode::Repository,
            _ if metadata.is_symlink() => Mode::Symlink,
            _ if !metadata.is_file() => return None,
            Some(Mode::Symlink) if !self.capabilities.symlink => Mode::Symlink,
            Some(Mode::Executable) if !self.capabilities.executable_bit => Mode::Executable,
            _ if self.capabilities.executable_bit && platform::is_executable(metadata) => {
                Mode::Executable
            }
            _ => Mode::Plain,
        })
    }

    /// Whether git passes the file through a program. Where the rules cannot be read, it does.
    pub(crate) fn is_filtered(&mut self, path: &FilePath) -> bool {
        if self.attributes.is_none() {
            let stack = self.repo.attributes_only(&self.index, Source::WorktreeThenIdMapping);
            self.attributes = stack.ok().map(|stack| stack.detach());
        }
        let path = platform::path_of(path.bytes());
        let stack = self.attributes.as_mut();
        stack.and_then(|stack| super::ignore::names_filter(&self.repo, stack, path)).unwrap_or(true)
    }

    /// A working file's bytes after git's own conversions, such as that of line endings.
    /// `None` if it is filtered, or if none applies.
    pub(crate) fn converted(&mut self, path: &FilePath, bytes: &[u8]) -> Option<Vec<u8>> {
        if self.is_filtered(path) {
            return None;
        }
        let (indexed, name) = (self.indexed(path), platform::path_of(path.bytes()));
        let objects = &self.repo.objects;
        let rules = self.attributes.as_mut()?.at_path(name, None, objects).ok()?;
        let outcome = self.conversion.convert_to_git(
            bytes,
            name,
            &mut |_, found| _ = rules.matching_attributes(found),
            &mut |buffer| match indexed {
                Some(file) => Ok(objects.try_find(&file.id, buffer)?.map(drop)),
                None => Ok(None),
            },
        );
        match outcome.ok()? {
            ToGitOutcome::Buffer(converted) => Some(converted.to_vec()),
            _ => None,
        }
    }

    /// The id that git would give these bytes. `None` if they are made to collide with others.
    pub(crate) fn object_id(&self, bytes: &[u8]) -> Option<ObjectId> {
        gix::objs::compute_hash(self.repo.object_hash(), gix::objs::Kind::Blob, bytes).ok()
    }
}

pub(crate) fn holds_repository(folder: &Path) -> bool {
    folder.join(".git").exists() && GitLocation::find(folder).is_some()
}
