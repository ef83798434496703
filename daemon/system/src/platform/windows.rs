//! Files on Windows.

use std::fs::{self, File, Metadata, OpenOptions};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};
use std::{io, thread};

use debrief_model::dating::FileTime;
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_DELETE_ON_CLOSE,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FileBasicInfo,
    GetFileInformationByHandleEx,
};

use super::{Access, DRAFT_PREFIX, Stamp};

/// Virus scanners and indexers open each new file for a moment, and keep others from it.
const PATIENCE: Duration = Duration::from_secs(1);

/// Wine gives a file's last write for its birth, which would date its first lines too late.
static ARE_BIRTHS_KEPT: LazyLock<bool> = LazyLock::new(|| {
    let try_it = || -> io::Result<bool> {
        let file = tempfile::tempfile()?;
        let born = basic_facts(&file)?.CreationTime;
        file.set_modified(SystemTime::now() + Duration::from_secs(60))?;
        Ok(basic_facts(&file)?.CreationTime == born)
    };
    try_it().unwrap_or(false)
});

impl Stamp {
    /// The stamp of whatever is at `path`; of a symlink itself, not its target.
    pub fn at(path: &Path) -> Option<Self> {
        Self::of_file(&look_at(path).ok()?).ok()
    }

    /// The same. Metadata has no change time here, so the file is looked at again.
    pub fn of(path: &Path, _metadata: &Metadata) -> Option<Self> {
        Self::at(path)
    }

    pub fn of_file(file: &File) -> io::Result<Self> {
        let (times, facts) = (basic_facts(file)?, winapi_util::file::information(file)?);
        let born =
            (times.CreationTime != 0 && *ARE_BIRTHS_KEPT).then(|| time_of(times.CreationTime));
        // FAT keeps no change time, and a copy may have that of its original.
        let changed = if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime };
        Ok(Self {
            modified: time_of(times.LastWriteTime),
            changed: time_of(changed.max(times.CreationTime)),
            born,
            size: facts.file_size(),
            identity: (facts.volume_serial_number(), facts.file_index()),
        })
    }

    /// What the index of Git for Windows keeps of a file: its birth for a change, and no identity.
    pub fn as_indexed(metadata: &Metadata) -> Self {
        let born = time_of(metadata.creation_time().cast_signed());
        Self {
            modified: time_of(metadata.last_write_time().cast_signed()),
            changed: born,
            born: Some(born),
            size: metadata.len(),
            identity: (0, 0),
        }
    }
}

/// Windows counts tenths of a microsecond since 1601.
fn time_of(ticks: i64) -> FileTime {
    ticks.saturating_sub(116_444_736_000_000_000).saturating_mul(100)
}

/// Opens a file, folder or link for its facts alone, which no other program can refuse.
fn look_at(path: &Path) -> io::Result<File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
    File::options().access_mode(FILE_READ_ATTRIBUTES).custom_flags(flags).open(path)
}

#[expect(unsafe_code, reason = "Rust has no stable way to a file's change time")]
fn basic_facts(file: &File) -> io::Result<FILE_BASIC_INFO> {
    let mut facts = FILE_BASIC_INFO::default();
    let (place, size) = ((&raw mut facts).cast(), size_of::<FILE_BASIC_INFO>() as u32);
    // SAFETY: the handle is open, and the buffer is of the type and size that the class calls for.
    match unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, place, size) }
    {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(facts),
    }
}

/// An absolute path with no symlink in it, spelled as the disk spells it. It has no `\\?\`, however
/// long it is, so that it compares with shorter ones. Rust adds that again where it is needed.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let (text, prefix) = (real.to_str().unwrap_or_default(), prefix_of(&real));
    Ok(match (prefix, text.strip_prefix(r"\\?\")) {
        (Some(Prefix::VerbatimDisk(_)), Some(rest)) => rest.into(),
        (Some(Prefix::VerbatimUNC(..)), Some(rest)) => format!(r"\{}", &rest["UNC".len()..]).into(),
        _ => real,
    })
}

