//! A workspace's root, repository and store. The last two can change while it is watched.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use debrief_model::dating::FileTime;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Manifest, Scope, Subject};
use debrief_model::path::{RelPath, Root};
use debrief_model::trace::layout::{self, LOCAL_STORE};
use debrief_model::warning::{Code, Warning};
use debrief_system::paths::root_at;
use debrief_system::platform::{self, Stamp};
use parking_lot::Mutex;

use crate::git::{Git, GitLocation, Repository, jj_workspace};
use crate::source::WorkingFileCache;
use crate::store::{Documents, Folder, Store};

pub struct WorkspaceContext {
    pub root: PathBuf,
    pub repository: Option<Repository>,
    /// The repository behind a jj workspace that has no `.git`. Only binding reads it.
    jj_repository: Option<Repository>,
    pub store: Arc<Store>,
    pub scope: Scope,
    pub working: WorkingFileCache,
    identities: FolderIdentities,
}

/// While these stay the same, so does the context.
#[derive(PartialEq)]
struct FolderIdentities {
    root: Option<(u64, u64)>,
    git: Option<(u64, u64)>,
    /// The file by which a jj workspace that has no `.git` names its repository.
    jj: Option<(u64, u64)>,
    /// Inside git, whether there is also a store from before `git init`.
    has_local_store: bool,
}

/// The stores in use, which worktrees share.
#[derive(Default)]
pub struct Stores(Mutex<HashMap<PathBuf, Weak<Store>>>);

impl WorkspaceContext {
    pub fn find(root: &Path, stores: &Stores) -> Self {
        let identities = FolderIdentities::of(root);
        let repository = GitLocation::find(root).map(Repository::new);
        // A store that git tracks was planted by whoever wrote the repository.
        let is_own = |repository: &Repository| {
            repository.open().is_ok_and(|git| !git.tracks(&local_store()))
        };
        let location = repository
            .as_ref()
            .filter(|repository| !(identities.has_local_store && is_own(repository)))
            .map(|repository| &repository.location);
        let (folder, scope) = match location {
            Some(location) => (
                location.common_dir.join("debrief"),
                Scope { worktree: location.worktree(), workspace: location.prefix.clone() },
            ),
            None => (local_store().unchecked(root), Scope::default()),
        };
        Self {
            root: root.to_owned(),
            repository,
            jj_repository: GitLocation::find_behind_jj(root).map(Repository::new),
            store: stores.at(folder),
            scope,
            working: WorkingFileCache::default(),
            identities,
        }
    }

    pub fn is_current(&self) -> bool {
        FolderIdentities::of(&self.root) == self.identities
    }

    pub fn has_same_root(&self, other: &Self) -> bool {
        self.identities.root == other.identities.root
    }

    /// `None` outside git, or if the repository cannot be opened.
    pub fn git(&self) -> Option<Git<'_>> {
        self.repository.as_ref()?.open().ok()
    }

    /// The repository from which a tool may have put a trace here.
    pub fn nearest_repository(&self) -> Option<&Repository> {
        self.jj_repository.as_ref().or(self.repository.as_ref())
    }

    /// For work that cannot be done without the repository.
    pub fn require_git(&self) -> Result<Git<'_>> {
        let outside = || {
            Error::new(ErrorKind::Refused, format!("{} is not in a git repository", self.root.display())).hint(
                "Run `git init` and commit, or record the trace inside the repository that holds the code. Without git, share a trace by copying its folder: the snapshots are in it.",
            )
        };
        self.repository.as_ref().ok_or_else(outside)?.open()
    }

    /// The documents of this worktree.
    pub fn documents(&self) -> Documents<'_> {
        Documents { store: &self.store, worktree: &self.scope.worktree }
    }

    /// Whether both are in one worktree, and keep it in one store.
    pub fn shares_worktree_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.store, &other.store) && self.scope.worktree == other.scope.worktree
    }

    pub fn subject(&self, trace: &RelPath) -> Subject {
        Subject { scope: self.scope.clone(), path: trace.clone() }
    }

    /// Whether a path in that manifest names the same source as it does here.
    pub(crate) fn shares_sources_with(&self, manifest: &Manifest) -> bool {
        manifest
            .subject
            .as_ref()
            .is_some_and(|subject| subject.scope.workspace == self.scope.workspace)
    }

    /// The time now, on the clock that stamps the workspace's files.
    pub fn clock(&self) -> Option<FileTime> {
        let git_dir = self.repository.iter().map(|repository| &repository.location.git_dir);
        let folders = [&self.store.folder.path].into_iter().chain(git_dir).chain([&self.root]);
        folders
            .filter(|folder| Stamp::at(folder).map(|stamp| stamp.identity.0) == self.device())
            .find_map(|folder| platform::file_clock(folder))
    }

    /// The root, for reading the paths that steps name.
    pub fn path_root(&self) -> Root<'_> {
        root_at(&self.root)
    }

    /// Says so if some captures are only in memory.
    pub fn backlog_warning(&self) -> Option<Warning> {
        let error = self.store.failure()?;
        let message = format!("Captures are only in memory, and end with the daemon: {error}.");
        Some(Warning::new(Code::NotDurable, message))
    }

    /// What is wrong with the store, the repository or `.debrief/`.
    pub fn warnings(&self) -> Vec<Warning> {
        let store = self.store.folder.check_format().err();
        let store = store.map(|error| Warning::new(Code::StoreUnusable, error.cause));
        let git = self.repository.as_ref().and_then(|repository| repository.open().err());
        let git = git.map(|error| Warning::new(Code::GitUnusable, error.cause));
        let link = self.root.join(layout::DEBRIEF).is_symlink().then(|| {
            Warning::new(Code::Symlink, ".debrief is a symlink, which Debrief does not follow.")
        });
        [self.backlog_warning(), store, git, link].into_iter().flatten().collect()
    }

    /// Forgets what it can read again, and closes the repository.
    pub fn release_caches(&self) {
        self.working.clear();
        self.store.release_caches();
        self.repository.iter().chain(&self.jj_repository).for_each(Repository::release_caches);
    }

    /// The device that the root is on. Each has a clock of its own.
    pub fn device(&self) -> Option<u64> {
        self.identities.root.map(|(device, _)| device)
    }
}

impl FolderIdentities {
    fn of(root: &Path) -> Self {
        let identity = |path: &Path| Stamp::at(path).map(|stamp| stamp.identity);
        // `git init` makes the folder first, and HEAD only later.
        let marker = root
            .ancestors()
            .map(|folder| folder.join(".git"))
            .find_map(|marker| Some((identity(&marker)?, marker)));
        let git = marker
            .filter(|(_, marker)| marker.join("HEAD").exists() || marker.is_file())
            .map(|(identity, _)| identity);
        let jj = jj_workspace(root).and_then(|folder| {
            let repo = folder.join(".jj/repo");
            identity(&if repo.is_file() { repo } else { repo.join("store/git_target") })
        });
        Self {
            root: identity(root),
            git,
            jj,
            has_local_store: git.is_some() && local_store().unchecked(root).exists(),
        }
    }
}

impl Stores {
    fn at(&self, folder: PathBuf) -> Arc<Store> {
        let mut stores = self.0.lock();
        stores.retain(|_, store| store.strong_count() > 0);
        stores.get(&folder).and_then(Weak::upgrade).unwrap_or_else(|| {
            let store = Arc::new(Store::new(Folder::at(folder.clone())));
            stores.insert(folder, Arc::downgrade(&store));
            store
        })
    }
}

fn local_store() -> RelPath {
    layout::debrief_folder().child(LOCAL_STORE)
}
