//! Staying out of the way of `rm -rf`, which fails if a file appears behind its back.

use std::time::{Duration, Instant};

use super::Workspace;
use crate::watch::{Act, Notice};

/// How long after a deletion the binder writes nothing.
const DUST: Duration = Duration::from_millis(300);
/// The same if `.git` or a part of the store has gone: the rest raises no events as it goes.
const RUBBLE: Duration = Duration::from_secs(3);

impl Workspace {
    /// Notes a deletion, or a write, which shows that the workspace is still in use.
    pub(super) fn note_deletion(&self, notice: &Notice) {
        *self.deleted.lock() = match notice {
            Notice::Trace(_, Act::Removed) | Notice::Folder { is_gone: true, moved: false, .. } => {
                Some(Instant::now())
            }
            Notice::Trace(_, Act::Created | Act::Written | Act::MovedIn)
            | Notice::Folder { is_gone: false, .. } => None,
            _ => return,
        };
    }

    /// How long the binder must wait. Sources are read meanwhile, and a query binds for itself.
    pub(super) fn stand_clear(&self) -> Option<Duration> {
        if let Some(left) = self.uprooted.lock().and_then(|then| RUBBLE.checked_sub(then.elapsed()))
        {
            return Some(left);
        }
        let age = (*self.deleted.lock())?.elapsed();
        DUST.checked_sub(age).or_else(|| {
            let left = RUBBLE.checked_sub(age)?;
            (!self.ground().store.folder.parts().all(|part| part.is_dir())).then_some(left)
        })
    }
}
