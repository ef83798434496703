//! Where a folder's repository is, and what its files' times say, without opening it.

use std::path::{Path, PathBuf};

use debrief_model::dating::FileTime;
use debrief_model::path::RelPath;
use debrief_system::paths::Canonical;
use debrief_system::platform::Stamp;
use gix::discover::path::{from_gitdir_file, from_plain_file};

#[derive(Debug, Clone, PartialEq)]
pub struct GitLocation {
    pub work_tree: PathBuf,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    /// The folder in the work tree, with a final `/`; empty at its root.
    pub prefix: String,
    /// Whether this is the repository behind a jj workspace that has no `.git`.
    pub(super) is_jj_store: bool,
}

/// Signs that git, and no author, has been writing working files.
#[derive(Debug, Clone, Copy, Default)]
pub struct IndexState {
    pub locked: bool,
    /// When the index last changed.
    pub index: Option<FileTime>,
}

impl GitLocation {
    /// The nearest work tree at or above `folder`.
    pub fn find(folder: &Path) -> Option<Self> {
        let work_tree = folder.ancestors().find(|folder| folder.join(".git").exists())?;
        let marker = work_tree.join(".git");
        let git_dir = if marker.is_file() { from_gitdir_file(&marker).ok()? } else { marker };
        Self::of(folder, work_tree, &git_dir)
    }

    /// The repository behind the nearest jj workspace, unless git's own work tree is as near.
    pub(crate) fn find_behind_jj(folder: &Path) -> Option<Self> {
        let work_tree = jj_workspace(folder)?;
        let jj = work_tree.join(".jj");
        // In a workspace that was added later, `repo` is a file that names the first one's.
        let repo = match jj.join("repo") {
            file if file.is_file() => jj.join(from_plain_file(&file)?.ok()?),
            folder => folder,
        };
        let store = repo.join("store");
        let git_dir = store.join(from_plain_file(&store.join("git_target"))?.ok()?);
        Some(Self { is_jj_store: true, ..Self::of(folder, work_tree, &git_dir)? })
    }

    fn of(folder: &Path, work_tree: &Path, git_dir: &Path) -> Option<Self> {
        let git_dir = git_dir.canonical().ok().filter(|found| found.join("HEAD").is_file())?;
        let common_dir = match from_plain_file(&git_dir.join("commondir")) {
            Some(named) => git_dir.join(named.ok()?).canonical().ok()?,
            None => git_dir.clone(),
        };
        let prefix = RelPath::below(work_tree, folder)
            .map(|prefix| format!("{prefix}/"))
            .unwrap_or_default();
        Some(Self {
            work_tree: work_tree.to_owned(),
            git_dir,
            common_dir,
            prefix,
            is_jj_store: false,
        })
    }

    /// The folder by which the repository is opened.
    pub(super) fn entrance(&self) -> &Path {
        if self.is_jj_store { &self.git_dir } else { &self.work_tree }
    }

    /// The name of a linked worktree; empty for the main one.
    pub fn worktree(&self) -> String {
        let name = self.git_dir.file_name().filter(|_| self.git_dir != self.common_dir);
        name.unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A workspace's path, from the root of the work tree.
    pub fn full(&self, path: &RelPath) -> String {
        format!("{}{path}", self.prefix)
    }

    pub fn index_lock(&self) -> Option<Stamp> {
        Stamp::at(&self.git_dir.join("index.lock")).filter(|_| !self.is_jj_store)
    }

    pub fn index_state(&self) -> IndexState {
        // In this order, a lock that is released between the two still shows in the index's time.
        let locked = self.index_lock().is_some();
        IndexState {
            locked,
            index: Stamp::at(&self.git_dir.join("index")).map(|stamp| stamp.time()),
        }
    }

    /// When a stash may last have been made or dropped: its ref is the one file in this folder.
    pub fn stash_time(&self) -> Option<FileTime> {
        Stamp::at(&self.common_dir.join("refs")).map(|stamp| stamp.time())
    }

    pub(super) fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }
}

/// The nearest folder with `.jj`, unless one with `.git` is as near.
pub(crate) fn jj_workspace(folder: &Path) -> Option<&Path> {
    let mut below_git = folder.ancestors().take_while(|folder| !folder.join(".git").exists());
    below_git.find(|folder| folder.join(".jj").is_dir())
}
