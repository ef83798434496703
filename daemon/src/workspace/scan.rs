//! Finding traces that no event announced, and keeping the watches in place.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use debrief_proto::Warning;
use debrief_proto::daemon::Watching;

use super::{Ground, Workspace};
use crate::config::WATCH_POLL;
use crate::path::RelPath;
use crate::platform::{self, Stamp};
use crate::trace::layout;
use crate::watch::{Arrival, Trust};

const POLL: Duration = Duration::from_millis(250);
/// Polling waits at least this many times as long as a scan took.
const POLL_THRIFT: u32 = 50;
/// How often watches are asked for again, an absent workspace is looked for, and a remote one audited.
const RETRY: Duration = Duration::from_secs(2);
/// How long an event may lag behind its write before the file system counts as silent.
const SILENCE: Duration = Duration::from_secs(1);

/// What the observer remembers.
#[derive(Default)]
pub(super) struct Sentry {
    pub(super) seen: BTreeMap<RelPath, Seen>,
    /// Why events cannot be relied on.
    handicap: Option<Handicap>,
    next_poll: Option<Instant>,
    next_retry: Option<Instant>,
}

/// A trace when it was last read or found.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    pub(super) stamp: Stamp,
    pub(super) has_steps: bool,
}

#[derive(Clone, PartialEq)]
enum Handicap {
    Setting,
    NoWatch(String),
    Silent,
    Absent,
}

impl Workspace {
    /// Asks for a scan if one is due, and gives the delay until this is next needed.
    pub(super) fn poll(self: &Arc<Self>) -> Option<Duration> {
        let mut sentry = self.sentry.lock();
        let mut activity = self.activity.lock();
        let silent = activity.silent_since().map(|since| since + SILENCE);
        let due = sentry.next_poll.into_iter().chain(silent).min()?;
        if due > Instant::now() {
            return Some(due - Instant::now());
        }
        if silent == Some(due) {
            tracing::warn!(root = ?self.root, "a trace changed with no event; polling from now on");
            sentry.handicap = Some(Handicap::Silent);
            activity.distrust();
        }
        activity.request_scan();
        Some(Duration::ZERO)
    }

    /// How new traces are noticed, and what is wrong with that.
    pub(super) fn watching(&self) -> (Watching, Option<Warning>) {
        let polling = |cause: &str| {
            Some(Warning::new(
                "polling",
                format!(
                    "Polling, because {cause}. A source that is edited just after its step may not be captured exactly."
                ),
            ))
        };
        match &self.sentry.lock().handicap {
            None => (Watching::Events, None),
            Some(Handicap::Setting) => (Watching::Polling, None),
            Some(Handicap::NoWatch(cause)) => {
                (Watching::Polling, polling(&format!("no file watch could be had ({cause})")))
            }
            Some(Handicap::Silent) => {
                (Watching::Polling, polling("this file system does not report every write"))
            }
            Some(Handicap::Absent) => (
                Watching::Polling,
                Some(Warning::new(
                    "workspace-absent",
                    "The folder is gone. `debriefctl unwatch DIR` forgets it.",
                )),
            ),
        }
    }

    /// Turns the folders that have been heard of into traces that are waiting to be read.
    pub(super) fn scan(&self, sentry: &mut Sentry, ground: &Ground) {
        let (mut arrivals, beside) = self.activity.lock().take_folders();
        arrivals.sort_by(|a, b| (&a.folder, a.since).cmp(&(&b.folder, b.since)));
        arrivals.dedup_by(|later, earlier| later.is_covered_by(earlier));
        for arrival in &arrivals {
            if arrival.folder == layout::debrief_folder() {
                self.scan_all(sentry, ground, arrival);
            } else if let Some(cause) =
                self.scan_folder(sentry, ground, arrival, sentry.handicap.is_none())
            {
                self.set_handicap(sentry, Some(cause), POLL);
            }
        }
        // A bundle is a folder like any other until it is looked at.
        for neighbour in beside.iter().chain(
            arrivals
                .iter()
                .map(|arrival| &arrival.folder)
                .filter(|folder| layout::is_bundle(&self.root, folder)),
        ) {
            let traces: Vec<_> = layout::traces_beside(&self.root, neighbour).collect();
            let mut activity = self.activity.lock();
            traces.iter().for_each(|trace| activity.touch(trace));
        }
    }

