//! Reading traces and their sources, with nothing slow in between.

mod scan;

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use debrief_model::dating::{Detection, Extent, FileTime, HeardWrites, Read, WatchEvent, WriteLog};
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::trace::{Event, layout};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::evidence::Sources;
use debrief_repo::git::IndexState;
use debrief_repo::view::{TraceRead, TraceView};
use debrief_system::platform::Stamp;
use parking_lot::Mutex;

use super::views::Views;
use super::watch::{DeviceTime, Watcher};
use crate::config::Config;
use scan::{ScanState, Seen};

/// How many traces share one reading of their sources.
pub(super) const BATCH: usize = 32;

/// Where a query waits for its trace to be bound.
pub(super) type Answer = Arc<OnceLock<Result<Arc<TraceView>>>>;

pub(super) struct Observer {
    views: Arc<Views>,
    watcher: Arc<Watcher>,
    config: Arc<Config>,
    started: Instant,
    /// Held while observing.
    scan: Mutex<ScanState>,
    /// Held only for an instant, since the watcher's thread needs it.
    pending: Mutex<Pending>,
    queue: ObservationQueue,
}

/// What is waiting to be read.
struct Pending {
    log: WriteLog,
    answers: HashMap<RelPath, Vec<Answer>>,
    /// By name, the traces that have been seen elsewhere than in the usual places.
    unusual_places: HashMap<String, HashSet<RelPath>>,
    /// When a source was first heard to change, if no scan has followed yet.
    source_changed: Option<Instant>,
}

/// What has been read and not yet bound, oldest first.
#[derive(Default)]
pub(super) struct ObservationQueue(Mutex<VecDeque<Observation>>);

/// One read of a trace and its sources.
pub(super) struct Observation {
    pub(super) path: RelPath,
    /// `None` if the trace is gone.
    pub(super) read: Result<Option<TraceRead>>,
    pub(super) heard: HeardWrites,
    /// When its folder was made, if events cannot be relied on to say so.
    pub(super) folder_born: Option<FileTime>,
    /// Whether it had steps when it was last seen.
    pub(super) had_steps: bool,
    pub(super) sources: Arc<Mutex<Sources>>,
    pub(super) index_state: IndexState,
    pub(super) answers: Vec<Answer>,
}

/// A trace that has been read, before the barrier.
struct UncountedRead {
    path: RelPath,
    /// How many events had been heard of it before the read.
    event_count: u64,
    answers: Vec<Answer>,
    read: Result<Option<TraceRead>>,
    extent: Extent,
    /// Its steps that are not known to be bound, last first.
    new_steps: Vec<Arc<Event>>,
}

impl ObservationQueue {
    pub(super) fn pop(&self) -> Option<Observation> {
        self.0.lock().pop_front()
    }

    pub(super) fn len(&self) -> usize {
        self.0.lock().len()
    }
}

impl Observer {
    /// `scan_time` is a time from before which every step is in the store.
    pub(super) fn new(
        views: Arc<Views>,
        watcher: Arc<Watcher>,
        config: Arc<Config>,
        scan_time: Option<FileTime>,
    ) -> Self {
        let mut log = WriteLog::new(scan_time);
        log.request_scan();
        let pending = Pending {
            log,
            answers: HashMap::new(),
            unusual_places: HashMap::new(),
            source_changed: None,
        };
        Self {
            views,
            watcher,
            config,
            started: Instant::now(),
            scan: Mutex::default(),
            pending: Mutex::new(pending),
            queue: ObservationQueue::default(),
        }
    }

    pub(super) fn queue(&self) -> &ObservationQueue {
        &self.queue
    }

    pub(super) fn hear(&self, event: WatchEvent, heard_until: Option<DeviceTime>) {
        let heard_until = on_own_clock(&self.views.context(), heard_until);
        let event = if self.watcher.is_ordered() { event } else { event.into_hint() };
        self.pending.lock().log.hear(event, heard_until);
    }

