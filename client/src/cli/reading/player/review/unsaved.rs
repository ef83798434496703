//! Comments that were typed and not saved. Each is a file, so it outlasts the player however that ends.

use std::cmp::Reverse;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Home, platform};

/// The unsaved comments of one workspace.
pub(super) struct Unsaved {
    folder: PathBuf,
}

impl Unsaved {
    pub(super) fn new(home: &Home, workspace: &str) -> Self {
        Self { folder: home.state_dir().join("unsaved-comments").join(file_name(workspace)) }
    }

    /// The file for a comment on `subject`.
    pub(super) fn file(&self, subject: &str) -> PathBuf {
        self.folder.join(file_name(subject)).with_extension("txt")
    }

    /// Each file with its text, newest first.
    pub(super) fn all(&self) -> Vec<(PathBuf, String)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.retain(|file| file.extension().is_some_and(|extension| extension == "txt"));
        files.sort_by_cached_key(|file| {
            Reverse(fs::metadata(file).and_then(|it| it.modified()).ok())
        });
        files
            .into_iter()
            .filter_map(|file| Some((file.clone(), fs::read_to_string(file).ok()?)))
            .collect()
    }

    /// A blank text removes the file.
    pub(super) fn keep(&self, file: &Path, text: &str) -> io::Result<()> {
        if text.trim().is_empty() {
            return match fs::remove_file(file) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
                removed => removed,
            };
        }
        platform::create_private_folder(&self.folder)?;
        let mut temporary = NamedTempFile::new_in(&self.folder)?;
        temporary.write_all(text.as_bytes())?;
        temporary.persist(file).map(drop).map_err(|failure| failure.error)
    }
}

fn file_name(words: &str) -> String {
    blake3::hash(words.as_bytes()).to_hex()[..16].to_owned()
}
