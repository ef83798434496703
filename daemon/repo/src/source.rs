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
use debrief_system::paths::{Canonical, OnDisk};
use debrief_system::platform::{self, Stamp};
use globset::GlobSet;

const WORKING_FILE_CACHE: usize = 2 << 20;
/// Ends the search for symlinks, which a link that is changed meanwhile could make endless.
const SYMLINK_STEP_LIMIT: usize = 4_096;

/// A working file at one moment.
#[derive(Debug, Clone)]
pub struct Reading {
    pub text: MaybeText,
    pub times: SourceTimes,
}

/// The working files that answers were lately compared with. No step is ever bound from these.
pub struct WorkingFileCache(Cache<RelPath, (Stamp, Arc<Text>)>);

impl Default for WorkingFileCache {
    fn default() -> Self {
        Self(Cache::new(WORKING_FILE_CACHE))
    }
}

impl WorkingFileCache {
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
    let passed = passed_through(&path.unchecked(root), &real, root);
    for step in passed.iter().filter(|step| **step != real && *step != root) {
        let found = fs::symlink_metadata(step).ok();
        match found.and_then(|it| Some((it.is_dir(), Stamp::of(step, &it)?.changed))) {
            Some((true, changed)) => times.folders = times.folders.max(changed),
            Some((false, changed)) => times.file = times.file.max(changed),
            None => times.unsteady = true,
        }
    }
    Reading { text: Text::from_bytes(contents.bytes), times }
}

/// The folders in the workspace, and the symlinks anywhere, by which `named` leads to `real`.
fn passed_through(named: &Path, real: &Path, root: &Path) -> Vec<PathBuf> {
    let folders = real.ancestors().take_while(|folder| folder.starts_with(root));
    let mut passed: Vec<_> = folders.map(Path::to_owned).collect();
    let mut paths = Vec::from_iter((named != real).then(|| named.to_owned()));
    while let Some(path) = paths.pop().filter(|_| passed.len() < SYMLINK_STEP_LIMIT) {
        for step in path.ancestors().take_while(|step| *step != root) {
            let target = fs::read_link(step).ok();
            let is_own_folder = || {
                step.canonical().is_ok_and(|it| it.starts_with(root) && it != root && it != real)
            };
            if target.is_some() || is_own_folder() {
                passed.push(step.to_owned());
            }
            paths.extend(target.zip(step.parent()).map(|(target, folder)| folder.join(target)));
        }
    }
    passed
}

/// Whether the file, or the one that it links to, is kept out of every capture.
pub fn is_excluded(root: &Path, path: &RelPath, excluded: &GlobSet) -> bool {
    let linked =
        || path.respelled(root).or_else(|| RelPath::below(root, &locate(root, path).ok()?));
    !excluded.is_empty()
        && (excluded.is_match(path.as_str())
            || linked().is_some_and(|real| excluded.is_match(real.as_str())))
}

/// Follows symlinks for as long as they stay in the workspace and out of `.git`.
pub fn locate(root: &Path, path: &RelPath) -> Result<PathBuf, NoText> {
    if !platform::can_name(path.as_str().as_bytes()) {
        return Err(NoText::Absent);
    }
    if let Ok(plain) = path.on_disk(root)
        && !plain.is_symlink()
    {
        return Ok(plain);
    }
    let real = path.unchecked(root).canonical().map_err(why_unread)?;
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
