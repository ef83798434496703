//! A cache that is bounded by the size of what it holds.

use std::hash::Hash;

use lru::LruCache;
use parking_lot::Mutex;

pub struct Cache<K, V> {
    budget: usize,
    /// The entries with their weights, and the sum of those.
    held: Mutex<(Weighed<K, V>, usize)>,
}

type Weighed<K, V> = LruCache<K, (V, usize)>;

impl<K: Hash + Eq, V: Clone> Cache<K, V> {
    /// The entry that was put last is kept even if it alone is over the budget.
    pub fn new(budget: usize) -> Self {
        Self { budget, held: Mutex::new((LruCache::unbounded(), 0)) }
    }

    pub fn get(&self, key: &K) -> Option<V> {
        self.held.lock().0.get(key).map(|(value, _)| value.clone())
    }

    pub fn put(&self, key: K, value: V, weight: usize) {
        let (entries, total) = &mut *self.held.lock();
        *total += weight;
        *total -= entries.put(key, (value, weight)).map_or(0, |(_, weight)| weight);
        while *total > self.budget && entries.len() > 1 {
            *total -= entries.pop_lru().map_or(0, |(_, (_, weight))| weight);
        }
    }

    pub fn remove(&self, key: &K) {
        let (entries, total) = &mut *self.held.lock();
        *total -= entries.pop(key).map_or(0, |(_, weight)| weight);
    }

    pub fn clear(&self) {
        *self.held.lock() = (LruCache::unbounded(), 0);
    }
}
