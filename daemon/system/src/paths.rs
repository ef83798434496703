//! Reaching a checked path on the disk, through no symlink.

use std::path::{Path, PathBuf};
use std::{fs, io};

use debrief_model::path::{RelPath, Root};

/// A canonical folder as a root, which writers may also have reached through a symlink.
pub fn root_at(path: &Path) -> Root<'_> {
    let is_same_folder =
        |folder: &Path, root: &Path| folder.canonicalize().is_ok_and(|real| real == root);
    Root { path, is_same_folder }
}

pub trait OnDisk {
    /// Where it is, provided that no folder on the way is a symlink.
    fn on_disk(&self, root: &Path) -> io::Result<PathBuf>;
    /// The same, making the folders on the way.
    fn prepare(&self, root: &Path) -> io::Result<PathBuf>;
}

impl OnDisk for RelPath {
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
    for (end, _) in path.as_str().match_indices('/') {
        let folder = &path.as_str()[..end];
        if enter(&root.join(folder))?.is_symlink() {
            let cause = format!("{folder} is a symlink");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
    }
    Ok(path.unchecked(root))
}
