//! Reading a repository. Nothing here writes to one, or runs a program that one names.

pub(crate) mod history;
mod ignore;
mod objects;
mod refs;
mod site;

use std::sync::Arc;

use gix::ThreadSafeRepository;
use gix::sec::Permission;
use parking_lot::Mutex;

use crate::cache::Cache;
use crate::error::{Failed, Result};
use crate::platform::Stamp;
use crate::text::Text;
pub(crate) use gix::ObjectId;
pub(crate) use ignore::Ignores;
pub(crate) use site::{Site, Traffic};

const BLOB_CACHE: usize = 4 << 20;

/// Whether the text is a whole or abbreviated object id.
pub(crate) fn is_object_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A workspace's repository, which is open only while it is in use.
pub(crate) struct Repository {
    pub(crate) site: Site,
    /// With the state of the configuration and the packs when it was opened.
    opened: Mutex<Option<(ThreadSafeRepository, [Option<Stamp>; 2])>>,
    blobs: Cache<ObjectId, Arc<Text>>,
}

/// One thread's use of a repository. Paths are relative to the workspace.
pub(crate) struct Git<'a> {
    pub(crate) site: &'a Site,
    repo: gix::Repository,
    blobs: &'a Cache<ObjectId, Arc<Text>>,
}

impl Repository {
    pub(crate) fn new(site: Site) -> Self {
        Self { site, opened: Mutex::default(), blobs: Cache::new(BLOB_CACHE) }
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
        Ok(Git { site: &self.site, repo, blobs: &self.blobs })
    }

    /// Gives back its memory and its files.
    pub(crate) fn rest(&self) {
        *self.opened.lock() = None;
        self.blobs.clear();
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
    gix::open::Options::isolated().permissions(permissions)
}
