//! What a workspace stands on: its repository and its store. Both can change under it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::error::{Error, ErrorKind, Result};
use crate::git::{Git, Repository, Site};
use crate::path::RelPath;
use crate::platform::{self, FileTime, Stamp};
use crate::source::Recent;
use crate::store::{Folder, Manifest, Scope, Store, Subject};
use crate::trace::layout::{self, LOCAL_STORE};
use crate::watch::Moment;

pub(crate) struct Ground {
    pub(crate) root: PathBuf,
    pub(crate) repository: Option<Repository>,
    pub(crate) store: Arc<Store>,
    pub(crate) scope: Scope,
    pub(crate) working: Recent,
    marks: Marks,
}

/// While these stay the same, so does the ground.
#[derive(PartialEq)]
struct Marks {
    root: Option<(u64, u64)>,
    git: Option<(u64, u64)>,
    /// Inside git, whether there is also a store from before `git init`.
    has_local_store: bool,
}

/// The stores in use, which worktrees share.
#[derive(Default)]
pub(super) struct Stores(Mutex<HashMap<PathBuf, Weak<Store>>>);

impl Ground {
    pub(super) fn survey(root: &Path, stores: &Stores) -> Self {
        let marks = Marks::of(root);
        let repository = Site::find(root).map(Repository::new);
        // A store that git tracks was planted by whoever wrote the repository.
        let is_own = |repository: &Repository| {
            repository.open().is_ok_and(|git| !git.tracks(&local_store()))
        };
        let site = repository
            .as_ref()
            .filter(|repository| !(marks.has_local_store && is_own(repository)))
            .map(|repository| &repository.site);
        let (folder, scope) = match site {
            Some(site) => (
                site.common_dir.join("debrief"),
                Scope { worktree: site.worktree(), workspace: site.prefix.clone() },
            ),
            None => (local_store().unchecked(root), Scope::default()),
        };
        Self {
            root: root.to_owned(),
            repository,
            store: stores.at(folder),
            scope,
            working: Recent::new(),
            marks,
        }
    }

    pub(super) fn is_current(&self) -> bool {
        Marks::of(&self.root) == self.marks
    }

    pub(super) fn has_same_root(&self, other: &Self) -> bool {
        self.marks.root == other.marks.root
    }

    /// `None` outside git, or if the repository cannot be opened.
    pub(crate) fn git(&self) -> Option<Git<'_>> {
        self.repository.as_ref()?.open().ok()
    }

    /// For work that cannot be done without the repository.
    pub(crate) fn require_git(&self) -> Result<Git<'_>> {
        let outside = || {
            Error::new(ErrorKind::Refused, format!("{} is not in a git repository", self.root.display())).hint(
                "Run `git init` and commit, or record the trace inside the repository that holds the code. Without git, share a trace by copying its folder: the snapshots are in it.",
            )
        };
        self.repository.as_ref().ok_or_else(outside)?.open()
    }

    pub(crate) fn subject(&self, trace: &RelPath) -> Subject {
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
    pub(crate) fn clock(&self) -> Option<FileTime> {
        let git_dir = self.repository.iter().map(|repository| &repository.site.git_dir);
        let folders = [&self.store.folder.path].into_iter().chain(git_dir).chain([&self.root]);
        folders
            .filter(|folder| Stamp::at(folder).map(|stamp| stamp.identity.0) == self.device())
            .find_map(|folder| platform::file_clock(folder))
    }

    /// A moment's time, if it is on that clock.
    pub(super) fn time_of(&self, moment: Option<Moment>) -> Option<FileTime> {
        moment.filter(|moment| Some(moment.device) == self.device()).map(|moment| moment.time)
    }

    fn device(&self) -> Option<u64> {
        self.marks.root.map(|(device, _)| device)
    }
}

impl Marks {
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
        Self {
            root: identity(root),
            git,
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
