//! What differs between operating systems for files.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

use std::path::Path;
use std::time::Duration;

use debrief_model::dating::{FileTime, FileTimes, SECOND};
use gix_validate::path::component;
pub use native::*;

/// How the names of files that are still being written begin.
pub const DRAFT_PREFIX: &str = ".debrief-draft-";

/// Whether the system reports every write, and in order. FSEvents and Windows promise neither.
pub const EVENTS_ARE_ORDERED: bool = cfg!(target_os = "linux");
/// Whether a disk is likely to open a file under other spellings of its name.
pub const NAMES_MAY_FOLD: bool = cfg!(any(windows, target_os = "macos"));

/// The longest that a file system with fine times gives two writes the same one.
pub const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What tells one state of a file from another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub modified: FileTime,
    pub changed: FileTime,
    pub born: Option<FileTime>,
    pub size: u64,
    /// Device and inode.
    pub identity: (u64, u64),
}

impl Stamp {
    pub fn times(&self) -> FileTimes {
        FileTimes { modified: self.modified, changed: self.changed, born: self.born }
    }

    /// When the file last changed. Tools can set mtime back, but not ctime.
    pub fn time(&self) -> FileTime {
        self.modified.max(self.changed)
    }

    /// Whether the file changed within a tick of its clock, and so may again and keep this stamp.
    pub fn is_racy(&self) -> bool {
        is_recent(self.changed, Duration::from_nanos(tick_of(self.changed).unsigned_abs()))
    }
}

/// How coarse the clock is that gave a file this time.
pub fn tick_of(time: FileTime) -> FileTime {
    (if time % SECOND == 0 { COARSE_TICK } else { TICK }).as_nanos() as FileTime
}

/// Who may use a new file, before the umask.
#[derive(Debug, Clone, Copy)]
pub enum Access {
    Private,
    Ordinary,
    ReadOnly,
}

/// Whether tests have asked a debug build to hear of files as macOS would tell it.
pub fn imitates_fsevents() -> bool {
    cfg!(debug_assertions) && std::env::var_os("DEBRIEF_IMITATE_FSEVENTS").is_some()
}

/// Whether each name in a path is an ordinary one here: no device, stream or other name of `.git`.
pub fn can_name(path: &[u8]) -> bool {
    let options = component::Options {
        protect_windows: cfg!(windows),
        protect_ntfs: cfg!(windows),
        protect_hfs: cfg!(target_os = "macos"),
    };
    let mut names = path.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
    !NAMES_MAY_FOLD || names.all(|name| component(name.into(), None, options).is_ok())
}

/// The time on the clock of the file system that holds `folder`.
pub fn file_clock(folder: &Path) -> Option<FileTime> {
    Some(Stamp::of_file(&scratch_file(folder).ok()?).ok()?.changed)
}

/// Whether a file time is near the system's. That is good enough for caches, and proves nothing.
pub fn is_recent(time: FileTime, within: Duration) -> bool {
    recent(within).contains(&time)
}

pub fn recent(within: Duration) -> std::ops::Range<FileTime> {
    let (now, within) =
        (jiff::Timestamp::now().as_nanosecond() as FileTime, within.as_nanos() as FileTime);
    now - within..now + within
}
