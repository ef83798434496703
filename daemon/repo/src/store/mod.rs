//! The store: blobs, an append-only manifest for each trace, and documents.
//!
//! Blobs are durable before a record names them. Writers hold the lock. What cannot be written is
//! kept in memory, in order, and is part of every answer until it can be.

mod blobs;
mod documents;
mod folder;
mod index;
mod manifest_file;
mod rewrite;

use std::collections::{HashSet, VecDeque};
use std::ops::Deref;
use std::sync::Arc;

use debrief_model::digest::{ContentId, Key};
use debrief_model::error::{Error, Result};
use debrief_model::manifest::{Change, Manifest, Record, Subject};
use debrief_model::text::Text;
use debrief_system::cache::Cache;
use debrief_system::failure::Failed;
use debrief_system::platform::Stamp;
use parking_lot::Mutex;

pub use documents::{Batch, Documents, Envelope};
pub use folder::{Folder, Lock};
use index::KeyIndex;
pub use rewrite::Salvage;

const TEXT_CACHE: usize = 8 << 20;

pub struct Store {
    pub folder: Folder,
    texts: Cache<ContentId, Arc<Text>>,
    /// Held while writing, so that changes reach the disk in order.
    writing: Mutex<()>,
    backlog: Mutex<Backlog>,
    /// The blobs that could not be read when they were last wanted.
    damaged: Mutex<HashSet<ContentId>>,
    /// The index, and the mark of the last write that it reflects.
    index: Mutex<Option<(KeyIndex, Vec<u8>)>>,
}

/// A manifest, and which state of its file it reflects.
#[derive(Clone)]
pub struct StoredManifest {
    pub manifest: Arc<Manifest>,
    /// `None` if there is no file.
    stamp: Option<Stamp>,
    /// Whether it also reflects records that are not on disk.
    is_ahead: bool,
}

impl Deref for StoredManifest {
    type Target = Manifest;

    fn deref(&self) -> &Manifest {
        &self.manifest
    }
}

#[derive(Default)]
struct Backlog {
    changes: VecDeque<Arc<(Subject, Change)>>,
    failure: Option<Error>,
}

impl Store {
    pub fn new(folder: Folder) -> Self {
        Self {
            folder,
            texts: Cache::new(TEXT_CACHE),
            writing: Mutex::default(),
            backlog: Mutex::default(),
            damaged: Mutex::default(),
            index: Mutex::default(),
        }
    }

    pub fn text(&self, id: ContentId) -> Result<Arc<Text>> {
        if let Some(text) = self.texts.get(&id) {
            return Ok(text);
        }
        let waiting =
            self.backlog.lock().changes.iter().find_map(|entry| entry.1.texts.0.get(&id).cloned());
        let text = match waiting {
            Some(text) => text,
            None => {
                let (blobs, path) = (&self.folder.blobs, self.folder.blobs.path(id));
                let bytes = blobs.get(id).inspect_err(|_| self.note_damage([id]));
                Text::new(String::from_utf8(bytes.cannot("read", &path)?).cannot("read", &path)?)
            }
        };
        self.texts.put(id, text.clone(), text.content().len());
        Ok(text)
    }

    /// A manifest that does not exist is empty. One that cannot be read is an error.
    pub fn manifest(&self, name: Key) -> Result<StoredManifest> {
        self.folder.check_format()?;
        let _writing = self.writing.lock();
        let (records, stamp) = manifest_file::read(&self.folder.manifest_path(name))?;
        let (mut manifest, mut is_ahead) = (Manifest::of(&records), false);
        let backlog = self.backlog.lock();
        for (subject, change) in backlog.changes.iter().map(Arc::as_ref) {
            if subject.name() == name {
                (manifest.subject, is_ahead) = (Some(subject.clone()), true);
                change.records.iter().for_each(|record| manifest.apply(record));
            }
        }
        Ok(StoredManifest { manifest: Arc::new(manifest), stamp, is_ahead })
    }

    /// The records that are in a manifest's file.
    pub fn records(&self, name: Key) -> Result<Vec<Record>> {
        Ok(manifest_file::read(&self.folder.manifest_path(name))?.0)
    }

    pub fn is_current(&self, name: Key, manifest: &StoredManifest) -> bool {
        !manifest.is_ahead && Stamp::at(&self.folder.manifest_path(name)) == manifest.stamp
    }

