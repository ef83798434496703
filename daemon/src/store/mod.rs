//! The store: blobs, and an append-only manifest for each trace.
//!
//! Blobs are durable before a record names them. Writers hold the lock. What cannot be written is
//! kept in memory, in order, and is part of every answer until it can be.

mod blobs;
mod folder;
mod index;
mod manifest;
mod record;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::cache::Cache;
use crate::digest::{ContentId, Key};
use crate::error::{Error, Failed, Result};
use crate::platform::Stamp;
use crate::text::Text;
pub(crate) use folder::Folder;
use index::KeyIndex;
pub(crate) use manifest::Manifest;
pub(crate) use record::{Record, Scope, Subject};

const TEXT_CACHE: usize = 8 << 20;

pub(crate) struct Store {
    pub(crate) folder: Folder,
    texts: Cache<ContentId, Arc<Text>>,
    /// Held while writing, so that changes reach the disk in order.
    writing: Mutex<()>,
    backlog: Mutex<Backlog>,
    /// The blobs that could not be read when they were last wanted.
    damaged: Mutex<HashSet<ContentId>>,
    /// The index, and the mark of the last write that it reflects.
    index: Mutex<Option<(KeyIndex, Vec<u8>)>>,
}

/// Records for one manifest, with the blobs that they name.
#[derive(Default)]
pub(crate) struct Change {
    pub(crate) records: Vec<Record>,
    pub(crate) texts: HashMap<ContentId, Arc<Text>>,
    /// Blobs that need not be UTF-8.
    pub(crate) files: Vec<(ContentId, Vec<u8>)>,
}

#[derive(Default)]
struct Backlog {
    changes: VecDeque<Arc<(Subject, Change)>>,
    failure: Option<Error>,
}

impl Change {
    pub(crate) fn of(record: Record) -> Self {
        Self { records: vec![record], ..Self::default() }
    }

    /// Adds a text, and gives the id by which records name it.
    pub(crate) fn keep(&mut self, text: &Arc<Text>) -> ContentId {
        self.texts.insert(text.id(), text.clone());
        text.id()
    }
}

impl Store {
    pub(crate) fn new(folder: Folder) -> Self {
        Self {
            folder,
            texts: Cache::new(TEXT_CACHE),
            writing: Mutex::default(),
            backlog: Mutex::default(),
            damaged: Mutex::default(),
            index: Mutex::default(),
        }
    }

