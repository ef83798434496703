//! Finding traces that no event announced, and keeping the watches in place.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::path::Path;
use std::time::{Duration, Instant};

use debrief_model::dating::{Detection, FolderScan};
use debrief_model::path::RelPath;
use debrief_model::trace::layout;
use debrief_model::warning::{Code, Warning};
use debrief_repo::context::WorkspaceContext;
use debrief_repo::trace_files;
use debrief_system::platform::{self, Stamp};

use super::{Observer, Pending};
use crate::config::WATCH_POLL;

const POLL: Duration = Duration::from_millis(250);
/// Polling waits at least this many times as long as a scan took.
const POLL_PAUSE_FACTOR: u32 = 50;
/// How often watches are asked for again, an absent workspace is looked for, and a remote one audited.
const RETRY: Duration = Duration::from_secs(2);
/// How long an event may lag behind its write before the file system counts as silent.
const EVENT_TIMEOUT: Duration = Duration::from_secs(1);
/// A scan of this many traces keeps sources from being read for a few milliseconds at most.
const SHORT_SCAN: usize = 50;
const SURVEY_ROUNDS: usize = 3;

/// What scans have found so far.
#[derive(Default)]
pub(super) struct ScanState {
    pub(super) seen: BTreeMap<RelPath, Seen>,
    /// Why events cannot be relied on.
    polling_cause: Option<PollingCause>,
    next_poll: Option<Instant>,
    next_retry: Option<Instant>,
    /// Until when a change to a source waits for its scan, so that a build does not keep them going.
    resting_until: Option<Instant>,
    /// The folder that the root's watch is on.
    watched_root: Option<(u64, u64)>,
}

/// A trace when it was last read or found.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub(super) stamp: Stamp,
    pub(super) has_steps: bool,
}

#[derive(Clone, PartialEq)]
enum PollingCause {
    Setting,
    NoWatch(String),
    Silent,
    Absent,
}

impl Observer {
    /// Asks for a scan if one is due, and gives the delay until this is next needed.
    pub(in crate::capture) fn poll(&self) -> Option<Duration> {
        let mut state = self.scan.lock();
        let Pending { log, source_changed, .. } = &mut *self.pending.lock();
        let silent = log.silent_since().map(|age| self.started + age + EVENT_TIMEOUT);
        // Without ordered events, only a scan can show that a source is older than the next step.
        let proving = source_changed.map(|then| then + platform::TICK);
        let proving = proving.and(proving.max(state.resting_until));
        let due = state.next_poll.into_iter().chain(silent).chain(proving).min()?;
        if due > Instant::now() {
            return Some(due - Instant::now());
        }
        if silent == Some(due) {
            tracing::warn!(root = ?self.views.context().root, "a trace changed with no event; polling from now on");
            state.polling_cause = Some(PollingCause::Silent);
            log.stop_relying_on_events();
        }
        source_changed.take_if(|_| proving <= Some(Instant::now()));
        log.request_scan();
        Some(Duration::ZERO)
    }

    /// Whether events have told of all that a scan would find, where a scan would be long. It lists
    /// without the observer's lock, so that sources are still read meanwhile.
    pub(in crate::capture) fn has_heard_of_all(&self, catch_up: impl Fn()) -> bool {
        let is_trusted = || self.relies_on_events() && !self.config.is_on(&WATCH_POLL);
        let mut paths: BTreeSet<_> = self.scan.lock().seen.keys().cloned().collect();
        if paths.len() <= SHORT_SCAN || !is_trusted() {
            return false;
        }
        let context = self.views.context();
        let time = context.clock();
        paths.extend(trace_files::all(&context.root));
        // A trace that differs may have been written just now, and be read in a moment.
        for _ in 0..SURVEY_ROUNDS {
            catch_up();
            paths = self.unlike_when_last_seen(&context, paths);
            if paths.is_empty() && is_trusted() {
                self.pending.lock().log.note_full_scan(time);
                return true;
            }
        }
        false
    }

    fn unlike_when_last_seen(
        &self,
        context: &WorkspaceContext,
        paths: BTreeSet<RelPath>,
    ) -> BTreeSet<RelPath> {
        let look = |path: RelPath| {
            let manifest = context.store.folder.manifest_path(context.subject(&path).name());
            (Stamp::at(&path.unchecked(&context.root)), manifest.exists(), path)
        };
        let found: Vec<_> = paths.into_iter().map(look).collect();
        let state = self.scan.lock();
        let unlike = found.into_iter().filter(|(stamp, is_stored, path)| {
            let seen = state.seen.get(path);
            seen.map(|seen| seen.stamp) != *stamp
                || seen.is_some_and(|it| it.has_steps && !is_stored)
        });
        unlike.map(|(.., path)| path).collect()
    }

    pub(in crate::capture) fn is_polling(&self) -> bool {
        self.scan.lock().polling_cause.is_some()
    }

    /// Why it polls, unless the user asked for that.
    pub(in crate::capture) fn warning(&self) -> Option<Warning> {
        let cause = match self.scan.lock().polling_cause.as_ref()? {
            PollingCause::Setting => return None,
            PollingCause::Absent => {
                let message = "The folder is gone. `debriefctl unwatch DIR` forgets it.";
                return Some(Warning::new(Code::WorkspaceAbsent, message));
            }
            PollingCause::NoWatch(cause) => format!("no file watch could be had ({cause})"),
            PollingCause::Silent => "this file system does not report every write".to_owned(),
        };
        let effect = "A source that is edited just after its step may not be captured exactly.";
        Some(Warning::new(Code::Polling, format!("Polling, because {cause}. {effect}")))
    }

