//! One workspace, from a write in `.debrief/` to a [`View`] that queries can answer from.
//!
//! `observe` reads a trace and its sources as soon as it can. `reconcile` binds what was read, in
//! order. `settle` writes what can wait until the writes pause. The first two run in the
//! background, and on the thread of any query that needs their result.

mod demolition;
mod editing;
mod ground;
mod lookup;
mod observe;
mod place;
mod reconcile;
mod registry;
mod remove;
mod scan;
mod settle;
mod view;

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::bundle::Bundles;
use crate::cache::Cache;
use crate::config::Config;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Site;
use crate::path::RelPath;
use crate::platform::FileTime;
use crate::rpc::Hub;
use crate::trace::Event;
use crate::watch::{Activity, Listener, Moment, Notice, Watcher};
use crate::worker::{Worker, give_way};
pub(crate) use editing::Editing;
pub(crate) use ground::Ground;
pub(crate) use lookup::Opened;
pub(crate) use place::find_root;
pub(crate) use registry::Workspaces;
pub(crate) use view::View;

const VIEW_CACHE: usize = 8 << 20;
/// After this long unused, a workspace gives back its caches and closes its repository.
const REST_AFTER: Duration = Duration::from_secs(10);

/// What all workspaces use.
struct Services {
    watcher: Watcher,
    stores: ground::Stores,
    config: Arc<Config>,
    hub: Arc<Hub>,
}

/// Where a query waits for its trace to be bound.
type Outcome = Arc<OnceLock<Result<Arc<View>>>>;

/// Locks are taken in the order `editor`, `sentry`, `ledger`, then any one of the others.
pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    services: Arc<Services>,
    ground: Mutex<Arc<Ground>>,
    views: Cache<RelPath, Arc<View>>,
    /// By name, the traces that have been seen elsewhere than in the usual places.
    strays: Mutex<HashMap<String, HashSet<RelPath>>>,
    activity: Mutex<Activity>,
    askers: Mutex<HashMap<RelPath, Vec<Outcome>>>,
    /// Held while observing.
    sentry: Mutex<scan::Sentry>,
    sightings: Mutex<VecDeque<observe::Sighting>>,
    /// Held while binding or settling.
    ledger: Mutex<reconcile::Ledger>,
    observer: Worker,
    binder: Worker,
    editor: editing::Editor,
    /// When it was last used, unless it has rested since.
    used: Mutex<Option<Instant>>,
    /// When something was last deleted, unless a trace has been written since.
    deleted: Mutex<Option<Instant>>,
    /// When it last lost its `.git`.
    uprooted: Mutex<Option<Instant>>,
    is_retired: AtomicBool,
}

impl Workspace {
    /// Starts watching. `look` stands in for the last look while there is no store to hold one.
    fn start(root: PathBuf, services: Arc<Services>, look: Option<FileTime>) -> Arc<Self> {
        let ground = Arc::new(Ground::survey(&root, &services.stores));
        // A look from the future means that the clock was set back, and proves nothing.
        let look = ground
            .store
            .folder
            .last_look(&ground.scope)
            .or(look)
            .filter(|look| Some(*look) <= ground.clock());
        let mut activity = Activity::new(look);
        activity.request_scan();
        let workspace = Arc::new(Self {
            root,
            services,
            ground: Mutex::new(ground),
            views: Cache::new(VIEW_CACHE),
            activity: Mutex::new(activity),
            askers: Mutex::default(),
            strays: Mutex::default(),
            sentry: Mutex::default(),
            sightings: Mutex::default(),
            ledger: Mutex::default(),
            observer: Worker::default(),
            binder: Worker::default(),
            editor: editing::Editor::default(),
            used: Mutex::default(),
            deleted: Mutex::default(),
            uprooted: Mutex::default(),
            is_retired: AtomicBool::new(false),
        });
        let listener: Arc<dyn Listener> = workspace.clone();
        workspace.services.watcher.listen(&workspace.root, Arc::downgrade(&listener));
        workspace.wake_observer();
        workspace
    }

    /// Its root, as clients know it.
    pub(crate) fn label(&self) -> String {
        self.root.display().to_string()
    }

    pub(crate) fn ground(&self) -> Arc<Ground> {
        self.ground.lock().clone()
    }

    /// The trace as it is now, with every step bound.
    pub(crate) fn view(self: &Arc<Self>, path: &RelPath) -> Result<Arc<View>> {
        self.reconciled(path, |view| Bundles::may_be_late(view, view.file.code_steps()))
    }

    /// The same, and one of its steps. The cost does not grow with the trace.
    pub(crate) fn step(
        self: &Arc<Self>,
        path: &RelPath,
        step: &str,
    ) -> Result<(Arc<View>, Arc<Event>)> {
        let view = self.reconciled(path, |view| {
            Bundles::may_be_late(view, view.file.step(step).into_iter())
        })?;
        let event = view.file.step(step)?.clone();
        Ok((view, event))
    }

