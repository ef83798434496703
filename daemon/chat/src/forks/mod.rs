//! Where forks are kept: in files with an index, or only in memory.

mod folder;
mod fork;
mod index;
mod sled;

use std::collections::{BTreeSet, HashMap};
use std::io::BufRead;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_proto::replay::ForkInfo;
use debrief_system::worker::Worker;
use parking_lot::{Mutex, MutexGuard};

pub use self::sled::serve_index;
use crate::model::ForkId;
use crate::note::{Note, NoteCode};
use folder::Folder;
pub(super) use fork::{Fork, Header, Revision};
use index::{Group, Index};

/// The index is closed once it has been unused for this long.
const IDLE: Duration = Duration::from_secs(5);

pub(super) struct Forks {
    shelf: Arc<Mutex<Shelf>>,
    closer: Worker,
}

struct Shelf {
    folder: Folder,
    index: Index,
    /// Encoded as their files would be. Each hides any file with its id.
    in_memory: HashMap<ForkId, Vec<u8>>,
    used: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    OnDisk,
    InMemory,
}

pub(super) struct Filter {
    pub(super) workspace: Option<String>,
    pub(super) session: Option<String>,
}

/// What `doctor` is told.
#[derive(Debug, Default)]
pub struct ForkHealth {
    pub forks: usize,
    /// One for each fork file that cannot be read whole.
    pub unreadable: Vec<Error>,
    /// What was wrong with the index.
    pub index_fault: Option<String>,
    /// Whether the index has since been rebuilt.
    pub repaired: bool,
}

impl Forks {
    pub(super) fn new(state_dir: &Path) -> Self {
        let shelf = Shelf {
            folder: Folder(state_dir.join("forks")),
            index: Index::new(state_dir.join("forks.sled")),
            in_memory: HashMap::new(),
            used: Instant::now(),
        };
        Self { shelf: Arc::new(Mutex::new(shelf)), closer: Worker::default() }
    }

    pub(super) fn get(&self, name: &str) -> Result<Fork> {
        let shelf = self.shelf();
        shelf.fork(shelf.find(name)?)?.ok_or_else(|| unknown(name))
    }

    /// Replaces a fork with what `next` makes of the old one. If that fails, the old one stays.
    pub(super) fn replace(
        &self,
        id: ForkId,
        keep: Keep,
        next: impl FnOnce(Result<Option<Fork>>) -> Result<Fork>,
    ) -> Result<Fork> {
        let mut shelf = self.shelf();
        let fork = next(shelf.fork(id))?;
        let Shelf { folder, index, in_memory, .. } = &mut *shelf;
        if keep == Keep::InMemory {
            in_memory.insert(id, fork.encode());
        } else {
            folder.create()?;
            index.around(folder, id, || folder.write(id, &fork.encode()))?;
            in_memory.remove(&id);
        }
        Ok(fork)
    }

    /// Replaces a fork that must exist.
    pub(super) fn update(
        &self,
        name: &str,
        keep: Keep,
        next: impl FnOnce(Fork) -> Result<Fork>,
    ) -> Result<Fork> {
        let id = self.shelf().find(name)?;
        self.replace(id, keep, |old| next(old?.ok_or_else(|| unknown(name))?))
    }

    pub(super) fn remove(&self, name: &str) -> Result<ForkInfo> {
        let mut shelf = self.shelf();
        let id = shelf.find(name)?;
        let info = match shelf.header(id) {
            Ok(header) => header.ok_or_else(|| unknown(name))?.info(false),
            Err(_) => ForkInfo { id: id.to_string(), ..ForkInfo::default() },
        };
        let Shelf { folder, index, in_memory, .. } = &mut *shelf;
        if !matches!(folder.open(id), Ok(None)) {
            index.around(folder, id, || folder.remove(id))?;
        }
        in_memory.remove(&id);
        Ok(info)
    }

