//! Which forks each session and workspace has.
//!
//! sled can lose keys without an error, so it is never taken at its word. Keys fall into buckets by
//! their first characters, and a seal beside the database has a checksum for each bucket. A lookup
//! reads one bucket and checks it. The seal also has the state of the forks' folder, which shows
//! whether the index is in step. On any doubt the index is rebuilt from the fork files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use debrief_model::digest::{Digest, Key};
use debrief_system::disk;
use debrief_system::failure::optional;
use debrief_system::platform::{self, Access};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::fork::Header;
use super::sled::{Ask, Sled};
use crate::model::ForkId;

/// How many characters of a key name its bucket.
const BUCKET: usize = 3;
const SEAL: &str = "seal.json";

/// Forks that are looked up together. It is the start of their keys.
#[derive(Clone)]
pub(super) struct Group(String);

impl Group {
    pub(super) fn session(id: &str) -> Self {
        Self(format!("s{}/", Digest::<8>::of(id.as_bytes())))
    }

    pub(super) fn workspace(root: &str) -> Self {
        Self(format!("w{}/", Digest::<8>::of(root.as_bytes())))
    }

    /// Those whose header cannot be read, and which may therefore belong to any group.
    fn unreadable() -> Self {
        Self("bad/".to_owned())
    }
}

pub(super) struct Index {
    path: PathBuf,
    sled: Option<Sled>,
}

#[derive(Default, Serialize, Deserialize)]
struct Seal {
    folder: Option<Key>,
    /// The sum of the hashes of each bucket's keys.
    sums: BTreeMap<String, u64>,
}

impl Index {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, sled: None }
    }

    pub(super) fn close(&mut self) {
        self.sled = None;
    }

    /// The forks that may be in a group.
    pub(super) fn find(&mut self, folder: &Folder, group: &Group) -> io::Result<Vec<ForkId>> {
        let groups = [group.clone(), Group::unreadable()];
        let mut lookup = || {
            let (seal, mut ids) = (self.seal(folder)?, Vec::new());
            for Group(start) in &groups {
                let keys = self.bucket(&seal, &start[..BUCKET])?;
                ids.extend(
                    keys.iter().filter_map(|key| key.strip_prefix(start)?.parse::<ForkId>().ok()),
                );
            }
            Ok(ids)
        };
        lookup().or_else(|cause| {
            let keys = self.rebuild(folder, &cause)?;
            let id = |key: &String| {
                groups.iter().find_map(|group| key.strip_prefix(&group.0))?.parse().ok()
            };
            Ok(keys.iter().filter_map(id).collect())
        })
    }

    /// Keeps in step while `work` changes the file of one fork. No failure here fails the work.
    pub(super) fn around<T>(&mut self, folder: &Folder, id: ForkId, work: impl FnOnce() -> T) -> T {
        let seal = self.seal(folder).or_else(|cause| {
            self.rebuild(folder, &cause)?;
            self.seal(folder)
        });
        // With no seal, an index that a kill leaves half changed is never believed.
        let seal = seal.and_then(|seal| fs::remove_file(self.path.join(SEAL)).map(|()| seal));
        let remove = keys_of(folder, id);
        let outcome = work();
        let insert = keys_of(folder, id);
        if let Err(cause) = seal.and_then(|seal| self.change(folder.state(), seal, insert, remove))
        {
            tracing::warn!(%cause, "cannot update the fork index");
            self.close();
        }
        outcome
    }

    /// Fails unless the index holds exactly what the fork files give.
    pub(super) fn verify(&mut self, folder: &Folder) -> io::Result<()> {
        let seal = self.seal(folder)?;
        let mut wanted = all_keys(folder)?;
        wanted.sort();
        let mut sums = Seal::default();
        wanted.iter().for_each(|key| sums.count(key, u64::wrapping_add));
        self.close();
        if self.ask(Ask::StartingWith(String::new()))? != wanted || sums.sums != seal.sums {
            return Err(io::Error::other("it does not match the fork files"));
        }
        Ok(())
    }

    /// Gives every key.
    pub(super) fn rebuild(
        &mut self,
        folder: &Folder,
        cause: &io::Error,
    ) -> io::Result<Vec<String>> {
        tracing::info!(%cause, "rebuilding the fork index");
        self.close();
        optional(fs::remove_dir_all(&self.path))?;
        if self.path.is_file() {
            fs::remove_file(&self.path)?;
        }
        platform::create_private_folder(&self.path)?;
        folder.sweep().map_err(io::Error::other)?;
        let (state, keys) = (folder.state(), all_keys(folder)?);
        self.change(state, Seal::default(), keys.clone(), Vec::new())?;
        Ok(keys)
    }

    /// The seal, if the index is in step with the folder.
    fn seal(&self, folder: &Folder) -> io::Result<Seal> {
        let seal: Seal = serde_json::from_slice(&fs::read(self.path.join(SEAL))?)?;
        if seal.folder != folder.state() {
            return Err(io::Error::other("it is out of step with the fork files"));
        }
        Ok(seal)
    }

    fn bucket(&mut self, seal: &Seal, bucket: &str) -> io::Result<Vec<String>> {
        let keys = self.ask(Ask::StartingWith(bucket.to_owned()))?;
        let sum = keys.iter().map(|key| hash(key)).fold(0, u64::wrapping_add);
        if sum != seal.sums.get(bucket).copied().unwrap_or(0) {
            return Err(io::Error::other("it has lost or gained keys"));
        }
        Ok(keys)
    }

    fn change(
        &mut self,
        folder: Option<Key>,
        mut seal: Seal,
        insert: Vec<String>,
        remove: Vec<String>,
    ) -> io::Result<()> {
        if insert != remove {
            remove.iter().for_each(|key| seal.count(key, u64::wrapping_sub));
            insert.iter().for_each(|key| seal.count(key, u64::wrapping_add));
            self.ask(Ask::Change { insert, remove })?;
        }
        let seal = serde_json::to_vec(&Seal { folder, ..seal })?;
        disk::write_derived(&self.path.join(SEAL), &seal, Access::Private)
    }

    fn ask(&mut self, ask: Ask) -> io::Result<Vec<String>> {
        let sled = self.sled.take().map_or_else(|| Sled::open(&self.path), Ok)?;
        let answer = sled.ask(ask)?;
        self.sled = Some(sled);
        Ok(answer)
    }
}

impl Seal {
    fn count(&mut self, key: &str, operation: fn(u64, u64) -> u64) {
        let bucket = &key[..BUCKET];
        let sum = operation(self.sums.remove(bucket).unwrap_or(0), hash(key));
        self.sums.extend((sum != 0).then(|| (bucket.to_owned(), sum)));
    }
}

fn hash(key: &str) -> u64 {
    u64::from_le_bytes(
        *blake3::hash(key.as_bytes()).as_bytes().first_chunk().expect("a hash has 32 bytes"),
    )
}

fn all_keys(folder: &Folder) -> io::Result<Vec<String>> {
    let ids = folder.ids().map_err(io::Error::other)?;
    Ok(ids.into_iter().flat_map(|id| keys_of(folder, id)).collect())
}

fn keys_of(folder: &Folder, id: ForkId) -> Vec<String> {
    let groups = match folder.open(id).transpose().map(|file| Header::decode(id, file?)) {
        None => Vec::new(),
        Some(Err(_)) => vec![Group::unreadable()],
        Some(Ok(header)) => {
            vec![Group::session(&header.origin.session), Group::workspace(&header.source.workspace)]
        }
    };
    groups.into_iter().map(|Group(start)| format!("{start}{id}")).collect()
}
