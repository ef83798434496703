//! Deleting files, or pretending to, and the sweep of the texts that nothing names.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use debrief_model::digest::{ContentId, Key};
use debrief_model::error::Result;
use debrief_repo::store::{Lock, Store};
use debrief_system::disk::{self, DRAFT_PREFIX};
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::{self, Stamp};

use super::Maintenance;
use super::inventory::{Inventory, listing};

/// How long the store's lock is held at a time, and how long it is then left to others.
const LOCK_HOLD_LIMIT: Duration = Duration::from_millis(100);
const LOCK_PAUSE: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Deleter {
    pub(super) is_dry_run: bool,
    /// By file, how many of its names it has pretended to delete.
    counted_deletions: HashMap<(u64, u64), u64>,
    pub(super) bytes: u64,
    pub(super) texts: usize,
}

impl Deleter {
    pub(super) fn new(is_dry_run: bool) -> Self {
        Self { is_dry_run, ..Self::default() }
    }

    pub(super) fn discard(&mut self, path: &Path) -> Result<()> {
        let Some((stamp, names)) = self.names_left(path) else {
            return Ok(());
        };
        if self.is_dry_run {
            *self.counted_deletions.entry(stamp.identity).or_default() += 1;
        } else {
            optional(fs::remove_file(path)).cannot("delete", path)?;
        }
        self.bytes += if names == 1 { stamp.size } else { 0 };
        Ok(())
    }

    /// `lock` is `None` in a dry run.
    pub(super) fn discard_manifest(
        &mut self,
        store: &Store,
        lock: Option<&Lock>,
        name: Key,
    ) -> Result<()> {
        self.bytes += Stamp::at(&store.folder.manifest_path(name)).map_or(0, |stamp| stamp.size);
        lock.map_or(Ok(()), |lock| store.delete_manifest(lock, name))
    }

    fn names_left(&self, path: &Path) -> Option<(Stamp, u64)> {
        let stamp = Stamp::at(path)?;
        let counted_deletions =
            self.counted_deletions.get(&stamp.identity).copied().unwrap_or_default();
        Some((stamp, platform::link_count(path)?.saturating_sub(counted_deletions)))
    }
}

impl Maintenance<'_> {
    /// Works through `items` under the store's lock, which a dry run does without. `prepare`
    /// runs each time that it is taken.
    pub(super) fn in_locked_batches<T, S>(
        &self,
        message: &str,
        items: &[T],
        deleter: &mut Deleter,
        mut prepare: impl FnMut() -> Result<S>,
        mut work: impl FnMut(&S, &T, &mut Deleter, Option<&Lock>) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        while done < items.len() {
            let lock = (!deleter.is_dry_run).then(|| self.folder().lock()).transpose()?;
            let state = prepare()?;
            let started = Instant::now();
            for item in &items[done..] {
                self.call.advance(message, done, items.len())?;
                work(&state, item, deleter, lock.as_ref())?;
                done += 1;
                if started.elapsed() > LOCK_HOLD_LIMIT {
                    break;
                }
            }
            drop(lock);
            thread::sleep(LOCK_PAUSE);
        }
        Ok(())
    }

    /// Deletes the texts that the census does not name, and what dead writers left behind.
    pub(super) fn delete_unneeded_texts(
        &self,
        inventory: &mut Inventory,
        deleter: &mut Deleter,
    ) -> Result<()> {
        let (folder, needed) = (self.folder(), self.needed(inventory));
        let (plain, mut candidates) = (folder.plain_folder(), Vec::new());
        let of_documents = folder.document_folders()?.into_iter().map(|(_, folder)| folder);
        for part in folder.parts().chain(of_documents) {
            let holds_texts = part == plain || part == folder.blobs.folder;
            let is_garbage = |path: &Path, id: Option<ContentId>| match id.filter(|_| holds_texts) {
                // A plain copy is only there for bundles to link to.
                Some(id) if part == plain => {
                    !needed.contains(&id)
                        || deleter.names_left(path).is_some_and(|(_, left)| left == 1)
                }
                Some(id) => !needed.contains(&id),
                None => is_draft(path),
            };
            let garbage = listing(&part)?.into_iter().filter(|(path, id)| is_garbage(path, *id));
            candidates.extend(garbage.map(|(path, id)| (path, id.filter(|_| part != plain))));
        }
        let (manifests, is_dry_run) = (folder.manifest_folder(), deleter.is_dry_run);
        let prepare = || {
            self.refresh(inventory)?;
            if !is_dry_run {
                // A crash must not bring back a manifest whose texts are gone.
                disk::sync_folder(&manifests).cannot("sync", &manifests)?;
            }
            Ok(self.needed(inventory))
        };
        self.in_locked_batches(
            "Deleting texts",
            &candidates,
            deleter,
            prepare,
            |needed, (path, blob), deleter, _| {
                if blob.is_some_and(|id| needed.contains(&id)) {
                    return Ok(());
                }
                deleter.texts += usize::from(blob.is_some());
                deleter.discard(path)
            },
        )?;
        self.context.store.release_caches();
        Ok(())
    }
}

pub(super) fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX))
}
