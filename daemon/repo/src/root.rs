//! Which workspace a folder is in.

use std::io;
use std::path::{Path, PathBuf};

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::trace::layout::DEBRIEF;
use debrief_system::paths::Canonical;

/// The nearest folder that holds `.debrief/`, never above the root of a git or jj work tree; failing
/// that, that root; failing that, `folder` itself.
pub fn find_root(folder: &str) -> Result<PathBuf> {
    if !Path::new(folder).is_absolute() {
        return Err(Error::new(
            ErrorKind::InvalidRequest,
            format!("the workspace `{folder}` is not an absolute path"),
        )
        .hint("Give the whole path of the workspace, or of a folder in it."));
    }
    let absent = |cause: &dyn std::fmt::Display| {
        Error::new(ErrorKind::NotFound, format!("cannot work in {folder}: {cause}"))
            .hint("Name a folder that exists.")
    };
    // A request is text, so other bytes have come as the replacement character.
    let start = Path::new(folder).canonical().map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound if folder.contains(char::REPLACEMENT_CHARACTER) => {
            absent(&"its path is not UTF-8").hint("Rename the folder whose name is not.")
        }
        _ => absent(&cause),
    })?;
    if !start.is_dir() {
        return Err(absent(&"it is not a folder"));
    }
    let is_root = |folder: &&Path| {
        folder.join(DEBRIEF).is_dir() || folder.join(".git").exists() || folder.join(".jj").is_dir()
    };
    Ok(start.ancestors().find(is_root).unwrap_or(&start).to_owned())
}
