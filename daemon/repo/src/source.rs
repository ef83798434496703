//! Reading a working file, along with the times that say how long it has been as it is.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use debrief_model::binding::SourceTimes;
use debrief_model::path::RelPath;
use debrief_model::text::{MaybeText, NoText, SOURCE_LIMIT, Text};
use debrief_system::cache::Cache;
use debrief_system::disk;
use debrief_system::paths::OnDisk;
use debrief_system::platform::Stamp;
use globset::GlobSet;

const WORKING_FILE_CACHE: usize = 2 << 20;

/// A working file at one moment.
#[derive(Debug, Clone)]
pub struct Reading {
    pub text: MaybeText,
    pub times: SourceTimes,
}

/// The working files that answers were lately compared with. No step is ever bound from these.
pub struct WorkingFileCache(Cache<RelPath, (Stamp, Arc<Text>)>);

impl WorkingFileCache {
    pub fn new() -> Self {
        Self(Cache::new(WORKING_FILE_CACHE))
    }

    /// The same as [`text`], without reading a file whose stamp has not changed.
    pub fn text(&self, root: &Path, path: &RelPath) -> MaybeText {
        let stamp = path.on_disk(root).ok().and_then(|place| Stamp::at(&place));
        if let Some((_, text)) = self.0.get(path).filter(|(known, _)| Some(*known) == stamp) {
            return Ok(text);
        }
        let steady = stamp.filter(|stamp| !stamp.is_racy());
        let contents = disk::read(&locate(root, path)?, SOURCE_LIMIT).map_err(why_unread)?;
        let text = Text::from_bytes(contents.bytes)?;
        // A symlink's stamp is not that of the file that was read.
        if steady == Some(contents.after) {
            self.0.put(path.clone(), (contents.after, text.clone()), 256 + text.content().len());
        }
        Ok(text)
    }

    pub fn clear(&self) {
        self.0.clear();
    }
}

/// The text of a working file.
pub fn text(root: &Path, path: &RelPath) -> MaybeText {
    Text::from_bytes(disk::read(&locate(root, path)?, SOURCE_LIMIT).map_err(why_unread)?.bytes)
}

pub fn read(root: &Path, path: &RelPath) -> Reading {
    let found = locate(root, path)
        .and_then(|real| Ok((disk::read(&real, SOURCE_LIMIT).map_err(why_unread)?, real)));
    let (contents, real) = match found {
        Ok(found) => found,
        Err(why) => return Reading { text: Err(why), times: SourceTimes::default() },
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
pub fn is_excluded(root: &Path, path: &RelPath, excluded: &GlobSet) -> bool {
    let linked = || RelPath::below(root, &locate(root, path).ok()?);
    !excluded.is_empty()
        && (excluded.is_match(path.as_str())
            || linked().is_some_and(|real| excluded.is_match(real.as_str())))
}

/// Follows symlinks for as long as they stay in the workspace and out of `.git`.
pub fn locate(root: &Path, path: &RelPath) -> Result<PathBuf, NoText> {
    if let Ok(plain) = path.on_disk(root)
        && !plain.is_symlink()
    {
        return Ok(plain);
    }
    let real = path.unchecked(root).canonicalize().map_err(why_unread)?;
    RelPath::below(root, &real).map(|_| real).ok_or(NoText::Outside)
}

fn why_unread(cause: io::Error) -> NoText {
    match cause.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => {
            NoText::Absent
        }
        ErrorKind::FileTooLarge => NoText::TooLarge,
        ErrorKind::InvalidInput => NoText::NotRegular,
        _ => NoText::Unreadable,
    }
}
