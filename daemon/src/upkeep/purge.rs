//! Deleting every stored copy of a file that should never have been captured.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use debrief_proto::Warning;
use debrief_proto::resolve::Confidence;
use debrief_proto::upkeep::Purged;
use serde::Deserialize;
use serde_json::Value;

use super::Upkeep;
use super::bin::Bin;
use super::census::{Census, texts_of};
use crate::bind::{Held, Side};
use crate::config::CAPTURE_EXCLUDE;
use crate::digest::ContentId;
use crate::error::{Failed, Result};
use crate::path::RelPath;
use crate::store::{Record, Scope, Subject};
use crate::text::Flaw;
use crate::{bundle, disk, source};

impl Upkeep<'_> {
    pub(crate) fn purge(&self, path: &RelPath, exclude: bool, dry_run: bool) -> Result<Purged> {
        let is_excluded = || self.daemon.config.excluded().is_match(path.as_str());
        if exclude && !dry_run && !is_excluded() {
            self.exclude(path)?;
        }
        self.settle();
        self.ground.store.flush()?;
        let mut census = self.census()?;
        let mut purged = Purged {
            path: path.to_string(),
            excluded: exclude || is_excluded(),
            ..Purged::default()
        };
        let mut bin = Bin::new(dry_run);
        let changed = self.paused(|| {
            self.recount(&mut census)?;
            let changed = self.strike(path, &census, &mut bin, &mut purged)?;
            if !dry_run {
                self.clear_bundles(&mut census, &mut bin)?;
            }
            Ok(changed)
        })?;
        if !dry_run {
            // All that nothing names goes, since a purge or capture that was cut short may have left it.
            self.sweep(&mut census, &mut bin)?;
            for part in self.folder().parts().filter(|part| part.exists()) {
                disk::sync_folder(&part).cannot("sync", &part)?;
            }
            changed.iter().for_each(|subject| self.reconsider(subject));
        }
        purged.traces = changed.iter().map(|subject| subject.path.to_string()).collect();
        purged.traces.sort();
        purged.traces.dedup();
        purged.warnings = self.remains(path, dry_run);
        Ok(purged)
    }

    fn exclude(&self, path: &RelPath) -> Result<()> {
        let config = &self.daemon.config;
        let mut patterns = config.value(&CAPTURE_EXCLUDE)?.as_array().cloned().unwrap_or_default();
        patterns.push(format!("/{}", globset::escape(path.as_str())).into());
        config.set("capture.exclude", patterns.into()).map(drop)
    }

    /// Takes the file's texts out of every manifest, whatever name they have there.
    fn strike(
        &self,
        path: &RelPath,
        census: &Census,
        bin: &mut Bin,
        purged: &mut Purged,
    ) -> Result<Vec<Subject>> {
        let (mut banned, mut changed, mut twins) = (HashSet::new(), Vec::new(), BTreeSet::new());
        for (done, (subject, _)) in census.traces().enumerate() {
            self.progress("Looking for copies", done, census.holdings.len());
            let is_meant = self.matcher(path, &subject.scope);
            for mut record in self.records(subject.name())? {
                if let Record::Files(files) = &record {
                    let meant = files.iter().filter(|file| is_meant(&subject.path.sibling(file.0)));
                    banned.extend(meant.map(|(_, id)| *id));
                }
                each_side(&mut record, &mut |side| {
                    if side.path.as_ref().is_some_and(&is_meant) {
                        banned.extend(texts_of(side));
                    }
                });
            }
        }
        // Every file that a diff adds or deletes has this on its other side.
        banned.remove(&ContentId::of(b""));
        purged.texts = banned.len();
        let holders = census.traces().filter(|(_, holding)| {
            holding.texts.keys().chain(holding.files.values()).any(|id| banned.contains(id))
        });
        let holders: Vec<_> = holders.map(|(subject, _)| subject).collect();
        let rewrite = |(): &(), subject: &&Subject, bin: &mut Bin| {
            let is_meant = self.matcher(path, &subject.scope);
            let mut records = self.records(subject.name())?;
            for record in &mut records {
                if let Record::Files(files) = record {
                    files.retain(|_, id| !banned.contains(id));
                }
                each_side(record, &mut |side| {
                    side.other.take_if(|other| banned.contains(other));
                    if side.text().is_ok_and(|id| banned.contains(&id)) {
                        twins.extend(side.path.clone().filter(|own| !is_meant(own)));
                        // With nothing awaited, no later fetch has the step bound again.
                        (side.held, side.awaits) = (Held::Nothing { flaw: Flaw::Purged }, None);
                        side.confidence = Confidence::Missing;
                    }
                });
            }
            changed.push(Subject::clone(subject));
            if bin.is_pretend { Ok(()) } else { self.replace(subject.name(), &records) }
        };
        self.in_turns("Rewriting manifests", &holders, bin, || Ok(()), rewrite)?;
        purged.twins = twins.iter().map(RelPath::to_string).collect();
        Ok(changed)
    }

    /// Tells whether a path in `scope` is `target` in this workspace, is inside it, or links to it.
    fn matcher(&self, target: &RelPath, scope: &Scope) -> impl Fn(&RelPath) -> bool + use<> {
        let target = format!("{}{target}", self.ground.scope.workspace);
        let (root, prefix) = (self.root_of(scope), scope.workspace.clone());
        move |path| {
            let linked = |root: &Path| RelPath::below(root, &source::locate(root, path).ok()?);
            [Some(path.clone()), root.as_deref().and_then(linked)].iter().flatten().any(|path| {
                RelPath::parse(&format!("{prefix}{path}")).is_some_and(|it| it.is_within(&target))
            })
        }
    }

    fn clear_bundles(&self, census: &mut Census, bin: &mut Bin) -> Result<()> {
        let Some(store) = self.folder().check_format()? else {
            return Ok(());
        };
        self.recount(census)?;
        let needed = self.needed(census);
        for root in self.roots(census).keys() {
            for bundle in bundle::Own::all(root, &store) {
                let is_needed = |id| needed.contains(&id);
                bundle.tidy(&|_| true, &is_needed, false, &mut |file| bin.discard(file))?;
            }
        }
        Ok(())
    }

    /// The copies that are someone else's to delete.
    fn remains(&self, path: &RelPath, dry_run: bool) -> Vec<Warning> {
        let in_git = self.ground.git().is_some_and(|git| {
            git.tracks(path) || git.head().is_some_and(|head| git.entry(head, path).is_ok())
        });
        let in_git = in_git.then(|| {
            Warning::new("in-git", format!("{path} is in git, which Debrief does not change."))
        });
        let copies = bundle::copies_of(&self.ground.root, path, dry_run);
        let copies = copies.into_iter().map(|copy| {
            Warning::new("foreign-copy", format!("{copy} is not Debrief's to delete."))
        });
        in_git.into_iter().chain(copies).collect()
    }
}

/// Visits the sides in a binding, or anywhere in a note.
fn each_side(record: &mut Record, visit: &mut dyn FnMut(&mut Side)) {
    match record {
        Record::Bind(binding) | Record::Rebind(binding) => {
            let binding = Arc::make_mut(binding);
            binding.left.iter_mut().chain([&mut binding.shown]).for_each(visit);
        }
        Record::Note { value, .. } => each_noted_side(value, visit),
        _ => {}
    }
}

fn each_noted_side(value: &mut Value, visit: &mut dyn FnMut(&mut Side)) {
    if let Ok(mut side) = Side::deserialize(&*value) {
        visit(&mut side);
        *value = serde_json::to_value(side).expect("a side has only string keys");
        return;
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_noted_side(item, visit)),
        Value::Object(fields) => fields.values_mut().for_each(|item| each_noted_side(item, visit)),
        _ => {}
    }
}