    /// Gives whether a scan is now due that was not before.
    pub(super) fn hear_of_source(&self) -> bool {
        let changed = &mut self.pending.lock().source_changed;
        let is_news = changed.is_none() && self.watcher.is_agent_active();
        if is_news {
            *changed = Some(Instant::now());
        }
        is_news
    }

    pub(super) fn request_scan(&self) {
        self.pending.lock().log.request_scan();
    }

    pub(super) fn request_read(&self, path: &RelPath) {
        self.pending.lock().log.touch(path);
    }

    /// Has the trace read, and gives the place in which the binder will leave its view.
    pub(super) fn request_answer(&self, path: &RelPath) -> Answer {
        let (answer, mut pending) = (Answer::default(), self.pending.lock());
        pending.answers.entry(path.clone()).or_default().push(answer.clone());
        pending.log.touch(path);
        answer
    }

    pub(super) fn relies_on_events(&self) -> bool {
        self.pending.lock().log.detection == Detection::Events
    }

    pub(super) fn stop_relying_on_events(&self) {
        self.pending.lock().log.stop_relying_on_events();
    }

    pub(super) fn waiting_count(&self) -> usize {
        self.pending.lock().log.waiting(usize::MAX).len()
    }

    /// Whether a trace has changed with no event, which may yet come.
    pub(super) fn awaits_event(&self) -> bool {
        self.pending.lock().log.silent_since().is_some()
    }

    pub(super) fn unusual_places(&self, name: &str) -> Vec<RelPath> {
        self.pending.lock().unusual_places.get(name).into_iter().flatten().cloned().collect()
    }

    pub(super) fn wait_for_scan(&self) {
        drop(self.scan.lock());
    }

    /// Reads the traces that have waited longest, and queues them. Gives whether there were any.
    pub(super) fn observe(&self, context: impl FnOnce() -> Arc<WorkspaceContext>) -> bool {
        let mut scan = self.scan.lock();
        if self.pending.lock().log.is_idle() {
            return false;
        }
        let context = context();
        self.scan_folders(&mut scan, &context);
        let waiting = self.pending.lock().log.waiting(BATCH);
        let reads: Vec<_> =
            waiting.into_iter().map(|(path, events)| self.read(&context, path, events)).collect();
        let has_read = !reads.is_empty();
        let (steps, repository) =
            (reads.iter().flat_map(|it| &it.new_steps), context.nearest_repository());
        let sources =
            Arc::new(Mutex::new(Sources::read(&context.root, repository, steps.map(Arc::as_ref))));
        let index_state = repository.map(|it| it.location.index_state()).unwrap_or_default();
        // Under polling no event is relied on, and most scans find nothing.
        let was_caught_up = self.relies_on_events() && self.pass_barrier(&context);
        for uncounted in reads {
            let (heard, had_steps) =
                self.count_writes(&mut scan, &context, &uncounted, was_caught_up);
            let UncountedRead { path, read, answers, .. } = uncounted;
            let folder = path.parent().filter(|_| !self.watcher.is_ordered());
            let folder_born = folder.and_then(|it| Stamp::at(&it.unchecked(&context.root))?.born);
            let sources = sources.clone();
            let observation = Observation {
                path,
                read,
                heard,
                folder_born,
                had_steps,
                sources,
                index_state,
                answers,
            };
            self.queue.0.lock().push_back(observation);
        }
        self.pending.lock().log.close_batch();
        has_read
    }

    /// A time from before which every step has been read, and taken up by the binder.
    pub(super) fn all_read_until(&self) -> Option<FileTime> {
        let _observing = self.scan.lock();
        self.pass_barrier(&self.views.context());
        self.pending.lock().log.all_read_until().filter(|_| self.queue.len() == 0)
    }

    /// Waits for the events of every write so far. Gives whether none was lost.
    fn pass_barrier(&self, context: &WorkspaceContext) -> bool {
        if !self.watcher.is_ordered() {
            return false;
        }
        let is_other_clock = on_own_clock(context, self.watcher.heard_until()).is_none();
        let own_time = is_other_clock.then(|| context.clock()).flatten();
        let passed = self.watcher.catch_up();
        self.pending.lock().log.caught_up(passed.and(on_own_clock(context, passed).or(own_time)));
        passed.is_some()
    }