fn prefix_of(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// Whether looking at a path would have this machine contact another that `root` is not on.
/// Windows would log in there, so a path in a clone's trace must never lead to that.
pub fn is_other_machines(path: &Path, root: &Path) -> bool {
    is_remote(path) && prefix_of(path) != prefix_of(root)
}

/// The path that git's bytes name. If none can here, one that no file has.
pub fn path_of(bytes: &[u8]) -> &Path {
    Path::new(str::from_utf8(bytes).ok().filter(|_| super::can_name(bytes)).unwrap_or("?"))
}

/// What git would record of a symlink.
pub fn link_text(link: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.to_string_lossy().replace('\\', "/").into_bytes())
}

/// Whether git would record the file as executable.
pub fn is_executable(_metadata: &Metadata) -> bool {
    false
}

/// How many names a file has.
pub fn link_count(path: &Path) -> Option<u64> {
    Some(winapi_util::file::information(look_at(path).ok()?).ok()?.number_of_links())
}

/// Whether others can write to the folder without this machine seeing it. The canonical path of a
/// mapped drive names its server.
pub fn is_remote(folder: &Path) -> bool {
    !matches!(prefix_of(folder), None | Some(Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

/// Refuses a final symlink. The flag for that would also keep OneDrive from fetching a file.
pub fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    if path.is_symlink() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is a symlink"));
    }
    patiently(&[ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION], || options.open(path))
}

/// A file has the permissions of its folder. A read-only one could not be replaced or deleted.
pub(crate) fn create_new(path: &Path, _access: Access) -> io::Result<File> {
    File::create_new(path)
}

/// A file that is gone once it is closed.
pub(super) fn scratch_file(folder: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    let mut builder = tempfile::Builder::new();
    let made = builder.prefix(DRAFT_PREFIX).disable_cleanup(true);
    Ok(made.make_in(folder, |path| options.open(path))?.into_file())
}

/// It has the permissions of the folder above, which in a user's profile admit no other user.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// Makes one folder, unless it is there.
pub fn create_own_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path).or_else(|cause| if path.is_dir() { Ok(()) } else { Err(cause) })
}

/// Returns once a file's bytes and times are on the disk.
pub fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

/// The same.
pub fn sync_data(file: &File) -> io::Result<()> {
    file.sync_data()
}

/// NTFS takes this. Other file systems refuse it, and have nothing in its place.
pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    let opened = File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder);
    opened.and_then(|folder| folder.sync_all()).or_else(|_| fs::metadata(folder).map(drop))
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    patiently(&[ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED], || fs::rename(from, to))
}

/// Puts `draft` at `path`, and gives the file that it took the place of, open for reading.
///
/// Only NTFS can replace a file that is open, so the old one is kept by a second name meanwhile.
/// Where there are no hard links it is moved there, and `path` is empty for an instant.
pub(crate) fn displace(path: &Path, draft: &Path) -> io::Result<File> {
    let aside = draft.with_added_extension("old");
    let is_linked = fs::hard_link(path, &aside).is_ok();
    if !is_linked {
        rename(path, &aside)?;
    }
    if let Err(cause) = rename(draft, path) {
        let _ = if is_linked { fs::remove_file(&aside) } else { rename(&aside, path) };
        return Err(cause);
    }
    let before = open(&aside, File::options().read(true))?;
    let _ = fs::remove_file(&aside);
    Ok(before)
}

fn patiently<T>(codes: &[u32], mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let (start, is_held) = (Instant::now(), |cause: &io::Error| {
        cause.raw_os_error().is_some_and(|code| codes.contains(&code.cast_unsigned()))
    });
    loop {
        match attempt() {
            Err(cause) if is_held(&cause) && start.elapsed() < PATIENCE => {
                thread::sleep(Duration::from_millis(1).max(start.elapsed() / 4));
            }
            Err(cause) if is_held(&cause) => {
                let text = format!("another program may have it open: {cause}");
                return Err(io::Error::new(cause.kind(), text));
            }
            outcome => return outcome,
        }
    }
}
