//! Reading within a limit, and writing so that no file is ever half written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::TempPath;

pub use crate::platform::DRAFT_PREFIX;
use crate::platform::{self, Access, Stamp};

/// A file's bytes, and its state on either side of the read.
#[derive(Debug)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub before: Stamp,
    pub after: Stamp,
}

/// Opens a file for reading, unless it is a symlink.
pub fn open(path: &Path) -> io::Result<File> {
    platform::open(path, File::options().read(true))
}

/// Reads a regular file. Anything else is `InvalidInput`; one past the limit is `FileTooLarge`.
pub fn read(path: &Path, limit: u64) -> io::Result<Contents> {
    let irregular = || io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file");
    let too_large = || {
        io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is past the limit of {} MiB", limit >> 20),
        )
    };
    // Opening a FIFO or a device has effects of its own.
    if !fs::symlink_metadata(path)?.is_file() {
        return Err(irregular());
    }
    let file = open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(irregular());
    }
    if metadata.len() > limit {
        return Err(too_large());
    }
    let before = Stamp::of(path, &metadata).ok_or(io::ErrorKind::NotFound)?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    if (&file).take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    Ok(Contents { bytes, before, after: Stamp::of_file(&file)? })
}

/// Replaces a file atomically and durably. One that exists keeps its permissions.
pub fn write(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    Draft::new(path, bytes, access)?.synced()?.replace(path)?;
    sync_folder(folder_of(path))
}

/// Replaces a file atomically, without waiting for the disk: for what can be rebuilt.
pub fn write_derived(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    Draft::new(path, bytes, access)?.replace(path)
}

/// What is to become a file, under a temporary name beside it. Dropping it deletes it.
pub struct Draft {
    pub file: File,
    name: TempPath,
}

impl Draft {
    pub fn new(path: &Path, bytes: &[u8], access: Access) -> io::Result<Self> {
        let create = |name: &Path| platform::create_new(name, access);
        let made = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder_of(path), create);
        let (mut file, name) = made?.into_parts();
        if let Some(existing) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
            file.set_permissions(existing.permissions())?;
        }
        file.write_all(bytes)?;
        Ok(Self { file, name })
    }

    /// Returns once it is on the disk.
    pub fn synced(self) -> io::Result<Self> {
        platform::sync(&self.file).map(|()| self)
    }

    pub fn replace(self, path: &Path) -> io::Result<()> {
        let mut name = self.close();
        platform::rename(&name, path).inspect(|()| name.disable_cleanup(true))
    }

    /// Fails if there is a file already.
    pub fn place_new(self, path: &Path) -> io::Result<()> {
        Ok(self.close().persist_noclobber(path)?)
    }

    /// Gives the file that it took the place of, open for reading.
    pub fn displace(self, path: &Path) -> io::Result<File> {
        platform::displace(path, &self.close())
    }

    /// Closed first, so that no watcher hears of a write to the file that it becomes.
    fn close(self) -> TempPath {
        self.name
    }
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    platform::sync_folder(folder)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
