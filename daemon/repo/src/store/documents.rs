//! Documents: values that are replaced whole, each in a file at `KIND/WORKTREE/NAME`.
//!
//! A file is zstd-compressed JSON. Its `texts` say what it keeps alive, so the store can be looked
//! after without knowing what its `value` means.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use debrief_model::checkpoint::FilePath;
use debrief_model::digest::{ContentId, Digest, PURGED};
use debrief_model::document::{Document, KINDS};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::text::Text;
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::{self, Access, Stamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Folder, Lock, Store};

const COMPRESSION_LEVEL: i32 = 1;
const DOCUMENT_LIMIT: u64 = 256 << 20;

/// One worktree's documents.
#[derive(Clone, Copy)]
pub struct Documents<'a> {
    pub(crate) store: &'a Store,
    /// Empty for the main one.
    pub(crate) worktree: &'a str,
}

/// Texts and documents that are saved together.
#[derive(Default)]
#[must_use]
pub struct Batch {
    texts: HashMap<ContentId, Arc<Text>>,
    pub(crate) named: BTreeSet<ContentId>,
    /// Each with its kind and its name.
    documents: Vec<(&'static str, String, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Envelope<T> {
    pub texts: Vec<(FilePath, ContentId)>,
    pub value: T,
}

impl Batch {
    pub fn text(mut self, text: Arc<Text>) -> Self {
        self.texts.insert(text.id(), text);
        self
    }

    /// The name may be any string that [`Documents::read`] is given again.
    pub fn put<D: Document>(mut self, name: &str, document: &D) -> Self {
        let mut texts = document.texts();
        texts.retain(|(_, id)| *id != PURGED);
        texts.sort();
        texts.dedup();
        self.named.extend(texts.iter().map(|(_, id)| *id));
        let json = serde_json::to_vec(&Envelope { texts, value: document });
        self.documents.push((D::KIND, name.to_owned(), json.expect("every key is a string")));
        self
    }
}

impl Documents<'_> {
    pub fn read<D: Document>(&self, name: &str) -> Result<Option<D>> {
        self.store.folder.check_format()?;
        Ok(Envelope::read(&self.path::<D>(name))?.map(|envelope| envelope.value))
    }

    /// In no order. A name that is not short and plain is given as the hash that stands for it,
    /// which [`Self::read`] also takes.
    pub fn names<D: Document>(&self) -> Result<Vec<String>> {
        let files = files_in(&self.folder(D::KIND))?;
        Ok(files.iter().filter_map(|file| name_of(file)).map(str::to_owned).collect())
    }

    pub fn delete<D: Document>(&self, name: &str) -> Result<()> {
        let (path, _lock) = (self.path::<D>(name), self.store.lock()?);
        let delete =
            || fs::remove_file(&path).and_then(|()| disk::sync_folder(&self.folder(D::KIND)));
        optional(delete()).map(drop).cannot("delete", &path)
    }

    /// Returns once all is durable: the texts, and then each document in turn.
    pub fn save(&self, batch: Batch) -> Result<()> {
        self.save_with(batch, &|_| None)
    }

    /// The same, with any text that a document names and the store lacks taken from `find`.
    pub(crate) fn save_with(
        &self,
        mut batch: Batch,
        find: &dyn Fn(ContentId) -> Option<Arc<Text>>,
    ) -> Result<()> {
        let (folder, _lock) = (&self.store.folder, self.store.lock()?);
        for id in &batch.named {
            if !batch.texts.contains_key(id) && !folder.blobs.has(*id) {
                batch.texts.extend(find(*id).map(|text| (*id, text)));
            }
        }
        let write = || -> io::Result<()> {
            let texts = batch.texts.iter().map(|(id, text)| (*id, text.content().as_bytes()));
            folder.blobs.put(&texts.collect::<Vec<_>>())?;
            for (kind, name, json) in &batch.documents {
                let own = self.folder(kind);
                for part in [folder.path.join(kind), own.clone()] {
                    if !part.is_dir() {
                        platform::create_own_folder(&part)?;
                        disk::sync_folder(part.parent().unwrap_or(&part))?;
                    }
                }
                write(&own.join(file_name(name)), json)?;
            }
            Ok(())
        };
        write().cannot("write to the store at", &folder.path)
    }

