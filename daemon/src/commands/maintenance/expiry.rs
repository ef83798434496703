//! Turns are stored without being asked for, so they go without being asked: by age, and by size.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use debrief_model::checkpoint::Checkpoint;
use debrief_model::digest::ContentId;
use debrief_model::document::Document;
use debrief_model::error::Result;
use debrief_model::turn::{Timeline, Turn};
use debrief_repo::context::WorkspaceContext;
use debrief_system::disk;
use debrief_system::failure::Failed;
use debrief_system::platform::{self, Stamp};
use debrief_system::worker::Job;
use parking_lot::Mutex;

use super::Maintenance;
use super::delete::Deleter;
use super::inventory::{Inventory, listing};
use crate::commands::{Call, Daemon};
use crate::config::{TURNS_KEEP_DAYS, TURNS_MAX_MEGABYTES};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long a checkpoint that a reader was shown is kept.
const SHOWN_LIFE: Duration = DAY.saturating_mul(7);
/// A store is left alone for this many times as long as the last look at it took.
const REST_FACTOR: u32 = 200;
const LONGEST_REST: Duration = Duration::from_secs(600);

/// Looks at the stores that are in use. It has a thread only while one is waiting for that.
pub(in crate::commands) struct Expiry {
    /// By store, the root of a workspace that uses it.
    waiting: Arc<Mutex<HashMap<PathBuf, PathBuf>>>,
    job: Job,
}

impl Expiry {
    pub(in crate::commands) fn new(daemon: Weak<Daemon>) -> Self {
        let waiting = Arc::<Mutex<HashMap<PathBuf, PathBuf>>>::default();
        let (queue, rested) = (waiting.clone(), Mutex::new(Instant::now()));
        let job = Job::new(move || {
            let mut rested = rested.lock();
            if let Some(rest) = rested.checked_duration_since(Instant::now()) {
                return Some(rest);
            }
            let (daemon, started) = (daemon.upgrade()?, Instant::now());
            let call = Call {
                daemon: &daemon,
                progress: &|_, _, _| {},
                has_left: &|| false,
                caller: None,
            };
            let roots = std::mem::take(&mut *queue.lock());
            for root in roots.values() {
                if let Err(error) = Maintenance::new(&call, root).expire() {
                    tracing::error!(%error, ?root, "old turns cannot be deleted");
                }
            }
            *rested = Instant::now() + (started.elapsed() * REST_FACTOR).min(LONGEST_REST);
            None
        });
        Self { waiting, job }
    }

    pub(in crate::commands) fn request(&self, context: &WorkspaceContext) {
        let store = &context.store.folder.path;
        if [Timeline::KIND, Checkpoint::KIND].iter().any(|kind| store.join(kind).exists()) {
            self.waiting.lock().insert(store.clone(), context.root.clone());
            self.job.wake();
        }
    }
}

struct Limits {
    age: Duration,
    bytes: u64,
}

impl Limits {
    fn has_outlived(&self, kind: &str, stamp: Stamp) -> bool {
        let life = match kind {
            Turn::KIND => self.age,
            Timeline::KIND => self.age.max(SHOWN_LIFE),
            Checkpoint::KIND | "readers" => SHOWN_LIFE,
            _ => return false,
        };
        stamp.modified < platform::recent(life.min(DAY * 36_500)).start
    }
}

impl Maintenance<'_> {
    fn expire(&self) -> Result<()> {
        let (limits, documents) = (self.limits()?, self.folder().documents()?);
        let blobs = listing(&self.folder().blobs.folder)?;
        let sizes = blobs.iter().filter_map(|(path, _)| Stamp::at(path)).map(|stamp| stamp.size);
        if documents.iter().all(|(kind, _, stamp)| !limits.has_outlived(kind, *stamp))
            && sizes.chain(documents.iter().map(|it| it.2.size)).sum::<u64>() <= limits.bytes
        {
            return Ok(());
        }
        let (mut inventory, mut deleter) = (self.inventory()?, Deleter::new(false));
        inventory.check_whole()?;
        self.drop_expired_documents(&mut inventory, &mut deleter)?;
        self.delete_unneeded_texts(&mut inventory, &mut deleter)
    }

    /// Gives how many turns went.
    pub(super) fn drop_expired_documents(
        &self,
        inventory: &mut Inventory,
        deleter: &mut Deleter,
    ) -> Result<usize> {
        let limits = self.limits()?;
        // The newest stays, however large it is.
        let older = self.turn_sizes(inventory).into_iter().skip(1);
        let beyond_cap: HashSet<_> =
            older.filter(|(_, total)| *total > limits.bytes).map(|(path, _)| path).collect();
        let mut expired = Vec::new();
        for (path, document) in &mut inventory.documents {
            document.is_expired =
                beyond_cap.contains(path) || limits.has_outlived(document.kind, document.stamp);
            expired
                .extend(document.is_expired.then(|| (path.clone(), document.kind, document.stamp)));
        }
        let mut turns = 0;
        let drop_one = |(): &(),
                        (path, kind, stamp): &(PathBuf, &str, Stamp),
                        deleter: &mut Deleter,
                        _: Option<&_>| {
            // One that has been written since is read anew, and keeps its texts.
            if Stamp::at(path) != Some(*stamp) {
                return Ok(());
            }
            turns += usize::from(*kind == Turn::KIND);
            deleter.discard(path)
        };
        self.in_locked_batches("Dropping turns", &expired, deleter, || Ok(()), drop_one)?;
        // A crash must not bring back a document whose texts are gone.
        let folders: BTreeSet<&Path> = expired.iter().filter_map(|it| it.0.parent()).collect();
        folders.into_iter().try_for_each(|it| disk::sync_folder(it).cannot("sync", it))?;
        Ok(turns)
    }

    /// The turns, newest first, each with the bytes that it and all newer ones take.
    /// A text that something else needs is not counted.
    pub(super) fn turn_sizes(&self, inventory: &Inventory) -> Vec<(PathBuf, u64)> {
        let (mut turns, others): (Vec<_>, Vec<_>) =
            inventory.documents.iter().partition(|(_, document)| document.kind == Turn::KIND);
        turns.sort_by_key(|(path, turn)| {
            Reverse((turn.stamp.modified, path.as_os_str().len(), *path))
        });
        let of_traces = inventory.summaries.values().flat_map(|summary| summary.texts.keys());
        let others = others.iter().filter(|(_, it)| it.is_of_review());
        let of_others = others.flat_map(|(_, it)| &it.texts).map(|(_, id)| id);
        let mut counted: HashSet<ContentId> = of_traces.chain(of_others).copied().collect();
        let mut total = 0;
        let sized = turns.into_iter().map(|(path, turn)| {
            let own = turn.texts.iter().filter(|(_, id)| counted.insert(*id));
            let stamps = own.filter_map(|(_, id)| Stamp::at(&self.folder().blobs.path(*id)));
            total += turn.stamp.size + stamps.map(|stamp| stamp.size).sum::<u64>();
            (path.clone(), total)
        });
        sized.collect()
    }

    fn limits(&self) -> Result<Limits> {
        let config = &self.daemon.config;
        Ok(Limits {
            age: DAY * config.number(&TURNS_KEEP_DAYS)?,
            bytes: u64::from(config.number(&TURNS_MAX_MEGABYTES)?) * 1_000_000,
        })
    }
}
