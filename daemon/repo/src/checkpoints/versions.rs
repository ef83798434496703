//! What a working file or a blob is kept as: its text, or why it has none.

use std::sync::Arc;
use std::{io, thread};

use debrief_model::checkpoint::{Content, FilePath, FileVersion, Mode, Omission};
use debrief_model::digest::Digest;
use debrief_model::error::Result;
use debrief_model::text::{SOURCE_LIMIT, Text};
use debrief_system::disk;
use debrief_system::platform::{self, Stamp};

use super::{Checkpoints, Source};
use crate::git::{KnownFile, ObjectId, TreeFile};

/// A larger file is not read. Its times tell its versions apart.
pub(super) const HASH_LIMIT: u64 = 64 << 20;
/// Git takes a file with a NUL among this many bytes to be binary.
const BINARY_PROBE: usize = 8_000;

impl Checkpoints<'_> {
    /// A file of a commit or of the index.
    pub(super) fn committed(&self, path: &FilePath, file: TreeFile) -> Result<FileVersion> {
        let omitted = |reason, size| Ok(FileVersion::omitted(file.mode, reason, file.id, size));
        if file.mode == Mode::Repository {
            return omitted(Omission::Repository, None);
        }
        if let Some(reason) = self.privacy(path, file.mode)? {
            return omitted(reason, None);
        }
        let content = match self.git.size(file.id) {
            None => return omitted(Omission::NotInClone, None),
            Some(size) if size > SOURCE_LIMIT => return omitted(Omission::TooLarge, Some(size)),
            Some(_) => match self.git.bytes(file.id, SOURCE_LIMIT) {
                Ok(bytes) => classify(bytes, file.id).0,
                Err(_) => return omitted(Omission::Unreadable, None),
            },
        };
        if let Content::Text(id) = content {
            self.sources.borrow_mut().entry(id).or_insert(Source::Git(file.id));
        }
        Ok(FileVersion { mode: file.mode, content })
    }

    /// A working file. `None` if it is as `committed`.
    pub(super) fn working(
        &self,
        path: &FilePath,
        mode: Mode,
        stamp: Stamp,
        committed: Option<TreeFile>,
    ) -> Result<Option<FileVersion>> {
        let privacy = self.privacy(path, mode)?;
        let unread = |reason| Ok(Some(by_times(mode, reason, stamp)));
        if stamp.size > HASH_LIMIT {
            return unread(privacy.unwrap_or(Omission::TooLarge));
        }
        let is_committed = |id| committed == Some(TreeFile { mode, id });
        let is_enough = |known: &KnownFile| match known.content {
            Content::Text(id) if privacy.is_none() && !is_committed(known.blob) => {
                self.documents.store.folder.blobs.has(id)
            }
            _ => true,
        };
        let known =
            self.git.known_files().get(path).filter(|it| it.stamp == stamp && is_enough(it));
        let found = known.map(|known| (known, None)).or_else(|| self.read(path, mode, stamp));
        let Some((KnownFile { blob, content, .. }, text)) = found else {
            return unread(Omission::Unreadable);
        };
        if is_committed(blob) {
            return Ok(None);
        }
        // Not even a hash is kept, from which a short secret could be guessed.
        if let Some(reason) = privacy {
            return unread(reason);
        }
        if let Content::Text(id) = content {
            let source = text.map_or(Source::Working(path.clone()), Source::Held);
            self.sources.borrow_mut().entry(id).or_insert(source);
        }
        Ok(Some(FileVersion { mode, content }))
    }

    pub(super) fn blob_text(&self, blob: ObjectId) -> Option<Arc<Text>> {
        Text::from_bytes(self.git.bytes(blob, SOURCE_LIMIT).ok()?).ok()
    }

    pub(super) fn working_text(&self, path: &FilePath) -> Option<Arc<Text>> {
        Text::from_bytes(self.working_bytes(path, Mode::Plain).ok()?).ok()
    }

    /// A pattern of `capture.exclude` counts from the root of the work tree, or of the workspace.
    pub fn is_excluded(&self, path: &FilePath) -> bool {
        let inside = path.bytes().strip_prefix(self.git.location.prefix.as_bytes());
        let mut names = [path.bytes()].into_iter().chain(inside);
        names.any(|name| self.excluded.is_match(platform::path_of(name)))
    }

    fn privacy(&self, path: &FilePath, mode: Mode) -> Result<Option<Omission>> {
        Ok(if self.is_excluded(path) {
            Some(Omission::Excluded)
        } else {
            (mode.is_regular() && self.worktree()?.is_filtered(path)).then_some(Omission::Filtered)
        })
    }

    fn read(
        &self,
        path: &FilePath,
        mode: Mode,
        stamp: Stamp,
    ) -> Option<(KnownFile, Option<Arc<Text>>)> {
        let is_steady = !stamp.is_racy();
        let bytes = self.working_bytes(path, mode).ok()?;
        let blob = self.worktree().ok()?.object_id(&bytes)?;
        let (content, text) = classify(bytes, blob);
        let known = KnownFile { stamp, blob, content };
        if is_steady && Stamp::at(&self.worktree().ok()?.place(path)) == Some(stamp) {
            self.git.known_files().put(path.clone(), known.clone(), 256 + path.bytes().len());
        }
        Some((known, text))
    }

    fn working_bytes(&self, path: &FilePath, mode: Mode) -> io::Result<Vec<u8>> {
        let mut worktree = self.worktree().map_err(io::Error::other)?;
        let place = worktree.place(path);
        if place.is_symlink() {
            return platform::link_text(&place);
        }
        let bytes = disk::read(&place, HASH_LIMIT)?.bytes;
        Ok(mode.is_regular().then(|| worktree.converted(path, &bytes)).flatten().unwrap_or(bytes))
    }
}

fn classify(bytes: Vec<u8>, blob: ObjectId) -> (Content, Option<Arc<Text>>) {
    let size = bytes.len() as u64;
    let omitted =
        |reason| (Content::Omitted { reason, id: blob.to_string(), size: Some(size) }, None);
    if size > SOURCE_LIMIT {
        return omitted(Omission::TooLarge);
    }
    if bytes[..bytes.len().min(BINARY_PROBE)].contains(&0) {
        return omitted(Omission::Binary);
    }
    match Text::from_bytes(bytes) {
        Ok(text) => (Content::Text(text.id()), Some(text)),
        Err(_) => omitted(Omission::NotUtf8),
    }
}

/// A version that is told from others by its file's times. If an edit could still leave those as
/// they are, this first waits until it cannot.
pub(super) fn by_times(mode: Mode, reason: Omission, stamp: Stamp) -> FileVersion {
    if stamp.is_racy() {
        thread::sleep(platform::TICK);
    }
    let times = format!("{} {} {}", stamp.modified, stamp.changed, stamp.identity.1);
    let size = (reason != Omission::Excluded).then_some(stamp.size);
    FileVersion::omitted(mode, reason, Digest::<8>::of(times.as_bytes()), size)
}
