//! Binding what was observed, in the order in which it was.

mod settle;
mod witness;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use debrief_model::dating::{self, AbsentAt, HeardWrites, WriteEvidence};
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_model::trace::{TraceFile, layout};
use debrief_model::warning::{Code, Warning};
use debrief_repo::bundle::Bundles;
use debrief_repo::evidence::{self, Gatherer, Sources, StoredTrace};
use debrief_repo::git::GitLocation;
use debrief_repo::view::{TraceRead, TraceView};
use debrief_system::platform::Stamp;
use parking_lot::{Mutex, MutexGuard};

use super::listener::{Listener, TraceChange};
use super::observe::{Observation, ObservationQueue};
use super::views::Views;
use crate::config::Config;
pub(super) use settle::SETTLE_AFTER;
use settle::SettleQueue;
use witness::DoubtedWrites;

/// How long a checkout may hold `index.lock` before steps are bound without it.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_millis(2);

pub(super) struct Binder {
    views: Arc<Views>,
    config: Arc<Config>,
    listeners: Vec<Box<dyn Listener>>,
    /// Held while binding or settling.
    state: Mutex<BinderState>,
}

#[derive(Default)]
struct BinderState {
    settling: SettleQueue,
    /// The traces whose steps could not be bound, with a time at which those did not yet exist.
    failed: HashMap<RelPath, (AbsentAt, Error)>,
    /// An `index.lock` that outlasted the wait for it.
    stale_lock: Option<Stamp>,
    doubted_writes: DoubtedWrites,
}

/// While it lives, its workspace binds nothing and writes nothing beside a trace.
pub(crate) struct Paused<'a> {
    binder: &'a Binder,
    _state: MutexGuard<'a, BinderState>,
}

impl Paused<'_> {
    /// Makes a durable copy of the trace and the files beside it.
    pub(crate) fn store_copy(&self, view: &TraceView) -> Result<()> {
        self.binder.store_copy(view, Change::default())?.context.store.flush()
    }
}

impl Binder {
    pub(super) fn new(
        views: Arc<Views>,
        config: Arc<Config>,
        listeners: Vec<Box<dyn Listener>>,
    ) -> Self {
        Self { views, config, listeners, state: Mutex::default() }
    }

    /// Binds the oldest observation. Gives whether there was one.
    pub(super) fn bind_next(&self, queue: &ObservationQueue) -> bool {
        let mut state = self.state.lock();
        let Some(observation) = queue.pop() else {
            return false;
        };
        let Observation { path, had_steps, .. } = &observation;
        let root = &self.views.context().root;
        let bound = observation.read.clone().and_then(|read| {
            // A nested worktree that is being removed looks like a part of the repository around it.
            let read = read.filter(|_| root.is_dir());
            read.map(|read| self.bind(&mut state, &observation, &read)).transpose()
        });
        match &bound {
            Ok(Some(view)) => {
                state.failed.remove(path);
                state.settling.postpone(path);
                self.tell(TraceChange::Current { view, had_steps: *had_steps });
            }
            Ok(None) => {
                state.failed.remove(path);
                self.record_gone(path);
                self.tell(TraceChange::Gone { path, had_steps: *had_steps });
            }
            Err(error) => {
                let earlier = state.failed.get(path).map(|(since, _)| *since);
                let since = earlier.into_iter().fold(observation.heard.since(), Option::min);
                if state.failed.insert(path.clone(), (since, error.clone())).is_none() {
                    tracing::warn!(?root, trace = ?path.as_str(), cause = ?error.cause, "cannot capture");
                    self.tell(TraceChange::Unreadable { path, error });
                }
            }
        }
        let absent = || {
            Error::new(ErrorKind::NotFound, format!("there is no trace at {path}"))
                .hint("`debriefctl list` shows the traces.")
        };
        let outcome = bound.and_then(|view| view.ok_or_else(absent));
        observation.answers.iter().for_each(|answer| drop(answer.set(outcome.clone())));
        true
    }

    /// Binds the steps that `bytes` would add to a trace, by the writes that brought them.
    pub(super) fn bind_ahead(&self, view: &TraceView, bytes: &[u8], heard: HeardWrites) {
        let Ok(file) = TraceFile::parse(bytes.to_vec(), view.context.path_root(), Some(&view.file))
        else {
            return;
        };
        let git = view.context.git();
        let gatherer = Gatherer {
            view: &view.with_file(file),
            git: git.as_ref(),
            write: WriteEvidence { heard, manifest: view.manifest.state(), ..Default::default() },
            stored: &StoredTrace::default(),
            index_state: git.as_ref().map(|git| git.location.index_state()).unwrap_or_default(),
            sources: &mut Sources::default(),
            excluded: &self.config.excluded(),
        };
        let mut change = gatherer.bind();
        change.records.retain(|record| matches!(record, Record::Bind(_)));
        // What the store cannot write, it keeps in memory.
        let _ = self.amend(view, change);
    }

