//! Deleting files, or pretending to, and the sweep of the texts that nothing names.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::Upkeep;
use super::census::{Census, listing};
use crate::disk::{self, DRAFT_PREFIX};
use crate::error::{Failed, Result, optional};
use crate::platform::{self, Stamp};

/// How long the store's lock is held at a time, and how long it is then left to others.
const TURN: Duration = Duration::from_millis(100);
const BREAK: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Bin {
    pub(super) is_pretend: bool,
    /// By file, how many of its names it has pretended to delete.
    spared: HashMap<(u64, u64), u64>,
    pub(super) bytes: u64,
    pub(super) texts: usize,
}

impl Bin {
    pub(super) fn new(is_pretend: bool) -> Self {
        Self { is_pretend, ..Self::default() }
    }

    pub(super) fn discard(&mut self, path: &Path) -> Result<()> {
        let Some((stamp, names)) = self.names_left(path) else {
            return Ok(());
        };
        if self.is_pretend {
            *self.spared.entry(stamp.identity).or_default() += 1;
        } else {
            optional(fs::remove_file(path)).cannot("delete", path)?;
        }
        self.bytes += if names == 1 { stamp.size } else { 0 };
        Ok(())
    }

    fn names_left(&self, path: &Path) -> Option<(Stamp, u64)> {
        let metadata = fs::symlink_metadata(path).ok()?;
        let stamp = Stamp::of(&metadata);
        let spared = self.spared.get(&stamp.identity).copied().unwrap_or_default();
        Some((stamp, platform::link_count(&metadata).saturating_sub(spared)))
    }
}

impl Upkeep<'_> {
    /// Works through `items` under the store's lock. `prepare` runs each time that it is taken.
    pub(super) fn in_turns<T, S>(
        &self,
        message: &str,
        items: &[T],
        bin: &mut Bin,
        mut prepare: impl FnMut() -> Result<S>,
        mut work: impl FnMut(&S, &T, &mut Bin) -> Result<()>,
    ) -> Result<()> {
        let mut done = 0;
        while done < items.len() {
            let lock = (!bin.is_pretend).then(|| self.folder().lock()).transpose()?;
            let state = prepare()?;
            let started = Instant::now();
            for item in &items[done..] {
                self.progress(message, done, items.len());
                work(&state, item, bin)?;
                done += 1;
                if started.elapsed() > TURN {
                    break;
                }
            }
            drop(lock);
            thread::sleep(BREAK);
        }
        Ok(())
    }

    /// Deletes the texts that the census does not name, and what dead writers left behind.
    pub(super) fn sweep(&self, census: &mut Census, bin: &mut Bin) -> Result<()> {
        let (folder, needed) = (self.folder(), self.needed(census));
        let (plain, mut suspects) = (folder.plain_folder(), Vec::new());
        for part in folder.parts() {
            let is_garbage = |path: &Path, id| match id {
                // A plain copy is only there for bundles to link to.
                Some(id) if part == plain => {
                    !needed.contains(&id) || bin.names_left(path).is_some_and(|(_, left)| left == 1)
                }
                Some(id) => !needed.contains(&id),
                None => is_draft(path),
            };
            let garbage = listing(&part)?.into_iter().filter(|(path, id)| is_garbage(path, *id));
            suspects.extend(garbage.map(|(path, id)| (path, id.filter(|_| part != plain))));
        }
        let (manifests, is_pretend) = (folder.manifest_folder(), bin.is_pretend);
        let prepare = || {
            self.recount(census)?;
            if !is_pretend {
                // A crash must not bring back a manifest whose texts are gone.
                disk::sync_folder(&manifests).cannot("sync", &manifests)?;
            }
            Ok(self.needed(census))
        };
        self.in_turns("Deleting texts", &suspects, bin, prepare, |needed, (path, blob), bin| {
            if blob.is_some_and(|id| needed.contains(&id)) {
                return Ok(());
            }
            bin.texts += usize::from(blob.is_some());
            bin.discard(path)
        })?;
        self.ground.store.rest();
        Ok(())
    }
}

pub(super) fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT_PREFIX))
}