    fn scan_all(&self, sentry: &mut Sentry, ground: &Ground, arrival: &Arrival) {
        let (started, time) = (Instant::now(), ground.clock());
        let handicap = match &sentry.handicap {
            _ if !self.root.is_dir() => Some(Handicap::Absent),
            _ if self.services.config.is_on(&WATCH_POLL) => Some(Handicap::Setting),
            Some(Handicap::Silent) => Some(Handicap::Silent),
            Some(Handicap::NoWatch(_)) if sentry.next_retry > Some(started) => {
                sentry.handicap.clone()
            }
            _ => None,
        };
        if handicap.is_none() {
            sentry.next_retry = Some(started + RETRY);
        }
        let handicap = handicap.or_else(|| self.watch(&self.root));
        let handicap = self.scan_folder(sentry, ground, arrival, handicap.is_none()).or(handicap);
        self.activity.lock().scanned(time);
        let pause = if handicap == Some(Handicap::Absent) {
            RETRY
        } else {
            POLL.max(started.elapsed() * POLL_THRIFT)
        };
        self.set_handicap(sentry, handicap, pause);
    }

    /// Each folder is watched before it is listed, so that no trace falls between the two.
    fn scan_folder(
        &self,
        sentry: &mut Sentry,
        ground: &Ground,
        arrival: &Arrival,
        watches: bool,
    ) -> Option<Handicap> {
        let mut handicap = None;
        let found = layout::scan(&self.root, &arrival.folder, &mut |folder| {
            if watches && handicap.is_none() {
                handicap = self.watch(folder);
            }
        });
        let found: BTreeMap<_, _> = found
            .into_iter()
            .filter_map(|path| Some((path.clone(), Stamp::at(&path.unchecked(&self.root))?)))
            .collect();
        let mut changed = Vec::new();
        for (path, stamp) in &found {
            self.note_place(path);
            let is_old = Some(stamp.changed) < arrival.since
                && sentry.seen.get(path).is_none_or(|seen| seen.stamp == *stamp);
            if is_old && ground.store.folder.manifest_path(ground.subject(path).name()).exists() {
                sentry.seen.insert(path.clone(), Seen { stamp: *stamp, has_steps: true });
            } else {
                changed.push((stamp.born, stamp.modified, path));
            }
        }
        // A copy adopts the bindings of its original, which must therefore come first.
        changed.sort();
        let inside = format!("{}/", arrival.folder);
        let known = sentry
            .seen
            .range::<str, _>((Bound::Included(inside.as_str()), Bound::Unbounded))
            .map(|(path, _)| path);
        let mut activity = self.activity.lock();
        changed.into_iter().for_each(|(.., path)| activity.found(path, arrival));
        known
            .take_while(|path| path.as_str().starts_with(&inside))
            .filter(|path| !found.contains_key(*path))
            .for_each(|gone| activity.touch(gone));
        handicap
    }

    fn watch(&self, folder: &Path) -> Option<Handicap> {
        let mut cause = self.services.watcher.watch(folder).err()?;
        cause.paths.clear();
        Some(Handicap::NoWatch(cause.to_string()))
    }

    fn set_handicap(&self, sentry: &mut Sentry, handicap: Option<Handicap>, pause: Duration) {
        self.activity.lock().trust =
            if handicap.is_some() { Trust::ScansOnly } else { Trust::Events };
        // Events stay in use there, until one of these scans finds a write that raised none.
        let audit = || platform::is_remote(&self.root).then(|| pause.max(RETRY));
        let pause = handicap.as_ref().map_or_else(audit, |_| Some(pause));
        sentry.next_poll = pause.map(|pause| Instant::now() + pause);
        if handicap != sentry.handicap && handicap == Some(Handicap::Setting) {
            self.services.watcher.release(&self.root);
        }
        sentry.handicap = handicap;
    }
}