    pub(super) fn amend(&self, view: &TraceView, change: Change) -> Result<Arc<TraceView>> {
        let mut state = self.state.lock();
        let view = self.views.commit(view, change)?;
        state.settling.postpone(&view.path);
        self.tell(TraceChange::Current { view: &view, had_steps: true });
        view.context.store.failure().map_or(Ok(view), Err)
    }

    pub(super) fn pause(&self) -> Paused<'_> {
        Paused { binder: self, _state: self.state.lock() }
    }

    pub(super) fn invalidate(&self, path: &RelPath) {
        let _state = self.state.lock();
        self.tell(TraceChange::Invalidated(path));
    }

    /// The traces that are not captured, and the bundles that are not written.
    pub(super) fn warnings(&self) -> Vec<Warning> {
        let state = self.state.lock();
        let failed: BTreeMap<_, _> = state.failed.iter().collect();
        let failed = failed.into_iter().map(|(path, (_, error))| {
            Warning::new(Code::NotCaptured, format!("{path} is not captured: {error}"))
        });
        failed.chain(state.settling.warnings()).collect()
    }

    fn bind(
        &self,
        state: &mut BinderState,
        observation: &Observation,
        read: &TraceRead,
    ) -> Result<Arc<TraceView>> {
        let (context, path) = (self.views.context(), &observation.path);
        let load = || {
            TraceView::new(&context, path, read.clone(), self.views.cached(path).as_deref())
                .map(Arc::new)
        };
        let mut view = load()?;
        let mut write = WriteEvidence {
            heard: observation.heard,
            folder_born: observation.folder_born,
            is_unwatched: !layout::is_managed(path),
            had_steps: observation.had_steps,
            manifest: view.manifest.state(),
            unbound_read: state.failed.get(path).map(|(since, _)| *since),
            ..WriteEvidence::default()
        };
        let opened = context.nearest_repository().filter(|_| !view.is_bound()).map(|it| it.open());
        let git = opened.as_ref().and_then(|git| git.as_ref().ok());
        let look_up = |view: &TraceView| {
            let is_single_write = observation.heard.is_single_write();
            git.map(|git| StoredTrace::find(git, view, is_single_write)).unwrap_or_default()
        };
        let mut stored = look_up(&view);
        if let Some(git) = git
            && stored.object(0).is_some()
            && (observation.index_state.locked || git.location.index_lock().is_some())
        {
            wait_for_checkout(state, git.location);
            // The checkout may have brought a pin file or metadata as well.
            view = load()?;
        }
        if stored.object(0).is_some_and(|object| !object.is_staged) {
            // `git add` stores a file before it lists it.
            stored = look_up(&view);
        }
        write.object = stored.object(0);
        write.is_git_unreadable = opened.as_ref().is_some_and(Result::is_err);
        write.last_stash = git.and_then(|git| git.location.stash_time());
        state.doubted_writes.note(&view, write, observation.index_state);
        if view.manifest.subject.is_none() {
            view = self.views.commit(&view, evidence::adopt(&view, &dating::date(&write)))?;
        }
        let gatherer = Gatherer {
            view: &view,
            git,
            write,
            stored: &stored,
            index_state: observation.index_state,
            sources: &mut observation.sources.lock(),
            excluded: &self.config.excluded(),
        };
        let change = gatherer.bind();
        view = self.views.commit(&view, change)?;
        for listener in &self.listeners {
            view = self.commit_if_any(listener.bound(&view), view)?;
        }
        self.dispute(view)
    }

    /// Marks the steps that a bundle has turned up to contradict.
    fn dispute(&self, view: Arc<TraceView>) -> Result<Arc<TraceView>> {
        self.commit_if_any(Bundles::disputes(&view), view)
    }

    fn commit_if_any(&self, change: Change, view: Arc<TraceView>) -> Result<Arc<TraceView>> {
        if change.records.is_empty() { Ok(view) } else { self.views.commit(&view, change) }
    }

    /// Notes that a trace's file is gone. Its bindings stay.
    fn record_gone(&self, path: &RelPath) {
        let context = self.views.context();
        let (store, subject) = (&context.store, context.subject(path));
        if let Ok(manifest) = store.manifest(subject.name())
            && manifest.subject.is_some()
            && manifest.gone.is_none()
        {
            // If this cannot be written, gc finds out for itself.
            let _ = store.commit(
                &subject,
                &manifest,
                Change::of([Record::Gone(jiff::Timestamp::now())]),
            );
        }
        self.views.forget(path);
    }

    fn tell(&self, change: TraceChange<'_>) {
        self.listeners.iter().for_each(|listener| listener.changed(change));
    }
}

fn wait_for_checkout(state: &mut BinderState, location: &GitLocation) {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while let Some(lock) = location.index_lock() {
        if state.stale_lock == Some(lock) || Instant::now() > deadline {
            state.stale_lock = Some(lock);
            return;
        }
        thread::sleep(LOCK_POLL);
    }
}
