//! Failures: what kind, why, and what to do next.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// What sort of thing went wrong. `debrief_proto::ErrorKind` describes each to clients.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    InvalidRequest,
    UnknownMethod,
    NotFound,
    Ambiguous,
    Refused,
    DirtyTree,
    Disabled,
    BadInput,
    TooLarge,
    Io,
    Store,
    Internal,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Error {
    pub kind: ErrorKind,
    /// What went wrong, in one sentence.
    pub cause: String,
    /// What to do next.
    pub hint: Option<String>,
    /// The files, steps or candidates concerned.
    pub details: Vec<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), hint: None, details: Vec::new() }
    }

    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    #[must_use]
    pub fn details(self, details: impl IntoIterator<Item = String>) -> Self {
        Self { details: details.into_iter().collect(), ..self }
    }

    /// The cause and the hint, for a place that takes one text.
    pub fn with_hint_appended(&self) -> String {
        self.hint.as_ref().map_or(self.cause.clone(), |hint| format!("{}. {hint}", self.cause))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

/// Reports an unknown name, and suggests the nearest known one or else `fallback`.
pub fn unknown<'a>(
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
