//! What waits until a trace's writes pause: a copy of its text, its fingerprints, its bundle and
//! its metadata.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief_model::dating::FileTime;
use debrief_model::digest::ContentId;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Record};
use debrief_model::path::RelPath;
use debrief_model::trace::layout;
use debrief_model::warning::{Code, Warning};
use debrief_repo::bundle::{self, LATE_BUNDLE_WINDOW};
use debrief_repo::fingerprints;
use debrief_repo::trace_files::read_beside;
use debrief_repo::view::TraceView;
use debrief_system::worker::yield_to_queries;

use super::{Binder, BinderState};
use crate::capture::listener::TraceChange;

/// How long a trace's writes must pause.
pub(in crate::capture) const SETTLE_AFTER: Duration = Duration::from_millis(300);
/// How often what could not be written is tried again.
const RETRY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct SettleQueue {
    /// The traces that are not settled, and when they will have paused.
    unsettled: HashMap<RelPath, Instant>,
    /// The same in order of time, along with times that have been put off since.
    due: VecDeque<(Instant, RelPath)>,
    /// When each trace is last searched for a late bundle.
    late_bundle_checks: VecDeque<(Instant, RelPath)>,
    /// The traces beside which something could not be written.
    failed: BTreeMap<RelPath, Vec<Warning>>,
    next_retry: Option<Instant>,
    saved_scan_time: Option<FileTime>,
}

impl SettleQueue {
    pub(super) fn postpone(&mut self, path: &RelPath) {
        let due = Instant::now() + SETTLE_AFTER;
        self.unsettled.insert(path.clone(), due);
        self.due.push_back((due, path.clone()));
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = Warning> {
        self.failed.values().flatten().cloned()
    }

    fn next_due(&mut self, now: Instant) -> Option<RelPath> {
        while let Some((due, path)) = self.due.pop_front_if(|(due, _)| *due <= now) {
            if self.unsettled.get(&path) == Some(&due) {
                return Some(path);
            }
        }
        None
    }

    fn note_failure(&mut self, path: &RelPath, code: Code, error: &Error) {
        self.failed.entry(path.clone()).or_default().push(Warning::new(code, error.to_string()));
    }

    fn remove(&mut self, path: &RelPath) {
        self.unsettled.remove(path);
        self.failed.remove(path);
    }
}

impl Binder {
    pub(in crate::capture) fn settle(&self, view: Arc<TraceView>) -> Result<Arc<TraceView>> {
        self.settle_locked(&mut self.state.lock(), view)
    }

    /// Writes a trace's fingerprints ahead of settling it. What fails is tried again then.
    pub(in crate::capture) fn write_fingerprints(&self, path: &RelPath) -> Result<()> {
        let _state = self.state.lock();
        let Some(view) = self.views.load(path)? else { return Ok(()) };
        let note = fingerprints::write(&view, &self.config.excluded())?;
        self.commit_if_any(Change::of(note), view).map(drop)
    }

    /// Settles one trace that is due by `now`. Gives whether there was one.
    pub(in crate::capture) fn settle_next(&self, now: Instant) -> bool {
        let mut state = self.state.lock();
        let Some(path) = state.settling.next_due(now) else {
            return false;
        };
        state.settling.remove(&path);
        if let Some(view) = self.load_if_bound(&path) {
            // A failure is kept in the queue or in the store.
            let _ = self.settle_locked(&mut state, view);
        }
        true
    }

    /// Looks for a bundle beside one trace whose time for that is up. Gives whether there was one.
    pub(in crate::capture) fn check_next_for_late_bundle(&self) -> bool {
        let mut state = self.state.lock();
        let checks = &mut state.settling.late_bundle_checks;
        let Some((_, path)) = checks.pop_front_if(|(due, _)| *due <= Instant::now()) else {
            return false;
        };
        if let Some(view) = self.load_if_bound(&path).and_then(|view| self.dispute(view).ok()) {
            self.tell(TraceChange::Current { view: &view, had_steps: true });
        }
        self.views.note_background_use();
        true
    }

