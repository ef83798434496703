//! The writes that one workspace has heard of and not yet read, and what they prove about time.
//!
//! A time here is one at which the steps concerned did not exist. `None` means that no such time
//! is known, so the lesser of two is always the safer.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Instant;

use super::notice::{Act, Notice};
use crate::bind::Timing;
use crate::path::RelPath;
use crate::platform::{EVENTS_ARE_COUNTABLE, FileTime, Stamp};
use crate::trace::layout;

type Since = Option<FileTime>;

#[derive(Default)]
pub(crate) struct Activity {
    pub(crate) trust: Trust,
    /// Every step from before this has been read, or is waiting here with a time of its own.
    looked: Since,
    /// The same, on the word of a scan alone.
    scanned: Since,
    writes: HashMap<RelPath, Writes>,
    /// The keys of `writes`, in the order in which they were first heard of.
    order: BTreeMap<u64, RelPath>,
    heard: u64,
    arrivals: Vec<Arrival>,
    /// The folders that have come since all was last read. One that goes again may take steps along.
    new_folders: Vec<(RelPath, Since)>,
    beside: HashSet<RelPath>,
    /// Set while steps that went unread may turn up under another name.
    cap: Option<Since>,
    /// The traces that changed with no event, and when that was found.
    unannounced: HashMap<RelPath, Instant>,
}

/// Whether every write is being heard.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Trust {
    Events,
    #[default]
    ScansOnly,
}

/// A folder that has to be scanned.
#[derive(Debug, Clone)]
pub(crate) struct Arrival {
    pub(crate) folder: RelPath,
    pub(crate) since: Since,
    cause: Cause,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Cause {
    /// The folder is new, so nothing in it is older than it.
    Made,
    MovedIn,
    /// Writes in it may have gone unheard.
    Unwatched,
    /// All should have been heard, and the scan only makes sure.
    Audit,
}

impl Arrival {
    /// Whether scanning for `other` finds all that this would, and dates it no later.
    pub(crate) fn is_covered_by(&self, other: &Self) -> bool {
        self.folder.is_within(other.folder.as_str())
            && other.since <= self.since
            && self.cause == other.cause
    }
}

/// What has happened to one trace since it was last read.
#[derive(Debug, Clone, Copy, Default)]
struct Writes {
    /// Its place in the order.
    first: u64,
    events: u64,
    /// How many times it was opened and written, or replaced.
    count: u32,
    is_open: bool,
    created: bool,
    moved: bool,
    /// Whether it may also have been written unheard.
    unseen: bool,
    since: Since,
}

impl Activity {
    pub(crate) fn new(last_look: Since) -> Self {
        Self { looked: last_look, scanned: last_look, ..Self::default() }
    }

    /// `quiet` is a time on this workspace's clock before which every event has been told.
    pub(crate) fn hear(&mut self, notice: Notice, quiet: Since) {
        self.caught_up(quiet);
        match notice {
            Notice::Trace(path, act) => self.hear_of_trace(&path, act),
            Notice::Beside(path) => drop(self.beside.insert(path)),
            Notice::Lost => self.scan_for(Cause::Unwatched),
            Notice::Folder { path, made, born, moved, is_gone } => {
                if made || !is_gone {
                    self.new_folders.push((path.clone(), self.looked));
                }
                if is_gone {
                    let unread = self
                        .new_folders
                        .iter()
                        .filter(|(folder, _)| folder.is_within(path.as_str()));
                    self.cap = unread.map(|(_, since)| *since).chain(self.cap).min();
                }
                self.unannounced.retain(|trace, _| !trace.is_within(path.as_str()));
                let cause = match (moved, born) {
                    _ if is_gone => Cause::Audit,
                    (true, _) => Cause::MovedIn,
                    (_, Some(_)) => Cause::Made,
                    _ => Cause::Unwatched,
                };
                self.arrivals.push(Arrival { folder: path, since: self.looked.max(born), cause });
            }
        }
    }

