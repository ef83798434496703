//! One workspace: it runs the observer and the binder, in the background and for any query.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use debrief_model::dating::{FileTime, HeardWrites, WatchEvent};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::Change;
use debrief_model::path::RelPath;
use debrief_model::trace::Event;
use debrief_model::warning::{Code, Warning};
use debrief_repo::bundle::Bundles;
use debrief_repo::context::{Stores, WorkspaceContext};
use debrief_repo::git::GitLocation;
use debrief_repo::trace_files;
use debrief_repo::view::TraceView;
use debrief_system::platform::{self, Stamp};
use debrief_system::worker::{Job, yield_to_queries};

use super::bind::{Binder, Paused, SETTLE_AFTER};
use super::deletions::Deletions;
use super::edit::{Editing, Editor};
use super::listener::Listener;
use super::observe::{self, Observer};
use super::views::Views;
use super::watch::{DeviceTime, EventSink, Watcher};
use crate::config::Config;

/// What all workspaces use.
pub(super) struct Services {
    pub(super) watcher: Arc<Watcher>,
    pub(super) stores: Stores,
    pub(super) config: Arc<Config>,
}

/// Each part has its own locks. The editor's is held while the others are called; theirs never
/// overlap, so that binding, which waits for the disk, cannot delay the reading of a source.
pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    services: Arc<Services>,
    views: Arc<Views>,
    observer: Observer,
    binder: Binder,
    editor: Editor,
    deletions: Deletions,
    observing: Job,
    binding: Job,
    is_unwatched: AtomicBool,
}

impl Workspace {
    /// Starts watching. `scan_time` stands in for the store's own while there is no store.
    pub(super) fn start(
        root: PathBuf,
        services: Arc<Services>,
        listeners: Vec<Box<dyn Listener>>,
        scan_time: Option<FileTime>,
    ) -> Arc<Self> {
        let context = Arc::new(WorkspaceContext::find(&root, &services.stores));
        let scan_time = context.store.folder.last_scan_time(&context.scope).or(scan_time);
        // A time in the future means that the clock was set back, and proves nothing.
        let scan_time = scan_time.filter(|time| Some(*time) <= context.clock());
        let (views, config) = (Arc::new(Views::new(context)), &services.config);
        let workspace = Arc::new_cyclic(|weak: &Weak<Self>| {
            let job = |run: fn(&Self) -> Option<Duration>| {
                let weak = weak.clone();
                Job::new(move || {
                    run(&*weak.upgrade().filter(|it| !it.is_unwatched.load(Ordering::Relaxed))?)
                })
            };
            Self {
                root,
                observer: Observer::new(
                    views.clone(),
                    services.watcher.clone(),
                    config.clone(),
                    scan_time,
                ),
                binder: Binder::new(views.clone(), config.clone(), listeners),
                editor: Editor::new(job(|workspace| workspace.editing().poll())),
                deletions: Deletions::default(),
                observing: job(Self::run_observer),
                binding: job(Self::run_binder),
                is_unwatched: AtomicBool::new(false),
                services: services.clone(),
                views,
            }
        });
        let sink: Arc<dyn EventSink> = workspace.clone();
        services.watcher.listen(&workspace.root, Arc::downgrade(&sink));
        workspace.observing.wake();
        workspace
    }

    /// Its root, as clients know it.
    pub(crate) fn label(&self) -> String {
        self.root.display().to_string()
    }

    pub(crate) fn context(&self) -> Arc<WorkspaceContext> {
        self.views.context()
    }

    /// The traces under `.debrief/`, newest first.
    pub(crate) fn traces(&self) -> Vec<RelPath> {
        let mut traces = trace_files::all(&self.root);
        traces.sort_by_cached_key(|path| {
            let modified = Stamp::at(&path.unchecked(&self.root)).map(|stamp| stamp.modified);
            (std::cmp::Reverse(modified), path.clone())
        });
        traces
    }

    /// The trace as it is now, with every step bound.
    pub(crate) fn view(&self, path: &RelPath) -> Result<Arc<TraceView>> {
        self.bound_view(path, |view| Bundles::may_be_late(view, view.file.code_steps()))
    }

    /// The same, and one of its steps. The other steps' files are not looked at.
    pub(crate) fn step(&self, path: &RelPath, step: &str) -> Result<(Arc<TraceView>, Arc<Event>)> {
        let view =
            self.bound_view(path, |view| Bundles::may_be_late(view, view.step(step).into_iter()))?;
        let event = view.step(step)?.clone();
        Ok((view, event))
    }

