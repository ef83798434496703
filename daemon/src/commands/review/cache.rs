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
    held: Arc<(Cache<Key, Arc<Compared>>, Mutex<Instant>)>,
    releaser: Worker,
}

impl Default for RecentChanges {
    fn default() -> Self {
        Self { held: Arc::new((Cache::new(BUDGET), Mutex::new(Instant::now()))), releaser: Worker::default() }
    }
}

impl RecentChanges {
    pub(super) fn get(&self, key: Key) -> Option<Arc<Compared>> {
        self.held.0.get(&key).inspect(|_| *self.held.1.lock() = Instant::now())
    }

    pub(super) fn put(&self, key: Key, compared: &Arc<Compared>) {
        *self.held.1.lock() = Instant::now();
        self.held.0.put(key, compared.clone(), 1024 + compared.change.weight());
        let held = self.held.clone();
        self.releaser.wake(move || {
            let left = RELEASE_AFTER.checked_sub(held.1.lock().elapsed());
            if left.is_none() {
                held.0.clear();
            }
            left
        });
    }

    pub(super) fn clear(&self) {
        self.held.0.clear();
    }
}
