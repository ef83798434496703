//! What waits until a trace's writes pause: a copy of its text, its bundle, its metadata, the look.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief_proto::Warning;
use debrief_proto::daemon::WorkspaceStatus;

use super::reconcile::Ledger;
use super::view::Copy;
use super::{View, Workspace};
use crate::bundle::{self, LATENESS};
use crate::digest::ContentId;
use crate::error::{Error, Result};
use crate::path::RelPath;
use crate::platform::FileTime;
use crate::store::{Change, Record};
use crate::trace::companions::read_beside;
use crate::trace::layout::{self, METADATA, SUMMARY};
use crate::worker::give_way;

const PAUSE: Duration = Duration::from_millis(300);
/// How often what could not be written is tried again.
const RETRY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Agenda {
    /// The traces that are not settled, and when they will have paused.
    unsettled: HashMap<RelPath, Instant>,
    /// The same in order of time, along with times that have been put off since.
    pauses: VecDeque<(Instant, RelPath)>,
    /// When each trace is last searched for a late bundle.
    last_calls: VecDeque<(Instant, RelPath)>,
    /// The traces whose bundle or metadata could not be written.
    faults: BTreeMap<RelPath, Error>,
    next_retry: Option<Instant>,
    saved_look: Option<FileTime>,
}

impl Agenda {
    pub(super) fn postpone(&mut self, path: &RelPath) {
        let due = Instant::now() + PAUSE;
        self.unsettled.insert(path.clone(), due);
        self.pauses.push_back((due, path.clone()));
    }

    fn take_due(&mut self, now: Instant) -> Option<RelPath> {
        while let Some((due, path)) = self.pauses.pop_front_if(|(due, _)| *due <= now) {
            if self.unsettled.get(&path) == Some(&due) {
                return Some(path);
            }
        }
        None
    }
}

impl Workspace {
    /// The binder's job.
    pub(super) fn keep_books(self: &Arc<Self>) -> Option<Duration> {
        let mut has_settled = false;
        loop {
            if let Some(delay) = self.stand_clear() {
                return Some(delay);
            }
            let has_worked = self.bind_next()
                || self.settle_next(Instant::now()).inspect(|()| has_settled = true).is_some()
                || self.last_call();
            if !has_worked {
                break;
            }
            give_way();
        }
        self.retry();
        if has_settled {
            self.save_look();
        }
        let ledger = self.ledger.lock();
        let fronts = [&ledger.agenda.pauses, &ledger.agenda.last_calls]
            .map(|list| list.front().map(|(due, _)| *due));
        let due = fronts.into_iter().chain([ledger.agenda.next_retry]).flatten().min();
        due.map(|due| due.saturating_duration_since(Instant::now()))
            .into_iter()
            .chain(self.rest())
            .min()
    }

    /// Settles a trace now. Fails unless its captures are durable.
    pub(crate) fn capture(self: &Arc<Self>, path: &RelPath) -> Result<Arc<View>> {
        let view = self.view(path)?;
        let view = self.settle(&mut self.ledger.lock(), view)?;
        view.ground.store.flush()?;
        Ok(view)
    }

    /// Does `work` while no trace is being settled, which writes beside it. It must ask for no view.
    pub(crate) fn without_capture<T>(&self, work: impl FnOnce() -> T) -> T {
        let _ledger = self.ledger.lock();
        work()
    }

    /// Looks, binds and settles everything. Gives a time from before which all steps are durable.
    pub(crate) fn finish(self: &Arc<Self>) -> Option<FileTime> {
        self.editing().merge();
        self.look();
        let now = Instant::now() + PAUSE;
        while self.settle_next(now).is_some() {
            give_way();
        }
        // Settling has raised events of its own.
        self.catch_up();
        let now = Instant::now() + PAUSE;
        while self.settle_next(now).is_some() {
            give_way();
        }
        let _ = self.ground().store.flush();
        self.save_look()
    }

    pub(crate) fn status(&self) -> WorkspaceStatus {
        let (ground, (watching, handicap)) = (self.ground(), self.watching());
        let ledger = self.ledger.lock();
        let failed: BTreeMap<_, _> =
            ledger.failed.iter().map(|(path, (_, error))| (path, error)).collect();
        let warnings = handicap
            .into_iter()
            .chain(self.services.watcher.warning())
            .chain(crate::describe::ground_warnings(&ground))
            .chain(failed.into_iter().map(|(path, error)| {
                Warning::new("not-captured", format!("{path} is not captured: {error}"))
            }))
            .chain(
                ledger
                    .agenda
                    .faults
                    .values()
                    .map(|error| Warning::new("no-bundle", error.to_string())),
            );
        WorkspaceStatus {
            root: self.label(),
            watching,
            store: Some(ground.store.folder.path.display().to_string()),
            warnings: warnings.collect(),
        }
    }

    /// Settles one trace that is due by `now`, if there is one.
    fn settle_next(&self, now: Instant) -> Option<()> {
        let mut ledger = self.ledger.lock();
        let path = ledger.agenda.take_due(now)?;
        ledger.agenda.unsettled.remove(&path);
        ledger.agenda.faults.remove(&path);
        if let Some(view) = self.bound_view(&path) {
            // A fault is kept in the agenda or in the store.
            let _ = self.settle(&mut ledger, view);
        }
        Some(())
    }

