//! From the system's errors to Debrief's.

use std::fmt::Display;
use std::io;
use std::path::Path;

use debrief_model::error::{Error, ErrorKind, Result};

/// Names the action and the file behind a failure.
pub trait Failed<T> {
    /// Reads "cannot `verb` `path`: cause".
    fn cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Display> Failed<T> for std::result::Result<T, E> {
    fn cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot {verb} {}: {cause}", path.display()))
        })
    }
}

/// Turns "there is no such file" into `None`.
pub fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}
