//! What is remembered of a branch in order to find its base.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::checkpoint::{Checkpoint, FilePath};
use crate::digest::{ContentId, Key};
use crate::document::Document;
use crate::warning::Warning;

/// Stands for the branch while HEAD is detached. Git gives no branch this name.
pub const DETACHED: &str = "HEAD";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Branch {
    pub name: String,
    /// When and where it was made, if git knew. A later branch of the same name is another.
    pub created: Option<(i64, String)>,
    /// No review looks further back for commits of its own. On the default branch this is also the
    /// base, but for upstream's changes.
    pub start: Checkpoint,
    /// The commits before that one, nearest first, for when it has been rewritten and pruned.
    pub before_start: Vec<String>,
    /// The commits since then that are not upstream's, even once upstream has them.
    pub own: BTreeSet<String>,
    /// Its commit when `own` was last brought up to date.
    pub seen: Option<String>,
    /// The base that was last worked out, with a hash of all that it came from.
    pub base: Option<(Key, Base)>,
}

/// Where a branch's review starts. Its files differ from its commit's where they were approved
/// uncommitted, or where that commit came after some that were made here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Base {
    pub files: Checkpoint,
    pub warnings: Vec<Warning>,
}

impl Document for Branch {
    const KIND: &'static str = "bases";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        let base = self.base.iter().map(|(_, base)| &base.files);
        base.chain([&self.start]).flat_map(Checkpoint::texts).collect()
    }
}
