//! Refusals and warnings.

use std::fmt;

wire_enum! {
    /// What sort of thing went wrong.
    pub enum ErrorKind {
        /// The request is not JSON-RPC, or its parameters are wrong.
        InvalidRequest,
        /// The daemon has no such method.
        UnknownMethod,
        /// No such workspace, trace, step or revision.
        NotFound,
        /// A name fits more than one thing.
        Ambiguous,
        /// The request is understood, and a rule forbids it.
        Refused,
        /// Tracked files have changes that are not committed.
        DirtyTree,
        /// The feature is switched off.
        Disabled,
        /// A file is not in the form that it should be.
        BadInput,
        /// The input is past a stated limit.
        TooLarge,
        /// A file could not be read or written.
        Io,
        /// Stored data is damaged, or is in a newer format.
        Store,
        /// No daemon could be reached or started.
        Unavailable,
        /// A fault in Debrief, or a kind from a later release.
        #[default]
        #[serde(other)]
        Internal,
    }

    /// How much of its reader's attention a warning asks for.
    pub enum Level {
        /// The answer is very likely right, and this says where it is from. Show it quietly.
        Note,
        /// Something may be wrong, or this is a level from a later release. Show it plainly.
        #[default]
        #[serde(other)]
        Warning,
    }
}

wire! {
    /// The `data` of a JSON-RPC error.
    pub struct Error {
        /// What a program should branch on.
        pub kind: ErrorKind,
        /// What went wrong, in one sentence.
        pub cause: String,
        /// What to do next.
        pub hint: Option<String>,
        /// The files, steps or candidates concerned. An entry may span lines.
        #[serde(default)]
        pub details: Vec<String>,
    }

    /// A reason to doubt an answer, or something that its reader should know.
    pub struct Warning {
        /// A stable kebab-case name.
        pub code: String,
        /// The text to show.
        pub message: String,
        /// Whether to show it quietly.
        #[serde(default)]
        pub level: Level,
    }
}

impl Error {
    /// An error with no hint yet.
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), ..Self::default() }
    }

    /// Says what to do next.
    #[must_use]
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Lists the things concerned.
    #[must_use]
    pub fn details(self, details: impl IntoIterator<Item = String>) -> Self {
        Self { details: details.into_iter().collect(), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}

impl Warning {
    /// A warning with this code and text.
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.to_owned(), message: message.into(), level: Level::Warning }
    }
}
