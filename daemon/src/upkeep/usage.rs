//! What a store takes, and the damage that shows without reading its texts.

use std::collections::{HashMap, HashSet};

use debrief_proto::Warning;
use debrief_proto::daemon::DiskUsage;
use walkdir::WalkDir;

use super::census::listing;
use super::{Upkeep, count};
use crate::error::Result;

impl Upkeep<'_> {
    pub(crate) fn usage(&self) -> Result<(DiskUsage, Vec<Warning>)> {
        let (folder, census) = (self.folder(), self.census()?);
        let stored: HashSet<_> =
            listing(&folder.blobs.folder)?.into_iter().filter_map(|(_, id)| id).collect();
        let (mut sizes, mut plain_bytes) = (HashMap::new(), 0);
        for id in census.holdings.values().flat_map(|holding| holding.texts.keys()) {
            if stored.contains(id) {
                plain_bytes += *sizes.entry(id).or_insert_with(|| folder.blobs.plain_size(*id));
            }
        }
        let files = WalkDir::new(&folder.path).into_iter().flatten();
        let files = files.filter_map(|entry| entry.metadata().ok()).filter(|it| it.is_file());
        let stored_bytes = files.map(|file| file.len()).sum();

        let damaged = self.ground.store.damaged();
        let shown = census.holdings.values().filter(|holding| holding.gone.is_none());
        let shown: HashSet<_> = shown.flat_map(|holding| &holding.shown).collect();
        let lost = shown.into_iter().filter(|id| !stored.contains(id) || damaged.contains(id));
        let faults = [
            ("manifest-damaged", census.unreadable.len(), "manifest"),
            ("snapshot-damaged", lost.count(), "snapshot"),
        ];
        let warnings =
            faults.into_iter().filter(|fault| fault.1 > 0).map(|(code, number, noun)| {
                let what = count(number, noun);
                Warning::new(code, format!("{what} cannot be read. Run `debriefctl doctor`."))
            });
        Ok((DiskUsage { stored_bytes, plain_bytes, texts: sizes.len() }, warnings.collect()))
    }
}
