//! Binding what was observed, in the order in which it was, and telling subscribers.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use debrief_proto::event::{self, TraceChanged};
use debrief_proto::trace::TraceInfo;

use super::observe::Sighting;
use super::settle::Agenda;
use super::view::Copy;
use super::{Ground, View, Workspace};
use crate::agent::threads;
use crate::bind::{self, Occasion, Timing};
use crate::bundle::Bundles;
use crate::describe;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Site;
use crate::path::RelPath;
use crate::platform::{FileTime, Stamp};
use crate::store::{Change, Record};
use crate::trace::layout::{self, SUMMARY};

/// How long a checkout may hold `index.lock` before steps are bound without it.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_millis(2);

/// What the binder remembers.
#[derive(Default)]
pub(super) struct Ledger {
    pub(super) agenda: Agenda,
    /// The traces whose steps could not be bound, with a time at which those did not yet exist.
    pub(super) failed: HashMap<RelPath, (Option<FileTime>, Error)>,
    /// A hash of what subscribers were last told of each trace.
    told: HashMap<RelPath, u64>,
    /// An `index.lock` that outlasted the wait for it.
    stale_lock: Option<Stamp>,
}

impl Workspace {
    /// Binds the oldest sighting. Gives whether there was one.
    pub(super) fn bind_next(self: &Arc<Self>) -> bool {
        let mut ledger = self.ledger.lock();
        let Some(sighting) = self.sightings.lock().pop_front() else {
            return false;
        };
        let (ground, path) = (self.ground(), &sighting.path);
        let absent = || {
            Error::new(ErrorKind::NotFound, format!("there is no trace at {path}"))
                .hint("`debriefctl list` shows the traces.")
        };
        let bound = sighting.copy.clone().and_then(|copy| {
            // A nested worktree that is being removed looks like a part of the repository around it.
            let copy = copy.filter(|_| self.root.is_dir());
            copy.map(|copy| self.bind(&mut ledger, &ground, &sighting, copy)).transpose()
        });
        match &bound {
            Ok(Some(view)) => {
                ledger.failed.remove(path);
                ledger.agenda.postpone(path);
                self.tell(&mut ledger, view, sighting.had_steps);
            }
            Ok(None) => self.forget(&mut ledger, &ground, path, sighting.had_steps),
            Err(error) => {
                let since = ledger.failed.get(path).map_or(sighting.dated.since, |(earlier, _)| {
                    sighting.dated.since.min(*earlier)
                });
                if ledger.failed.insert(path.clone(), (since, error.clone())).is_none() {
                    tracing::warn!(root = ?self.root, trace = ?path.as_str(), cause = ?error.cause, "cannot capture");
                    self.publish(path, event::Change::Changed, || {
                        Some(describe::unreadable(&self.root, path, error))
                    });
                }
            }
        }
        let outcome = bound.and_then(|view| view.ok_or_else(absent));
        sighting.askers.iter().for_each(|asker| drop(asker.set(outcome.clone())));
        drop(ledger);
        self.wake_binder();
        true
    }

    /// Records a change to a trace's manifest, durably. `view` is the state that it was made from.
    pub(crate) fn amend(&self, view: &View, change: Change) -> Result<Arc<View>> {
        let mut ledger = self.ledger.lock();
        let view = self.commit(view, change)?;
        ledger.agenda.postpone(&view.path);
        self.tell(&mut ledger, &view, true);
        view.ground.store.failure().map_or(Ok(view), Err)
    }

    /// Keeps this workspace from binding and settling for as long as the result is held.
    pub(crate) fn pause(&self) -> impl Sized {
        self.ledger.lock()
    }

    /// Reads a trace again, and tells subscribers even if it looks as it did.
    pub(crate) fn reconsider(self: &Arc<Self>, path: &RelPath) {
        self.ledger.lock().told.remove(path);
        self.activity.lock().touch(path);
        self.catch_up();
    }

    pub(super) fn commit(&self, view: &View, change: Change) -> Result<Arc<View>> {
        let subject = view.ground.subject(&view.path);
        let manifest = view.ground.store.commit(&subject, &view.manifest, change)?;
        let is_same = Arc::ptr_eq(&manifest, &view.manifest);
        let view = Arc::new(if is_same { view.clone() } else { view.with(manifest) });
        self.remember(&view);
        Ok(view)
    }

