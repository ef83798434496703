//! Deleting what no trace, turn or review needs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::manifest::{self, Change, Record, Subject};
use debrief_model::path::RelPath;
use debrief_model::trace::layout;
use debrief_proto::upkeep::Collected;
use debrief_repo::bundle;
use debrief_repo::store::Lock;
use debrief_repo::trace_files::{self, read_beside};
use debrief_system::platform::{self, Stamp};
use jiff::{SignedDuration, Timestamp};

use super::Maintenance;
use super::delete::{Deleter, is_draft};
use super::inventory::{Inventory, ManifestSummary, describe_vanished, listing};
use crate::config::GC_KEEP_DAYS;

/// No lock covers a draft beside a trace, so one that is younger may be in use.
const DRAFT_GRACE: Duration = Duration::from_secs(60);
/// A manifest of no more records is not worth a rewrite and its sync.
const SHORT_MANIFEST: usize = 64;

impl Maintenance<'_> {
    pub(super) fn collect(&self, keep_days: Option<u32>, dry_run: bool) -> Result<Collected> {
        let keep_days = keep_days.map_or_else(|| self.daemon.config.number(&GC_KEEP_DAYS), Ok)?;
        let keep = SignedDuration::from_hours(24 * i64::from(keep_days));
        self.settle();
        let mut inventory = self.inventory()?;
        inventory.check_whole()?;
        let mut collected = Collected { keep_days, ..Collected::default() };
        for summary in inventory.summaries.values_mut() {
            self.mark_expired(summary, keep, dry_run, &mut collected);
        }
        // A trace that only seemed gone, because it was being renamed, now adopts its bindings.
        self.workspaces.iter().for_each(|workspace| workspace.rescan());

        let mut deleter = Deleter::new(dry_run);
        self.drop_manifests(&mut inventory, &mut deleter, &mut collected)?;
        collected.turns = self.drop_expired_documents(&mut inventory, &mut deleter)?;
        self.paused(|| self.tidy_bundles(&mut inventory, &mut deleter))?;
        self.drop_drafts(keep, &mut deleter)?;
        self.delete_unneeded_texts(&mut inventory, &mut deleter)?;
        self.compact_manifests(&inventory, keep, &mut deleter)?;
        (collected.texts, collected.freed_bytes) = (deleter.texts, deleter.bytes);
        collected.forgotten = self.daemon.workspaces.forget_absent(keep, dry_run);
        for traces in [&mut collected.dropped, &mut collected.kept] {
            traces.sort_by(|a, b| a.path.cmp(&b.path));
        }
        Ok(collected)
    }

    /// Takes out of a holding whatever has been gone for longer than `keep`.
    fn mark_expired(
        &self,
        summary: &mut ManifestSummary,
        keep: SignedDuration,
        dry_run: bool,
        collected: &mut Collected,
    ) {
        let Some(subject) = summary.subject.clone() else {
            return;
        };
        let now = Timestamp::now();
        let is_old = |time: Timestamp| now.duration_since(time) >= keep;
        let has_vanished = self.has_vanished(&subject);
        if summary.texts.values().any(|since| since.is_some_and(is_old))
            && (has_vanished || self.is_as_copied(&subject, summary))
        {
            summary.texts.retain(|_, since| !since.is_some_and(is_old));
        }
        if !has_vanished {
            return;
        }
        let was_noticed = summary.gone.is_some();
        let gone = *summary.gone.get_or_insert(now);
        summary.is_expired = is_old(gone);
        if !summary.is_expired {
            collected.kept.push(describe_vanished(&subject, gone));
            if !was_noticed && !dry_run {
                // On a full disk the count starts later, which is no reason to free nothing.
                let _ = self.context.store.append(&subject, Change::of([Record::Gone(now)]));
            }
        }
    }

    /// Where nobody watches, steps may have come back to a trace unseen.
    fn is_as_copied(&self, subject: &Subject, summary: &ManifestSummary) -> bool {
        let read = |root: PathBuf| read_beside(&root, &subject.path).ok()?;
        let found = self.root_of(&subject.scope).and_then(read);
        found.is_some_and(|found| Some(ContentId::of(&found.bytes)) == summary.copy())
    }

    fn drop_manifests(
        &self,
        inventory: &mut Inventory,
        deleter: &mut Deleter,
        collected: &mut Collected,
    ) -> Result<()> {
        let expired = |inventory: &Inventory| -> Vec<(Subject, Timestamp)> {
            let expired = inventory.traces().filter(|(_, summary)| summary.is_expired);
            expired.filter_map(|(subject, held)| Some((subject.clone(), held.gone?))).collect()
        };
        let (to_drop, mut still_needed) = (expired(inventory), Vec::new());
        let prepare = || {
            self.refresh(inventory)?;
            let waiting = self.context.store.waiting();
            let mut names: HashSet<_> =
                expired(inventory).iter().map(|(subject, _)| subject.name()).collect();
            names.retain(|name| waiting.iter().all(|(own, _)| own != name));
            Ok(names)
        };
        self.in_locked_batches(
            "Dropping traces",
            &to_drop,
            deleter,
            prepare,
            |names, (subject, gone), deleter, lock| {
                let name = subject.name();
                if !names.contains(&name) || !self.has_vanished(subject) {
                    still_needed.push(name);
                    return Ok(());
                }
                collected.dropped.push(describe_vanished(subject, *gone));
                deleter.discard_manifest(&self.context.store, lock, name)
            },
        )?;
        for name in still_needed {
            // It is read anew.
            inventory.summaries.remove(&name);
        }
        Ok(())
    }

    /// Rewrites the long manifests that would come out much shorter.
    fn compact_manifests(
        &self,
        inventory: &Inventory,
        keep: SignedDuration,
        deleter: &mut Deleter,
    ) -> Result<()> {
        let (store, now) = (&self.context.store, Timestamp::now());
        let long = inventory.traces().filter(|(_, it)| it.record_count > SHORT_MANIFEST);
        let long: Vec<_> = long.filter(|(_, summary)| !summary.is_expired).collect();
        let compact = |(): &(),
                       trace: &(&Subject, &ManifestSummary),
                       deleter: &mut Deleter,
                       lock: Option<&Lock>| {
            let ((subject, summary), name) = (*trace, trace.0.name());
            let stamp = Stamp::at(&self.folder().manifest_path(name));
            let Some(Stamp { size, .. }) = stamp.filter(|_| stamp == summary.stamp) else {
                return Ok(());
            };
            let is_settled = self.has_vanished(subject) || self.is_as_copied(subject, summary);
            let is_old = |time| is_settled && now.duration_since(time) >= keep;
            let records = manifest::compact(store.records(name)?, is_old);
            let length = records.iter().map(|record| record.to_line().len() as u64).sum::<u64>();
            if length > size / 4 * 3 {
                return Ok(());
            }
            deleter.bytes += size - length;
            lock.map_or(Ok(()), |lock| store.replace_manifest(lock, name, &records))
        };
        self.in_locked_batches("Compacting the store", &long, deleter, || Ok(()), compact)
    }

    /// Deletes what a killed daemon left beside traces. One may be all that is left of a version.
    fn drop_drafts(&self, keep: SignedDuration, deleter: &mut Deleter) -> Result<()> {
        let (root, mut folders) = (&self.context.root, vec![self.folder().draft_folder()]);
        trace_files::scan(root, &layout::debrief_folder(), &mut |folder| {
            folders.push(folder.to_owned())
        });
        let grace = keep.unsigned_abs().max(DRAFT_GRACE);
        for (file, _) in folders.iter().flat_map(|folder| listing(folder)).flatten() {
            let is_old = |stamp: Stamp| !platform::is_recent(stamp.changed, grace);
            if is_draft(&file) && Stamp::at(&file).is_some_and(is_old) {
                deleter.discard(&file)?;
            }
        }
        Ok(())
    }

    /// Takes out of the bundles what they have for dropped traces, and for steps that have left.
    fn tidy_bundles(&self, inventory: &mut Inventory, deleter: &mut Deleter) -> Result<()> {
        let Some(store) = self.folder().check_format()? else {
            return Ok(());
        };
        let roots = self.roots(inventory);
        self.refresh(inventory)?;
        for (root, scope) in roots {
            let is_kept = |trace: &RelPath| {
                let name = Subject { scope: scope.clone(), path: trace.clone() }.name();
                trace.unchecked(&root).exists()
                    || inventory.summaries.get(&name).is_some_and(|summary| !summary.is_expired)
            };
            for bundle in bundle::OwnBundle::all(&root, &store) {
                let dry_run = deleter.is_dry_run;
                bundle.tidy(&is_kept, &|_| true, dry_run, &mut |file| deleter.discard(file))?;
            }
        }
        Ok(())
    }
}
