//! Reading a working file, along with the times that say how long it has been as it is.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use globset::GlobSet;

use crate::cache::Cache;
use crate::disk;
use crate::path::RelPath;
use crate::platform::{FileTime, Stamp};
use crate::text::{Fetched, Flaw, SOURCE_LIMIT, Text};

const RECENT_CACHE: usize = 2 << 20;

/// A working file at one moment.
#[derive(Debug, Clone)]
pub(crate) struct Reading {
    pub(crate) text: Fetched,
    pub(crate) times: SourceTimes,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct SourceTimes {
    /// The last change of the file, or of a symlink that leads to it.
    pub(crate) file: FileTime,
    /// The last change of any folder on its path.
    pub(crate) folders: FileTime,
    /// Whether it changed while it was being read.
    pub(crate) unsteady: bool,
}

/// The working files that answers were lately compared with. No step is ever bound from these.
pub(crate) struct Recent(Cache<RelPath, (Stamp, Arc<Text>)>);

impl Recent {
    pub(crate) fn new() -> Self {
        Self(Cache::new(RECENT_CACHE))
    }

    /// The same as [`text`], without reading a file whose stamp has not changed.
    pub(crate) fn text(&self, root: &Path, path: &RelPath) -> Fetched {
        let stamp = path.on_disk(root).ok().and_then(|place| Stamp::at(&place));
        if let Some((_, text)) = self.0.get(path).filter(|(known, _)| Some(*known) == stamp) {
            return Ok(text);
        }
        let steady = stamp.filter(|stamp| !stamp.is_racy());
        let contents = disk::read(&locate(root, path)?, SOURCE_LIMIT).map_err(flaw)?;
        let text = Text::from_bytes(contents.bytes)?;
        // A symlink's stamp is not that of the file that was read.
        if steady == Some(contents.after) {
            self.0.put(path.clone(), (contents.after, text.clone()), 256 + text.content().len());
        }
        Ok(text)
    }

    pub(crate) fn clear(&self) {
        self.0.clear();
    }
}

/// The text of a working file.
pub(crate) fn text(root: &Path, path: &RelPath) -> Fetched {
    Text::from_bytes(disk::read(&locate(root, path)?, SOURCE_LIMIT).map_err(flaw)?.bytes)
}

pub(crate) fn read(root: &Path, path: &RelPath) -> Reading {
    let found = locate(root, path)
        .and_then(|real| Ok((disk::read(&real, SOURCE_LIMIT).map_err(flaw)?, real)));
    let (contents, real) = match found {
        Ok(found) => found,
        Err(flaw) => return Reading { text: Err(flaw), times: SourceTimes::default() },
    };
    let mut times = SourceTimes {
        file: contents.after.time(),
        folders: 0,
        unsteady: contents.before != contents.after,
    };
    // Looked at after the read, so that a folder swapped during it is seen.
    let named = path.unchecked(root);
    let by_link = named.ancestors().take_while(|_| named != real);
    for step in real
        .ancestors()
        .skip(1)
        .chain(by_link)
        .filter(|step| *step != root && step.starts_with(root))
    {
        match fs::symlink_metadata(step) {
            Ok(metadata) if metadata.is_dir() => {
                times.folders = times.folders.max(Stamp::of(&metadata).changed)
            }
            Ok(metadata) => times.file = times.file.max(Stamp::of(&metadata).changed),
            Err(_) => times.unsteady = true,
        }
    }
    Reading { text: Text::from_bytes(contents.bytes), times }
}

/// Whether the file, or the one that it links to, is kept out of every capture.
pub(crate) fn is_excluded(root: &Path, path: &RelPath, excluded: &GlobSet) -> bool {
    let linked = || RelPath::below(root, &locate(root, path).ok()?);
    !excluded.is_empty()
        && (excluded.is_match(path.as_str())
            || linked().is_some_and(|real| excluded.is_match(real.as_str())))
}

/// Follows symlinks for as long as they stay in the workspace and out of `.git`.
pub(crate) fn locate(root: &Path, path: &RelPath) -> Result<PathBuf, Flaw> {
    if let Ok(plain) = path.on_disk(root)
        && !plain.is_symlink()
    {
        return Ok(plain);
    }
    let real = path.unchecked(root).canonicalize().map_err(flaw)?;
    RelPath::below(root, &real).map(|_| real).ok_or(Flaw::Outside)
}

fn flaw(cause: io::Error) -> Flaw {
    match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Flaw::Absent,
        ErrorKind::FileTooLarge => Flaw::TooLarge,
        ErrorKind::InvalidInput => Flaw::NotRegular,
        _ => Flaw::Unreadable,
    }
}
