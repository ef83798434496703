//! The state of a worktree at one moment, and the changes between two of those.

mod change;
mod path;
mod renames;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::warning::{Code, Warning};
pub use change::{FileChange, FileStatus};
pub use path::FilePath;
pub use renames::pair_renames;
pub use version::{Content, FileVersion, Mode, Omission};

pub type CheckpointId = Digest<8>;

/// A commit, and how the working files differ from it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// `None` on a branch with no commits.
    pub head: Option<String>,
    /// Its short name. `None` if HEAD is detached.
    pub branch: Option<String>,
    /// `None` for a file of the commit that is gone.
    pub files: BTreeMap<FilePath, Option<FileVersion>>,
}

impl Checkpoint {
    /// The files of a commit, as they are in it.
    pub fn of_commit(commit: Option<String>) -> Self {
        Self { head: commit, ..Self::default() }
    }

    pub fn id(&self) -> CheckpointId {
        Digest::of(&serde_json::to_vec(self).expect("paths are written as strings"))
    }

    /// The folders whose untracked files it knows nothing of: see [`FilePath::stands_for`].
    pub fn left_out(&self) -> impl Iterator<Item = &FilePath> {
        let is_unknown = |(path, version): &(&FilePath, &FileVersion)| match version.text() {
            Err(Omission::Unreadable) => path.bytes().ends_with(b"/"),
            other => other == Err(Omission::TooManyFiles),
        };
        self.versions().filter(is_unknown).map(|(path, _)| path)
    }

    /// Names the folders that have too many.
    pub fn left_out_warning(&self) -> Option<Warning> {
        let crowded = self.versions().filter(|(_, it)| it.text() == Err(Omission::TooManyFiles));
        let folders: Vec<_> = crowded.map(|(path, _)| path.to_string()).collect();
        let named = folders.iter().take(5).cloned().collect::<Vec<_>>().join(", ");
        let more = if folders.len() > 5 { " and others" } else { "" };
        let message = format!(
            "The untracked files in {named}{more} are left out: there are more than {FOLDER_LIMIT} in one folder, or {UNTRACKED_LIMIT} in all. Have git ignore them, or `git add` those to be reviewed."
        );
        (!folders.is_empty()).then(|| Warning::new(Code::FilesLeftOut, message))
    }

    pub(crate) fn versions(&self) -> impl Iterator<Item = (&FilePath, &FileVersion)> {
        self.files.iter().filter_map(|(path, version)| Some((path, version.as_ref()?)))
    }
}

/// An entry of a worktree's reflog.
#[derive(Debug, Clone, PartialEq)]
pub struct HeadMove {
    /// `None` at the first commit.
    pub from: Option<String>,
    pub to: String,
    /// Since the Unix epoch.
    pub seconds: i64,
    pub message: String,
}

impl HeadMove {
    /// The git command behind it, such as `commit` or `pull`. A merge that is committed is a merge.
    pub fn cause(&self) -> &str {
        let action = self.message.split(':').next().unwrap_or_default();
        let command =
            action.strip_prefix("commit (").filter(|it| *it == "merge)").unwrap_or(action);
        let name = command.split([' ', ')']).next().filter(|name| !name.is_empty());
        name.unwrap_or("another program")
    }
}

/// The most untracked files that are taken from one folder, those below it included.
pub const FOLDER_LIMIT: usize = 5_000;
/// The most that are taken from a whole worktree. The folders with the most are left out first.
pub const UNTRACKED_LIMIT: usize = 10_000;