    pub fn path<D: Document>(&self, name: &str) -> PathBuf {
        self.folder(D::KIND).join(file_name(name))
    }

    fn folder(&self, kind: &str) -> PathBuf {
        self.store.folder.path.join(kind).join(worktree_folder(self.worktree))
    }
}

impl<T: DeserializeOwned> Envelope<T> {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let parse = |json: Vec<u8>| Ok(serde_json::from_slice(&json)?);
        optional(read(path).and_then(parse)).map_err(|cause| {
            Error::new(ErrorKind::Store, format!("cannot read {}: {cause}", path.display()))
                .hint("Run `debriefctl doctor --repair`.")
        })
    }
}

impl Folder {
    /// The folders that hold documents, each with their kind.
    pub fn document_folders(&self) -> Result<Vec<(&'static str, PathBuf)>> {
        let mut folders = Vec::new();
        for kind in KINDS {
            let found = files_in(&self.path.join(kind))?.into_iter();
            folders.extend(found.filter(|it| it.is_dir() && !it.is_symlink()).map(|it| (kind, it)));
        }
        Ok(folders)
    }

    /// Every document, with its kind.
    pub fn documents(&self) -> Result<Vec<(&'static str, PathBuf, Stamp)>> {
        let mut documents = Vec::new();
        for (kind, folder) in self.document_folders()? {
            let files = files_in(&folder)?.into_iter().filter(|file| name_of(file).is_some());
            documents.extend(files.filter_map(|file| Stamp::at(&file).map(|it| (kind, file, it))));
        }
        Ok(documents)
    }

    /// Takes a damaged document out of use, and gives its new path.
    pub fn set_document_aside(&self, path: &Path) -> Result<PathBuf> {
        let aside = path.with_extension(format!("damaged-{:08x}", fastrand::u32(..)));
        let _lock = self.lock()?;
        platform::rename(path, &aside).cannot("move", path).map(|()| aside)
    }

    /// Has a document name these texts no more. [`PURGED`] stands in their place.
    pub fn purge_document(&self, _: &Lock, path: &Path, ids: &[ContentId]) -> Result<()> {
        let rewrite = || {
            let mut json = String::from_utf8(read(path)?).map_err(io::Error::other)?;
            for id in ids {
                json = json.replace(&id.to_string(), &PURGED.to_string());
            }
            // It expires when it would have.
            let written = fs::metadata(path)?.modified()?;
            write(path, json.as_bytes())?;
            fs::File::open(path)?.set_modified(written)
        };
        optional(rewrite()).map(drop).cannot("rewrite", path)
    }
}

/// The name of a worktree's folder among the documents of a kind.
fn worktree_folder(worktree: &str) -> String {
    if worktree.is_empty() { "main".to_owned() } else { file_name(&format!("linked-{worktree}")) }
}

/// Safe on a file system that ignores case, too.
fn is_plain(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_'))
}

/// `None` for a draft, or for a damaged document that has been set aside.
fn name_of(file: &Path) -> Option<&str> {
    file.file_name()?.to_str().filter(|name| is_plain(name))
}

fn file_name(name: &str) -> String {
    if is_plain(name) { name.to_owned() } else { format!("_{}", Digest::<16>::of(name.as_bytes())) }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = optional(fs::read_dir(folder)).cannot("read", folder)?.into_iter().flatten();
    entries.map(|entry| entry.map(|entry| entry.path()).cannot("read", folder)).collect()
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (packed, mut json) = (disk::read(path, DOCUMENT_LIMIT)?.bytes, Vec::new());
    zstd::Decoder::with_buffer(&packed[..])?.take(DOCUMENT_LIMIT).read_to_end(&mut json)?;
    Ok(json)
}

fn write(path: &Path, json: &[u8]) -> io::Result<()> {
    let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
    compressor.set_parameter(zstd::zstd_safe::CParameter::ChecksumFlag(true))?;
    disk::write(path, &compressor.compress(json)?, Access::Private)
}