    /// Turns the folders that have been heard of into traces that are waiting to be read.
    pub(super) fn scan_folders(&self, state: &mut ScanState, context: &WorkspaceContext) {
        let (mut scans, beside) = self.pending.lock().log.take_folders();
        scans.sort_by(|a, b| (&a.folder, a.since).cmp(&(&b.folder, b.since)));
        scans.dedup_by(|later, earlier| later.is_covered_by(earlier));
        for scan in &scans {
            if scan.folder == layout::debrief_folder() {
                self.scan_all(state, context, scan);
            } else if let Some(cause) =
                self.scan_folder(state, context, scan, state.polling_cause.is_none())
            {
                self.set_polling_cause(state, &context.root, Some(cause), POLL);
            }
        }
        // A bundle is a folder like any other until it is looked at.
        for neighbour in beside.iter().chain(
            scans
                .iter()
                .map(|scan| &scan.folder)
                .filter(|folder| trace_files::is_bundle(&context.root, folder)),
        ) {
            let traces: Vec<_> = trace_files::traces_beside(&context.root, neighbour).collect();
            let log = &mut self.pending.lock().log;
            traces.iter().for_each(|trace| log.touch(trace));
        }
    }

    fn scan_all(&self, state: &mut ScanState, context: &WorkspaceContext, scan: &FolderScan) {
        let (started, time) = (Instant::now(), context.clock());
        let polling_cause = match &state.polling_cause {
            _ if !context.root.is_dir() => Some(PollingCause::Absent),
            _ if self.config.is_on(&WATCH_POLL) => Some(PollingCause::Setting),
            Some(PollingCause::Silent) => Some(PollingCause::Silent),
            Some(PollingCause::NoWatch(_)) if state.next_retry > Some(started) => {
                state.polling_cause.clone()
            }
            _ => None,
        };
        if polling_cause.is_none() {
            state.next_retry = Some(started + RETRY);
        }
        let polling_cause = polling_cause.or_else(|| {
            let root = Stamp::at(&context.root).map(|stamp| stamp.identity);
            let is_another_folder = std::mem::replace(&mut state.watched_root, root) != root;
            no_watch(self.watcher.watch_root(&context.root, is_another_folder))
        });
        let polling_cause =
            self.scan_folder(state, context, scan, polling_cause.is_none()).or(polling_cause);
        self.pending.lock().log.note_full_scan(time);
        state.resting_until = Some(Instant::now() + started.elapsed() * POLL_PAUSE_FACTOR);
        let pause = if polling_cause == Some(PollingCause::Absent) {
            RETRY
        } else {
            POLL.max(started.elapsed() * POLL_PAUSE_FACTOR)
        };
        self.set_polling_cause(state, &context.root, polling_cause, pause);
    }

    /// Each folder is watched before it is listed, so that no trace falls between the two.
    fn scan_folder(
        &self,
        state: &mut ScanState,
        context: &WorkspaceContext,
        scan: &FolderScan,
        watches: bool,
    ) -> Option<PollingCause> {
        let mut polling_cause = None;
        let found = trace_files::scan(&context.root, &scan.folder, &mut |folder| {
            if watches && polling_cause.is_none() {
                polling_cause = no_watch(self.watcher.watch_folder(folder));
            }
        });
        let found: BTreeMap<_, _> = found
            .into_iter()
            .filter_map(|path| Some((path.clone(), Stamp::at(&path.unchecked(&context.root))?)))
            .collect();
        let mut changed = Vec::new();
        for (path, stamp) in &found {
            self.note_place(path);
            let is_old = Some(stamp.changed) < scan.since
                && state.seen.get(path).is_none_or(|seen| seen.stamp == *stamp);
            if is_old && context.store.folder.manifest_path(context.subject(path).name()).exists() {
                state.seen.insert(path.clone(), Seen { stamp: *stamp, has_steps: true });
            } else {
                changed.push((stamp.born, stamp.modified, path));
            }
        }
        // A copy adopts the bindings of its original, which must therefore come first.
        changed.sort();
        let inside = format!("{}/", scan.folder);
        let known = state
            .seen
            .range::<str, _>((Bound::Included(inside.as_str()), Bound::Unbounded))
            .map(|(path, _)| path);
        let log = &mut self.pending.lock().log;
        changed.into_iter().for_each(|(.., path)| log.found(path, scan));
        known
            .take_while(|path| path.as_str().starts_with(&inside))
            .filter(|path| !found.contains_key(*path))
            .for_each(|gone| log.touch(gone));
        polling_cause
    }

    fn set_polling_cause(
        &self,
        state: &mut ScanState,
        root: &Path,
        polling_cause: Option<PollingCause>,
        pause: Duration,
    ) {
        self.pending.lock().log.detection = if polling_cause.is_none() && self.watcher.is_ordered()
        {
            Detection::Events
        } else {
            Detection::ScansOnly
        };
        // Events stay in use there, until one of these scans finds a write that raised none.
        let audit = || platform::is_remote(root).then(|| pause.max(RETRY));
        let pause = polling_cause.as_ref().map_or_else(audit, |_| Some(pause));
        state.next_poll = pause.map(|pause| Instant::now() + pause);
        if polling_cause != state.polling_cause && polling_cause == Some(PollingCause::Setting) {
            self.watcher.release(root);
        }
        state.polling_cause = polling_cause;
    }
}

fn no_watch(watched: notify::Result<()>) -> Option<PollingCause> {
    let mut cause = watched.err()?;
    cause.paths.clear();
    Some(PollingCause::NoWatch(cause.to_string()))
}