    fn settle(&self, ledger: &mut Ledger, view: Arc<View>) -> Result<Arc<View>> {
        ledger.agenda.unsettled.remove(&view.path);
        ledger.agenda.faults.remove(&view.path);
        if view.file.is_blank() {
            return Ok(view);
        }
        let view = self.dispute(view)?;
        self.tell(ledger, &view, true);
        if layout::is_managed(&view.path) {
            let between = if ledger.agenda.unsettled.is_empty() { || () } else { give_way };
            if let Err(error) = bundle::write(&view, &self.services.config.excluded(), between) {
                ledger.agenda.faults.insert(view.path.clone(), error);
            }
            ledger.agenda.last_calls.push_back((Instant::now() + LATENESS, view.path.clone()));
        }
        self.commit(&view, copy_of_files(&view))
    }

    fn last_call(&self) -> bool {
        let mut ledger = self.ledger.lock();
        let Some((_, path)) =
            ledger.agenda.last_calls.pop_front_if(|(due, _)| *due <= Instant::now())
        else {
            return false;
        };
        if let Some(view) = self.bound_view(&path).and_then(|view| self.dispute(view).ok()) {
            self.tell(&mut ledger, &view, true);
        }
        self.used.lock().get_or_insert_with(Instant::now);
        true
    }

    /// Tries again whatever could not be read or written, for as long as there is any.
    fn retry(self: &Arc<Self>) {
        let store = self.ground().store.clone();
        let mut ledger = self.ledger.lock();
        if ledger.agenda.next_retry.take_if(|due| *due <= Instant::now()).is_some() {
            let _ = store.flush();
            let faulty: Vec<_> = ledger.agenda.faults.keys().cloned().collect();
            faulty.iter().for_each(|path| ledger.agenda.postpone(path));
            // A trace that is itself at fault is tried again when it changes.
            let blocked = ledger
                .failed
                .iter()
                .filter(|(_, (_, error))| error.kind == crate::error::ErrorKind::Store);
            blocked.for_each(|(path, _)| self.activity.lock().touch(path));
            self.wake_observer();
        }
        let is_blocked =
            ledger.failed.values().any(|(_, error)| error.kind == crate::error::ErrorKind::Store);
        if is_blocked || store.failure().is_some() || !ledger.agenda.faults.is_empty() {
            ledger.agenda.next_retry.get_or_insert(Instant::now() + RETRY);
        }
    }

    /// The trace as it is now, unless it has steps that the observer is yet to bring.
    fn bound_view(&self, path: &RelPath) -> Option<Arc<View>> {
        let (ground, cached) = (self.ground(), self.views.get(path));
        let copy = Copy::read(&ground, path, cached.as_ref().map(|view| &view.file)).ok()??;
        View::new(&ground, path, copy, cached.as_deref()).ok().filter(View::is_bound).map(Arc::new)
    }

    /// Saves a time from before which every step is durable, and gives it.
    fn save_look(&self) -> Option<FileTime> {
        let ground = self.ground();
        let _observing = self.sentry.lock();
        self.pass_barrier(&ground);
        let mut ledger = self.ledger.lock();
        let is_done = self.sightings.lock().is_empty()
            && ledger.agenda.unsettled.is_empty()
            && ground.store.failure().is_none();
        let look = self.activity.lock().look().filter(|_| is_done);
        let look = ledger.failed.values().map(|(since, _)| *since).fold(look, Option::min)?;
        // Outside git the store is in `.debrief/`, which is not made merely to be watched.
        if ground.store.folder.path.parent()?.is_dir() && ledger.agenda.saved_look < Some(look) {
            ground.store.folder.save_look(&ground.scope, look).ok()?;
            ledger.agenda.saved_look = Some(look);
        }
        Some(look)
    }
}

/// The trace's own text and the files beside it, unless the store has them as they are.
pub(super) fn copy_of_files(view: &View) -> Change {
    let beside =
        [layout::pin_file(&view.path), view.path.sibling(METADATA), view.path.sibling(SUMMARY)];
    let beside = beside
        .into_iter()
        .filter_map(|path| Some((read_beside(&view.ground.root, &path).ok()??.bytes, path)));
    let files: Vec<_> = beside
        .chain([(view.file.bytes.clone(), view.path.clone())])
        .map(|(bytes, path)| (ContentId::of(&bytes), bytes, path))
        .collect();
    let names: BTreeMap<_, _> =
        files.iter().map(|(id, _, path)| (path.file_name().to_owned(), *id)).collect();
    if names == view.manifest.files {
        return Change::default();
    }
    // gc trusts the departures of a trace that is as it was copied, so they come first.
    let records = crate::upkeep::departures(view).into_iter().chain([Record::Files(names)]);
    Change {
        files: files.into_iter().map(|(id, bytes, _)| (id, bytes)).collect(),
        records: records.collect(),
        ..Change::default()
    }
}
