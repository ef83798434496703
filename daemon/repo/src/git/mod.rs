//! Reading a repository. Nothing here writes to one, or runs a program that one names.

mod ancestry;
mod commits;
mod generated;
mod head_log;
pub mod history;
mod ignore;
mod location;
mod lookup;
mod objects;
mod refs;
mod renames;
mod status;
mod trace_object;
mod trees;
mod upstream;
mod worktree;

use std::cell::RefCell;
use std::sync::Arc;

use debrief_model::checkpoint::{Content, FilePath};
use debrief_model::dating::FileTime;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::text::Text;
use debrief_system::cache::Cache;
use debrief_system::failure::Failed;
use debrief_system::platform::Stamp;
use gix::ThreadSafeRepository;
use gix::sec::Permission;
use parking_lot::Mutex;

use crate::at_hand::TextsAtHand;
pub use gix::ObjectId;
pub use ignore::Ignores;
pub(crate) use location::jj_workspace;
pub use location::{GitLocation, IndexState};
pub(crate) use trees::{TreeFile, Trees};
pub(crate) use worktree::{Found, Worktree, holds_repository};

const BLOB_CACHE: usize = 4 << 20;
const KNOWN_FILE_CACHE: usize = 8 << 20;
const PATH_CACHE: usize = 256 << 10;

/// A workspace's repository, which is open only while it is in use.
pub struct Repository {
    pub location: GitLocation,
    /// With the state of the configuration and the packs when it was opened.
    opened: Mutex<Option<(ThreadSafeRepository, [Option<Stamp>; 2])>>,
    caches: Caches,
}

struct Caches {
    blobs: Cache<ObjectId, Arc<Text>>,
    /// The objects that are known to be commits.
    commits: Cache<ObjectId, ()>,
    /// By commit and path.
    entries: Cache<(ObjectId, RelPath), ObjectId>,
    /// By tip and path, and the state of a shallow clone's boundary, which a fetch can move.
    versions: Cache<(ObjectId, RelPath, Option<FileTime>), ancestry::Versions>,
    /// By tip and old path.
    renames: Cache<(ObjectId, RelPath), Option<RelPath>>,
    /// By their paths from the root of the work tree.
    known_files: Cache<FilePath, KnownFile>,
}

/// What a working file held when it had this stamp.
#[derive(Clone)]
pub(crate) struct KnownFile {
    pub(crate) stamp: Stamp,
    pub(crate) blob: ObjectId,
    pub(crate) content: Content,
}

/// One thread's use of a repository. Paths are relative to the workspace.
pub struct Git<'a> {
    pub location: &'a GitLocation,
    repo: gix::Repository,
    caches: &'a Caches,
    blobs: TextsAtHand<ObjectId>,
    /// The `.gitattributes` files, once they have been asked for.
    attributes: RefCell<Option<gix::worktree::Stack>>,
}

impl Repository {
    pub fn new(location: GitLocation) -> Self {
        let caches = Caches {
            blobs: Cache::new(BLOB_CACHE),
            commits: Cache::new(PATH_CACHE),
            entries: Cache::new(PATH_CACHE),
            versions: Cache::new(PATH_CACHE),
            renames: Cache::new(PATH_CACHE),
            known_files: Cache::new(KNOWN_FILE_CACHE),
        };
        Self { location, opened: Mutex::default(), caches }
    }

    pub fn open(&self) -> Result<Git<'_>> {
        let stamps =
            ["config", "objects/pack"].map(|name| Stamp::at(&self.location.common_dir.join(name)));
        let mut opened = self.opened.lock();
        let current = match opened.take() {
            Some((current, then)) if then == stamps => current,
            // With any section trusted, gix runs the filter programs that it names.
            _ => options()
                .filter_config_section(|_| false)
                .open(self.location.entrance())
                .cannot("open the repository at", &self.location.work_tree)?
                .into_sync(),
        };
        let repo = opened.insert((current, stamps)).0.to_thread_local();
        Ok(Git {
            location: &self.location,
            repo,
            caches: &self.caches,
            blobs: TextsAtHand::new(),
            attributes: RefCell::default(),
        })
    }

    /// Gives back its memory and its files.
    pub fn release_caches(&self) {
        *self.opened.lock() = None;
        self.caches.blobs.clear();
        self.caches.commits.clear();
        self.caches.entries.clear();
        self.caches.versions.clear();
        self.caches.renames.clear();
        self.caches.known_files.clear();
    }
}

impl Git<'_> {
    pub(crate) fn hash_kind(&self) -> gix::hash::Kind {
        self.repo.object_hash()
    }

    pub(crate) fn known_files(&self) -> &Cache<FilePath, KnownFile> {
        &self.caches.known_files
    }
}

/// The user's configuration files count, and no `GIT_*` variable does.
fn options() -> gix::open::Options {
    let mut permissions = gix::open::Permissions::isolated();
    let config = &mut permissions.config;
    (config.system, config.git, config.user, config.includes) = (true, true, true, true);
    (permissions.attributes.system, permissions.attributes.git) = (true, true);
    (permissions.env.home, permissions.env.xdg_config_home) =
        (Permission::Allow, Permission::Allow);
    // Git itself verifies the index's checksum only in `fsck`. It would double the time of a read.
    gix::open::Options::isolated()
        .permissions(permissions)
        .config_overrides(["index.skipHash=true"])
}
