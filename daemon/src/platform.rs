//! What differs between operating systems.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use interprocess::local_socket::tokio::{Stream as Accepted, prelude::*};
use rustix::fs::OFlags;
use rustix::process::geteuid;
use tokio::signal::unix::{SignalKind, signal};

/// Whether the watcher reports every write, in order. FSEvents and kqueue merge them.
pub(crate) const EVENTS_ARE_COUNTABLE: bool = cfg!(target_os = "linux");

/// Nanoseconds since 1970 on a file system's clock, which only other file times compare with.
pub(crate) type FileTime = i64;

pub(crate) const MILLISECOND: FileTime = 1_000_000;
pub(crate) const SECOND: FileTime = 1_000 * MILLISECOND;

const TICK: Duration = Duration::from_millis(20);
const COARSE_TICK: Duration = Duration::from_secs(2);

/// What tells one state of a file from another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) modified: FileTime,
    pub(crate) changed: FileTime,
    pub(crate) born: Option<FileTime>,
    pub(crate) size: u64,
    /// Device and inode.
    pub(crate) identity: (u64, u64),
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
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
    pub(crate) fn at(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().map(|metadata| Self::of(&metadata))
    }

    /// When the file last changed. Tools can set mtime back, but not ctime.
    pub(crate) fn time(&self) -> FileTime {
        self.modified.max(self.changed)
    }

    /// Whether the file changed within a tick of its clock, and so may again and keep this stamp.
    pub(crate) fn is_racy(&self) -> bool {
        is_recent(self.changed, if self.changed % SECOND == 0 { COARSE_TICK } else { TICK })
    }
}

/// How many names a file has.
pub(crate) fn link_count(metadata: &Metadata) -> u64 {
    metadata.nlink()
}

/// Whether others can write to the folder without this machine's kernel seeing it.
#[cfg(target_os = "linux")]
pub(crate) fn is_remote(folder: &Path) -> bool {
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
pub(crate) fn is_remote(folder: &Path) -> bool {
    // From `sys/mount.h`.
    const MNT_LOCAL: u64 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|found| u64::from(found.f_flags) & MNT_LOCAL == 0)
}

/// Options under which opening never follows a final symlink, and never waits on a FIFO.
pub(crate) fn careful_open() -> fs::OpenOptions {
    let mut options = File::options();
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed());
    options
}

/// Who may use a new file, before the umask.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Access {
    Private,
    Ordinary,
    ReadOnly,
}

impl Access {
    pub(crate) fn permissions(self) -> Permissions {
        Permissions::from_mode(match self {
            Self::Private => 0o600,
            Self::Ordinary => 0o666,
            Self::ReadOnly => 0o444,
        })
    }
}

/// Makes a folder that only this user can enter, and refuses one that is someone else's.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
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

/// A client's connection.
pub(crate) type Stream = std::os::unix::net::UnixStream;

pub(crate) fn into_blocking(accepted: Accepted) -> io::Result<Stream> {
    let Accepted::UdSocket(socket) = accepted;
    let stream = Stream::from(std::os::fd::OwnedFd::try_from(socket)?);
    stream.set_nonblocking(false)?;
    Ok(stream)
}

pub(crate) fn is_same_user(stream: &Accepted) -> bool {
    stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(geteuid().as_raw()))
}

/// Leaves the starter's session, so that its terminal's signals do not reach the daemon.
pub(crate) fn leave_session() {
    // This fails only for a group leader, which a shell or service manager has already set apart.
    let _ = rustix::process::setsid();
}

pub(crate) fn close_standard_error() -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(File::options().write(true).open("/dev/null")?)?)
}

/// Completes when the daemon is asked to end. The handlers are in place on return.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

/// Makes one folder, for this user alone, unless it is there.
pub(crate) fn create_own_folder(path: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o700).create(path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        made => made,
    }
}

/// The time on the clock of the file system that holds `folder`, from a file that has no name.
pub(crate) fn file_clock(folder: &Path) -> Option<FileTime> {
    Some(Stamp::of(&tempfile::tempfile_in(folder).ok()?.metadata().ok()?).changed)
}

/// Whether a file time is near the system's. That is good enough for caches, and proves nothing.
pub(crate) fn is_recent(time: FileTime, within: Duration) -> bool {
    recent(within).contains(&time)
}

pub(crate) fn recent(within: Duration) -> std::ops::Range<FileTime> {
    let (now, within) =
        (jiff::Timestamp::now().as_nanosecond() as FileTime, within.as_nanos() as FileTime);
    now - within..now + within
}

/// Puts `draft` at `path`, and gives the file that it took the place of, open for reading.
pub(crate) fn displace(path: &Path, draft: &Path) -> io::Result<File> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let before = careful_open().read(true).open(path)?;
    // An exchange also catches a file that someone else renames to `path` at the last moment.
    match renameat_with(CWD, path, CWD, draft, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(careful_open().read(true).open(draft).unwrap_or(before)),
        Err(rustix::io::Errno::NOENT) => Err(io::ErrorKind::NotFound.into()),
        Err(_) => fs::rename(draft, path).map(|()| before),
    }
}

/// glibc keeps what a burst of work has freed, in an arena for each thread, unless it is told not to.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no crate wraps these, and neither has a precondition")]
pub(crate) mod heap {
    use std::ffi::c_int;

    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        safe fn malloc_trim(padding: usize) -> c_int;
    }

    /// Must come before any other thread starts.
    pub(crate) fn tune() {
        // From `malloc.h`. Unless they are set, the thresholds grow to the largest block so far.
        const M_TRIM_THRESHOLD: c_int = -1;
        const M_MMAP_THRESHOLD: c_int = -3;
        const M_ARENA_MAX: c_int = -8;
        mallopt(M_TRIM_THRESHOLD, 1 << 20);
        mallopt(M_MMAP_THRESHOLD, 1 << 20);
        mallopt(M_ARENA_MAX, 4);
    }

    /// Gives free pages back to the system.
    pub(crate) fn trim() {
        malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) mod heap {
    pub(crate) fn tune() {}
    pub(crate) fn trim() {}
}
