//! File events, and the barrier that proves that all of them so far have been heard.

mod barrier;
mod event;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use debrief_model::dating::WatchEvent;
use debrief_model::trace::layout::DEBRIEF;
use debrief_model::warning::{Code, Warning};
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
}

pub(crate) struct Watcher {
    /// Made on first use, and again for as long as that fails.
    backend: Mutex<Option<RecommendedWatcher>>,
    routes: Arc<Routes>,
    last_activity: Arc<Mutex<Option<Instant>>>,
    heartbeat: Worker,
}

struct Routes {
    barrier: Barrier,
    sinks: RwLock<HashMap<PathBuf, Weak<dyn EventSink>>>,
    last_loss: Mutex<Option<Instant>>,
}

impl Watcher {
    /// `markers` is a folder of its own, for barriers.
    pub(crate) fn new(markers: PathBuf) -> Self {
        let routes = Arc::new(Routes {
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

    /// Watches one folder, and not those in it. A folder that has gone is no error.
    pub(crate) fn watch(&self, folder: &Path) -> notify::Result<()> {
        let mut backend = self.backend.lock();
        let current = match backend.take() {
            Some(current) if self.routes.barrier.folder().is_dir() => current,
            Some(mut current) => self.watch_markers(&mut current).map(|()| current)?,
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

    /// Notes that an agent is at work.
    pub(crate) fn note_agent_activity(&self) {
        if self.last_activity.lock().replace(Instant::now()).is_some() {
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

    fn start(&self) -> notify::Result<RecommendedWatcher> {
        // Opens and reads are left out, or the daemon would hear itself.
        let config = notify::Config::default()
            .with_follow_symlinks(false)
            .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let routes = self.routes.clone();
        let mut backend = RecommendedWatcher::new(move |event| routes.deliver(event), config)?;
        self.watch_markers(&mut backend)?;
        Ok(backend)
    }

    fn watch_markers(&self, backend: &mut RecommendedWatcher) -> notify::Result<()> {
        self.routes.barrier.open(|folder| backend.watch(folder, RecursiveMode::NonRecursive))
    }
}

impl Routes {
    fn deliver(&self, event: notify::Result<notify::Event>) {
        let heard_until = self.barrier.heard_until();
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            tracing::warn!("file events were lost");
            *self.last_loss.lock() = Some(Instant::now());
            let sinks: Vec<_> = self.sinks.read().values().filter_map(Weak::upgrade).collect();
            sinks.into_iter().for_each(|sink| sink.hear(WatchEvent::Lost, heard_until));
            return self.barrier.fail_pending();
        };
        // A rename with both its names has been told already, one name at a time.
        let [path] = &event.paths[..] else { return };
        self.barrier.hear(path, event.kind);
        let above =
            path.ancestors().filter(|folder| folder.ends_with(DEBRIEF)).filter_map(Path::parent);
        for root in above.chain([path.as_path()]) {
            let sink = self.sinks.read().get(root).and_then(Weak::upgrade);
            if let Some((sink, meaning)) =
                sink.and_then(|sink| Some((sink, event::meaning(root, path, event.kind)?)))
            {
                sink.hear(meaning, heard_until);
            }
        }
    }
}
