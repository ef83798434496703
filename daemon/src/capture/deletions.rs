//! Staying out of the way of `rm -rf`, which fails if a file appears behind its back.

use std::time::{Duration, Instant};

use debrief_model::dating::{FileChange, WatchEvent};
use debrief_repo::store::Folder;
use parking_lot::Mutex;

/// How long after a deletion nothing is written.
const PAUSE: Duration = Duration::from_millis(300);
/// The same if `.git` or a part of the store has gone: the rest raises no events as it goes.
const LONG_PAUSE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Deletions(Mutex<Times>);

#[derive(Clone, Copy, Default)]
struct Times {
    /// When something was last deleted, unless a trace has been written since.
    file: Option<Instant>,
    repository: Option<Instant>,
}

impl Deletions {
    /// Notes a deletion, or a write, which shows that the workspace is still in use.
    pub(super) fn hear(&self, event: &WatchEvent) {
        use FileChange::{Created, MovedIn, Removed, Written};
        self.0.lock().file = match event {
            WatchEvent::Trace(_, Removed)
            | WatchEvent::Folder { is_gone: true, moved: false, .. } => Some(Instant::now()),
            WatchEvent::Trace(_, Created | Written | MovedIn)
            | WatchEvent::Folder { is_gone: false, .. } => None,
            _ => return,
        };
    }

    pub(super) fn note_repository_gone(&self) {
        self.0.lock().repository = Some(Instant::now());
    }

    /// How long background writes must wait. Sources are read meanwhile, and a query binds for itself.
    pub(super) fn remaining_pause(&self, store: &Folder) -> Option<Duration> {
        let times = *self.0.lock();
        if let Some(left) = times.repository.and_then(|then| LONG_PAUSE.checked_sub(then.elapsed()))
        {
            return Some(left);
        }
        let age = times.file?.elapsed();
        PAUSE.checked_sub(age).or_else(|| {
            let left = LONG_PAUSE.checked_sub(age)?;
            (!store.parts().all(|part| part.is_dir())).then_some(left)
        })
    }
}
