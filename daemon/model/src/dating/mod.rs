//! Dating a write: the last moment at which its new steps are known not to have existed.
//!
//! [`WriteLog`] counts the file events that have been heard, and [`date`] says what they prove.

mod log;
mod rewrite;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

pub use log::{Detection, FileChange, FolderScan, HeardWrites, Read, WatchEvent, WriteLog};
pub use rewrite::Extent;
use rewrite::UnreadSpan;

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unread: Option<UnreadSpan>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    by_tool: bool,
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

    /// Whether a tool put them here, so that the working files say nothing of what they meant.
    pub fn is_by_tool(&self) -> bool {
        self.by_tool
    }

    /// When they may have been saved before, if a rewrite then wiped them unread.
    pub(crate) fn unread(&self) -> Option<UnreadSpan> {
        self.unread
    }

    /// The date of a step that came with this write or with that one.
    pub(crate) fn older(self, other: Self) -> Self {
        Self {
            absent_until: self.absent_until.min(other.absent_until),
            single: self.single && other.single,
            written: self.written.min(other.written),
            born: self.born.min(other.born),
            unread: self.unread.into_iter().chain(other.unread).reduce(UnreadSpan::joined),
            by_tool: self.by_tool || other.by_tool,
        }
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
    /// Whether there is a repository that cannot be read, and so may have the trace.
    pub is_git_unreadable: bool,
    pub object: Option<TraceObject>,
    /// Whether a hook saw an agent make this write.
    pub is_witnessed: bool,
    /// When the trace's folder was made, where no event could say so in time.
    pub folder_born: Option<FileTime>,
    /// When a stash may last have been made or dropped.
    pub last_stash: Option<FileTime>,
    pub step: StepEvidence,
}

/// An object in the repository that has the trace's bytes, line endings aside.
#[derive(Debug, Clone, Copy)]
pub struct TraceObject {
    /// When it was stored. `None` if it is in a pack.
    pub stored: Option<FileTime>,
    /// Whether the index has it at the trace's path.
    pub is_staged: bool,
    /// If not, it is the trace without the steps that were appended last.
    pub is_whole: bool,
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
    /// Whether it is being bound for the second time.
    pub is_retried: bool,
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
    // An agent was seen to write this, so the trace is no copy, and none of it is older than its folder.
    let by_folder = evidence.folder_born.min(born).filter(|_| evidence.is_witnessed);
    let mut absent_until = by_events.and(by_events.max(by_folder)).min(Some(written));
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
    let by_tool = is_by_tool(evidence);
    // The repository has no object for a trace that was popped and then rewritten.
    let may_be_from_stash = !single && evidence.last_stash >= absent_until;
    let has_no_date = evidence.is_unwatched || evidence.is_git_unreadable || step.is_retried;
    if has_lost_bindings || has_no_date || by_tool || may_be_from_stash {
        absent_until = None;
    }
    // A trace that the store knows is older than the file that holds it now.
    let born = born.filter(|_| *manifest != ManifestState::Present);

    let timing = Timing { absent_until, single, written, born, unread: heard.unread, by_tool };
    step.repaired_line.map_or(timing, |first_writing| first_writing.older(timing))
}

/// A tool can only write what it has: bytes from the repository, or a file with its old times.
fn is_by_tool(evidence: &WriteEvidence) -> bool {
    let WriteEvidence { heard, manifest, .. } = evidence;
    let changed = heard.times.changed;
    let was_stored_first = |object: TraceObject| match object.stored.cmp(&Some(changed)) {
        _ if !object.is_whole => !object.is_staged,
        Ordering::Less => true,
        Ordering::Greater => false,
        // Within one tick, `git add` stores what an author wrote, and a merge replaces a trace
        // with what it has just stored. A tick of a whole second has room for anything.
        Ordering::Equal => {
            let may_be_merge =
                *manifest != ManifestState::Absent && (heard.created || heard.unheard);
            !object.is_staged || may_be_merge || changed % SECOND == 0
        }
    };
    let is_from_future = heard.times.modified > changed;
    !evidence.is_witnessed && (is_from_future || evidence.object.is_some_and(was_stored_first))
}
