//! What a manifest keeps besides bindings. Changing one of these types changes the format.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::binding::BoundSide;
use crate::digest::{Digest, Key};
use crate::path::RelPath;
use crate::text::Range;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "topic", content = "value", rename_all = "kebab-case")]
pub enum Note {
    Comment(CommentNote),
    Departures(Departures),
    /// These steps' bindings have been written in the fingerprint file, or need not be.
    Fingerprinted(Vec<Key>),
    /// `gc` has dropped these steps' bindings. One that comes back never takes a working file.
    Forgotten(Vec<Key>),
    /// A recording was started, of this commit or of the working files.
    Recording(Option<String>),
    /// The trace had this path, and the notes before this one are from there.
    Renamed(RelPath),
    Session(Authorship),
    /// These steps have been in the trace.
    Steps(Vec<SeenStep>),
    /// The trace's agent has had the feedback that these keys stand for.
    Told(Vec<Key>),
    /// A later release's note, which is kept as it is.
    #[serde(untagged)]
    Unknown {
        topic: String,
        value: serde_json::Value,
    },
}

/// Comments are numbered from 1, in the order in which they were opened.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CommentNote {
    Open(Box<OpenedComment>),
    Reply(usize, String),
    Done(usize),
    /// The reviewer took it back, or replaced it.
    Withdrawn(usize),
}

/// A comment, and its step as it was then.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct OpenedComment {
    pub text: String,
    pub step: String,
    pub title: String,
    pub narration: String,
    pub code: Option<CommentedCode>,
    pub(crate) key: Key,
}

/// What a step showed when a comment was made on it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CommentedCode {
    pub path: String,
    pub side: BoundSide,
    pub range: Option<Range>,
    pub(crate) anchor: Key,
}

/// The steps that have left the trace, or come back to it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Departures {
    pub time: Timestamp,
    pub left: Vec<Key>,
    pub back: Vec<Key>,
}

/// A write to a trace, as an agent's hook reported it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Authorship {
    /// `claude`, `codex`, `gemini`, `cursor` or `copilot`.
    pub agent: String,
    pub session: Option<String>,
    /// An absolute path, as the agent gave it.
    pub transcript: Option<String>,
    /// The time of the write.
    pub written: Timestamp,
    /// Whether a tool was seen to write. Otherwise the trace only changed during the turn.
    pub witnessed: bool,
    /// The list of steps that it left.
    pub version: Option<Key>,
}

/// What a step can be recognised by once it has been changed.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct SeenStep {
    pub(crate) key: Key,
    /// The key of the step that it is a later form of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) was: Option<Key>,
    /// Hashes of its words, its anchor and its title, where it has those.
    pub(crate) traits: [Option<Digest<8>>; 3],
}

impl Note {
    /// The one place in which a note names texts.
    pub fn side(&self) -> Option<&BoundSide> {
        match self {
            Self::Comment(CommentNote::Open(comment)) => Some(&comment.code.as_ref()?.side),
            _ => None,
        }
    }

    pub(super) fn side_mut(&mut self) -> Option<&mut BoundSide> {
        match self {
            Self::Comment(CommentNote::Open(comment)) => Some(&mut comment.code.as_mut()?.side),
            _ => None,
        }
    }
}

impl Authorship {
    pub fn is_by(&self, agent: &str, session: &Option<String>) -> bool {
        self.agent == agent && self.session == *session
    }
}
