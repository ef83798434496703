//! What changed from a prompt to the agent's stop, or between two turns.

mod doubts;
#[cfg(test)]
mod tests;
mod timeline;

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{CheckpointId, FileChange, FilePath};
use crate::diff;
use crate::digest::ContentId;
use crate::document::Document;
use crate::text::Text;
use crate::warning::Warning;
pub use doubts::head_warning;
pub use timeline::{Difference, Event, Moment, Timeline};

/// The most characters of a prompt that are kept.
const PROMPT_LIMIT: usize = 200;

/// A worktree's turns are named by their numbers, from 1 and without gaps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    /// `None` between turns.
    pub author: Option<Author>,
    pub started: Timestamp,
    pub ended: Timestamp,
    /// The files at its end.
    pub checkpoint: CheckpointId,
    /// The branch that those were on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Empty only if a turn that had been stored went on to undo its changes.
    pub changes: Vec<FileChange>,
    /// For each change that has texts, the lines added and removed.
    pub lines: Vec<Option<(u32, u32)>>,
    pub traces: Vec<String>,
    pub warnings: Vec<Warning>,
}

/// Whose turn it was. That is not to say who made its changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub agent: String,
    pub session: Option<String>,
    pub prompt: Option<String>,
    /// The file in which the agent keeps the session.
    pub transcript: Option<String>,
}

impl Document for Turn {
    const KIND: &'static str = "turns";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        self.changes.iter().flat_map(FileChange::texts).collect()
    }
}

/// What is kept of a prompt: the start of its first line that is not blank.
pub fn first_line(prompt: &str) -> Option<String> {
    let line = prompt.lines().map(str::trim).find(|line| !line.is_empty())?;
    let cut = line.char_indices().nth(PROMPT_LIMIT).map(|(end, _)| format!("{}…", &line[..end]));
    Some(cut.unwrap_or_else(|| line.to_owned()))
}

/// The lines that a change adds and removes. As in its patch, any byte counts.
pub fn count_lines(
    change: &FileChange,
    text: &dyn Fn(ContentId) -> Option<Arc<Text>>,
) -> Option<(u32, u32)> {
    let [before, after] = [&change.before, &change.after].map(|side| match side {
        Some(version) => text(version.text().ok()?),
        None => Some(Arc::default()),
    });
    let (before, after) = (before?, after?);
    let runs = diff::between(
        before.content().split_inclusive('\n'),
        after.content().split_inclusive('\n'),
    );
    Some(runs.iter().fold((0, 0), |(added, removed), run| {
        (added + run.right.len() as u32, removed + run.left.len() as u32)
    }))
}