    /// Records a change to `base`, and gives the manifest with it.
    /// A failure to write is no error here: see [`Self::failure`].
    pub fn commit(
        &self,
        subject: &Subject,
        base: &StoredManifest,
        change: Change,
    ) -> Result<StoredManifest> {
        if change.records.is_empty() {
            return Ok(base.clone());
        }
        // The bundle will want them next.
        change
            .texts
            .0
            .iter()
            .for_each(|(id, text)| self.texts.put(*id, text.clone(), text.content().len()));
        let entry = Arc::new((subject.clone(), change));
        let written = {
            let _writing = self.writing.lock();
            // In this order, an index that is being built meanwhile gets the change one way or the other.
            self.backlog.lock().changes.push_back(entry.clone());
            if let Some((index, _)) = &mut *self.index.lock() {
                index.add_records(subject.name(), &entry.1.records);
            }
            self.write_backlog()
        };
        match written {
            Ok(Some((before, after))) if before == base.stamp && !base.is_ahead => {
                let mut manifest = Manifest::clone(base);
                manifest.subject = Some(subject.clone());
                entry.1.records.iter().for_each(|record| manifest.apply(record));
                Ok(StoredManifest {
                    manifest: Arc::new(manifest),
                    stamp: Some(after),
                    is_ahead: false,
                })
            }
            _ => self.manifest(subject.name()),
        }
    }

    /// Records a change to a manifest, whatever that holds now.
    pub fn append(&self, subject: &Subject, change: Change) -> Result<()> {
        self.commit(subject, &self.manifest(subject.name())?, change).map(drop)
    }

    /// Tries again to write whatever is only in memory.
    pub fn flush(&self) -> Result<()> {
        let _writing = self.writing.lock();
        self.write_backlog().map(drop)
    }

    /// Why some captures are only in memory.
    pub fn failure(&self) -> Option<Error> {
        self.backlog.lock().failure.clone()
    }

    /// The records that are only in memory, each with the name of its manifest.
    pub fn waiting(&self) -> Vec<(Key, Record)> {
        let backlog = self.backlog.lock();
        let named = backlog.changes.iter().map(|entry| (entry.0.name(), &entry.1.records));
        named.flat_map(|(name, all)| all.iter().map(move |record| (name, record.clone()))).collect()
    }

    pub fn note_damage(&self, ids: impl IntoIterator<Item = ContentId>) {
        self.damaged.lock().extend(ids);
    }

    /// The blobs that have been found unreadable, and still are.
    pub fn damaged(&self) -> HashSet<ContentId> {
        let mut damaged = self.damaged.lock();
        damaged.retain(|id| self.folder.blobs.get(*id).is_err());
        damaged.clone()
    }

    /// For each key, some of the manifests that hold it as a step's key or as their version.
    pub fn holders(&self, keys: impl Iterator<Item = Key>, most: usize) -> Vec<Vec<Key>> {
        let mut index = self.index.lock();
        let mark = self.folder.last_write();
        let current = index.take().filter(|(_, reflected)| *reflected == mark);
        let (index, _) = index.insert(current.unwrap_or_else(|| (self.build_index(), mark)));
        keys.map(|key| index.holders(key).take(most).collect()).collect()
    }

    /// Forgets what it can read again.
    pub fn release_caches(&self) {
        *self.index.lock() = None;
        self.texts.clear();
    }

    fn build_index(&self) -> KeyIndex {
        let mut index = KeyIndex::default();
        // The backlog first, since a change moves from there to its manifest.
        for entry in &self.backlog.lock().changes {
            index.add_records(entry.0.name(), &entry.1.records);
        }
        for name in self.folder.manifest_names().unwrap_or_default() {
            // A damaged manifest is reported to whoever asks for its own trace.
            if let Ok(records) = self.records(name) {
                index.add_manifest(name, &Manifest::of(&records));
            }
        }
        index
    }

    /// Gives the state of the last manifest that was written, before and after.
    fn write_backlog(&self) -> Result<Option<(Option<Stamp>, Stamp)>> {
        let mut last = None;
        loop {
            let Some(entry) = self.backlog.lock().changes.front().cloned() else {
                return Ok(last);
            };
            let written = self.write(&entry.0, &entry.1);
            let mut backlog = self.backlog.lock();
            if let (Err(error), None) = (&written, &backlog.failure) {
                tracing::error!(%error, "captures are only in memory");
            }
            backlog.failure = written.as_ref().err().cloned();
            last = Some(written?);
            backlog.changes.pop_front();
        }
    }

    /// Takes the lock for a write that the index reflects already, or that is to no manifest.
    fn lock(&self) -> Result<Lock> {
        let lock = self.folder.lock()?;
        if let Some((_, reflected)) =
            self.index.lock().as_mut().filter(|(_, reflected)| *reflected == lock.previous_mark)
        {
            reflected.clone_from(&lock.mark);
        }
        Ok(lock)
    }

    fn write(&self, subject: &Subject, change: &Change) -> Result<(Option<Stamp>, Stamp)> {
        let _lock = self.lock()?;
        let texts = change.texts.0.iter().map(|(id, text)| (*id, text.content().as_bytes()));
        let blobs: Vec<_> =
            texts.chain(change.files.iter().map(|(id, bytes)| (*id, &bytes[..]))).collect();
        self.folder.blobs.put(&blobs).cannot("write to the store at", &self.folder.path)?;
        let path = self.folder.manifest_path(subject.name());
        manifest_file::append(&path, subject, &change.records)
            .cannot("write to the store at", &self.folder.path)
    }
}
