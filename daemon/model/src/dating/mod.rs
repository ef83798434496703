//! Dating a write: the last moment at which its new steps are known not to have existed.
//!
//! [`WriteLog`] counts the file events that have been heard, and [`date`] says what they prove.

mod log;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use log::{Detection, FileChange, FolderScan, HeardWrites, Read, WatchEvent, WriteLog};

/// Nanoseconds since 1970 on a file system's clock, which only other file times compare with.
pub type FileTime = i64;

pub const MILLISECOND: FileTime = 1_000_000;
pub const SECOND: FileTime = 1_000 * MILLISECOND;

/// A time at which some steps did not exist yet. `None` means that no such time is known, and it
/// sorts first. An earlier time proves less, so `min` always gives a time that holds for both.
pub type AbsentAt = Option<FileTime>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FileTimes {
    pub modified: FileTime,
    pub changed: FileTime,
    pub born: Option<FileTime>,
}

impl FileTimes {
    /// When the file was last written. Tools can set mtime forward, but not ctime.
    fn written(&self) -> FileTime {
        self.modified.min(self.changed)
    }
}

/// What is known of when a trace's new steps were saved. Only [`date`] makes one.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Timing {
    absent_until: AbsentAt,
    single: bool,
    written: FileTime,
    born: Option<FileTime>,
}

impl Timing {
    /// The last moment at which the steps are known not to have existed.
    pub fn absent_until(&self) -> AbsentAt {
        self.absent_until
    }

    /// Whether they all came in one write, which was heard.
    pub fn is_single_write(&self) -> bool {
        self.single
    }

    /// When the trace was last written.
    pub fn written(&self) -> FileTime {
        self.written
    }

    /// When the trace first existed. `None` means long ago, or unknown.
    pub(crate) fn born(&self) -> Option<FileTime> {
        self.born
    }
}

/// Everything that bears on the age of a trace's new steps.
#[derive(Debug, Clone, Copy, Default)]
pub struct WriteEvidence {
    pub heard: HeardWrites,
    /// Whether the trace is outside `.debrief/`, where nothing is heard.
    pub is_unwatched: bool,
    /// Whether it had steps when it was last read.
    pub had_steps: bool,
    pub manifest: ManifestState,
    /// Set if an earlier read of the trace could not be bound, to the time that held for that one.
    pub unbound_read: Option<AbsentAt>,
    /// Whether git may have written the trace: it holds its index lock, or cannot be read.
    pub may_be_checkout: bool,
    pub step: StepEvidence,
}

/// What the store has on a trace.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ManifestState {
    #[default]
    Absent,
    Present,
    /// Its trace was found to be gone.
    TraceGone,
    /// It has lost lines since its trace was last bound.
    Salvaged,
}

/// What bears on the age of one step alone.
#[derive(Debug, Clone, Copy, Default)]
pub struct StepEvidence {
    /// Set if the step was on a line that could not be read, to the date of that line.
    pub repaired_line: Option<Timing>,
    /// Whether it may have come out of a stash, or is being bound for the second time.
    pub may_predate_write: bool,
}

/// Dates a trace's new steps. `docs/binding.md` has this as a table.
pub fn date(evidence: &WriteEvidence) -> Timing {
    let WriteEvidence { heard, manifest, step, .. } = evidence;
    let (written, born) = (heard.times.written(), heard.times.born);

    let mut single = heard.is_single_write();
    let by_events = match (single, heard.moved) {
        // No write was heard or suspected, so the steps are as old as the file's last reading.
        _ if heard.count == 0 && !heard.unheard => None,
        // The file is older than the scan that should have found it, so it came from elsewhere.
        _ if heard.unheard && Some(heard.times.changed) < heard.since => None,
        (true, false) => Some(written),
        (true, true) => born.or(heard.since),
        (false, true) => born.map_or(heard.since, |born| heard.since.min(Some(born))),
        (false, false) if heard.created && !heard.unheard => heard.since.max(born),
        (false, false) => heard.since,
    };
    let mut absent_until = by_events.min(Some(written));
    // Steps that went unread, or could not be bound, may be among these.
    for earlier in heard.lost_since.into_iter().chain(evidence.unbound_read) {
        absent_until = absent_until.min(earlier);
    }
    single &= evidence.unbound_read.is_none();

    let has_lost_bindings = match manifest {
        ManifestState::Salvaged => true,
        ManifestState::Absent => evidence.had_steps && !heard.created,
        ManifestState::Present | ManifestState::TraceGone => false,
    };
    single &= !has_lost_bindings;
    if *manifest == ManifestState::Absent && !single && born.is_some() {
        // It may have been moved here from somewhere that was not watched.
        absent_until = absent_until.min(born);
    }
    if has_lost_bindings || evidence.is_unwatched || evidence.may_be_checkout {
        absent_until = None;
    }
    // A trace that the store knows is older than the file that holds it now.
    let born = born.filter(|_| *manifest != ManifestState::Present);

    let timing = step.repaired_line.unwrap_or(Timing { absent_until, single, written, born });
    Timing { absent_until: timing.absent_until.filter(|_| !step.may_predate_write), ..timing }
}
