//! The lines of a manifest. `docs/store.md` describes them; changing one changes the format.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Note;
use crate::binding::{Binding, BoundSide};
use crate::dating::Timing;
use crate::digest::{ContentId, Digest, Key};
use crate::path::RelPath;
use crate::trace::Letters;

type Checksum = Digest<8>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    /// The first line.
    Trace(Subject),
    /// A step's text. Of two for one key, the first stands.
    Bind(Arc<Binding>),
    /// Replaces a step's binding.
    Rebind(Arc<Binding>),
    /// The trace now has this list of steps.
    Version(Key),
    /// Someone has read this list of steps.
    Read(Key),
    /// This `commitSha` has been seen with the trace, so later steps did not arrive with it.
    SawCommit(String),
    /// The same for someone else's bundle.
    SawBundle,
    /// The lines that cannot be read now, by number, and when each was first written.
    BadLines(BTreeMap<usize, BadLine>),
    /// The trace's own text and the files beside it, by name, as they stood when writes paused.
    Files(BTreeMap<String, ContentId>),
    /// The trace's file was found to be gone.
    Gone(Timestamp),
    /// Damaged lines were dropped, so steps that have no binding may be of any age.
    Salvaged,
    /// What is kept with the trace besides its bindings.
    Note(Arc<Note>),
}

/// A line that cannot be read, as a manifest keeps it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct BadLine {
    /// Of its first writing.
    #[serde(flatten)]
    pub(crate) timing: Timing,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) letters: Option<Letters>,
}

/// Which trace a manifest is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Subject {
    #[serde(flatten)]
    pub scope: Scope,
    pub path: RelPath,
}

/// Which of the workspaces that share a store.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// The name of a linked worktree; empty for the main one.
    pub worktree: String,
    /// The workspace's folder in the work tree, with a final `/`; empty at its root.
    pub workspace: String,
}

impl Scope {
    pub fn name(&self) -> Key {
        Key::of_parts(&[self.worktree.as_bytes(), self.workspace.as_bytes()])
    }
}

impl Subject {
    /// The name of its manifest.
    pub fn name(&self) -> Key {
        Key::of_parts(&[self.scope.name().bytes(), self.path.as_str().as_bytes()])
    }
}

impl From<Note> for Record {
    fn from(note: Note) -> Self {
        Self::Note(Arc::new(note))
    }
}

impl Record {
    /// The files of steps that it holds, in a binding or in a comment.
    pub fn sides(&self) -> Vec<&BoundSide> {
        match self {
            Self::Bind(binding) | Self::Rebind(binding) => binding.sides().collect(),
            Self::Note(note) => note.side().into_iter().collect(),
            _ => Vec::new(),
        }
    }

    pub fn sides_mut(&mut self) -> Vec<&mut BoundSide> {
        match self {
            Self::Bind(binding) | Self::Rebind(binding) => {
                let binding = Arc::make_mut(binding);
                binding.left.iter_mut().chain([&mut binding.shown]).collect()
            }
            Self::Note(note) => Arc::make_mut(note).side_mut().into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Every blob that it names.
    pub fn blobs(&self) -> Vec<ContentId> {
        match self {
            Self::Files(files) => files.values().copied().collect(),
            _ => self.sides().into_iter().flat_map(BoundSide::texts).collect(),
        }
    }

    pub fn to_line(&self) -> String {
        let json = serde_json::to_string(self).expect("records have only string keys");
        format!("{} {json}\n", Checksum::of(json.as_bytes()))
    }

    /// Reads a line without its ending.
    fn from_line(line: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(line).ok().and_then(|line| line.split_once(' '));
        let checked = text.filter(|(sum, json)| sum.parse() == Ok(Checksum::of(json.as_bytes())));
        serde_json::from_str(checked.ok_or("its checksum is wrong")?.1)
            .map_err(|cause| cause.to_string())
    }
}

/// A line of a manifest that cannot be read.
#[derive(Debug, PartialEq)]
pub struct Damage {
    pub line: usize,
    pub cause: String,
}

/// The records in a manifest's bytes.
pub fn parse(bytes: &[u8]) -> Result<Vec<Record>, Damage> {
    let lines = (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n'));
    let records = lines.filter_map(|(line, bytes)| {
        let record = match bytes.strip_suffix(b"\n") {
            Some(whole) => Record::from_line(whole),
            None if Record::from_line(&bytes[..bytes.len() - 1]).is_ok() => {
                Err("its ending is lost".to_owned())
            }
            // A line with no ending was cut short, so it was never acknowledged.
            None => return None,
        };
        Some(record.map_err(|cause| Damage { line, cause }))
    });
    records.collect()
}

/// The records of a damaged manifest that can still be trusted, and how many lines are lost.
pub fn salvage(bytes: &[u8]) -> (Vec<Record>, usize) {
    let (mut records, mut lost_lines) = (Vec::new(), 0);
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        if let Ok(record) = Record::from_line(line.trim_ascii_end()) {
            records.push(record);
            continue;
        }
        lost_lines += 1;
        // The line may have taken back a binding that it still names.
        let line = String::from_utf8_lossy(line);
        records.retain(|record| match record {
            Record::Bind(binding) | Record::Rebind(binding) => {
                !line.contains(&format!("\"key\":\"{}", binding.key))
            }
            _ => true,
        });
    }
    (records, lost_lines)
}
