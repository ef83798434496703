//! The lines of a manifest. `docs/store.md` describes them; changing one changes the format.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::bind::{Binding, Timing};
use crate::digest::{ContentId, Digest, Key};
use crate::path::RelPath;

type Checksum = Digest<8>;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Record {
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
    BadLines(BTreeMap<usize, Timing>),
    /// The trace's own text and the files beside it, by name, as they stood when writes paused.
    Files(BTreeMap<String, ContentId>),
    /// The trace's file was found to be gone.
    Gone(Timestamp),
    /// Damaged lines were dropped, so steps that have no binding may be of any age.
    Salvaged,
    /// What another part of the daemon keeps with the trace.
    Note { topic: String, value: serde_json::Value },
}

/// Which trace a manifest is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Subject {
    #[serde(flatten)]
    pub(crate) scope: Scope,
    pub(crate) path: RelPath,
}

/// Which of the workspaces that share a store.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// The name of a linked worktree; empty for the main one.
    pub(crate) worktree: String,
    /// The workspace's folder in the work tree, with a final `/`; empty at its root.
    pub(crate) workspace: String,
}

impl Scope {
    pub(super) fn name(&self) -> Key {
        Key::of_parts(&[self.worktree.as_bytes(), self.workspace.as_bytes()])
    }
}

impl Subject {
    /// The name of its manifest.
    pub(crate) fn name(&self) -> Key {
        Key::of_parts(&[self.scope.name().bytes(), self.path.as_str().as_bytes()])
    }
}

impl Record {
    pub(crate) fn to_line(&self) -> String {
        let json = serde_json::to_string(self).expect("records have only string keys");
        format!("{} {json}\n", Checksum::of(json.as_bytes()))
    }

    /// Reads a line without its ending.
    pub(crate) fn from_line(line: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(line).ok().and_then(|line| line.split_once(' '));
        let checked = text.filter(|(sum, json)| sum.parse() == Ok(Checksum::of(json.as_bytes())));
        serde_json::from_str(checked.ok_or("its checksum is wrong")?.1)
            .map_err(|cause| cause.to_string())
    }
}