    fn bind(
        &self,
        ledger: &mut Ledger,
        ground: &Arc<Ground>,
        sighting: &Sighting,
        copy: Copy,
    ) -> Result<Arc<View>> {
        let load = || {
            View::new(
                ground,
                &sighting.path,
                copy.clone(),
                self.views.get(&sighting.path).as_deref(),
            )
            .map(Arc::new)
        };
        let mut view = load()?;
        let mut timing = timing(ledger, sighting, &view);
        if let Some(repository) =
            ground.repository.as_ref().filter(|_| sighting.traffic.locked && !view.is_bound())
        {
            if !wait_for_checkout(ledger, &repository.site) {
                timing.absent_until = None;
            }
            // The checkout may have brought a pin file or metadata as well.
            view = load()?;
        }
        if view.manifest.subject.is_none() {
            view = self.commit(&view, bind::adopt(&view))?;
        }
        let git = ground
            .repository
            .as_ref()
            .filter(|_| !view.is_bound())
            .map(|repository| repository.open());
        if git.as_ref().is_some_and(Result::is_err) {
            // Whether the steps came from git cannot be told.
            timing.absent_until = None;
        }
        let (git, excluded) = (git.and_then(Result::ok), self.services.config.excluded());
        let occasion = Occasion {
            view: &view,
            git: git.as_ref(),
            timing,
            traffic: sighting.traffic,
            sources: &mut sighting.sources.lock(),
            excluded: &excluded,
        };
        let view = self.commit(&view, occasion.bind())?;
        let view = self.commit(&view, threads::unrecorded(&view))?;
        self.dispute(view)
    }

    /// Marks the steps that a bundle has turned up to contradict.
    pub(super) fn dispute(&self, view: Arc<View>) -> Result<Arc<View>> {
        let disputes = Bundles::disputes(&view);
        if disputes.records.is_empty() { Ok(view) } else { self.commit(&view, disputes) }
    }

    /// Notes that a trace's file is gone. Its bindings stay.
    fn forget(&self, ledger: &mut Ledger, ground: &Ground, path: &RelPath, had_steps: bool) {
        let subject = ground.subject(path);
        if let Some(manifest) = ground
            .store
            .manifest(subject.name(), None)
            .ok()
            .filter(|manifest| manifest.subject.is_some() && manifest.gone.is_none())
        {
            // If this cannot be written, gc finds out for itself.
            let _ = ground.store.commit(
                &subject,
                &manifest,
                Change::of(Record::Gone(jiff::Timestamp::now())),
            );
        }
        self.views.remove(path);
        ledger.failed.remove(path);
        if ledger.told.remove(path).is_some() || had_steps {
            self.publish(path, event::Change::Removed, || None);
        }
    }

    /// Tells subscribers of the trace, unless all that they can see of it is as it was.
    pub(super) fn tell(&self, ledger: &mut Ledger, view: &View, had_steps: bool) {
        if view.file.is_blank() || !layout::is_managed(&view.path) {
            return;
        }
        let time =
            |path: RelPath| Stamp::at(&path.unchecked(&self.root)).map(|stamp| stamp.changed);
        let mut hasher = DefaultHasher::new();
        let (manifest, commit) =
            (&view.manifest, view.companions.commit.as_ref().map(|claim| &claim.commit));
        (
            view.stamp.changed,
            view.stamp.size,
            time(layout::pin_file(&view.path)),
            time(view.path.sibling(SUMMARY)),
        )
            .hash(&mut hasher);
        (commit, manifest.history.len(), manifest.read, view.file.version()).hash(&mut hasher);
        threads::shown(view).values().map(String::len).sum::<usize>().hash(&mut hasher);
        match ledger.told.insert(view.path.clone(), hasher.finish()) {
            Some(told) if told == hasher.finish() => {}
            None if !had_steps => {
                self.publish(&view.path, event::Change::Added, || Some(describe::info(view)))
            }
            _ => self.publish(&view.path, event::Change::Changed, || Some(describe::info(view))),
        }
    }

    fn publish(
        &self,
        path: &RelPath,
        change: event::Change,
        info: impl FnOnce() -> Option<TraceInfo>,
    ) {
        let workspace = self.label();
        self.services.hub.publish(&workspace, || TraceChanged {
            workspace: workspace.clone(),
            name: layout::name(path),
            path: path.to_string(),
            change,
            info: info(),
        });
    }
}

/// Corrects the times that events gave, by what the store knows of the trace.
fn timing(ledger: &Ledger, sighting: &Sighting, view: &View) -> Timing {
    let mut timing = sighting.dated.timing;
    if let Some((since, _)) = ledger.failed.get(&sighting.path) {
        (timing.absent_until, timing.single) = (timing.absent_until.min(*since), false);
    }
    if view.manifest.is_salvaged {
        (timing.absent_until, timing.single) = (None, false);
    } else if view.manifest.subject.is_some() {
        timing.born.take_if(|_| view.manifest.gone.is_none());
    } else if sighting.had_steps && !sighting.dated.created {
        // The store has been lost, so steps that look new may be of any age.
        (timing.absent_until, timing.single) = (None, false);
    } else if !timing.single && timing.born.is_some() {
        // It may have been moved here from somewhere that was not watched.
        timing.absent_until = timing.absent_until.min(timing.born);
    }
    timing
}

/// Gives whether the lock was released in time.
fn wait_for_checkout(ledger: &mut Ledger, site: &Site) -> bool {
    let deadline = Instant::now() + LOCK_PATIENCE;
    while let Some(lock) = site.index_lock() {
        if ledger.stale_lock == Some(lock) || Instant::now() > deadline {
            ledger.stale_lock = Some(lock);
            return false;
        }
        thread::sleep(LOCK_POLL);
    }
    true
}