    /// The index only narrows down which files to read. What is listed comes from them.
    pub(super) fn list(&self, filter: &Filter) -> Result<(Vec<Header>, Vec<Note>)> {
        let mut shelf = self.shelf();
        let Shelf { folder, index, in_memory, .. } = &mut *shelf;
        let group = filter.session.as_deref().map(Group::session);
        let group = group.or(filter.workspace.as_deref().map(Group::workspace));
        let indexed = group.filter(|_| folder.state().is_some()).and_then(|group| {
            let found = index.find(folder, &group);
            found.inspect_err(|cause| tracing::warn!(%cause, "cannot use the fork index")).ok()
        });
        let stored = indexed.map_or_else(|| folder.ids(), Ok)?;
        let ids: BTreeSet<_> = stored.into_iter().chain(in_memory.keys().copied()).collect();
        let (mut headers, mut warnings) = (Vec::new(), Vec::new());
        for id in ids {
            match shelf.header(id) {
                Ok(header) => headers.extend(header.filter(|header| filter.admits(header))),
                Err(error) => {
                    let message =
                        format!("Not listed: {error}. {}", error.hint.as_deref().unwrap_or(""));
                    warnings.push(Note::new(NoteCode::UnreadableFork, message.trim_end()));
                }
            }
        }
        Ok((headers, warnings))
    }

    /// Reads every fork whole, and compares the index with them.
    pub(super) fn check(&self, repair: bool) -> Result<ForkHealth> {
        let Shelf { folder, index, .. } = &mut *self.shelf();
        let ids = folder.ids()?;
        let whole = |id| folder.open(id)?.map(|file| Fork::decode(id, file)).transpose();
        let unreadable = ids.iter().filter_map(|&id| whole(id).err()).collect();
        let fault = folder.state().and_then(|_| index.verify(folder).err());
        let repaired =
            fault.as_ref().is_some_and(|cause| repair && index.rebuild(folder, cause).is_ok());
        let index_fault = fault.map(|cause| cause.to_string());
        Ok(ForkHealth { forks: ids.len(), unreadable, index_fault, repaired })
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        let mut shelf = self.shelf.lock();
        shelf.used = Instant::now();
        let shared = self.shelf.clone();
        self.closer.wake(move || {
            let mut shelf = shared.lock();
            let left = IDLE.checked_sub(shelf.used.elapsed());
            if left.is_none() {
                shelf.index.close();
            }
            left
        });
        shelf
    }
}

impl Shelf {
    /// The fork with this id, or the only one whose id begins so.
    fn find(&self, name: &str) -> Result<ForkId> {
        if let Ok(id) = name.parse() {
            return Ok(id);
        }
        let ids = self.folder.ids()?.into_iter().chain(self.in_memory.keys().copied());
        let begins = |id: &ForkId| !name.is_empty() && id.to_string().starts_with(name);
        let fitting: BTreeSet<_> = ids.filter(begins).collect();
        if fitting.len() > 1 {
            let cause = format!("the ids of {} forks begin with `{name}`", fitting.len());
            let some = fitting.iter().take(10).map(ForkId::to_string);
            return Err(Error::new(ErrorKind::Ambiguous, cause)
                .details(some)
                .hint("Give more of the id."));
        }
        fitting.first().copied().ok_or_else(|| unknown(name))
    }

    fn open(&self, id: ForkId) -> Result<Option<Box<dyn BufRead + '_>>> {
        Ok(match self.in_memory.get(&id) {
            Some(bytes) => Some(Box::new(bytes.as_slice())),
            None => self.folder.open(id)?.map(|file| Box::new(file) as Box<dyn BufRead>),
        })
    }

    fn fork(&self, id: ForkId) -> Result<Option<Fork>> {
        self.open(id)?.map(|file| Fork::decode(id, file)).transpose()
    }

    fn header(&self, id: ForkId) -> Result<Option<Header>> {
        self.open(id)?.map(|file| Header::decode(id, file)).transpose()
    }
}

impl Filter {
    fn admits(&self, header: &Header) -> bool {
        self.session.as_ref().is_none_or(|session| *session == header.origin.session)
            && self.workspace.as_ref().is_none_or(|root| *root == header.source.workspace)
    }
}

fn unknown(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no fork `{name}`"))
        .hint("`debriefctl replay list --all` lists them.")
}
