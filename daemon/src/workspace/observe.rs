//! Reading traces and their sources, with nothing slow in between.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::scan::{Seen, Sentry};
use super::view::Copy;
use super::{Ground, Outcome, Workspace};
use crate::bind::Sources;
use crate::error::Result;
use crate::git::Traffic;
use crate::path::RelPath;
use crate::platform::Stamp;
use crate::trace::{Event, layout};
use crate::watch::{Dated, Read, Trust};

/// How many traces share one reading of their sources.
pub(super) const BATCH: usize = 32;

/// One read of a trace, waiting to be bound.
pub(super) struct Sighting {
    pub(super) path: RelPath,
    /// `None` if the trace is gone.
    pub(super) copy: Result<Option<Copy>>,
    pub(super) dated: Dated,
    /// Whether it had steps when it was last seen.
    pub(super) had_steps: bool,
    pub(super) sources: Arc<Mutex<Sources>>,
    pub(super) traffic: Traffic,
    pub(super) askers: Vec<Outcome>,
}

/// A trace that has been read, before the barrier.
struct Glimpse {
    path: RelPath,
    ticket: u64,
    askers: Vec<Outcome>,
    copy: Result<Option<Copy>>,
    /// Its steps that are not known to be bound, last first.
    new: Vec<Arc<Event>>,
}

impl Workspace {
    /// The observer's job.
    pub(super) fn keep_watch(self: &Arc<Self>) -> Option<Duration> {
        while self.observe() {}
        self.poll()
    }

    /// Reads the traces that have waited longest. Gives whether there were any.
    pub(super) fn observe(self: &Arc<Self>) -> bool {
        let mut sentry = self.sentry.lock();
        if self.activity.lock().is_idle() {
            return false;
        }
        let ground = self.resurvey();
        self.scan(&mut sentry, &ground);
        let waiting = self.activity.lock().waiting(BATCH);
        let glimpses: Vec<_> =
            waiting.into_iter().map(|(path, ticket)| self.glimpse(&ground, path, ticket)).collect();
        let has_read = !glimpses.is_empty();
        let new = glimpses.iter().flat_map(|glimpse| &glimpse.new).map(Arc::as_ref);
        let sources =
            Arc::new(Mutex::new(Sources::read(&self.root, ground.repository.as_ref(), new)));
        let traffic = ground
            .repository
            .as_ref()
            .map(|repository| repository.site.traffic())
            .unwrap_or_default();
        // Under polling no event is relied on, and most scans find nothing.
        let is_heard = self.activity.lock().trust == Trust::Events;
        let was_caught_up = is_heard && self.pass_barrier(&ground);
        for glimpse in glimpses {
            let (dated, had_steps) = self.date(&mut sentry, &ground, &glimpse, was_caught_up);
            let Glimpse { path, copy, askers, .. } = glimpse;
            self.sightings.lock().push_back(Sighting {
                path,
                copy,
                dated,
                had_steps,
                sources: sources.clone(),
                traffic,
                askers,
            });
        }
        self.activity.lock().close_batch();
        drop(sentry);
        if has_read {
            self.services.watcher.stir();
            self.stir();
            self.wake_binder();
        }
        if self.activity.lock().silent_since().is_some() {
            self.wake_observer();
        }
        has_read
    }

    /// Waits for the events of every write so far. Gives whether none was lost.
    pub(super) fn pass_barrier(&self, ground: &Ground) -> bool {
        let own_time = ground
            .time_of(self.services.watcher.quiet())
            .is_none()
            .then(|| ground.clock())
            .flatten();
        let passed = self.services.watcher.catch_up();
        self.activity.lock().caught_up(passed.and(ground.time_of(passed).or(own_time)));
        passed.is_some()
    }

    fn glimpse(&self, ground: &Ground, path: RelPath, ticket: u64) -> Glimpse {
        // Whoever asks from now on may have written after this read, and waits for the next.
        let askers = self.askers.lock().remove(&path).unwrap_or_default();
        self.note_place(&path);
        let cached = self.views.get(&path);
        let copy = Copy::read(ground, &path, cached.as_ref().map(|view| &view.file));
        let steps = copy.iter().flatten().flat_map(|copy| copy.file.code_steps().rev());
        let new = steps
            .filter(|event| cached.as_ref().is_none_or(|view| view.binding(event).is_none()))
            .cloned()
            .collect();
        Glimpse { path, ticket, askers, copy, new }
    }

    fn date(
        &self,
        sentry: &mut Sentry,
        ground: &Ground,
        glimpse: &Glimpse,
        was_caught_up: bool,
    ) -> (Dated, bool) {
        let path = &glimpse.path;
        let ticket = self.activity.lock().ticket(path);
        let has_news = ticket != glimpse.ticket;
        let now = Stamp::at(&path.unchecked(&self.root));
        let (stamp, mut is_current) = match &glimpse.copy {
            Ok(Some(copy)) => {
                // Two writes in one tick can leave the same stamp.
                let is_same = || {
                    Copy::read(ground, path, Some(&copy.file)).is_ok_and(|again| {
                        again.is_some_and(|again| Arc::ptr_eq(&again.file, &copy.file))
                    })
                };
                (Some(copy.stamp), now == Some(copy.stamp) && (!has_news || is_same()))
            }
            Ok(None) => (None, !has_news),
            Err(_) => (now, !has_news),
        };
        let has_steps = !glimpse
            .copy
            .as_ref()
            .is_ok_and(|copy| copy.as_ref().is_none_or(|copy| copy.file.events.is_empty()));
        let previous = match stamp.filter(|_| layout::is_managed(path)) {
            Some(stamp) => sentry.seen.insert(path.clone(), Seen { stamp, has_steps }),
            None => sentry.seen.remove(path),
        };
        let mut activity = self.activity.lock();
        is_current &= activity.ticket(path) == ticket;
        // A trace outside `.debrief/` is never watched, so nothing is known of its past.
        let read = Read {
            stamp,
            previous: if layout::is_managed(path) {
                previous.map(|seen| seen.stamp)
            } else {
                stamp
            },
            was_caught_up,
            is_current,
        };
        let mut dated = activity.take(path, read);
        dated.timing.absent_until.take_if(|_| !layout::is_managed(path));
        drop(activity);
        if self.askers.lock().contains_key(path) {
            self.activity.lock().touch(path);
        }
        (dated, previous.is_some_and(|seen| seen.has_steps))
    }
}
