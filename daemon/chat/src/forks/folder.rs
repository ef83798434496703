//! The folder of fork files, which are the truth.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::PathBuf;

use debrief_model::digest::Key;
use debrief_model::error::Result;
use debrief_system::disk::{self, DRAFT_PREFIX};
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::{self, Access, Stamp};

use super::fork::unreadable;
use crate::model::ForkId;

const SUFFIX: &str = ".jsonl";

pub(super) struct Folder(pub(super) PathBuf);

impl Folder {
    /// Changes whenever a file comes, goes or is replaced. Absent until there has been a fork.
    pub(super) fn state(&self) -> Option<Key> {
        let stamp = Stamp::of(&self.0, &fs::metadata(&self.0).ok()?)?;
        Some(Key::of(
            format!("{} {} {}", stamp.modified, stamp.changed, stamp.identity.1).as_bytes(),
        ))
    }

    pub(super) fn ids(&self) -> Result<Vec<ForkId>> {
        Ok(self
            .names()?
            .iter()
            .filter_map(|name| name.strip_suffix(SUFFIX)?.parse().ok())
            .collect())
    }

    pub(super) fn open(&self, id: ForkId) -> Result<Option<BufReader<File>>> {
        let file = optional(disk::open(&self.path(id)));
        Ok(file
            .map_err(|cause| unreadable(id, &cause))?
            .map(|file| BufReader::with_capacity(2048, file)))
    }

    pub(super) fn create(&self) -> Result<()> {
        if self.0.is_dir() {
            return Ok(());
        }
        platform::create_private_folder(&self.0)
            .and_then(|()| self.0.parent().map_or(Ok(()), disk::sync_folder))
            .cannot("create", &self.0)
    }

    pub(super) fn write(&self, id: ForkId, bytes: &[u8]) -> Result<()> {
        disk::write(&self.path(id), bytes, Access::Private).cannot("write", &self.path(id))
    }

    pub(super) fn remove(&self, id: ForkId) -> Result<()> {
        let path = self.path(id);
        fs::remove_file(&path).and_then(|()| disk::sync_folder(&self.0)).cannot("remove", &path)
    }

    /// Removes what a daemon was writing when it was killed.
    pub(super) fn sweep(&self) -> Result<()> {
        for name in self.names()?.iter().filter(|name| name.starts_with(DRAFT_PREFIX)) {
            fs::remove_file(self.0.join(name)).cannot("clean", &self.0)?;
        }
        Ok(())
    }

    fn names(&self) -> Result<Vec<String>> {
        let entries =
            optional(fs::read_dir(&self.0)).cannot("read", &self.0)?.into_iter().flatten();
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.collect::<std::io::Result<_>>().cannot("read", &self.0)
    }

    fn path(&self, id: ForkId) -> PathBuf {
        self.0.join(format!("{id}{SUFFIX}"))
    }
}
