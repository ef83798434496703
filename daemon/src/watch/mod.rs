//! File events, and the barrier that proves that all of them so far have been heard.

mod activity;
mod barrier;
mod notice;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use debrief_proto::Warning;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Mutex, RwLock};

use crate::trace::layout::DEBRIEF;
use crate::worker::Worker;
pub(crate) use activity::{Activity, Arrival, Dated, Read, Trust};
use barrier::Barrier;
pub(crate) use barrier::Moment;
pub(crate) use notice::{Act, Notice};

/// Writes that wait together are dated from the last barrier, so one is passed this often…
const HEARTBEAT: Duration = Duration::from_secs(1);
/// …for this long after the last sign of an agent. After that the disk may sleep.
const ALERTNESS: Duration = Duration::from_secs(30 * 60);
/// How long a loss of events is reported.
const LOSS_REPORT: Duration = Duration::from_secs(10 * 60);

/// Is told what happens in one workspace, on a thread that must never wait.
pub(crate) trait Listener: Send + Sync {
    /// Every event from before `quiet` has been told already.
    fn hear(self: Arc<Self>, notice: Notice, quiet: Option<Moment>);
}

pub(crate) struct Watcher {
    /// Made on first use, and again for as long as that fails.
    backend: Mutex<Option<RecommendedWatcher>>,
    routes: Arc<Routes>,
    stirred: Arc<Mutex<Option<Instant>>>,
    heartbeat: Worker,
}

struct Routes {
    barrier: Barrier,
    listeners: RwLock<HashMap<PathBuf, Weak<dyn Listener>>>,
    last_loss: Mutex<Option<Instant>>,
}

impl Watcher {
    /// `cookies` is a folder of its own, for barriers.
    pub(crate) fn new(cookies: PathBuf) -> Self {
        let routes = Arc::new(Routes {
            barrier: Barrier::new(cookies),
            listeners: RwLock::default(),
            last_loss: Mutex::default(),
        });
        Self {
            backend: Mutex::default(),
            routes,
            stirred: Arc::default(),
            heartbeat: Worker::default(),
        }
    }

    pub(crate) fn listen(&self, root: &Path, listener: Weak<dyn Listener>) {
        self.routes.listeners.write().insert(root.to_owned(), listener);
    }

    /// Watches one folder, and not those in it. A folder that has gone is no error.
    pub(crate) fn watch(&self, folder: &Path) -> notify::Result<()> {
        let mut backend = self.backend.lock();
        let current = match backend.take() {
            Some(current) if self.routes.barrier.folder().is_dir() => current,
            Some(mut current) => self.watch_cookies(&mut current).map(|()| current)?,
            None => self.start()?,
        };
        backend.insert(current).watch(folder, RecursiveMode::NonRecursive).or_else(|cause| {
            if folder.is_dir() && !matches!(cause.kind, notify::ErrorKind::PathNotFound) {
                Err(cause)
            } else {
                Ok(())
            }
        })
    }

    /// Gives back a workspace's watches.
    pub(crate) fn release(&self, root: &Path) {
        if let Some(backend) = &mut *self.backend.lock() {
            for watched in backend.watched_paths().unwrap_or_default() {
                if watched.path == root || watched.path.starts_with(root.join(DEBRIEF)) {
                    let _ = backend.unwatch(&watched.path);
                }
            }
        }
    }

    /// Returns once every event from before the call has been told. `None` if some may be lost.
    pub(crate) fn catch_up(&self) -> Option<Moment> {
        self.routes.barrier.pass()
    }

    /// The latest moment from before which every event has been told.
    pub(crate) fn quiet(&self) -> Option<Moment> {
        self.routes.barrier.quiet()
    }

    /// Says so if events have lately been lost.
    pub(crate) fn warning(&self) -> Option<Warning> {
        let age = self.routes.last_loss.lock().map(|then| then.elapsed());
        let seconds = age.filter(|age| *age < LOSS_REPORT)?.as_secs();
        let effect = "A scan has found every trace, but steps saved just then may not be exact.";
        Some(Warning::new(
            "events-lost",
            format!("File events were lost {seconds} s ago. {effect}"),
        ))
    }

    /// Notes that an agent is at work.
    pub(crate) fn stir(&self) {
        if self.stirred.lock().replace(Instant::now()).is_some() {
            return;
        }
        let (routes, stirred) = (self.routes.clone(), self.stirred.clone());
        self.heartbeat.wake(move || {
            routes.barrier.pass();
            let mut stirred = stirred.lock();
            stirred.take_if(|then| then.elapsed() > ALERTNESS);
            stirred.map(|_| HEARTBEAT)
        });
    }

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        // Opens and reads are left out, or the daemon would hear itself.
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let routes = self.routes.clone();
        let mut backend = RecommendedWatcher::new(move |event| routes.deliver(event), config)?;
        self.watch_cookies(&mut backend)?;
        Ok(backend)
    }

    fn watch_cookies(&self, backend: &mut RecommendedWatcher) -> notify::Result<()> {
        self.routes.barrier.open(|folder| backend.watch(folder, RecursiveMode::NonRecursive))
    }
}

impl Routes {
    fn deliver(&self, event: notify::Result<notify::Event>) {
        let quiet = self.barrier.quiet();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            tracing::warn!("file events were lost");
            *self.last_loss.lock() = Some(Instant::now());
            let listeners: Vec<_> =
                self.listeners.read().values().filter_map(Weak::upgrade).collect();
            listeners.into_iter().for_each(|listener| listener.hear(Notice::Lost, quiet));
            return self.barrier.abandon();
        };
        // A rename with both its names has been told already, one name at a time.
        let [path] = &event.paths[..] else { return };
        self.barrier.hear(path, event.kind);
        let above =
            path.ancestors().filter(|folder| folder.ends_with(DEBRIEF)).filter_map(Path::parent);
        for root in above.chain([path.as_path()]) {
            let listener = self.listeners.read().get(root).and_then(Weak::upgrade);
            if let Some((listener, notice)) =
                listener.and_then(|listener| Some((listener, Notice::of(root, path, event.kind)?)))
            {
                listener.hear(notice, quiet);
            }
        }
    }
}