    fn read(&self, context: &WorkspaceContext, path: RelPath, event_count: u64) -> UncountedRead {
        // Whoever asks from now on may have written after this read, and waits for the next.
        let answers = self.pending.lock().answers.remove(&path).unwrap_or_default();
        self.note_place(&path);
        let cached = self.views.cached(&path);
        let read = TraceRead::read(context, &path, cached.as_ref().map(|view| &view.file));
        let steps = read.iter().flatten().flat_map(|read| read.file.code_steps().rev());
        let is_new =
            |event: &&Arc<Event>| cached.as_ref().is_none_or(|view| view.binding(event).is_none());
        let new_steps = steps.filter(is_new).cloned().collect();
        let earlier = cached.as_ref().map(|view| &*view.file);
        let extent = read.iter().flatten().map(|read| Extent::of(&read.file, earlier)).next();
        let extent = extent.unwrap_or_default();
        UncountedRead { path, event_count, answers, read, extent, new_steps }
    }

    /// After the barrier: the writes that a read may have covered, and whether the trace had steps.
    fn count_writes(
        &self,
        scan: &mut ScanState,
        context: &WorkspaceContext,
        uncounted: &UncountedRead,
        was_caught_up: bool,
    ) -> (HeardWrites, bool) {
        let path = &uncounted.path;
        let event_count = self.pending.lock().log.event_count(path);
        let has_new_events = event_count != uncounted.event_count;
        let now = Stamp::at(&path.unchecked(&context.root));
        let (stamp, is_current, has_steps) = match &uncounted.read {
            Ok(Some(read)) => {
                // Two writes in one tick can leave the same stamp.
                let is_same = || {
                    let again = TraceRead::read(context, path, Some(&read.file)).ok().flatten();
                    again.is_some_and(|again| Arc::ptr_eq(&again.file, &read.file))
                };
                let is_current = now == Some(read.stamp)
                    && (!has_new_events || (uncounted.extent.can_be_confirmed() && is_same()));
                (Some(read.stamp), is_current, !read.file.events.is_empty())
            }
            Ok(None) => (None, !has_new_events, false),
            Err(_) => (now, !has_new_events, true),
        };
        let is_watched = layout::is_managed(path);
        let seen = match stamp.filter(|_| is_watched) {
            Some(stamp) => scan.seen.insert(path.clone(), Seen { stamp, has_steps }),
            None => scan.seen.remove(path),
        };
        // No event is due for a trace outside `.debrief/`, so none is missed.
        let previous = if is_watched { seen.map(|seen| seen.stamp) } else { stamp };
        let mut pending = self.pending.lock();
        let read = Read {
            times: stamp.map(|stamp| stamp.times()),
            extent: uncounted.extent,
            existed_before: previous.is_some(),
            has_changed: stamp != previous,
            was_caught_up,
            is_current: is_current && pending.log.event_count(path) == event_count,
            uptime: self.uptime(),
        };
        let heard = pending.log.take(path, read);
        if pending.answers.contains_key(path) {
            pending.log.touch(path);
        }
        (heard, seen.is_some_and(|seen| seen.has_steps))
    }

    /// Lets a trace be found by name without a scan, wherever it is.
    fn note_place(&self, path: &RelPath) {
        let name = layout::name(path);
        if layout::is_managed(path) && !layout::usual_places(&name).contains(path) {
            self.pending.lock().unusual_places.entry(name).or_default().insert(path.clone());
        }
    }

    fn uptime(&self) -> Duration {
        self.started.elapsed()
    }
}

/// The time, if it is on the clock that stamps the workspace's files.
fn on_own_clock(context: &WorkspaceContext, time: Option<DeviceTime>) -> Option<FileTime> {
    time.filter(|time| Some(time.device) == context.device()).map(|time| time.time)
}
