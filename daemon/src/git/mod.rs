//! Reading a repository. Nothing here writes to one, or runs a program that one names.

mod ancestry;
mod commits;
pub(crate) mod history;
mod ignore;
mod lookup;
mod objects;
mod refs;
mod site;
mod status;

use std::sync::Arc;

use gix::ThreadSafeRepository;
use gix::sec::Permission;
use parking_lot::Mutex;

use crate::cache::Cache;
use crate::error::{Failed, Result};
use crate::path::RelPath;
use crate::platform::{FileTime, Stamp};
use crate::text::Text;
pub(crate) use gix::ObjectId;
pub(crate) use ignore::Ignores;
pub(crate) use site::{Site, Traffic};

const BLOB_CACHE: usize = 4 << 20;
const PATH_CACHE: usize = 256 << 10;

/// Whether the text is a whole or abbreviated object id.
pub(crate) fn is_object_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A workspace's repository, which is open only while it is in use.
pub(crate) struct Repository {
    pub(crate) site: Site,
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
}

/// One thread's use of a repository. Paths are relative to the workspace.
pub(crate) struct Git<'a> {
    pub(crate) site: &'a Site,
    repo: gix::Repository,
    caches: &'a Caches,
}

impl Repository {
    pub(crate) fn new(site: Site) -> Self {
        let caches = Caches {
            blobs: Cache::new(BLOB_CACHE),
            commits: Cache::new(PATH_CACHE),
            entries: Cache::new(PATH_CACHE),
            versions: Cache::new(PATH_CACHE),
        };
        Self { site, opened: Mutex::default(), caches }
    }

    pub(crate) fn open(&self) -> Result<Git<'_>> {
        let stamps =
            ["config", "objects/pack"].map(|name| Stamp::at(&self.site.common_dir.join(name)));
        let mut opened = self.opened.lock();
        let current = match opened.take() {
            Some((current, then)) if then == stamps => current,
            // With any section trusted, gix runs the filter programs that it names.
            _ => options()
                .filter_config_section(|_| false)
                .open(&self.site.work_tree)
                .cannot("open the repository at", &self.site.work_tree)?
                .into_sync(),
        };
        let repo = opened.insert((current, stamps)).0.to_thread_local();
        Ok(Git { site: &self.site, repo, caches: &self.caches })
    }

    /// Gives back its memory and its files.
    pub(crate) fn rest(&self) {
        *self.opened.lock() = None;
        self.caches.blobs.clear();
        self.caches.commits.clear();
        self.caches.entries.clear();
        self.caches.versions.clear();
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