    /// Scans for what events may have missed, and binds all that there is.
    pub(crate) fn look(self: &Arc<Self>) {
        self.services.watcher.catch_up();
        self.activity.lock().request_scan();
        self.catch_up();
    }

    /// Binds all that has been written so far. What is written meanwhile does not keep it going.
    pub(crate) fn catch_up(self: &Arc<Self>) {
        self.services.watcher.catch_up();
        self.services.watcher.stir();
        self.observe();
        let backlog = self.activity.lock().waiting(usize::MAX).len();
        for _ in 0..backlog.div_ceil(observe::BATCH) {
            self.observe();
        }
        let backlog = self.sightings.lock().len();
        // One more than there are, which waits for the one that another thread may be binding.
        for left in (0..=backlog).rev() {
            if self.bind_next() && left > 1 {
                give_way();
            }
        }
    }

    /// The trace if its cached view will do; otherwise what observing and binding it now gives.
    fn reconciled(
        self: &Arc<Self>,
        path: &RelPath,
        is_in_doubt: impl Fn(&View) -> bool,
    ) -> Result<Arc<View>> {
        let ground = self.ground();
        let cached = self.views.get(path);
        if let Some(view) = cached.as_ref().filter(|view| view.is_current(&ground)) {
            if view.is_bound() && !is_in_doubt(view) {
                return Ok(view.clone());
            }
        } else if let Some(copy) =
            view::Copy::read(&ground, path, cached.as_ref().map(|view| &view.file))?
        {
            let view = Arc::new(View::new(&ground, path, copy, cached.as_deref())?);
            self.remember(&view);
            if view.is_bound() && Bundles::disputes(&view).records.is_empty() {
                return Ok(view);
            }
        }
        let outcome = Outcome::default();
        self.askers.lock().entry(path.clone()).or_default().push(outcome.clone());
        self.activity.lock().touch(path);
        loop {
            let is_awaited = Arc::strong_count(&outcome) > 1;
            match outcome.get() {
                Some(view) => return view.clone(),
                None if is_awaited => (self.observe(), self.bind_next()),
                None => {
                    return Err(Error::new(
                        ErrorKind::Internal,
                        format!("binding {path} met a fault in Debrief"),
                    ));
                }
            };
        }
    }

    fn remember(&self, view: &Arc<View>) {
        self.views.put(view.path.clone(), view.clone(), view.weight());
    }

    /// Follows a `git init`, a new clone in its place, and the like.
    fn resurvey(self: &Arc<Self>) -> Arc<Ground> {
        let known = self.ground();
        if known.is_current() {
            return known;
        }
        let ground = Arc::new(Ground::survey(&self.root, &self.services.stores));
        if known
            .repository
            .as_ref()
            .is_some_and(|old| Site::find(&old.site.work_tree).as_ref() != Some(&old.site))
        {
            *self.uprooted.lock() = Some(Instant::now());
        }
        *self.ground.lock() = ground.clone();
        let mut activity = self.activity.lock();
        if !ground.has_same_root(&known) {
            // The watches are on folders that have gone elsewhere.
            activity.distrust();
        }
        activity.request_scan();
        self.wake_observer();
        ground
    }

    /// Notes a use, which a rest follows in time.
    fn stir(self: &Arc<Self>) {
        if self.used.lock().replace(Instant::now()).is_none() {
            self.wake_binder();
        }
    }

    /// Rests if it is time. Otherwise gives the delay until then.
    fn rest(&self) -> Option<Duration> {
        let mut used = self.used.lock();
        let left = REST_AFTER.checked_sub((*used)?.elapsed());
        if left.is_none() {
            *used = None;
            drop(used);
            let ground = self.ground();
            self.views.clear();
            ground.working.clear();
            ground.store.rest();
            ground.repository.iter().for_each(|repository| repository.rest());
        }
        left
    }

    fn wake_observer(self: &Arc<Self>) {
        self.wake(&self.observer, Self::keep_watch);
    }

    fn wake_binder(self: &Arc<Self>) {
        self.wake(&self.binder, Self::keep_books);
    }

    fn wake(self: &Arc<Self>, worker: &Worker, job: fn(&Arc<Self>) -> Option<Duration>) {
        let workspace = Arc::downgrade(self);
        worker.wake(move || {
            job(&workspace
                .upgrade()
                .filter(|workspace| !workspace.is_retired.load(Ordering::Relaxed))?)
        });
    }
}

impl Listener for Workspace {
    fn hear(self: Arc<Self>, notice: Notice, quiet: Option<Moment>) {
        let quiet = self.ground().time_of(quiet);
        self.note_deletion(&notice);
        self.activity.lock().hear(notice, quiet);
        self.wake_observer();
    }
}