    /// The same as [`Self::view`], for a trace that an agent was seen to write just now.
    pub(crate) fn witnessed_view(&self, path: &RelPath) -> Result<Arc<TraceView>> {
        let view = self.view(path)?;
        if let Some(change) = self.binder.bind_as_witnessed(&view) {
            // What the store cannot write, it keeps in memory.
            let _ = self.amend(&view, change);
            return self.view(path);
        }
        Ok(view)
    }

    /// Settles a trace now. Fails unless its captures are durable.
    pub(crate) fn capture(&self, path: &RelPath) -> Result<Arc<TraceView>> {
        let view = self.binder.settle(self.view(path)?)?;
        view.context.store.flush()?;
        Ok(view)
    }

    /// Brings a trace's fingerprint file up to date now. Gives a warning if it has to wait.
    pub(crate) fn write_fingerprints(&self, path: &RelPath) -> Option<Warning> {
        let error = self.binder.write_fingerprints(path).err()?;
        Some(Warning::new(
            Code::NoFingerprints,
            format!("A clone would not get this yet: {error}."),
        ))
    }

    /// Records a change to a trace's manifest, durably. `view` is the state that it was made from.
    pub(crate) fn amend(&self, view: &TraceView, change: Change) -> Result<Arc<TraceView>> {
        let amended = self.binder.amend(view, change);
        self.binding.wake();
        amended
    }

