//! What differs between operating systems for files.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use debrief_model::dating::{FileTime, FileTimes, SECOND};
use rustix::fs::OFlags;
use rustix::process::geteuid;

/// Whether the watcher reports every write, in order. FSEvents and kqueue merge them.
pub const EVENTS_ARE_COUNTABLE: bool = cfg!(target_os = "linux");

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
    pub fn of(metadata: &Metadata) -> Self {
        let time = |seconds: i64, nanos: i64| seconds.saturating_mul(SECOND).saturating_add(nanos);
        let born = metadata
            .created()
            .ok()
            .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        Self {
            modified: time(metadata.mtime(), metadata.mtime_nsec()),
            changed: time(metadata.ctime(), metadata.ctime_nsec()),
            born: born.and_then(|age| age.as_nanos().try_into().ok()),
            size: metadata.len(),
            identity: (metadata.dev(), metadata.ino()),
        }
    }

    /// The stamp of whatever is at `path`; of a symlink itself, not its target.
    pub fn at(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().map(|metadata| Self::of(&metadata))
    }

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

/// The path that git's bytes name.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Whether git would record the file as executable.
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// How many names a file has.
pub fn link_count(metadata: &Metadata) -> u64 {
    metadata.nlink()
}

/// Whether others can write to the folder without this machine's kernel seeing it.
#[cfg(target_os = "linux")]
pub fn is_remote(folder: &Path) -> bool {
    // From `linux/magic.h`: NFS, SMB, CIFS, SMB2, 9P, Ceph, AFS, and FUSE, as which virtiofs counts.
    const REMOTE: [u32; 8] = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x0102_1997,
        0x00c3_6400,
        0x5346_414f,
        0x6573_5546,
    ];
    rustix::fs::statfs(folder).is_ok_and(|found| REMOTE.contains(&(found.f_type as u32)))
}

/// Whether others can write to the folder without this machine's kernel seeing it.
#[cfg(not(target_os = "linux"))]
pub fn is_remote(folder: &Path) -> bool {
    // From `sys/mount.h`.
    const MNT_LOCAL: u64 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|found| u64::from(found.f_flags) & MNT_LOCAL == 0)
}

/// Options under which opening never follows a final symlink, and never waits on a FIFO.
pub fn open_without_following() -> fs::OpenOptions {
    let mut options = File::options();
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
    options
}

/// Who may use a new file, before the umask.
#[derive(Debug, Clone, Copy)]
pub enum Access {
    Private,
    Ordinary,
    ReadOnly,
}

impl Access {
    pub fn permissions(self) -> Permissions {
        Permissions::from_mode(match self {
            Self::Private => 0o600,
            Self::Ordinary => 0o666,
            Self::ReadOnly => 0o444,
        })
    }
}

/// Makes a folder that only this user can enter, and refuses one that is someone else's.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    let (link, folder) = (fs::symlink_metadata(path)?, fs::metadata(path)?);
    if [link.uid(), folder.uid()] != [geteuid().as_raw(); 2] {
        return Err(io::Error::other("it belongs to another user"));
    }
    if folder.mode() & 0o1002 == 0o1002 {
        return Err(io::Error::other("it is shared by all users"));
    }
    if folder.mode() & 0o077 != 0 {
        fs::set_permissions(path, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

/// Makes one folder, for this user alone, unless it is there.
pub fn create_own_folder(path: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o700).create(path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        made => made,
    }
}

/// The time on the clock of the file system that holds `folder`, from a file that has no name.
pub fn file_clock(folder: &Path) -> Option<FileTime> {
    Some(Stamp::of(&tempfile::tempfile_in(folder).ok()?.metadata().ok()?).changed)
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

/// Puts `draft` at `path`, and gives the file that it took the place of, open for reading.
pub fn displace(path: &Path, draft: &Path) -> io::Result<File> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let before = open_without_following().read(true).open(path)?;
    // An exchange also catches a file that someone else renames to `path` at the last moment.
    match renameat_with(CWD, path, CWD, draft, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(open_without_following().read(true).open(draft).unwrap_or(before)),
        Err(rustix::io::Errno::NOENT) => Err(io::ErrorKind::NotFound.into()),
        Err(_) => fs::rename(draft, path).map(|()| before),
    }
}
