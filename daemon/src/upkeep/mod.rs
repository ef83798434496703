//! Looking after a store: its size, its garbage, its damage, and the traces that only it still has.
//!
//! Deleting goes in the opposite order to writing: first whatever names a text, durably, and then
//! the text. It happens under the store's lock, in turns so short that captures go on beside it.

mod bin;
mod census;
mod departures;
mod doctor;
mod gc;
mod purge;
mod restore;
mod rewrite;
mod usage;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::optional;
use crate::service::Daemon;
use crate::store::{Folder, Scope, Subject};
use crate::words::count;
use crate::workspace::{Ground, Workspace};
use census::Census;
pub(crate) use departures::departures;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// One piece of work on the store of one workspace.
pub(crate) struct Upkeep<'a> {
    daemon: &'a Daemon,
    ground: Arc<Ground>,
    /// The watched workspaces that use the store.
    sharers: Vec<Arc<Workspace>>,
    /// Is told what is being done, how many units are done, and of how many.
    report: &'a dyn Fn(&str, u64, u64),
    reported: Cell<Instant>,
}

impl<'a> Upkeep<'a> {
    pub(crate) fn new(
        daemon: &'a Daemon,
        ground: Arc<Ground>,
        report: &'a dyn Fn(&str, u64, u64),
    ) -> Self {
        let mut sharers = daemon.workspaces.all();
        sharers.retain(|other| Arc::ptr_eq(&other.ground().store, &ground.store));
        sharers.retain(|other| other.root.is_dir());
        Self { daemon, ground, sharers, report, reported: Cell::new(Instant::now()) }
    }

    fn folder(&self) -> &Folder {
        &self.ground.store.folder
    }

    fn progress(&self, message: &str, done: usize, total: usize) {
        if done == 0 || self.reported.get().elapsed() >= PROGRESS_INTERVAL {
            self.reported.set(Instant::now());
            (self.report)(message, done as u64, total as u64);
        }
    }

    /// Has the store take in all that has been written so far.
    fn settle(&self) {
        for workspace in &self.sharers {
            workspace.finish();
        }
    }

    /// Runs `work` while this daemon binds nothing for the store, and writes no bundle from it.
    /// Sources are still read meanwhile.
    fn paused<T>(&self, work: impl FnOnce() -> T) -> T {
        let _pauses: Vec<_> = self.sharers.iter().map(|workspace| workspace.pause()).collect();
        work()
    }

    /// Has a trace read again, after its manifest or its texts have changed under it.
    fn reconsider(&self, subject: &Subject) {
        let holders = self.sharers.iter().filter(|other| other.ground().scope == subject.scope);
        holders.for_each(|workspace| workspace.reconsider(&subject.path));
    }

    /// Where a scope's workspace is, or was. `None` if that cannot be told from here.
    fn root_of(&self, scope: &Scope) -> Option<PathBuf> {
        // A worktree that was moved by hand is known by its watcher, and not by git.
        let grounds = self.sharers.iter().map(|workspace| workspace.ground());
        let mut grounds = [self.ground.clone()].into_iter().chain(grounds);
        if let Some(ground) = grounds.find(|ground| ground.scope == *scope) {
            return Some(ground.root.clone());
        }
        let site = &self.ground.repository.as_ref()?.site;
        let work_tree = if scope.worktree == site.worktree() {
            site.work_tree.clone()
        } else if scope.worktree.is_empty() {
            site.common_dir.parent().filter(|_| site.common_dir.ends_with(".git"))?.to_owned()
        } else {
            let entry = site.common_dir.join("worktrees").join(&scope.worktree);
            let marker = optional(fs::read_to_string(entry.join("gitdir"))).ok()?;
            let marker = entry.join(marker.as_deref().unwrap_or(".git").trim_end_matches('\n'));
            // `git worktree lock` is for a worktree on a disk that comes and goes.
            let is_away = !marker.exists() && entry.join("locked").exists();
            marker.parent().filter(|_| !is_away)?.to_owned()
        };
        Some(work_tree.join(&scope.workspace))
    }

    /// The workspaces that have used the store, by their roots.
    fn roots(&self, census: &Census) -> BTreeMap<PathBuf, Scope> {
        let mut scopes = vec![&self.ground.scope];
        for subject in census.holdings.values().filter_map(|holding| holding.subject.as_ref()) {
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
