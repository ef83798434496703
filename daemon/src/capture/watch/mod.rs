//! File events, and the barrier that proves that all of them so far have been heard.
//!
//! Only Linux promises every event, in order. Elsewhere there is no barrier, a workspace has one
//! recursive watch, and an event is only a reason to look.

mod barrier;
mod event;
#[cfg(all(debug_assertions, target_os = "linux"))]
mod imitation;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use debrief_model::dating::WatchEvent;
use debrief_model::trace::layout::DEBRIEF;
use debrief_model::warning::{Code, Warning};
use debrief_system::platform::EVENTS_ARE_ORDERED;
use debrief_system::worker::Worker;
use notify::{EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::{Mutex, RwLock};

use barrier::Barrier;
pub(crate) use barrier::DeviceTime;

/// Writes that wait together are dated from the last barrier, so one is passed this often…
const HEARTBEAT: Duration = Duration::from_secs(1);
/// …for this long after the last sign of an agent. After that the disk may sleep.
const HEARTBEAT_SPAN: Duration = Duration::from_secs(30 * 60);
/// How long a loss of events is reported.
const LOSS_REPORT_SPAN: Duration = Duration::from_secs(10 * 60);

/// Is told what happens in one workspace, on a thread that must never wait.
pub(crate) trait EventSink: Send + Sync {
    /// Every event from before `heard_until` has been told already.
    fn hear(&self, meaning: WatchEvent, heard_until: Option<DeviceTime>);
    /// A file that is no part of a trace or of the repository has changed.
    fn hear_of_source(&self);
}

type Backend = Box<dyn notify::Watcher + Send>;

pub(crate) struct Watcher {
    /// Made on first use, and again for as long as that fails.
    backend: Mutex<Option<Backend>>,
    routes: Arc<Routes>,
    last_activity: Arc<Mutex<Option<Instant>>>,
    heartbeat: Worker,
}

struct Routes {
    is_ordered: bool,
    barrier: Barrier,
    sinks: RwLock<HashMap<PathBuf, Weak<dyn EventSink>>>,
    last_loss: Mutex<Option<Instant>>,
}

impl Watcher {
    /// `markers` is a folder of its own, for barriers.
    pub(crate) fn new(markers: PathBuf) -> Self {
        let routes = Arc::new(Routes {
            is_ordered: EVENTS_ARE_ORDERED && !debrief_system::platform::imitates_fsevents(),
            barrier: Barrier::new(markers),
            sinks: RwLock::default(),
            last_loss: Mutex::default(),
        });
        Self {
            backend: Mutex::default(),
            routes,
            last_activity: Arc::default(),
            heartbeat: Worker::default(),
        }
    }

    pub(crate) fn listen(&self, root: &Path, sink: Weak<dyn EventSink>) {
        self.routes.sinks.write().insert(root.to_owned(), sink);
    }

    /// Whether events prove anything.
    pub(crate) fn is_ordered(&self) -> bool {
        self.routes.is_ordered
    }

    /// Watches a workspace's root. With ordered events, each folder below needs its own watch.
    pub(crate) fn watch_root(&self, root: &Path, is_another_folder: bool) -> notify::Result<()> {
        if self.is_ordered() {
            return self.watch(root, RecursiveMode::NonRecursive);
        }
        // Asking again would restart the stream of events.
        let is_watched = |backend: &Backend| {
            backend.watched_paths().is_ok_and(|all| all.iter().any(|it| it.path == root))
        };
        if !is_another_folder && self.backend.lock().as_ref().is_some_and(is_watched) {
            return Ok(());
        }
        self.watch(root, RecursiveMode::Recursive)
    }

    /// Watches one folder in a workspace, unless the root's watch covers it.
    pub(crate) fn watch_folder(&self, folder: &Path) -> notify::Result<()> {
        if self.is_ordered() { self.watch(folder, RecursiveMode::NonRecursive) } else { Ok(()) }
    }

    /// A folder that has gone is no error.
    fn watch(&self, folder: &Path, mode: RecursiveMode) -> notify::Result<()> {
        let mut backend = self.backend.lock();
        let current = match backend.take() {
            Some(current) if self.routes.barrier.folder().is_dir() => current,
            Some(mut current) => self.watch_markers(&mut current).map(|()| current)?,
            None => self.start()?,
        };
        backend.insert(current).watch(folder, mode).or_else(|cause| {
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
    pub(crate) fn catch_up(&self) -> Option<DeviceTime> {
        self.routes.barrier.pass()
    }

    /// The latest moment from before which every event has been told.
    pub(crate) fn heard_until(&self) -> Option<DeviceTime> {
        self.routes.barrier.heard_until()
    }

    /// Says so if events have lately been lost.
    pub(crate) fn warning(&self) -> Option<Warning> {
        let age = self.routes.last_loss.lock().map(|then| then.elapsed());
        let seconds = age.filter(|age| *age < LOSS_REPORT_SPAN)?.as_secs();
        let effect = "A scan has found every trace, but steps saved just then may not be exact.";
        Some(Warning::new(
            Code::EventsLost,
            format!("File events were lost {seconds} s ago. {effect}"),
        ))
    }

    /// Whether an agent has been at work lately.
    pub(crate) fn is_agent_active(&self) -> bool {
        self.last_activity.lock().is_some_and(|then| then.elapsed() <= HEARTBEAT_SPAN)
    }

    /// Notes that an agent is at work.
    pub(crate) fn note_agent_activity(&self) {
        if self.last_activity.lock().replace(Instant::now()).is_some() || !self.is_ordered() {
            return;
        }
        let (routes, last_activity) = (self.routes.clone(), self.last_activity.clone());
        self.heartbeat.wake(move || {
            routes.barrier.pass();
            let mut last_activity = last_activity.lock();
            last_activity.take_if(|then| then.elapsed() > HEARTBEAT_SPAN);
            last_activity.map(|_| HEARTBEAT)
        });
    }

    fn start(&self) -> notify::Result<Backend> {
        // Opens and reads are left out, or the daemon would hear itself.
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let routes = self.routes.clone();
        let deliver = move |event| routes.deliver(event);
        #[cfg(all(debug_assertions, target_os = "linux"))]
        if !self.is_ordered() {
            return Ok(Box::new(imitation::FsEvents::new(deliver, config)?));
        }
        let mut backend: Backend = Box::new(RecommendedWatcher::new(deliver, config)?);
        self.watch_markers(&mut backend)?;
        Ok(backend)
    }

    fn watch_markers(&self, backend: &mut Backend) -> notify::Result<()> {
        if !self.is_ordered() {
            return Ok(());
        }
        self.routes.barrier.open(|folder| backend.watch(folder, RecursiveMode::NonRecursive))
    }
}

impl Routes {
    fn deliver(&self, event: notify::Result<notify::Event>) {
        let heard_until = self.barrier.heard_until();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            if self.is_ordered {
                tracing::warn!("file events were lost");
                *self.last_loss.lock() = Some(Instant::now());
            }
            let sinks: Vec<_> = self.sinks.read().values().filter_map(Weak::upgrade).collect();
            sinks.into_iter().for_each(|sink| sink.hear(WatchEvent::Lost, heard_until));
            return self.barrier.fail_pending();
        };
        // A rename with both its names has been told already, one name at a time.
        let [path] = &event.paths[..] else { return };
        self.barrier.hear(path, event.kind);
        for root in path.ancestors() {
            let Some(sink) = self.sinks.read().get(root).and_then(Weak::upgrade) else { continue };
            let is_own = path == root || path.starts_with(root.join(DEBRIEF));
            if let Some(meaning) = is_own.then(|| event::meaning(root, path, event.kind)).flatten()
            {
                sink.hear(meaning, heard_until);
            } else if !is_own && !self.is_ordered && event::may_be_source(root, path) {
                sink.hear_of_source();
            }
        }
    }
}
