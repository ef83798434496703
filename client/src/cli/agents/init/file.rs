//! Reading and replacing other programs' settings files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

const SIZE_LIMIT: u64 = 64 << 20;

/// Why a file is left as it is.
pub(super) enum Unchanged {
    Kept(String),
    Skipped(String),
}

impl From<io::Error> for Unchanged {
    fn from(cause: io::Error) -> Self {
        Self::Skipped(cause.to_string())
    }
}

pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    let metadata = match fs::metadata(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > SIZE_LIMIT {
        return Err(io::Error::other("it is past the limit of 64 MiB"));
    }
    let text = String::from_utf8(fs::read(path)?).ok().filter(|text| !text.contains('\0'));
    text.map(Some).ok_or_else(|| io::Error::other("it is not UTF-8 text; save it as UTF-8"))
}

pub(in crate::cli) fn write(path: &Path, text: &str) -> io::Result<()> {
    let path = if path.is_symlink() { dunce::canonicalize(path)? } else { path.to_owned() };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(existing) = fs::metadata(&path) {
        if existing.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
