//! For tests on Linux: a watcher that behaves as notify's does on macOS, and as badly as that may.
//!
//! Events are late and out of order. Those of one path are merged, repeat what was said of it
//! before, and come in a fixed order. A rename has no direction, and nothing tells of a close.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use notify::event::{CreateKind, DataChange, ModifyKind, RemoveKind, RenameMode};
use notify::{
    Config, Error, ErrorKind, Event, EventHandler, EventKind, INotifyWatcher, RecursiveMode,
    Result, WatchedPath, Watcher, WatcherKind,
};
use parking_lot::Mutex;

/// What macOS allows a process that has not raised its limit on open files.
const ROOT_LIMIT: usize = 21;
const LONGEST_DELAY_MS: u64 = 200;

pub(super) struct FsEvents(INotifyWatcher);

/// What has happened to one path.
#[derive(Default)]
struct Flags {
    created: Option<CreateKind>,
    renamed: bool,
    modified: bool,
    removed: Option<RemoveKind>,
    due: Option<Instant>,
}

impl Flags {
    fn add(&mut self, kind: EventKind) {
        match kind {
            EventKind::Create(kind) => self.created = Some(kind),
            EventKind::Modify(ModifyKind::Name(_)) => self.renamed = true,
            EventKind::Modify(_) => self.modified = true,
            EventKind::Remove(kind) => self.removed = Some(kind),
            _ => return,
        }
        let delay = RandomState::new().hash_one(()) % LONGEST_DELAY_MS;
        self.due.get_or_insert(Instant::now() + Duration::from_millis(delay));
    }

    fn take_due(&mut self) -> Vec<EventKind> {
        if self.due.take_if(|due| *due <= Instant::now()).is_none() {
            return Vec::new();
        }
        let kinds = [
            self.created.map(EventKind::Create),
            self.renamed.then_some(EventKind::Modify(ModifyKind::Name(RenameMode::Any))),
            self.modified.then_some(EventKind::Modify(ModifyKind::Data(DataChange::Content))),
            self.removed.map(EventKind::Remove),
        ];
        kinds.into_iter().flatten().collect()
    }
}

impl Watcher for FsEvents {
    fn new<F: EventHandler>(mut handler: F, config: Config) -> Result<Self> {
        let heard = Arc::new(Mutex::new(BTreeMap::<PathBuf, Flags>::new()));
        let waiting = heard.clone();
        thread::spawn(move || {
            loop {
                thread::sleep(Duration::from_millis(5));
                let mut due = Vec::new();
                for (path, flags) in &mut *waiting.lock() {
                    due.extend(flags.take_due().into_iter().map(|kind| (kind, path.clone())));
                }
                for (kind, path) in due {
                    handler.handle_event(Ok(Event::new(kind).add_path(path)));
                }
            }
        });
        let hear = move |event: Result<Event>| {
            for Event { kind, paths, .. } in event.into_iter() {
                paths.into_iter().for_each(|path| heard.lock().entry(path).or_default().add(kind));
            }
        };
        INotifyWatcher::new(hear, config).map(Self)
    }

    fn watch(&mut self, path: &Path, mode: RecursiveMode) -> Result<()> {
        if self.watched_paths()?.iter().filter(|it| it.path != path).count() >= ROOT_LIMIT {
            return Err(Error::new(ErrorKind::MaxFilesWatch));
        }
        self.0.watch(&path.canonicalize()?, mode)
    }

    fn unwatch(&mut self, path: &Path) -> Result<()> {
        self.0.unwatch(path)
    }

    fn watched_paths(&self) -> Result<Vec<WatchedPath>> {
        self.0.watched_paths()
    }

    fn kind() -> WatcherKind {
        WatcherKind::Fsevent
    }
}
