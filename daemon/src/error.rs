//! Failures, in the form in which clients are told of them.

use std::fmt::Display;
use std::io;
use std::path::Path;

pub(crate) use debrief_proto::{Error, ErrorKind};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Names the action and the file behind a failure.
pub(crate) trait Failed<T> {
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
pub(crate) fn optional<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}

/// Reports an unknown name, and suggests the nearest known one or else `fallback`.
pub(crate) fn unknown<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
    fallback: &str,
) -> Error {
    let wanted = name.chars().take(256).collect::<String>().to_lowercase();
    let nearest = known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let hint = nearest.map_or_else(
        || fallback.to_owned(),
        |(_, candidate)| format!("Did you mean `{candidate}`?"),
    );
    Error::new(ErrorKind::NotFound, format!("there is no {what} `{name}`")).hint(hint)
}
