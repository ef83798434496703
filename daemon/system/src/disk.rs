//! Reading within a limit, and writing so that no file is ever half written.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::platform::{self, Access, Stamp};

/// How the names of files that are still being written begin.
pub const DRAFT_PREFIX: &str = ".debrief-draft-";

/// A file's bytes, and its state on either side of the read.
#[derive(Debug)]
pub struct Contents {
    pub bytes: Vec<u8>,
    pub before: Stamp,
    pub after: Stamp,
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
    let file = platform::open_without_following().read(true).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(irregular());
    }
    if metadata.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    if (&file).take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(too_large());
    }
    Ok(Contents { bytes, before: Stamp::of(&metadata), after: Stamp::of(&file.metadata()?) })
}

/// Replaces a file atomically and durably. One that exists keeps its permissions.
pub fn write(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    let draft = draft(path, bytes, access)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    sync_folder(folder_of(path))
}

/// Replaces a file atomically, without waiting for the disk: for what can be rebuilt.
pub fn write_derived(path: &Path, bytes: &[u8], access: Access) -> io::Result<()> {
    draft(path, bytes, access)?.persist(path)?;
    Ok(())
}

/// Writes what is to become `path` under a temporary name beside it.
pub fn draft(path: &Path, bytes: &[u8], access: Access) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    let mut draft = builder
        .prefix(DRAFT_PREFIX)
        .permissions(access.permissions())
        .tempfile_in(folder_of(path))?;
    if let Some(existing) = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file) {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file_mut().write_all(bytes)?;
    Ok(draft)
}

/// Makes the names in a folder durable.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