    /// Notes that every event from before `time` has been told.
    pub(crate) fn caught_up(&mut self, time: Since) {
        if self.trust == Trust::Events {
            self.looked = self.looked.max(time);
        }
    }

    /// Asks for a scan of everything.
    pub(crate) fn request_scan(&mut self) {
        self.scan_for(if self.trust == Trust::Events { Cause::Audit } else { Cause::Unwatched });
    }

    /// Notes that everything was scanned, starting at `time`.
    pub(crate) fn scanned(&mut self, time: Since) {
        (self.looked, self.scanned) = (self.looked.max(time), self.scanned.max(time));
    }

    /// Has a trace read, though it is not known to have been written.
    pub(crate) fn touch(&mut self, path: &RelPath) {
        self.entry(path);
    }

    /// Takes the folders to scan, and the files whose neighbours are to be read.
    pub(crate) fn take_folders(&mut self) -> (Vec<Arrival>, HashSet<RelPath>) {
        (std::mem::take(&mut self.arrivals), std::mem::take(&mut self.beside))
    }

    /// Notes a trace that a scan found new or changed.
    pub(crate) fn found(&mut self, path: &RelPath, arrival: &Arrival) {
        let writes = self.entry(path);
        if arrival.cause != Cause::Audit {
            let has_own_time = writes.unseen || (writes.count > 0 && arrival.cause != Cause::Made);
            writes.since =
                if has_own_time { writes.since.min(arrival.since) } else { arrival.since };
            (writes.unseen, writes.moved) = (true, writes.moved || arrival.cause == Cause::MovedIn);
        }
    }

    /// The traces that have waited longest, each with its [`Self::ticket`].
    pub(crate) fn waiting(&self, most: usize) -> Vec<(RelPath, u64)> {
        self.order.values().take(most).map(|path| (path.clone(), self.ticket(path))).collect()
    }

    /// Changes whenever a write to the trace is heard.
    pub(crate) fn ticket(&self, path: &RelPath) -> u64 {
        self.writes.get(path).map_or(0, |writes| writes.events)
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.writes.is_empty() && self.arrivals.is_empty() && self.beside.is_empty()
    }

    /// A time from before which every step has been read.
    pub(crate) fn look(&self) -> Since {
        self.looked.filter(|_| self.is_idle() && self.unannounced.is_empty())
    }

    /// When the oldest change that no event has followed was found.
    pub(crate) fn silent_since(&self) -> Option<Instant> {
        self.unannounced.values().min().copied()
    }

    /// Takes back all that events have been taken to prove since the last scan.
    pub(crate) fn distrust(&mut self) {
        self.unannounced.clear();
        (self.looked, self.trust) = (self.scanned, Trust::ScansOnly);
    }

    /// Notes that all that has been heard so far has been read, if it has. A barrier must come first.
    pub(crate) fn close_batch(&mut self) {
        if self.writes.is_empty() && self.arrivals.is_empty() {
            self.cap = None;
            self.new_folders.clear();
        }
    }

    /// Dates the new steps of a trace that has been read. A barrier must lie between that read and
    /// this call. If the trace has been written again since, it stays waiting.
    pub(crate) fn take(&mut self, path: &RelPath, read: Read) -> Dated {
        for arrival in
            self.arrivals.clone().iter().filter(|arrival| path.is_within(arrival.folder.as_str()))
        {
            self.found(path, arrival);
        }
        let mut writes = *self.entry(path);
        let is_unexplained = if writes.count == 0 {
            read.stamp != read.previous
        } else {
            read.previous.is_none() && !writes.created && !writes.moved
        };
        if is_unexplained && !writes.unseen && read.stamp.is_some() {
            (writes.unseen, writes.since) = (true, self.scanned);
            if self.trust == Trust::Events
                && writes.count == 0
                && read.was_caught_up
                && read.is_current
            {
                self.unannounced.insert(path.clone(), Instant::now());
            }
        }
        writes.unseen |= self.trust != Trust::Events || !read.was_caught_up;
        let mut timing =
            read.stamp.map(|stamp| writes.timing(&stamp, read.is_current)).unwrap_or_default();
        timing.absent_until =
            self.cap.map_or(timing.absent_until, |cap| cap.min(timing.absent_until));
        self.order.remove(&writes.first);
        self.writes.remove(path);
        if !read.is_current {
            let entry = self.entry(path);
            // Whatever that read did not find was written after the trace's time.
            *entry = Writes {
                first: entry.first,
                since: writes.since.max(read.stamp.map(|_| timing.written)),
                ..writes
            };
        }
        Dated { timing, since: writes.since, created: writes.created }
    }

