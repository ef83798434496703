//! Reaching a checked path on the disk, through no symlink.

use std::path::{Path, PathBuf};
use std::{fs, io};

use debrief_model::path::{RelPath, Root};

use crate::platform;

/// A canonical folder as a root, which writers may also have reached through a symlink.
pub fn root_at(path: &Path) -> Root<'_> {
    let is_same_folder = |folder: &Path, root: &Path| {
        !platform::is_other_machines(folder, root)
            && folder.canonical().is_ok_and(|real| real == root)
    };
    Root { path, is_same_folder }
}

pub trait Canonical {
    /// Absolute, with no symlink in it, and spelled as the disk spells it. On Windows, unlike
    /// `canonicalize`, in the form that people and other programs write.
    fn canonical(&self) -> io::Result<PathBuf>;
}

impl Canonical for Path {
    fn canonical(&self) -> io::Result<PathBuf> {
        platform::canonical(self)
    }
}

pub trait OnDisk {
    /// The same path as the disk spells it, if the disk takes it in another case.
    fn respelled(&self, root: &Path) -> Option<RelPath>;
    /// Where it is, provided that no folder on the way is a symlink.
    fn on_disk(&self, root: &Path) -> io::Result<PathBuf>;
    /// The same, making the folders on the way.
    fn prepare(&self, root: &Path) -> io::Result<PathBuf>;
}

impl OnDisk for RelPath {
    fn respelled(&self, root: &Path) -> Option<RelPath> {
        let place = platform::NAMES_MAY_FOLD.then(|| self.on_disk(root).ok()).flatten()?;
        let real = RelPath::below(root, &place.canonical().ok()?)?;
        (real != *self && real.as_str().to_lowercase() == self.as_str().to_lowercase())
            .then_some(real)
    }

    fn on_disk(&self, root: &Path) -> io::Result<PathBuf> {
        descend(self, root, |folder| fs::symlink_metadata(folder))
    }

    fn prepare(&self, root: &Path) -> io::Result<PathBuf> {
        descend(self, root, |folder| {
            fs::symlink_metadata(folder).or_else(|_| match fs::create_dir(folder) {
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => Err(cause),
                _ => fs::symlink_metadata(folder),
            })
        })
    }
}

fn descend(
    path: &RelPath,
    root: &Path,
    enter: impl Fn(&Path) -> io::Result<fs::Metadata>,
) -> io::Result<PathBuf> {
    if !platform::can_name(path.as_str().as_bytes()) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "this system reserves that name"));
    }
    for (end, _) in path.as_str().match_indices('/') {
        let folder = &path.as_str()[..end];
        if enter(&root.join(folder))?.is_symlink() {
            let cause = format!("{folder} is a symlink");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
    }
    Ok(path.unchecked(root))
}
