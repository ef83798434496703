//! What every manifest and document in a store names.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use debrief_model::binding::BoundSide;
use debrief_model::checkpoint::FilePath;
use debrief_model::digest::{ContentId, Key, PURGED};
use debrief_model::document::Document;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Manifest, Record, Subject};
use debrief_model::path::RelPath;
use debrief_model::trace::layout;
use debrief_model::turn::{Timeline, Turn};
use debrief_proto::upkeep::VanishedTrace;
use debrief_repo::store::Envelope;
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::Stamp;
use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::{Maintenance, count};

#[derive(Default)]
pub(super) struct Inventory {
    pub(super) summaries: BTreeMap<Key, ManifestSummary>,
    pub(super) unreadable: BTreeMap<Key, Error>,
    pub(super) documents: BTreeMap<PathBuf, DocumentSummary>,
    pub(super) unreadable_documents: BTreeMap<PathBuf, Error>,
}

/// What one document keeps alive.
pub(super) struct DocumentSummary {
    pub(super) kind: &'static str,
    pub(super) stamp: Stamp,
    pub(super) texts: Vec<(FilePath, ContentId)>,
    /// As in [`ManifestSummary`].
    pub(super) is_expired: bool,
}

impl DocumentSummary {
    pub(super) fn is_of_review(&self) -> bool {
        ![Turn::KIND, Timeline::KIND].contains(&self.kind)
    }
}

/// What one manifest keeps alive.
pub(super) struct ManifestSummary {
    pub(super) stamp: Option<Stamp>,
    pub(super) record_count: usize,
    pub(super) subject: Option<Subject>,
    pub(super) version: Option<Key>,
    pub(super) gone: Option<Timestamp>,
    /// The last copy of the trace, and of the files beside it.
    pub(super) files: BTreeMap<String, ContentId>,
    /// The texts of its steps and comments, each with the time since which none has shown it.
    pub(super) texts: HashMap<ContentId, Option<Timestamp>>,
    /// The texts that its steps show now.
    pub(super) shown: HashSet<ContentId>,
    /// Every text that it has ever named, with the path that it was named for.
    pub(super) by_path: HashSet<(RelPath, ContentId)>,
    /// Set by gc. A manifest that changes is read again, which clears this.
    pub(super) is_expired: bool,
}

impl Maintenance<'_> {
    pub(super) fn inventory(&self) -> Result<Inventory> {
        self.folder().check_format()?;
        let mut inventory = Inventory::default();
        self.read_changes(&mut inventory, |done, total| {
            self.call.advance("Reading the store", done, total)
        })?;
        Ok(inventory)
    }

    /// Brings a census up to date, and fails unless it is whole. Under the lock it stays so.
    pub(super) fn refresh(&self, inventory: &mut Inventory) -> Result<()> {
        self.read_changes(inventory, |_, _| Ok(()))?;
        inventory.check_whole()
    }

    /// The texts that a manifest or a document names, or a capture that is still only in memory.
    pub(super) fn needed(&self, inventory: &Inventory) -> HashSet<ContentId> {
        let mut needed = HashSet::new();
        for summary in inventory.summaries.values().filter(|summary| !summary.is_expired) {
            needed.extend(summary.texts.keys().chain(summary.files.values()));
        }
        let documents = inventory.documents.values().filter(|document| !document.is_expired);
        needed.extend(documents.flat_map(|document| &document.texts).map(|(_, id)| id));
        for (_, record) in self.context.store.waiting() {
            needed.extend(record.blobs());
        }
        needed
    }

    fn read_changes(
        &self,
        inventory: &mut Inventory,
        progress: impl Fn(usize, usize) -> Result<()>,
    ) -> Result<()> {
        let folder = self.folder();
        let names = folder.manifest_names().cannot("read the store at", &folder.path)?;
        let Inventory { summaries: mut known, documents, .. } = std::mem::take(inventory);
        for (done, name) in names.iter().enumerate() {
            progress(done, names.len())?;
            let path = folder.manifest_path(*name);
            let stamp = Stamp::at(&path);
            let current = known.remove(name).filter(|summary| summary.stamp == stamp);
            match current.map_or_else(
                || Ok(ManifestSummary::of(&self.context.store.records(*name)?, stamp)),
                Ok,
            ) {
                Ok(summary) => drop(inventory.summaries.insert(*name, summary)),
                Err(error) => drop(inventory.unreadable.insert(*name, error)),
            }
        }
        self.read_documents(inventory, documents)
    }

    fn read_documents(
        &self,
        inventory: &mut Inventory,
        mut known: BTreeMap<PathBuf, DocumentSummary>,
    ) -> Result<()> {
        for (kind, path, stamp) in self.folder().documents()? {
            let read = || {
                let texts = Envelope::<IgnoredAny>::read(&path)?.map(|envelope| envelope.texts);
                let texts = texts.map(|all| all.into_iter().filter(|it| it.1 != PURGED).collect());
                Ok(texts.map(|texts| DocumentSummary { kind, stamp, texts, is_expired: false }))
            };
            match known
                .remove(&path)
                .filter(|it| it.stamp == stamp)
                .map_or_else(read, |it| Ok(Some(it)))
            {
                Ok(summary) => inventory.documents.extend(summary.map(|summary| (path, summary))),
                Err(error) => drop(inventory.unreadable_documents.insert(path, error)),
            }
        }
        Ok(())
    }
}

