//! Deleting what no trace needs.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use debrief_proto::upkeep::Collected;
use jiff::{SignedDuration, Timestamp};

use super::Upkeep;
use super::bin::{Bin, is_draft};
use super::census::{Census, Holding, describe_vanished, listing};
use crate::bundle;
use crate::config::GC_KEEP_DAYS;
use crate::digest::ContentId;
use crate::error::Result;
use crate::path::RelPath;
use crate::platform::{self, Stamp};
use crate::store::{Change, Record, Subject};
use crate::trace::companions::read_beside;
use crate::trace::layout;

/// No lock covers a draft beside a trace, so one that is younger may be in use.
const DRAFT_GRACE: Duration = Duration::from_secs(60);

impl Upkeep<'_> {
    pub(crate) fn collect(&self, keep_days: Option<u32>, dry_run: bool) -> Result<Collected> {
        let keep_days = keep_days.map_or_else(|| self.usual_keep_days(), Ok)?;
        let keep = SignedDuration::from_hours(24 * i64::from(keep_days));
        self.settle();
        let mut census = self.census()?;
        census.check_whole()?;
        let mut collected = Collected { keep_days, ..Collected::default() };
        for holding in census.holdings.values_mut() {
            self.judge(holding, keep, dry_run, &mut collected);
        }
        // A trace that only seemed gone, because it was being renamed, now adopts its bindings.
        self.sharers.iter().for_each(|workspace| workspace.look());

        let mut bin = Bin::new(dry_run);
        self.drop_manifests(&mut census, &mut bin, &mut collected)?;
        self.paused(|| self.tidy_bundles(&mut census, &mut bin))?;
        self.drop_drafts(keep, &mut bin)?;
        self.sweep(&mut census, &mut bin)?;
        (collected.texts, collected.freed_bytes) = (bin.texts, bin.bytes);
        collected.forgotten = self.daemon.workspaces.forget_absent(keep, dry_run);
        for traces in [&mut collected.dropped, &mut collected.kept] {
            traces.sort_by(|a, b| a.path.cmp(&b.path));
        }
        Ok(collected)
    }

    fn usual_keep_days(&self) -> Result<u32> {
        let days = self.daemon.config.value(&GC_KEEP_DAYS)?.as_u64();
        Ok(days.and_then(|days| days.try_into().ok()).unwrap_or(u32::MAX))
    }

    /// Takes out of a holding whatever has been gone for longer than `keep`.
    fn judge(
        &self,
        holding: &mut Holding,
        keep: SignedDuration,
        dry_run: bool,
        collected: &mut Collected,
    ) {
        let Some(subject) = holding.subject.clone() else {
            return;
        };
        let now = Timestamp::now();
        let is_old = |time: Timestamp| now.duration_since(time) >= keep;
        let has_vanished = self.has_vanished(&subject);
        if holding.texts.values().any(|since| since.is_some_and(is_old))
            && (has_vanished || self.is_as_copied(&subject, holding))
        {
            holding.texts.retain(|_, since| !since.is_some_and(is_old));
        }
        if !has_vanished {
            return;
        }
        let was_noticed = holding.gone.is_some();
        let gone = *holding.gone.get_or_insert(now);
        holding.is_expired = is_old(gone);
        if !holding.is_expired {
            collected.kept.push(describe_vanished(&subject, gone));
            if !was_noticed && !dry_run {
                // On a full disk the count starts later, which is no reason to free nothing.
                let store = &self.ground.store;
                let _ = store.manifest(subject.name(), None).and_then(|manifest| {
                    store.commit(&subject, &manifest, Change::of(Record::Gone(now)))
                });
            }
        }
    }

    /// Where nobody watches, steps may have come back to a trace unseen.
    fn is_as_copied(&self, subject: &Subject, holding: &Holding) -> bool {
        let read = |root: PathBuf| read_beside(&root, &subject.path).ok()?;
        let found = self.root_of(&subject.scope).and_then(read);
        found.is_some_and(|found| Some(ContentId::of(&found.bytes)) == holding.copy())
    }

    fn drop_manifests(
        &self,
        census: &mut Census,
        bin: &mut Bin,
        collected: &mut Collected,
    ) -> Result<()> {
        let expired = |census: &Census| -> Vec<(Subject, Timestamp)> {
            let expired = census.traces().filter(|(_, holding)| holding.is_expired);
            expired.filter_map(|(subject, held)| Some((subject.clone(), held.gone?))).collect()
        };
        let (doomed, mut reprieved) = (expired(census), Vec::new());
        let prepare = || {
            self.recount(census)?;
            let waiting = self.ground.store.waiting();
            let mut names: HashSet<_> =
                expired(census).iter().map(|(subject, _)| subject.name()).collect();
            names.retain(|name| waiting.iter().all(|(own, _)| own != name));
            Ok(names)
        };
        self.in_turns("Dropping traces", &doomed, bin, prepare, |names, (subject, gone), bin| {
            let name = subject.name();
            if !names.contains(&name) || !self.has_vanished(subject) {
                reprieved.push(name);
                return Ok(());
            }
            collected.dropped.push(describe_vanished(subject, *gone));
            bin.discard(&self.folder().manifest_path(name))
        })?;
        for name in reprieved {
            // It is read anew.
            census.holdings.remove(&name);
        }
        Ok(())
    }

    /// Deletes what a killed daemon left beside traces. One may be all that is left of a version.
    fn drop_drafts(&self, keep: SignedDuration, bin: &mut Bin) -> Result<()> {
        let (root, mut folders) = (&self.ground.root, Vec::new());
        layout::scan(root, &layout::debrief_folder(), &mut |folder| {
            folders.push(folder.to_owned())
        });
        let grace = keep.unsigned_abs().max(DRAFT_GRACE);
        for (file, _) in folders.iter().flat_map(|folder| listing(folder)).flatten() {
            let is_old = |stamp: Stamp| !platform::is_recent(stamp.changed, grace);
            if is_draft(&file) && Stamp::at(&file).is_some_and(is_old) {
                bin.discard(&file)?;
            }
        }
        Ok(())
    }

    /// Takes out of the bundles what they have for dropped traces, and for steps that have left.
    fn tidy_bundles(&self, census: &mut Census, bin: &mut Bin) -> Result<()> {
        let Some(store) = self.folder().check_format()? else {
            return Ok(());
        };
        let roots = self.roots(census);
        self.recount(census)?;
        for (root, scope) in roots {
            let is_kept = |trace: &RelPath| {
                let name = Subject { scope: scope.clone(), path: trace.clone() }.name();
                trace.unchecked(&root).exists()
                    || census.holdings.get(&name).is_some_and(|holding| !holding.is_expired)
            };
            for bundle in bundle::Own::all(&root, &store) {
                let dry_run = bin.is_pretend;
                bundle.tidy(&is_kept, &|_| true, dry_run, &mut |file| bin.discard(file))?;
            }
        }
        Ok(())
    }
}
