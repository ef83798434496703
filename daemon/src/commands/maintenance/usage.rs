//! What a store takes, and the damage that shows without reading its texts.

use std::collections::{HashMap, HashSet};

use debrief_model::error::Result;
use debrief_model::warning::{Code, Warning};
use debrief_proto::daemon::DiskUsage;
use debrief_system::platform::Stamp;
use walkdir::WalkDir;

use super::inventory::listing;
use super::{Maintenance, count};

impl Maintenance<'_> {
    pub(in crate::commands) fn usage(&self) -> Result<(DiskUsage, Vec<Warning>)> {
        let (folder, inventory) = (self.folder(), self.inventory()?);
        let stored: HashSet<_> =
            listing(&folder.blobs.folder)?.into_iter().filter_map(|(_, id)| id).collect();
        let (mut sizes, mut plain_bytes) = (HashMap::new(), 0);
        for id in inventory.summaries.values().flat_map(|summary| summary.texts.keys()) {
            if stored.contains(id) {
                plain_bytes += *sizes.entry(id).or_insert_with(|| folder.blobs.plain_size(*id));
            }
        }
        let files = WalkDir::new(&folder.path).into_iter().flatten();
        let files = files.filter_map(|entry| entry.metadata().ok()).filter(|it| it.is_file());
        let stored_bytes = files.map(|file| file.len()).sum();

        let damaged = self.context.store.damaged();
        let shown = inventory.summaries.values().filter(|summary| summary.gone.is_none());
        let shown = shown.flat_map(|summary| &summary.shown);
        let named = inventory.documents.values().flat_map(|it| &it.texts).map(|(_, id)| id);
        let shown: HashSet<_> = shown.chain(named).collect();
        let lost = shown.into_iter().filter(|id| !stored.contains(id) || damaged.contains(id));
        let faults = [
            (Code::ManifestDamaged, inventory.unreadable.len(), "manifest"),
            (Code::Unreadable, inventory.unreadable_documents.len(), "stored document"),
            (Code::SnapshotDamaged, lost.count(), "snapshot"),
        ];
        let warnings =
            faults.into_iter().filter(|fault| fault.1 > 0).map(|(code, number, noun)| {
                let what = count(number, noun);
                Warning::new(code, format!("{what} cannot be read. Run `debriefctl doctor`."))
            });
        let turns = self.turn_sizes(&inventory);
        let (turns, turn_bytes) = (turns.len(), turns.last().map_or(0, |(_, total)| *total));
        let reviews = inventory.documents.values().filter(|it| it.is_of_review());
        let reviewed = reviews.clone().flat_map(|it| &it.texts).map(|(_, id)| id);
        let reviewed: HashSet<_> = reviewed.filter(|id| !sizes.contains_key(id)).collect();
        let stamps = reviewed.into_iter().filter_map(|id| Stamp::at(&folder.blobs.path(*id)));
        let review_bytes = stamps.chain(reviews.map(|it| it.stamp)).map(|it| it.size).sum();
        let usage = DiskUsage {
            stored_bytes,
            plain_bytes,
            texts: sizes.len(),
            turns,
            turn_bytes,
            review_bytes,
        };
        Ok((usage, warnings.collect()))
    }
}