impl Inventory {
    /// A manifest or document that cannot be read may name any text.
    pub(super) fn check_whole(&self) -> Result<()> {
        let files = match (self.unreadable.len(), self.unreadable_documents.len()) {
            (0, 0) => return Ok(()),
            (0, documents) => count(documents, "document"),
            (manifests, _) => count(manifests, "manifest"),
        };
        Err(Error::new(
            ErrorKind::Store,
            format!("{files} cannot be read, so there is no telling which texts are needed"),
        )
        .details(
            self.unreadable
                .values()
                .chain(self.unreadable_documents.values())
                .map(Error::to_string),
        )
        .hint("Run `debriefctl doctor --repair`, then try again."))
    }

    /// Each manifest that says which trace it is about.
    pub(super) fn traces(&self) -> impl Iterator<Item = (&Subject, &ManifestSummary)> {
        self.summaries.values().filter_map(|summary| Some((summary.subject.as_ref()?, summary)))
    }
}

impl ManifestSummary {
    fn of(records: &[Record], stamp: Option<Stamp>) -> Self {
        let manifest = Manifest::of(records);
        let departed = manifest.departed();
        let mut by_path = HashSet::new();
        for record in records {
            if let (Record::Files(files), Some(subject)) = (record, &manifest.subject) {
                by_path.extend(files.iter().map(|(name, id)| (subject.path.sibling(name), *id)));
            }
            for side in record.sides() {
                by_path.extend(side.texts().filter_map(|id| Some((side.path.clone()?, id))));
            }
        }
        let mut texts = HashMap::new();
        let bound = manifest.history.iter().flat_map(|binding| {
            let since = departed.get(&binding.key).copied();
            binding.sides().flat_map(BoundSide::texts).map(move |id| (id, since))
        });
        let noted = manifest.note_records().flat_map(|note| note.blobs());
        for (id, since) in bound.chain(noted.map(|id| (id, None))) {
            let known: &mut Option<Timestamp> = texts.entry(id).or_insert(since);
            *known = known.zip(since).map(|(known, since)| known.max(since));
        }
        let staying = manifest.bindings().filter(|binding| !departed.contains_key(&binding.key));
        let shown = staying.flat_map(|binding| binding.sides()).flat_map(BoundSide::text).collect();
        let Manifest { subject, version, gone, files, .. } = manifest;
        let record_count = records.len();
        Self {
            stamp,
            record_count,
            subject,
            version,
            gone,
            files,
            texts,
            shown,
            by_path,
            is_expired: false,
        }
    }

    /// The stored copy of the trace itself.
    pub(super) fn copy(&self) -> Option<ContentId> {
        self.files.get(self.subject.as_ref()?.path.file_name()).copied()
    }
}

pub(super) fn describe_vanished(subject: &Subject, gone: Timestamp) -> VanishedTrace {
    VanishedTrace {
        name: layout::name(&subject.path),
        path: subject.path.to_string(),
        gone: gone.to_string(),
        worktree: Some(subject.scope.worktree.clone()).filter(|name| !name.is_empty()),
        folder: Some(subject.scope.workspace.clone()).filter(|name| !name.is_empty()),
    }
}

/// The files in one of the store's folders, each with the id that it is named by, if any.
pub(super) fn listing(folder: &Path) -> Result<Vec<(PathBuf, Option<ContentId>)>> {
    let entries = optional(fs::read_dir(folder)).cannot("read", folder)?.into_iter().flatten();
    let named = |entry: fs::DirEntry| {
        (entry.path(), entry.file_name().to_str().and_then(|name| name.parse().ok()))
    };
    entries.map(|entry| entry.map(named).cannot("read", folder)).collect()
}
