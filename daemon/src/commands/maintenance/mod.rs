//! Looking after a store: its size, its garbage, its damage, and the traces that only it still has.
//!
//! Deleting goes in the opposite order to writing: first whatever names a text, durably, and then
//! the text. It happens under the store's lock, in batches so short that captures go on beside it.

mod delete;
mod departures;
mod doctor;
mod expiry;
mod gc;
mod inventory;
mod purge;
mod restore;
mod usage;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Scope, Subject};
use debrief_model::words::count;
use debrief_proto::upkeep::{
    CollectGarbage, Collected, Doctor, DoctorReport, ListVanished, Purge, Purged, RestoreTrace,
    Restored, VanishedList,
};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::root::find_root;
use debrief_repo::store::Folder;
use debrief_system::failure::optional;
use debrief_system::paths::root_at;

use super::{Call, Daemon};
use crate::capture::Workspace;
pub(super) use departures::DepartureRecorder;
pub(super) use expiry::Expiry;
use inventory::Inventory;

/// One piece of work on the store of one workspace.
pub(super) struct Maintenance<'a> {
    daemon: &'a Daemon,
    context: Arc<WorkspaceContext>,
    /// The watched workspaces that use the store.
    workspaces: Vec<Arc<Workspace>>,
    call: Call<'a>,
}

pub(crate) fn gc(call: &Call<'_>, request: CollectGarbage) -> Result<Collected> {
    Maintenance::new(call, &watch_if_in_use(call, &request.workspace)?)
        .collect(request.keep_days, request.dry_run)
}

pub(crate) fn purge(call: &Call<'_>, request: Purge) -> Result<Purged> {
    let root = watch_if_in_use(call, &request.workspace)?;
    let given = Path::new(&request.workspace).join(&request.path);
    let path = root_at(&root).parse(&given.to_string_lossy()).ok_or_else(|| {
        let cause = format!("`{}` is not a file or folder inside {}", request.path, root.display());
        Error::new(ErrorKind::Refused, cause).hint("Name its own workspace with `-C DIR`.")
    })?;
    // Half a purge would pass for a whole one.
    let call = &Call { has_left: &|| false, ..*call };
    let purged = Maintenance::new(call, &root).purge(&path, request.exclude, request.dry_run);
    call.daemon.reviews.forget_cached();
    purged
}

pub(crate) fn doctor(call: &Call<'_>, request: Doctor) -> Result<DoctorReport> {
    Ok(Maintenance::new(call, &find_root(&request.workspace)?).doctor(request.repair))
}

pub(crate) fn list_vanished(call: &Call<'_>, request: ListVanished) -> Result<VanishedList> {
    let opened = call.open(&request.workspace)?;
    Ok(VanishedList { traces: Maintenance::new(call, &opened.workspace.root).vanished()? })
}

pub(crate) fn restore(call: &Call<'_>, request: RestoreTrace) -> Result<Restored> {
    let opened = call.open(&request.workspace)?;
    Maintenance::new(call, &opened.workspace.root).restore(&opened, &request.trace)
}

/// The workspace's root. If it has a store it is watched, so that its traces are all accounted for.
fn watch_if_in_use(call: &Call<'_>, folder: &str) -> Result<PathBuf> {
    let root = find_root(folder)?;
    if call.daemon.workspaces.context(&root).store.folder.path.exists() {
        call.open(folder)?;
    }
    Ok(root)
}

impl<'a> Maintenance<'a> {
    pub(super) fn new(call: &Call<'a>, root: &Path) -> Self {
        let daemon = call.daemon;
        let context = daemon.workspaces.context(root);
        let mut workspaces = daemon.workspaces.all();
        workspaces.retain(|other| Arc::ptr_eq(&other.context().store, &context.store));
        workspaces.retain(|other| other.root.is_dir());
        Self { daemon, context, workspaces, call: *call }
    }

    fn folder(&self) -> &Folder {
        &self.context.store.folder
    }

    /// Has the store take in all that has been written so far.
    fn settle(&self) {
        for workspace in &self.workspaces {
            workspace.finish();
        }
    }

    /// Runs `work` while this daemon binds nothing for the store, and writes no bundle from it.
    /// Sources are still read meanwhile.
    fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let _pauses: Vec<_> = self.workspaces.iter().map(|workspace| workspace.pause()).collect();
        work()
    }

    /// Has a trace read again, after its manifest or its texts have changed under it.
    fn invalidate(&self, subject: &Subject) {
        let holders = self.workspaces.iter().filter(|other| other.context().scope == subject.scope);
        holders.for_each(|workspace| workspace.invalidate(&subject.path));
    }

    /// Where a scope's workspace is, or was. `None` if that cannot be told from here.
    fn root_of(&self, scope: &Scope) -> Option<PathBuf> {
        // A worktree that was moved by hand is known by its watcher, and not by git.
        let contexts = self.workspaces.iter().map(|workspace| workspace.context());
        let mut contexts = [self.context.clone()].into_iter().chain(contexts);
        if let Some(context) = contexts.find(|context| context.scope == *scope) {
            return Some(context.root.clone());
        }
        let location = &self.context.repository.as_ref()?.location;
        let work_tree = if scope.worktree == location.worktree() {
            location.work_tree.clone()
        } else if scope.worktree.is_empty() {
            location
                .common_dir
                .parent()
                .filter(|_| location.common_dir.ends_with(".git"))?
                .to_owned()
        } else {
            let entry = location.common_dir.join("worktrees").join(&scope.worktree);
            let marker = optional(fs::read_to_string(entry.join("gitdir"))).ok()?;
            let marker = entry.join(marker.as_deref().unwrap_or(".git").trim_end_matches('\n'));
            // `git worktree lock` is for a worktree on a disk that comes and goes.
            let is_away = !marker.exists() && entry.join("locked").exists();
            marker.parent().filter(|_| !is_away)?.to_owned()
        };
        Some(work_tree.join(&scope.workspace))
    }

    /// The workspaces that have used the store, by their roots.
    fn roots(&self, inventory: &Inventory) -> BTreeMap<PathBuf, Scope> {
        let mut scopes = vec![&self.context.scope];
        for subject in inventory.summaries.values().filter_map(|summary| summary.subject.as_ref()) {
            if !scopes.contains(&&subject.scope) {
                scopes.push(&subject.scope);
            }
        }
        scopes.into_iter().filter_map(|scope| Some((self.root_of(scope)?, scope.clone()))).collect()
    }

    /// Whether the trace's file is known to be gone. One that cannot be looked for is not.
    fn has_vanished(&self, subject: &Subject) -> bool {
        self.root_of(&subject.scope).is_some_and(|root| {
            matches!(optional(fs::symlink_metadata(subject.path.unchecked(&root))), Ok(None))
        })
    }
}