    /// Waits for this workspace's turn to change its traces, and the notes about them.
    pub(crate) fn editing(&self) -> Editing<'_> {
        self.editor.lock(self)
    }

    /// Nothing is bound or settled while the result is held. Its holder must ask for no view.
    pub(crate) fn pause(&self) -> Paused<'_> {
        self.binder.pause()
    }

    /// Binds all that has been written so far. What is written meanwhile does not keep it going.
    pub(crate) fn catch_up(&self) {
        self.services.watcher.catch_up();
        if !self.services.watcher.is_ordered() {
            self.observer.request_scan();
        }
        self.services.watcher.note_agent_activity();
        self.observe();
        for _ in 0..self.observer.waiting_count().div_ceil(observe::BATCH) {
            self.observe();
        }
        // One more than there are, which waits for the one that another thread may be binding.
        for left in (0..=self.observer.queue().len()).rev() {
            if self.bind_next() && left > 1 {
                yield_to_queries();
            }
        }
    }

    /// Where no event dates a write, scans: any step that comes later is then known to be newer than
    /// every source as it is now.
    pub(crate) fn date_sources(&self) {
        if self.observer.relies_on_events() {
            return;
        }
        let context = self.context();
        let (then, limit) = (context.clock(), Instant::now() + platform::TICK);
        while context.clock() <= then && Instant::now() < limit {
            std::thread::sleep(Duration::from_millis(1));
        }
        self.rescan();
    }

    /// The same as [`Self::catch_up`], after a scan for what events may have missed.
    pub(crate) fn rescan(&self) {
        self.services.watcher.catch_up();
        self.refresh_context();
        if !self.observer.has_heard_of_all(|| self.catch_up()) {
            self.observer.request_scan();
            self.catch_up();
        }
    }

    /// The same, after reading this trace again.
    pub(crate) fn reread(&self, path: &RelPath) {
        self.observer.request_read(path);
        self.catch_up();
    }

    /// Reads a trace again whose manifest or texts have been replaced under it.
    pub(crate) fn invalidate(&self, path: &RelPath) {
        self.binder.invalidate(path);
        self.reread(path);
    }

    /// Scans, binds and settles everything. Gives a time from before which all steps are durable.
    pub(crate) fn finish(&self) -> Option<FileTime> {
        let settle_all = || {
            let due = Instant::now() + SETTLE_AFTER;
            while self.binder.settle_next(due) {
                yield_to_queries();
            }
        };
        self.editing().merge();
        self.rescan();
        settle_all();
        // Settling has raised events of its own.
        self.catch_up();
        settle_all();
        let _ = self.context().store.flush();
        self.save_scan_time()
    }

    /// Whether it looks for traces at intervals, instead of hearing of them.
    pub(crate) fn is_polling(&self) -> bool {
        self.observer.is_polling()
    }

    /// What keeps it from capturing exactly, or at all.
    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let watching = [self.observer.warning(), self.services.watcher.warning()];
        watching
            .into_iter()
            .flatten()
            .chain(self.context().warnings())
            .chain(self.binder.warnings())
            .collect()
    }

    /// The traces of this name that have been seen elsewhere than in the usual places.
    pub(super) fn unusual_places(&self, name: &str) -> Vec<RelPath> {
        self.observer.unusual_places(name)
    }

    /// Binds the steps that `bytes` would add to a trace, by the writes that brought them.
    pub(super) fn bind_ahead(&self, view: &TraceView, bytes: &[u8], heard: HeardWrites) {
        self.binder.bind_ahead(view, bytes, heard);
    }

    /// Reads the traces that have waited longest. Gives whether there were any.
    pub(super) fn observe(&self) -> bool {
        let has_read = self.observer.observe(|| self.refresh_context());
        if has_read {
            self.services.watcher.note_agent_activity();
            self.views.note_use();
            self.binding.wake();
        }
        if self.observer.awaits_event() {
            self.observing.wake();
        }
        has_read
    }

    /// Follows a `git init`, a new clone in its place, and the like.
    pub(super) fn refresh_context(&self) -> Arc<WorkspaceContext> {
        let known = self.context();
        if known.is_current() {
            return known;
        }
        let context = Arc::new(WorkspaceContext::find(&self.root, &self.services.stores));
        let old = known.repository.as_ref().map(|repository| &repository.location);
        if old.is_some_and(|old| GitLocation::find(&old.work_tree).as_ref() != Some(old)) {
            self.deletions.note_repository_gone();
        }
        self.views.set_context(context.clone());
        if !context.has_same_root(&known) {
            // The watches are on folders that have gone elsewhere.
            self.observer.stop_relying_on_events();
        }
        self.observer.request_scan();
        self.observing.wake();
        context
    }

    /// Notes a use, after which its caches are released in time.
    pub(super) fn note_use(&self) {
        if self.views.note_use() {
            self.binding.wake();
        }
    }

    /// Ends its background work. No watch is added after this returns.
    pub(super) fn stop(&self) {
        self.is_unwatched.store(true, Ordering::Relaxed);
        self.observer.wait_for_scan();
    }

    /// The trace if its cached view will do; otherwise what observing and binding it now gives.
    fn bound_view(
        &self,
        path: &RelPath,
        is_in_doubt: impl Fn(&TraceView) -> bool,
    ) -> Result<Arc<TraceView>> {
        let context = self.context();
        if let Some(view) = self.views.cached(path).filter(|view| view.is_current(&context)) {
            if view.is_bound() && !is_in_doubt(&view) {
                return Ok(view);
            }
        } else if let Some(view) = self.views.load(path)? {
            self.views.remember(&view);
            if view.is_bound() && Bundles::disputes(&view).records.is_empty() {
                return Ok(view);
            }
        }
        let answer = self.observer.request_answer(path);
        loop {
            let is_pending = Arc::strong_count(&answer) > 1;
            match answer.get() {
                Some(view) => return view.clone(),
                None if is_pending => (self.observe(), self.bind_next()),
                None => {
                    let cause = format!("binding {path} met a fault in Debrief");
                    return Err(Error::new(ErrorKind::Internal, cause));
                }
            };
        }
    }

    fn bind_next(&self) -> bool {
        let has_bound = self.binder.bind_next(self.observer.queue());
        if has_bound {
            self.binding.wake();
        }
        has_bound
    }

    fn save_scan_time(&self) -> Option<FileTime> {
        self.binder.save_scan_time(self.observer.all_read_until()?)
    }

    fn run_observer(&self) -> Option<Duration> {
        while self.observe() {}
        self.observer.poll()
    }

    fn run_binder(&self) -> Option<Duration> {
        let mut has_settled = false;
        loop {
            if let Some(pause) = self.deletions.remaining_pause(&self.context().store.folder) {
                return Some(pause);
            }
            if !self.bind_next() {
                if self.binder.settle_next(Instant::now()) {
                    has_settled = true;
                } else if !self.binder.check_next_for_late_bundle() {
                    break;
                }
            }
            yield_to_queries();
        }
        for path in self.binder.retry() {
            self.observer.request_read(&path);
            self.observing.wake();
        }
        if has_settled {
            self.save_scan_time();
        }
        self.binder.next_delay().into_iter().chain(self.views.release_if_unused()).min()
    }
}

impl EventSink for Workspace {
    fn hear(&self, event: WatchEvent, heard_until: Option<DeviceTime>) {
        self.deletions.hear(&event);
        self.observer.hear(event, heard_until);
        self.observing.wake();
    }

    fn hear_of_source(&self) {
        if self.observer.hear_of_source() {
            self.observing.wake();
        }
    }
}
