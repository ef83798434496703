//! A workspace's present context, and the views that were last made of its traces.

use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief_model::error::Result;
use debrief_model::manifest::Change;
use debrief_model::path::RelPath;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::view::{TraceRead, TraceView};
use debrief_system::cache::Cache;
use parking_lot::Mutex;

const VIEW_CACHE: usize = 8 << 20;
/// After this long unused, a workspace gives back its caches and closes its repository.
const RELEASE_AFTER: Duration = Duration::from_secs(10);

pub(super) struct Views {
    context: Mutex<Arc<WorkspaceContext>>,
    cache: Cache<RelPath, Arc<TraceView>>,
    /// `None` once the caches have been released.
    last_use: Mutex<Option<Instant>>,
}

impl Views {
    pub(super) fn new(context: Arc<WorkspaceContext>) -> Self {
        Self {
            context: Mutex::new(context),
            cache: Cache::new(VIEW_CACHE),
            last_use: Mutex::default(),
        }
    }

    pub(super) fn context(&self) -> Arc<WorkspaceContext> {
        self.context.lock().clone()
    }

    pub(super) fn set_context(&self, context: Arc<WorkspaceContext>) {
        *self.context.lock() = context;
    }

    /// It may be out of date.
    pub(super) fn cached(&self, path: &RelPath) -> Option<Arc<TraceView>> {
        self.cache.get(path)
    }

    /// The trace as it is on disk, bound or not. `None` if it is absent.
    pub(super) fn load(&self, path: &RelPath) -> Result<Option<Arc<TraceView>>> {
        let (context, cached) = (self.context(), self.cached(path));
        let read = TraceRead::read(&context, path, cached.as_ref().map(|view| &view.file))?;
        read.map(|read| TraceView::new(&context, path, read, cached.as_deref()).map(Arc::new))
            .transpose()
    }

    /// Records a change to a trace's manifest, and remembers the result.
    pub(super) fn commit(&self, view: &TraceView, change: Change) -> Result<Arc<TraceView>> {
        let view =
            Arc::new(if change.records.is_empty() { view.clone() } else { view.commit(change)? });
        self.remember(&view);
        Ok(view)
    }

    pub(super) fn remember(&self, view: &Arc<TraceView>) {
        self.cache.put(view.path.clone(), view.clone(), view.weight());
    }

    pub(super) fn forget(&self, path: &RelPath) {
        self.cache.remove(path);
    }

    /// Gives whether this is the first use since the caches were released.
    pub(super) fn note_use(&self) -> bool {
        self.last_use.lock().replace(Instant::now()).is_none()
    }

    /// Notes that the caches hold something, without putting off their release.
    pub(super) fn note_background_use(&self) {
        self.last_use.lock().get_or_insert_with(Instant::now);
    }

    /// Releases the caches if it is time. Otherwise gives the delay until then.
    pub(super) fn release_if_unused(&self) -> Option<Duration> {
        let mut last_use = self.last_use.lock();
        let left = RELEASE_AFTER.checked_sub((*last_use)?.elapsed());
        if left.is_none() {
            *last_use = None;
            drop(last_use);
            self.cache.clear();
            self.context().release_caches();
        }
        left
    }
}
