//! A store's folder: its layout, its format version and its lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use debrief_model::dating::FileTime;
use debrief_model::digest::Key;
use debrief_model::document::KINDS;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::Scope;
use debrief_system::disk;
use debrief_system::failure::{Failed, optional};
use debrief_system::platform::{self, Access};
use serde::{Deserialize, Serialize};

use super::blobs::Blobs;

const FORMAT: u32 = 1;
const FOLDERS: [&str; 4] = ["blobs", "manifests", "looks", "plain"];
/// How long a writer waits for another, before it keeps its change in memory for later.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Folder {
    pub path: PathBuf,
    pub blobs: Blobs,
}

#[derive(Serialize, Deserialize)]
struct Identity {
    format: u32,
    /// Random. It tells this store's bundles from anyone else's.
    #[serde(default)]
    id: String,
}

/// The right to write. The lock file holds a random mark that each holder replaces.
pub struct Lock {
    _file: File,
    pub(super) previous_mark: Vec<u8>,
    pub(super) mark: Vec<u8>,
}

impl Folder {
    pub fn at(path: PathBuf) -> Self {
        Self { blobs: Blobs { folder: path.join("blobs") }, path }
    }

    pub fn manifest_path(&self, name: Key) -> PathBuf {
        self.path.join(format!("manifests/{name}"))
    }

    pub fn manifest_folder(&self) -> PathBuf {
        self.path.join("manifests")
    }

    /// The folder itself, and those in it.
    pub fn parts(&self) -> impl Iterator<Item = PathBuf> {
        [self.path.clone()].into_iter().chain(FOLDERS.map(|name| self.path.join(name)))
    }

    pub fn manifest_names(&self) -> io::Result<Vec<Key>> {
        let entries = optional(fs::read_dir(self.manifest_folder()))?.into_iter().flatten();
        entries
            .filter_map(|entry| {
                entry.map(|entry| entry.file_name().to_str()?.parse().ok()).transpose()
            })
            .collect()
    }

    /// The uncompressed copies that bundles link to.
    pub fn plain_folder(&self) -> PathBuf {
        self.path.join("plain")
    }

    /// Where drafts are moved that a killed daemon left beside a trace.
    pub fn draft_folder(&self) -> PathBuf {
        self.path.join("drafts")
    }

    /// The store's id, if it exists yet. A newer format is an error.
    pub fn check_format(&self) -> Result<Option<String>> {
        let path = self.path.join("store.json");
        let refuse = |cause: String| {
            Error::new(
                ErrorKind::Store,
                format!("cannot use the store at {}: {cause}", self.path.display()),
            )
        };
        let mut folders =
            self.parts().chain(KINDS.map(|kind| self.path.join(kind))).chain([self.draft_folder()]);
        if let Some(link) = folders.find(|part| part.is_symlink()) {
            return Err(refuse(format!("{} is a symlink", link.display())).hint("Remove the link."));
        }
        let Some(contents) = optional(disk::read(&path, 1 << 20)).cannot("read", &path)? else {
            return Ok(None);
        };
        let identity: Identity = serde_json::from_slice(&contents.bytes).map_err(|cause| {
            refuse(format!("store.json is damaged: {cause}"))
                .hint("Delete that one file; it is made anew.")
        })?;
        if identity.format != FORMAT {
            return Err(refuse(format!(
                "it has format {}, and this release reads format {FORMAT}",
                identity.format
            ))
            .hint("Upgrade Debrief. The store has not been touched."));
        }
        Ok(Some(identity.id))
    }

    /// Takes the lock, making the store first if need be. Its parent folder is never made.
    pub fn lock(&self) -> Result<Lock> {
        let exists = self.check_format()?.is_some();
        self.take_lock(exists).cannot("write to the store at", &self.path)
    }

    /// Changes whenever anyone takes the lock.
    pub(super) fn last_write(&self) -> Vec<u8> {
        disk::read(&self.path.join("lock"), 1 << 10)
            .map(|contents| contents.bytes)
            .unwrap_or_default()
    }

    /// A time at which every step of the workspace was already in its manifest.
    pub fn last_scan_time(&self, scope: &Scope) -> Option<FileTime> {
        let contents = disk::read(&self.scan_time_path(scope), 1 << 10).ok()?;
        str::from_utf8(&contents.bytes).ok()?.strip_suffix('\n')?.parse().ok()
    }

    /// Losing this in a crash is safe: an earlier time proves less.
    pub fn save_scan_time(&self, scope: &Scope, time: FileTime) -> Result<()> {
        if self.check_format()?.is_none() {
            self.lock()?;
        }
        disk::write_derived(
            &self.scan_time_path(scope),
            format!("{time}\n").as_bytes(),
            Access::Private,
        )
        .cannot("write to the store at", &self.path)
    }

    fn scan_time_path(&self, scope: &Scope) -> PathBuf {
        self.path.join(format!("looks/{}", scope.name()))
    }

    fn take_lock(&self, exists: bool) -> io::Result<Lock> {
        for folder in self.parts() {
            if !folder.is_dir() {
                platform::create_own_folder(&folder)?;
                disk::sync_folder(folder.parent().unwrap_or(&folder))?;
            }
        }
        let mut file = platform::open(
            &self.path.join("lock"),
            File::options().read(true).write(true).create(true),
        )?;
        let deadline = Instant::now() + LOCK_TIMEOUT;
        while let Err(refusal) = file.try_lock() {
            match refusal {
                TryLockError::WouldBlock if Instant::now() < deadline => {
                    thread::sleep(Duration::from_millis(1))
                }
                TryLockError::WouldBlock => {
                    return Err(io::Error::other("another writer holds its lock"));
                }
                TryLockError::Error(cause) => return Err(cause),
            }
        }
        let (mut previous_mark, mark) = (Vec::new(), random_id().into_bytes());
        file.read_to_end(&mut previous_mark)?;
        file.rewind()?;
        file.write_all(&mark)?;
        if !exists && !self.path.join("store.json").exists() {
            disk::write(&self.path.join(".gitignore"), b"*\n", Access::Ordinary)?;
            let identity =
                serde_json::to_string(&Identity { format: FORMAT, id: random_id() })? + "\n";
            disk::write(&self.path.join("store.json"), identity.as_bytes(), Access::Ordinary)?;
        }
        Ok(Lock { _file: file, previous_mark, mark })
    }
}

fn random_id() -> String {
    format!("{:032x}", fastrand::u128(..))
}
