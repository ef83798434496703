//! The files, the repository and the file events of a simulated workspace.

use std::collections::{HashMap, VecDeque};

use debrief_model::dating::{FileChange, FileTime, FileTimes, MILLISECOND, SECOND};

pub(crate) const SOURCES: [&str; 2] = ["a.txt", "b.txt"];
pub(crate) const TICK: FileTime = 4 * MILLISECOND;

/// How the system tells of writes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Events {
    /// As inotify does: in order, with only equal neighbours merged.
    Ordered,
    /// As FSEvents does: merged, late, shuffled, and with no word of a close.
    Merged,
    Polled,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Notice {
    Change(FileChange),
    /// Until this is heard, later events are dropped.
    Overflow,
}

#[derive(Clone, Copy)]
pub(crate) struct Source {
    /// What each of its lines says.
    pub(crate) version: u32,
    pub(crate) changed: FileTime,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    pub(crate) times: FileTimes,
    size: usize,
    inode: u32,
}

pub(crate) struct Machine {
    pub(crate) now: FileTime,
    pub(crate) sources: [Source; 2],
    pub(crate) trace: Option<(Stamp, Vec<u8>)>,
    inodes: u32,
    /// The repository's blobs, and when each was stored. `None` is in a pack.
    pub(crate) objects: HashMap<Vec<u8>, Option<FileTime>>,
    /// The trace and the sources' versions in the index.
    pub(crate) staged: Option<(Vec<u8>, [u32; 2])>,
    pub(crate) last_stash: Option<FileTime>,
    pub(crate) events: Events,
    /// What has not been heard yet.
    pub(crate) notices: VecDeque<Notice>,
}

impl Machine {
    pub(crate) fn new(events: Events) -> Self {
        Self {
            now: SECOND + MILLISECOND,
            sources: [Source { version: 0, changed: MILLISECOND }; 2],
            trace: None,
            inodes: 0,
            objects: HashMap::new(),
            staged: None,
            last_stash: None,
            events,
            notices: VecDeque::new(),
        }
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        self.trace.as_ref().map(|(stamp, _)| *stamp)
    }

    pub(crate) fn versions(&self) -> [u32; 2] {
        self.sources.map(|source| source.version)
    }

    pub(crate) fn write_source(&mut self, source: usize, version: u32) {
        self.sources[source] = Source { version, changed: self.now };
    }

    /// Opens the trace for writing, and empties it.
    pub(crate) fn truncate(&mut self) {
        match &mut self.trace {
            Some((_, bytes)) => {
                bytes.clear();
                self.append(b"");
            }
            None => {
                self.replace(Vec::new(), self.now);
                self.notify(FileChange::Created);
            }
        }
    }

    pub(crate) fn append(&mut self, more: &[u8]) {
        let (stamp, bytes) = self.trace.as_mut().unwrap();
        bytes.extend(more);
        (stamp.times.modified, stamp.times.changed, stamp.size) = (self.now, self.now, bytes.len());
        self.notify(FileChange::Written);
    }

    pub(crate) fn close(&mut self) {
        self.notify(FileChange::Closed);
    }

    /// Puts a file that was written at `written` in the trace's place.
    pub(crate) fn rename(&mut self, bytes: Vec<u8>, written: FileTime) {
        self.replace(bytes, written);
        self.notify(FileChange::MovedIn);
    }

    pub(crate) fn remove(&mut self) {
        if self.trace.take().is_some() {
            self.notify(FileChange::Removed);
        }
    }

    pub(crate) fn store(&mut self, bytes: &[u8]) {
        self.objects.entry(bytes.to_vec()).or_insert(Some(self.now));
    }

    pub(crate) fn stage(&mut self) {
        if let Some((_, bytes)) = self.trace.clone() {
            self.store(&bytes);
            self.staged = Some((bytes, self.versions()));
        }
    }

    pub(crate) fn overflow(&mut self) {
        if self.events != Events::Polled && !self.has_overflowed() {
            self.notices.push_back(Notice::Overflow);
        }
    }

    pub(crate) fn has_overflowed(&self) -> bool {
        self.notices.back() == Some(&Notice::Overflow)
    }

    fn replace(&mut self, bytes: Vec<u8>, written: FileTime) {
        self.inodes += 1;
        let times = FileTimes { modified: written, changed: self.now, born: Some(written) };
        self.trace = Some((Stamp { times, size: bytes.len(), inode: self.inodes }, bytes));
    }

    fn notify(&mut self, change: FileChange) {
        let notice = Notice::Change(change);
        let is_told = match self.events {
            // The events of a draft beside the trace lie between two renames.
            Events::Ordered if change == FileChange::MovedIn => true,
            Events::Ordered => self.notices.back() != Some(&notice),
            Events::Merged => change != FileChange::Closed && !self.notices.contains(&notice),
            Events::Polled => false,
        };
        if is_told && !self.has_overflowed() {
            self.notices.push_back(notice);
        }
    }
}
