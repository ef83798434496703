//! Files on Linux and macOS.

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use debrief_model::dating::SECOND;
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::process::geteuid;

use super::{Access, Stamp};

impl Stamp {
    /// The stamp of whatever is at `path`; of a symlink itself, not its target.
    pub fn at(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().map(|metadata| Self::as_indexed(&metadata))
    }

    /// The same, where its metadata has just been read.
    pub fn of(_path: &Path, metadata: &Metadata) -> Option<Self> {
        Some(Self::as_indexed(metadata))
    }

    pub fn of_file(file: &File) -> io::Result<Self> {
        Ok(Self::as_indexed(&file.metadata()?))
    }

    /// What git's index keeps of a file.
    pub fn as_indexed(metadata: &Metadata) -> Self {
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
}

/// An absolute path with no symlink in it, spelled as the disk spells it.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

/// Whether looking at a path would have this machine contact another that `root` is not on.
pub fn is_other_machines(_path: &Path, _root: &Path) -> bool {
    false
}

/// The path that git's bytes name.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// What git would record of a symlink.
pub fn link_text(link: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.into_os_string().into_encoded_bytes())
}

/// Whether git would record the file as executable.
pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.mode() & 0o100 != 0
}

/// How many names a file has.
pub fn link_count(path: &Path) -> Option<u64> {
    Some(fs::symlink_metadata(path).ok()?.nlink())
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

/// Never follows a final symlink, and never waits on a FIFO.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed()).open(path)
}

pub(crate) fn create_new(path: &Path, access: Access) -> io::Result<File> {
    let mode = match access {
        Access::Private => 0o600,
        Access::Ordinary => 0o666,
        Access::ReadOnly => 0o444,
    };
    File::options().write(true).create_new(true).mode(mode).open(path)
}

/// A file that is gone once it is closed.
#[cfg(target_os = "linux")]
pub(super) fn scratch_file(folder: &Path) -> io::Result<File> {
    tempfile::tempfile_in(folder)
}

/// A file that is gone once it is closed. It has a name for an instant, which a watcher hears.
#[cfg(not(target_os = "linux"))]
pub(super) fn scratch_file(folder: &Path) -> io::Result<File> {
    Ok(tempfile::Builder::new().prefix(super::DRAFT_PREFIX).tempfile_in(folder)?.into_file())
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

/// Returns once a file's bytes and times are on the disk.
pub fn sync(file: &File) -> io::Result<()> {
    or_plain_sync(file, file.sync_all())
}

/// The same for its bytes alone, where that is quicker.
pub fn sync_data(file: &File) -> io::Result<()> {
    or_plain_sync(file, file.sync_data())
}

/// On macOS, Rust also has the drive empty its cache, which shares and some other disks refuse.
fn or_plain_sync(file: &File, full: io::Result<()>) -> io::Result<()> {
    let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::INVAL, Errno::NOTTY];
    match full.as_ref().err().and_then(Errno::from_io_error) {
        Some(cause) if refusals.contains(&cause) => Ok(rustix::fs::fsync(file)?),
        _ => full,
    }
}

pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    sync(&File::open(folder)?)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

/// Puts `draft` at `path`, and gives the file that it took the place of, open for reading.
pub(crate) fn displace(path: &Path, draft: &Path) -> io::Result<File> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    let before = open(path, File::options().read(true))?;
    // An exchange also catches a file that someone else renames to `path` at the last moment.
    match renameat_with(CWD, path, CWD, draft, RenameFlags::EXCHANGE) {
        Ok(()) => Ok(open(draft, File::options().read(true)).unwrap_or(before)),
        Err(Errno::NOENT) => Err(io::ErrorKind::NotFound.into()),
        Err(_) => fs::rename(draft, path).map(|()| before),
    }
}
