//! The change that a trace was written for, which outlives its commits.

use serde::{Deserialize, Serialize};

use crate::checkpoint::{CheckpointId, FileChange, FilePath};
use crate::digest::{ContentId, Key};
use crate::document::Document;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TracedChange {
    /// The name of the trace's manifest, which is also this document's.
    pub manifest: Key,
    /// Its steps, as they were then.
    pub version: Option<Key>,
    /// What the review was called then.
    pub title: String,
    pub base: Option<String>,
    pub branch: Option<String>,
    pub checkpoint: CheckpointId,
    pub changes: Vec<FileChange>,
    /// The lines that they add and remove.
    pub lines: u64,
}

impl Document for TracedChange {
    const KIND: &'static str = "traced";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        self.changes.iter().flat_map(FileChange::texts).collect()
    }
}
