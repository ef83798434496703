//! The writes that one workspace has heard of and not yet read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::rewrite::{Extent, Rewrite, UnreadSpan};
use super::{AbsentAt, FileTime, FileTimes};
use crate::path::RelPath;
use crate::trace::layout;

/// What a file event means for a workspace's traces.
#[derive(Debug, Clone)]
pub enum WatchEvent {
    Trace(RelPath, FileChange),
    /// A folder came or went. Nothing in a new one has been watched.
    Folder {
        path: RelPath,
        made: bool,
        born: Option<FileTime>,
        moved: bool,
        is_gone: bool,
    },
    /// Something changed that bears on the traces beside it.
    Beside(RelPath),
    /// Anything may have happened.
    Lost,
}

impl WatchEvent {
    /// All that is left of it where events may be late, merged or out of order: a reason to look.
    pub fn into_hint(self) -> Self {
        match self {
            Self::Trace(path, _) => Self::Trace(path, FileChange::Touched),
            Self::Folder { path, .. } => {
                Self::Folder { path, made: false, born: None, moved: false, is_gone: false }
            }
            Self::Beside(_) | Self::Lost => self,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FileChange {
    Created,
    Written,
    Closed,
    MovedIn,
    MovedOut,
    Removed,
    /// Its pin file or its fingerprints changed.
    Touched,
}

#[derive(Default)]
pub struct WriteLog {
    pub detection: Detection,
    /// Every step from before this has been read, or is waiting here with a time of its own.
    read_until: AbsentAt,
    /// The same, on the word of a scan alone.
    scanned_until: AbsentAt,
    writes: HashMap<RelPath, Writes>,
    /// The keys of `writes`, in the order in which they were first heard of.
    order: BTreeMap<u64, RelPath>,
    next_position: u64,
    folder_scans: Vec<FolderScan>,
    /// The folders that have come since all was last read. One that goes again may take steps along.
    new_folders: Vec<(RelPath, AbsentAt)>,
    beside: HashSet<RelPath>,
    /// Set while steps that went unread may turn up under another name.
    lost_since: Option<AbsentAt>,
    /// The traces that changed with no event, and the daemon's age when that was found.
    unannounced: HashMap<RelPath, Duration>,
    /// The traces that were read in the middle of a rewrite.
    rewrites: HashMap<RelPath, Rewrite>,
}

/// Whether every write is being heard.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Detection {
    Events,
    #[default]
    ScansOnly,
}

/// A folder that has to be scanned.
#[derive(Debug, Clone)]
pub struct FolderScan {
    pub folder: RelPath,
    pub since: AbsentAt,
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

impl FolderScan {
    /// Whether scanning for `other` finds all that this would, and dates it no later.
    pub fn is_covered_by(&self, other: &Self) -> bool {
        self.folder.is_within(other.folder.as_str())
            && other.since <= self.since
            && self.cause == other.cause
    }
}

/// What has happened to one trace since it was last read.
#[derive(Debug, Clone, Copy, Default)]
struct Writes {
    /// Its place in the order.
    position: u64,
    events: u64,
    /// How many times it was opened and written, or replaced.
    count: u32,
    is_open: bool,
    created: bool,
    moved: bool,
    /// Whether it may also have been written unheard.
    unheard: bool,
    since: AbsentAt,
}

impl WriteLog {
    /// `last_scan_time` is a time from before which every step is in the store.
    pub fn new(last_scan_time: AbsentAt) -> Self {
        Self { read_until: last_scan_time, scanned_until: last_scan_time, ..Self::default() }
    }

    /// `quiet` is a time on this workspace's clock before which every event has been told.
    pub fn hear(&mut self, event: WatchEvent, heard_until: AbsentAt) {
        self.caught_up(heard_until);
        match event {
            WatchEvent::Trace(path, change) => self.hear_of_trace(&path, change),
            WatchEvent::Beside(path) => drop(self.beside.insert(path)),
            WatchEvent::Lost => self.scan_for(Cause::Unwatched),
            WatchEvent::Folder { path, made, born, moved, is_gone } => {
                if made || !is_gone {
                    self.new_folders.push((path.clone(), self.read_until));
                }
                if is_gone {
                    let unread = self
                        .new_folders
                        .iter()
                        .filter(|(folder, _)| folder.is_within(path.as_str()));
                    self.lost_since = unread.map(|(_, since)| *since).chain(self.lost_since).min();
                }
                self.unannounced.retain(|trace, _| !trace.is_within(path.as_str()));
                let cause = match (moved, born) {
                    _ if is_gone => Cause::Audit,
                    (true, _) => Cause::MovedIn,
                    (_, Some(_)) => Cause::Made,
                    _ => Cause::Unwatched,
                };
                self.folder_scans.push(FolderScan {
                    folder: path,
                    since: self.read_until.max(born),
                    cause,
                });
            }
        }
    }

    /// Notes that every event from before `time` has been told.
    pub fn caught_up(&mut self, time: AbsentAt) {
        if self.detection == Detection::Events {
            self.read_until = self.read_until.max(time);
        }
    }

    /// Asks for a scan of everything.
    pub fn request_scan(&mut self) {
        self.scan_for(if self.detection == Detection::Events {
            Cause::Audit
        } else {
            Cause::Unwatched
        });
    }

    /// Notes that everything was scanned, starting at `time`.
    pub fn note_full_scan(&mut self, time: AbsentAt) {
        (self.read_until, self.scanned_until) =
            (self.read_until.max(time), self.scanned_until.max(time));
    }

    /// Has a trace read, though it is not known to have been written.
    pub fn touch(&mut self, path: &RelPath) {
        self.entry(path);
    }

    /// Takes the folders to scan, and the files whose neighbours are to be read.
    pub fn take_folders(&mut self) -> (Vec<FolderScan>, HashSet<RelPath>) {
        (std::mem::take(&mut self.folder_scans), std::mem::take(&mut self.beside))
    }

    /// Notes a trace that a scan found new or changed.
    pub fn found(&mut self, path: &RelPath, scan: &FolderScan) {
        let writes = self.entry(path);
        if scan.cause != Cause::Audit {
            let has_own_time = writes.unheard || (writes.count > 0 && scan.cause != Cause::Made);
            writes.since = if has_own_time { writes.since.min(scan.since) } else { scan.since };
            (writes.unheard, writes.moved) = (true, writes.moved || scan.cause == Cause::MovedIn);
        }
    }

    /// The traces that have waited longest, each with its [`Self::event_count`].
    pub fn waiting(&self, most: usize) -> Vec<(RelPath, u64)> {
        self.order.values().take(most).map(|path| (path.clone(), self.event_count(path))).collect()
    }

    /// Changes whenever a write to the trace is heard.
    pub fn event_count(&self, path: &RelPath) -> u64 {
        self.writes.get(path).map_or(0, |writes| writes.events)
    }

    pub fn is_idle(&self) -> bool {
        self.writes.is_empty() && self.folder_scans.is_empty() && self.beside.is_empty()
    }

    /// A time from before which every step has been read, if nothing is waiting.
    pub fn all_read_until(&self) -> AbsentAt {
        let now = self.read_until.filter(|_| self.is_idle() && self.unannounced.is_empty())?;
        let under_way = self.rewrites.values().filter(|it| it.is_midway && it.is_recent_at(now));
        under_way.map(|rewrite| rewrite.span.since).fold(Some(now), Option::min)
    }

    /// When the oldest change that no event has followed was found.
    pub fn silent_since(&self) -> Option<Duration> {
        self.unannounced.values().min().copied()
    }

    /// Takes back all that events have been taken to prove since the last scan.
    pub fn stop_relying_on_events(&mut self) {
        self.unannounced.clear();
        (self.read_until, self.detection) = (self.scanned_until, Detection::ScansOnly);
    }

    /// Notes that all that has been heard so far has been read, if it has. A barrier must come first.
    pub fn close_batch(&mut self) {
        if self.writes.is_empty() && self.folder_scans.is_empty() {
            self.lost_since = None;
            self.new_folders.clear();
            if let Some(now) = self.read_until {
                self.rewrites.retain(|_, rewrite| rewrite.may_continue_at(now));
            }
        }
    }

    /// Gives what was heard of a trace that has been read. A barrier must lie between that read and
    /// this call. If the trace has been written again since, it stays waiting.
    pub fn take(&mut self, path: &RelPath, read: Read) -> HeardWrites {
        let scans = self.folder_scans.clone();
        for scan in scans.iter().filter(|scan| path.is_within(scan.folder.as_str())) {
            self.found(path, scan);
        }
        let mut writes = *self.entry(path);
        let is_unexplained = match writes.count {
            0 => read.has_changed,
            _ => !read.existed_before && !writes.created && !writes.moved,
        };
        let is_heard = self.detection == Detection::Events && read.was_caught_up;
        if is_unexplained && !writes.unheard && read.times.is_some() {
            (writes.unheard, writes.since) = (true, self.scanned_until);
            if is_heard && writes.count == 0 && read.is_current {
                self.unannounced.insert(path.clone(), read.uptime);
            }
        }
        writes.unheard |= !is_heard;
        let unread = self.follow_rewrite(path, &writes, &read);
        self.order.remove(&writes.position);
        self.writes.remove(path);
        if !read.is_current {
            let entry = self.entry(path);
            // Whatever that read did not find was written after the trace's time.
            let since = writes.since.max(read.times.map(|times| times.written()));
            *entry = Writes { position: entry.position, since, ..writes };
        }
        HeardWrites {
            times: read.times.unwrap_or_default(),
            count: writes.count,
            created: writes.created,
            moved: writes.moved,
            unheard: writes.unheard,
            since: writes.since,
            lost_since: self.lost_since,
            unread,
            is_current: read.is_current,
        }
    }

    /// Notes whether a read caught a rewrite, and gives what an earlier one that did left unread.
    fn follow_rewrite(
        &mut self,
        path: &RelPath,
        writes: &Writes,
        read: &Read,
    ) -> Option<UnreadSpan> {
        let written = read.times.map(|times| times.written()).or(self.read_until)?;
        // Writes that waited together may have begun long before the last of them.
        let is_one_write = writes.count <= 1 && !writes.unheard;
        let began = if is_one_write { written } else { writes.since.unwrap_or(FileTime::MIN) };
        let earlier = self.rewrites.remove(path).filter(|it| it.may_continue_at(began));
        let is_unfinished = read.extent == Extent::Unfinished;
        let is_midway = read.extent != Extent::Whole
            || (read.times.is_none() && read.existed_before)
            || writes.is_open;
        let continued = earlier.map(|earlier| Rewrite {
            last_written: written,
            is_midway,
            is_unfinished: earlier.is_unfinished && is_unfinished,
            ..earlier
        });

        let is_certain = writes.count > u32::from(read.times.is_some()) || writes.unheard;
        let just_born = read.times.and_then(|times| times.born).filter(|born| *born == written);
        let just_born = just_born.filter(|_| !writes.moved);
        // A file that was written again before the barrier may have been open during the read.
        let may_be_midway = is_midway || !read.is_current;
        let caught = (may_be_midway && is_certain).then(|| Rewrite {
            span: UnreadSpan { since: writes.since, until: written, is_certain: is_midway },
            last_written: written,
            is_midway,
            // A file that was made empty may stay so for long, and has wiped nothing.
            is_unfinished: is_unfinished && just_born.is_none(),
        });
        let now = continued.into_iter().chain(caught).reduce(Rewrite::joined);
        self.rewrites.extend(now.map(|now| (path.clone(), now)));
        earlier.map(|earlier| earlier.unread_span())
    }

    fn scan_for(&mut self, cause: Cause) {
        self.folder_scans.push(FolderScan {
            folder: layout::debrief_folder(),
            since: self.read_until,
            cause,
        });
    }

    fn hear_of_trace(&mut self, path: &RelPath, change: FileChange) {
        if change == FileChange::Closed && !self.writes.contains_key(path) {
            return;
        }
        if change != FileChange::Touched {
            self.unannounced.remove(path);
        }
        let (read_until, writes) = (self.read_until, self.entry(path));
        if writes.count == 0 && !writes.unheard {
            writes.since = read_until;
        }
        writes.events += u64::from(change != FileChange::Closed);
        let unread = writes.count + 2 * u32::from(writes.unheard);
        match change {
            FileChange::Created => {
                (writes.count, writes.is_open, writes.created) =
                    (writes.count + 1, true, unread == 0)
            }
            FileChange::Written => {
                (writes.count, writes.is_open) = (writes.count + u32::from(!writes.is_open), true)
            }
            FileChange::MovedIn => {
                (writes.count, writes.is_open, writes.moved) = (writes.count + 1, false, true)
            }
            FileChange::Closed | FileChange::MovedOut | FileChange::Removed => {
                writes.is_open = false
            }
            FileChange::Touched => {}
        }
        // A file that is only renamed keeps its birth time, which dates one write.
        if (change == FileChange::Removed && unread > 0)
            || (change == FileChange::MovedOut && unread > 1)
        {
            let since = writes.since;
            self.lost_since =
                Some(self.lost_since.map_or(since, |lost_since| lost_since.min(since)));
        }
    }

    fn entry(&mut self, path: &RelPath) -> &mut Writes {
        self.next_position += 1;
        self.writes.entry(path.clone()).or_insert_with(|| {
            self.order.insert(self.next_position, path.clone());
            Writes { position: self.next_position, since: self.read_until, ..Writes::default() }
        })
    }
}

/// One read of a trace.
#[derive(Debug, Clone, Copy, Default)]
pub struct Read {
    /// `None` if it was absent.
    pub times: Option<FileTimes>,
    pub extent: Extent,
    /// Whether there was a file at the read before.
    pub existed_before: bool,
    /// Whether its times, size or inode differ from those at the read before.
    pub has_changed: bool,
    /// Whether the barrier after the read was passed.
    pub was_caught_up: bool,
    /// Whether it was still the same after that barrier.
    pub is_current: bool,
    /// How long the workspace has been watched.
    pub uptime: Duration,
}

/// What was heard of one trace between two reads of it.
#[derive(Debug, Clone, Copy, Default)]
pub struct HeardWrites {
    pub(super) times: FileTimes,
    pub(super) count: u32,
    /// Whether the file is new, so that none of its steps is older than it.
    pub(super) created: bool,
    pub(super) moved: bool,
    pub(super) unheard: bool,
    pub(super) since: AbsentAt,
    pub(super) lost_since: Option<AbsentAt>,
    pub(super) unread: Option<UnreadSpan>,
    is_current: bool,
}

impl HeardWrites {
    /// For a file that raises no events, and whose mtime has gone from `before` to `now`.
    pub fn polled(before: FileTime, now: FileTime) -> Self {
        let times = FileTimes { modified: now, changed: now, born: None };
        Self { times, unheard: true, since: Some(before), ..Self::default() }
    }

    /// A time that holds even for writes that could not be read.
    pub fn since(&self) -> AbsentAt {
        self.since
    }

    /// After a second rename, the birth time that was read may be of a file that no event told of.
    pub fn is_single_write(&self) -> bool {
        self.count == 1 && !self.unheard && (self.is_current || !self.moved)
    }
}