    fn scan_for(&mut self, cause: Cause) {
        self.arrivals.push(Arrival { folder: layout::debrief_folder(), since: self.looked, cause });
    }

    fn hear_of_trace(&mut self, path: &RelPath, act: Act) {
        if act == Act::Closed && !self.writes.contains_key(path) {
            return;
        }
        self.unannounced.remove(path);
        let (looked, writes) = (self.looked, self.entry(path));
        if writes.count == 0 && !writes.unseen {
            writes.since = looked;
        }
        writes.events += u64::from(act != Act::Closed);
        let unread = writes.count + 2 * u32::from(writes.unseen);
        match act {
            Act::Created => {
                (writes.count, writes.is_open, writes.created) =
                    (writes.count + 1, true, unread == 0)
            }
            Act::Written => {
                (writes.count, writes.is_open) = (writes.count + u32::from(!writes.is_open), true)
            }
            Act::MovedIn => {
                (writes.count, writes.is_open, writes.moved) = (writes.count + 1, false, true)
            }
            Act::Closed | Act::MovedOut | Act::Removed => writes.is_open = false,
            Act::Touched => {}
        }
        // A file that is only renamed keeps its birth time, which dates one write.
        if (act == Act::Removed && unread > 0) || (act == Act::MovedOut && unread > 1) {
            let since = writes.since;
            self.cap = Some(self.cap.map_or(since, |cap| cap.min(since)));
        }
    }

    fn entry(&mut self, path: &RelPath) -> &mut Writes {
        self.heard += 1;
        self.writes.entry(path.clone()).or_insert_with(|| {
            self.order.insert(self.heard, path.clone());
            Writes { first: self.heard, since: self.looked, ..Writes::default() }
        })
    }
}

/// One read of a trace.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Read {
    /// `None` if it was absent.
    pub(crate) stamp: Option<Stamp>,
    /// Its state at the read before.
    pub(crate) previous: Option<Stamp>,
    /// Whether the barrier after the read was passed.
    pub(crate) was_caught_up: bool,
    /// Whether it was still the same after that barrier.
    pub(crate) is_current: bool,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Dated {
    pub(crate) timing: Timing,
    /// A time that holds even for writes that could not be read.
    pub(crate) since: Since,
    /// Whether the file is new, so that none of its steps is older than it.
    pub(crate) created: bool,
}

impl Writes {
    fn timing(&self, stamp: &Stamp, is_current: bool) -> Timing {
        // Tools can set mtime forward, but not ctime.
        let written = stamp.modified.min(stamp.changed);
        let single =
            EVENTS_ARE_COUNTABLE && self.count == 1 && !self.unseen && (is_current || !self.moved);
        let absent_until = match (single, self.moved) {
            // It was like this at the last look, so that look cannot have missed its steps.
            _ if Some(stamp.changed) < self.since && (self.unseen || self.count == 0) => None,
            _ if self.count == 0 && !self.unseen => None,
            (true, false) => Some(written),
            (true, true) => stamp.born.or(self.since),
            (false, true) => stamp.born.map_or(self.since, |born| self.since.min(Some(born))),
            (false, false) if self.created && !self.unseen => self.since.max(stamp.born),
            (false, false) => self.since,
        };
        Timing { absent_until: absent_until.min(Some(written)), single, written, born: stamp.born }
    }
}