    /// If it is time, tries again what could not be written. Gives the traces to read again.
    pub(in crate::capture) fn retry(&self) -> Vec<RelPath> {
        let store = self.views.context().store.clone();
        let BinderState { settling, failed, .. } = &mut *self.state.lock();
        // A trace that is itself at fault is tried again when it changes.
        let blocked = failed.iter().filter(|(_, (_, error))| error.kind == ErrorKind::Store);
        let blocked: Vec<_> = blocked.map(|(path, _)| path.clone()).collect();
        let is_due = settling.next_retry.take_if(|due| *due <= Instant::now()).is_some();
        if is_due {
            let _ = store.flush();
            let unwritten: Vec<_> = settling.failed.keys().cloned().collect();
            unwritten.iter().for_each(|path| settling.postpone(path));
        }
        if !blocked.is_empty() || store.failure().is_some() || !settling.failed.is_empty() {
            settling.next_retry.get_or_insert(Instant::now() + RETRY);
        }
        if is_due { blocked } else { Vec::new() }
    }

    /// How long until there is something to settle, check or try again.
    pub(in crate::capture) fn next_delay(&self) -> Option<Duration> {
        let settling = &self.state.lock().settling;
        let fronts =
            [&settling.due, &settling.late_bundle_checks].map(|list| Some(list.front()?.0));
        let due = fronts.into_iter().chain([settling.next_retry]).flatten().min()?;
        Some(due.saturating_duration_since(Instant::now()))
    }

    /// Saves a time from before which every step is durable, and gives it. All that was written
    /// before `read_until` has left the queue, and so is bound once the lock is free.
    pub(in crate::capture) fn save_scan_time(&self, read_until: FileTime) -> Option<FileTime> {
        let context = self.views.context();
        let BinderState { settling, failed, .. } = &mut *self.state.lock();
        if !settling.unsettled.is_empty() || context.store.failure().is_some() {
            return None;
        }
        let time = failed.values().map(|(since, _)| *since).fold(Some(read_until), Option::min)?;
        // Outside git the store is in `.debrief/`, which is not made merely to be watched.
        if context.store.folder.path.parent()?.is_dir() && settling.saved_scan_time < Some(time) {
            context.store.folder.save_scan_time(&context.scope, time).ok()?;
            settling.saved_scan_time = Some(time);
        }
        Some(time)
    }

    /// Stores the trace's own text and the files beside it, unless the store has them as they are.
    /// `change` is recorded along with that.
    pub(super) fn store_copy(
        &self,
        view: &TraceView,
        mut change: Change,
    ) -> Result<Arc<TraceView>> {
        let beside = layout::files_beside(&view.path).into_iter();
        let beside = beside
            .filter_map(|path| Some((read_beside(&view.context.root, &path).ok()??.bytes, path)));
        let files = beside.chain([(view.file.bytes.clone(), view.path.clone())]);
        let files: Vec<_> =
            files.map(|(bytes, path)| (ContentId::of(&bytes), bytes, path)).collect();
        let names: BTreeMap<_, _> =
            files.iter().map(|(id, _, path)| (path.file_name().to_owned(), *id)).collect();
        if names != view.manifest.files {
            change
                .records
                .extend(self.listeners.iter().flat_map(|listener| listener.copying(view)));
            change.records.push(Record::Files(names));
            change.files.extend(files.into_iter().map(|(id, bytes, _)| (id, bytes)));
        }
        self.views.commit(view, change)
    }

    fn settle_locked(
        &self,
        state: &mut BinderState,
        view: Arc<TraceView>,
    ) -> Result<Arc<TraceView>> {
        let settling = &mut state.settling;
        settling.remove(&view.path);
        if view.file.is_blank() {
            return Ok(view);
        }
        let view = self.dispute(view)?;
        self.tell(TraceChange::Current { view: &view, had_steps: true });
        let written = fingerprints::write(&view, &self.config.excluded())
            .inspect_err(|error| settling.note_failure(&view.path, Code::NoFingerprints, error));
        if layout::is_managed(&view.path) {
            let between = if settling.unsettled.is_empty() { || () } else { yield_to_queries };
            if let Err(error) = bundle::write(&view, &self.config.excluded(), between) {
                settling.note_failure(&view.path, Code::NoBundle, &error);
            }
            settling
                .late_bundle_checks
                .push_back((Instant::now() + LATE_BUNDLE_WINDOW, view.path.clone()));
        }
        self.store_copy(&view, Change::of(written.ok().flatten()))
    }

    /// The trace as it is now, unless it has steps that the observer is yet to bring.
    fn load_if_bound(&self, path: &RelPath) -> Option<Arc<TraceView>> {
        self.views.load(path).ok()?.filter(|view| view.is_bound())
    }
}
