//! Deleting every stored copy of a file that should never have been captured.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use debrief_model::checkpoint::FilePath;
use debrief_model::digest::ContentId;
use debrief_model::document::Document;
use debrief_model::error::Result;
use debrief_model::manifest::{Record, Scope, Subject};
use debrief_model::path::RelPath;
use debrief_model::trace::{Event, layout};
use debrief_model::turn::Turn;
use debrief_model::warning::{Code, Warning};
use debrief_proto::upkeep::Purged;
use debrief_repo::store::Lock;
use debrief_repo::{bundle, source};
use debrief_system::disk;
use debrief_system::failure::Failed;

use super::Maintenance;
use super::delete::Deleter;
use super::inventory::Inventory;
use crate::commands::hints::trace_word;
use crate::config::CAPTURE_EXCLUDE;
use crate::wire::ToWire;

impl Maintenance<'_> {
    pub(super) fn purge(&self, path: &RelPath, exclude: bool, dry_run: bool) -> Result<Purged> {
        let is_excluded = || self.daemon.config.excluded().is_match(path.as_str());
        if exclude && !dry_run && !is_excluded() {
            self.exclude(path)?;
        }
        self.settle();
        self.context.store.flush()?;
        let mut inventory = self.inventory()?;
        let mut purged = Purged {
            path: path.to_string(),
            excluded: exclude || is_excluded(),
            ..Purged::default()
        };
        let mut deleter = Deleter::new(dry_run);
        let changed = self.paused(|| {
            self.refresh(&mut inventory)?;
            let ids = self.texts_of(path, &inventory);
            let mut twins = self.remove_from_documents(path, &ids, &inventory, &mut deleter)?;
            let changed =
                self.remove_from_manifests(path, &ids, &inventory, &mut deleter, &mut twins)?;
            (purged.texts, purged.twins) = (ids.len(), twins.into_iter().collect());
            let turns = inventory.documents.values().filter(|it| it.kind == Turn::KIND);
            purged.turns =
                turns.filter(|it| it.texts.iter().any(|(_, id)| ids.contains(id))).count();
            if !dry_run {
                self.clear_bundles(&mut inventory, &mut deleter)?;
            }
            Ok(changed)
        })?;
        if !dry_run {
            // All that nothing names goes, since a purge or capture that was cut short may have left it.
            self.delete_unneeded_texts(&mut inventory, &mut deleter)?;
            for part in self.folder().parts().filter(|part| part.exists()) {
                disk::sync_folder(&part).cannot("sync", &part)?;
            }
            changed.iter().for_each(|subject| self.invalidate(subject));
            // This takes the file's hashes out of this machine's own fingerprints.
            self.settle();
        }
        purged.traces = changed.iter().map(|subject| subject.path.to_string()).collect();
        purged.traces.sort();
        purged.traces.dedup();
        purged.warnings = self.other_copies(path, dry_run).to_wire();
        Ok(purged)
    }

    fn exclude(&self, path: &RelPath) -> Result<()> {
        let config = &self.daemon.config;
        let mut patterns = config.value(&CAPTURE_EXCLUDE)?.as_array().cloned().unwrap_or_default();
        patterns.push(format!("/{}", globset::escape(path.as_str())).into());
        config.set("capture.exclude", patterns.into()).map(drop)
    }

    /// Every stored version of the file.
    fn texts_of(&self, path: &RelPath, inventory: &Inventory) -> HashSet<ContentId> {
        let mut ids = HashSet::new();
        for (done, (subject, summary)) in inventory.traces().enumerate() {
            (self.call.progress)(
                "Looking for copies",
                done as u64,
                inventory.summaries.len() as u64,
            );
            let is_meant = self.matcher(path, &subject.scope);
            ids.extend(summary.by_path.iter().filter(|(own, _)| is_meant(own)).map(|(_, id)| *id));
        }
        let (target, named) =
            (self.full_name(path), inventory.documents.values().flat_map(|it| &it.texts));
        ids.extend(named.filter(|(own, _)| own.is_within(&target)).map(|(_, id)| *id));
        // Every file that a diff adds or deletes has this on its other side.
        ids.remove(&ContentId::of(b""));
        ids
    }

    fn full_name(&self, path: &RelPath) -> FilePath {
        let location = self.context.repository.as_ref().map(|repository| &repository.location);
        FilePath::new(location.map_or(path.to_string(), |location| location.full(path)))
    }

    /// Takes these texts out of every turn, checkpoint, mark and thread. Gives their other names.
    fn remove_from_documents(
        &self,
        path: &RelPath,
        ids: &HashSet<ContentId>,
        inventory: &Inventory,
        deleter: &mut Deleter,
    ) -> Result<BTreeSet<String>> {
        let (target, mut twins, mut holders) = (self.full_name(path), BTreeSet::new(), Vec::new());
        for (file, document) in &inventory.documents {
            let held: Vec<_> = document.texts.iter().filter(|(_, id)| ids.contains(id)).collect();
            twins.extend(
                held.iter().filter(|it| !it.0.is_within(&target)).map(|it| it.0.to_string()),
            );
            if !held.is_empty() {
                holders.push((file, held.iter().map(|(_, id)| *id).collect::<Vec<_>>()));
            }
        }
        self.in_locked_batches(
            "Rewriting turns",
            &holders,
            deleter,
            || Ok(()),
            |(), (file, ids), _, lock| {
                lock.map_or(Ok(()), |lock| self.folder().purge_document(lock, file, ids))
            },
        )?;
        Ok(twins)
    }

    /// Takes these texts out of every manifest, and adds their other names to `twins`.
    fn remove_from_manifests(
        &self,
        path: &RelPath,
        purged_ids: &HashSet<ContentId>,
        inventory: &Inventory,
        deleter: &mut Deleter,
        twins: &mut BTreeSet<String>,
    ) -> Result<Vec<Subject>> {
        let mut changed = Vec::new();
        let holders = inventory.traces().filter(|(_, summary)| {
            summary.texts.keys().chain(summary.files.values()).any(|id| purged_ids.contains(id))
        });
        let holders: Vec<_> = holders.map(|(subject, _)| subject).collect();
        let rewrite = |(): &(), subject: &&Subject, _: &mut Deleter, lock: Option<&Lock>| {
            let is_meant = self.matcher(path, &subject.scope);
            let mut records = self.context.store.records(subject.name())?;
            // Earlier copies of these may have the file's lines or hashes.
            let derived =
                [layout::pin_file(&subject.path), layout::fingerprint_file(&subject.path)];
            for record in &mut records {
                if let Record::Files(files) = record {
                    files.retain(|name, id| {
                        !purged_ids.contains(id)
                            && derived.iter().all(|file| file.file_name() != name)
                    });
                }
                for side in record.sides_mut() {
                    if side.purge(purged_ids) {
                        twins.extend(
                            side.path.iter().filter(|own| !is_meant(own)).map(RelPath::to_string),
                        );
                    }
                }
            }
            changed.push(Subject::clone(subject));
            lock.map_or(Ok(()), |lock| {
                self.context.store.replace_manifest(lock, subject.name(), &records)
            })
        };
        self.in_locked_batches("Rewriting manifests", &holders, deleter, || Ok(()), rewrite)?;
        Ok(changed)
    }

    /// Tells whether a path in `scope` is `target` in this workspace, is inside it, or links to it.
    fn matcher(&self, target: &RelPath, scope: &Scope) -> impl Fn(&RelPath) -> bool + use<> {
        let target = format!("{}{target}", self.context.scope.workspace);
        let (root, prefix) = (self.root_of(scope), scope.workspace.clone());
        move |path| {
            let linked = |root: &Path| RelPath::below(root, &source::locate(root, path).ok()?);
            [Some(path.clone()), root.as_deref().and_then(linked)].iter().flatten().any(|path| {
                RelPath::parse(&format!("{prefix}{path}")).is_some_and(|it| it.is_within(&target))
            })
        }
    }

    fn clear_bundles(&self, inventory: &mut Inventory, deleter: &mut Deleter) -> Result<()> {
        let Some(store) = self.folder().check_format()? else {
            return Ok(());
        };
        self.refresh(inventory)?;
        let needed = self.needed(inventory);
        for root in self.roots(inventory).keys() {
            for bundle in bundle::OwnBundle::all(root, &store) {
                let is_needed = |id| needed.contains(&id);
                bundle.tidy(&|_| true, &is_needed, false, &mut |file| deleter.discard(file))?;
            }
        }
        Ok(())
    }

    /// The copies that are someone else's to delete.
    fn other_copies(&self, path: &RelPath, dry_run: bool) -> Vec<Warning> {
        let in_git = self.context.git().is_some_and(|git| {
            git.tracks(path) || git.head().is_some_and(|head| git.entry(head, path).is_ok())
        });
        let in_git = in_git.then(|| {
            Warning::new(Code::InGit, format!("{path} is in git, which Debrief does not change."))
        });
        let copies = bundle::copies_of(&self.context.root, path, dry_run);
        let copies = copies.into_iter().map(|copy| {
            Warning::new(Code::ForeignCopy, format!("{copy} is not Debrief's to delete."))
        });
        in_git.into_iter().chain(copies).chain(self.beside_traces(path, dry_run)).collect()
    }

    /// The pin files and fingerprint files that have lines or hashes of the file.
    fn beside_traces(&self, path: &RelPath, dry_run: bool) -> Vec<Warning> {
        let own =
            self.workspaces.iter().filter(|other| other.context().scope == self.context.scope);
        let views =
            own.flat_map(|it| it.traces().into_iter().filter_map(|trace| it.view(&trace).ok()));
        let (is_meant, mut warnings) = (self.matcher(path, &self.context.scope), Vec::new());
        for view in views {
            let names_it = |event: &&Arc<Event>| {
                let followed = view.pin_entry(event).and_then(|entry| entry.shown.path.as_ref());
                event.references().filter_map(|it| it.path.as_ref()).chain(followed).any(&is_meant)
            };
            let steps: Vec<_> = view.file.code_steps().filter(names_it).collect();
            let entries: Vec<_> = steps.iter().filter_map(|event| view.pin_entry(event)).collect();
            if !entries.is_empty() {
                let held = if entries.iter().any(|entry| entry.has_excerpt()) {
                    "lines"
                } else {
                    "hashes"
                };
                let message = format!(
                    "{} holds {held} of {path}, and so does the store's copy of it. Run `debriefctl unpin {}`, and purge again.",
                    layout::pin_file(&view.path),
                    trace_word(&view)
                );
                warnings.push(Warning::new(Code::InPinFile, message));
            }
            let would_go =
                |event| dry_run && view.binding(event).is_some_and(|it| it.local.is_some());
            if steps
                .iter()
                .any(|event| view.companions.fingerprints.has(event.key) && !would_go(event))
            {
                let file = layout::fingerprint_file(&view.path);
                let message = format!(
                    "{file} holds hashes of lines of {path}, from which a short line can be guessed."
                );
                warnings.push(Warning::new(Code::InFingerprints, message));
            }
        }
        warnings
    }
}