    pub(crate) fn text(&self, id: ContentId) -> Result<Arc<Text>> {
        if let Some(text) = self.texts.get(&id) {
            return Ok(text);
        }
        let waiting =
            self.backlog.lock().changes.iter().find_map(|entry| entry.1.texts.get(&id).cloned());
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

    /// The manifest of this name, which is `known` if that is still current.
    pub(crate) fn manifest(
        &self,
        name: Key,
        known: Option<&Arc<Manifest>>,
    ) -> Result<Arc<Manifest>> {
        if let Some(known) = known.filter(|known| self.is_current(name, known)) {
            return Ok(known.clone());
        }
        self.folder.check_format()?;
        let _writing = self.writing.lock();
        let mut manifest = Manifest::load(&self.folder.manifest_path(name))?;
        for (subject, change) in self
            .backlog
            .lock()
            .changes
            .iter()
            .map(|entry| &**entry)
            .filter(|entry| entry.0.name() == name)
        {
            (manifest.subject, manifest.ahead) = (Some(subject.clone()), true);
            change.records.iter().for_each(|record| manifest.apply(record));
        }
        Ok(Arc::new(manifest))
    }

    pub(crate) fn is_current(&self, name: Key, manifest: &Manifest) -> bool {
        !manifest.ahead && Stamp::at(&self.folder.manifest_path(name)) == manifest.stamp
    }

    /// Records a change to `base`, and gives the manifest with it.
    /// A failure to write is no error here: see [`Self::failure`].
    pub(crate) fn commit(
        &self,
        subject: &Subject,
        base: &Arc<Manifest>,
        change: Change,
    ) -> Result<Arc<Manifest>> {
        if change.records.is_empty() {
            return Ok(base.clone());
        }
        // The bundle will want them next.
        change
            .texts
            .iter()
            .for_each(|(id, text)| self.texts.put(*id, text.clone(), text.content().len()));
        let entry = Arc::new((subject.clone(), change));
        if let Some((index, _)) = &mut *self.index.lock() {
            index.add_records(subject.name(), &entry.1.records);
        }
        let written = {
            let _writing = self.writing.lock();
            self.backlog.lock().changes.push_back(entry.clone());
            self.write_backlog()
        };
        match written {
            Ok(Some((before, after))) if before == base.stamp && !base.ahead => {
                let mut manifest = Manifest::clone(base);
                (manifest.subject, manifest.stamp) = (Some(subject.clone()), Some(after));
                entry.1.records.iter().for_each(|record| manifest.apply(record));
                Ok(Arc::new(manifest))
            }
            _ => self.manifest(subject.name(), None),
        }
    }

    /// Tries again to write whatever is only in memory.
    pub(crate) fn flush(&self) -> Result<()> {
        let _writing = self.writing.lock();
        self.write_backlog().map(drop)
    }

    /// Why some captures are only in memory.
    pub(crate) fn failure(&self) -> Option<Error> {
        self.backlog.lock().failure.clone()
    }

    /// The records that are only in memory, each with the name of its manifest.
    pub(crate) fn waiting(&self) -> Vec<(Key, Record)> {
        let backlog = self.backlog.lock();
        let named = backlog.changes.iter().map(|entry| (entry.0.name(), &entry.1.records));
        named.flat_map(|(name, all)| all.iter().map(move |record| (name, record.clone()))).collect()
    }

    pub(crate) fn note_damage(&self, ids: impl IntoIterator<Item = ContentId>) {
        self.damaged.lock().extend(ids);
    }

    /// The blobs that have been found unreadable, and still are.
    pub(crate) fn damaged(&self) -> HashSet<ContentId> {
        let mut damaged = self.damaged.lock();
        damaged.retain(|id| self.folder.blobs.get(*id).is_err());
        damaged.clone()
    }

    /// For each key, some of the manifests that hold it as a step's key or as their version.
    pub(crate) fn holders(&self, keys: impl Iterator<Item = Key>, most: usize) -> Vec<Vec<Key>> {
        let mut index = self.index.lock();
        let mark = self.folder.last_write();
        let current = index.take().filter(|(_, reflected)| *reflected == mark);
        let (index, _) = index.insert(current.unwrap_or_else(|| (self.build_index(), mark)));
        keys.map(|key| index.holders(key).take(most).collect()).collect()
    }

    /// Forgets what it can read again.
    pub(crate) fn rest(&self) {
        *self.index.lock() = None;
        self.texts.clear();
    }

    fn build_index(&self) -> KeyIndex {
        let mut index = KeyIndex::default();
        for name in self.folder.manifest_names().unwrap_or_default() {
            // A damaged manifest is reported to whoever asks for its own trace.
            if let Ok(manifest) = Manifest::load(&self.folder.manifest_path(name)) {
                index.add_manifest(name, &manifest);
            }
        }
        self.backlog
            .lock()
            .changes
            .iter()
            .for_each(|entry| index.add_records(entry.0.name(), &entry.1.records));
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

    fn write(&self, subject: &Subject, change: &Change) -> Result<(Option<Stamp>, Stamp)> {
        let lock = self.folder.lock()?;
        if let Some((_, reflected)) =
            self.index.lock().as_mut().filter(|(_, reflected)| *reflected == lock.previous_mark)
        {
            reflected.clone_from(&lock.mark);
        }
        let texts = change.texts.iter().map(|(id, text)| (*id, text.content().as_bytes()));
        let blobs: Vec<_> =
            texts.chain(change.files.iter().map(|(id, bytes)| (*id, &bytes[..]))).collect();
        self.folder.blobs.put(&blobs).cannot("write to the store at", &self.folder.path)?;
        let path = self.folder.manifest_path(subject.name());
        manifest::append(&path, subject, &change.records)
            .cannot("write to the store at", &self.folder.path)
    }
}
