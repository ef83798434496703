//! What a reader is told besides a replay. A fork keeps the notes of its reading.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Note {
    pub(crate) code: NoteCode,
    pub(crate) message: String,
}

/// Scripts and forks know each by its name in kebab case, so none is ever renamed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NoteCode {
    AnswerCut,
    BadLines,
    BrokenHistory,
    EditsDropped,
    Empty,
    InvalidText,
    MessagesDiffer,
    NoAnswer,
    OrphanedToolResult,
    ParityMismatch,
    PartialHistory,
    Reconstructed,
    Rewound,
    Stale,
    Trimmed,
    UnansweredToolCall,
    UnknownContent,
    UnknownRecords,
    UnreadableFork,
    UnwordedAttachments,
}

impl Note {
    pub(crate) fn new(code: NoteCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}
