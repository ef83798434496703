//! The changes that were reviewed lately. A reader takes minutes between marks, so these outlast a
//! workspace's other caches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief_model::digest::Key;
use debrief_system::cache::Cache;
use debrief_system::worker::Worker;
use parking_lot::Mutex;

use super::compared::Compared;

const BUDGET: usize = 32 << 20;
const RELEASE_AFTER: Duration = Duration::from_secs(600);

pub(super) struct RecentChanges {
    changes: Arc<Cache<Key, Arc<Compared>>>,
    /// The one that was used last, and when.
    last: Arc<Mutex<Option<(Key, Instant)>>>,
    releaser: Worker,
}

impl Default for RecentChanges {
    fn default() -> Self {
        let (last, releaser) = Default::default();
        Self { changes: Arc::new(Cache::new(BUDGET)), last, releaser }
    }
}

impl RecentChanges {
    pub(super) fn get(&self, key: Key) -> Option<Arc<Compared>> {
        self.changes.get(&key).inspect(|_| *self.last.lock() = Some((key, Instant::now())))
    }

    pub(super) fn last(&self) -> Option<Arc<Compared>> {
        let (key, _) = (*self.last.lock())?;
        self.changes.get(&key)
    }

    pub(super) fn put(&self, key: Key, compared: &Arc<Compared>) {
        *self.last.lock() = Some((key, Instant::now()));
        self.changes.put(key, compared.clone(), 1024 + compared.change.weight());
        let (changes, last) = (self.changes.clone(), self.last.clone());
        self.releaser.wake(move || {
            let left = RELEASE_AFTER.checked_sub((*last.lock())?.1.elapsed());
            if left.is_none() {
                changes.clear();
            }
            left
        });
    }

    pub(super) fn clear(&self) {
        self.changes.clear();
    }
}
