//! The files that differ between two checkpoints.

use std::collections::BTreeSet;

use debrief_model::checkpoint::{Checkpoint, FileChange, FilePath, FileVersion, Mode, Omission};
use debrief_model::error::Result;
use debrief_model::warning::{Code, Warning, add_new};
use debrief_system::failure::Failed;

use super::Checkpoints;
use crate::git::{ObjectId, TreeFile};

pub struct Comparison {
    /// In order of their paths. A renamed file is a deletion and an addition.
    pub changes: Vec<FileChange>,
    pub warnings: Vec<Warning>,
}

impl Checkpoints<'_> {
    /// Of the files that differ only by the two commits, at most `git_text_limit` are read.
    pub fn compare(
        &self,
        before: &Checkpoint,
        after: &Checkpoint,
        git_text_limit: usize,
    ) -> Result<Comparison> {
        let mut warnings = Vec::new();
        add_new(&mut warnings, [after, before].into_iter().filter_map(|it| it.left_out_warning()));
        if before.head == after.head && before.files == after.files {
            return Ok(Comparison { changes: Vec::new(), warnings });
        }
        let new = self.tree_of(after.head.as_deref())?;
        let old = self.tree_of(before.head.as_deref()).unwrap_or_else(|_| {
            let commit = before.head.as_deref().unwrap_or_default();
            let message = format!(
                "It starts from commit {commit:.7}, which is gone, so what was committed since is not shown."
            );
            warnings.push(Warning::new(Code::CommitMissing, message));
            new
        });
        let committed = self.worktree()?.trees.between(old, new);
        let committed = committed.cannot("compare commits in", &self.git.location.work_tree)?;
        let paths = committed.keys().chain(before.files.keys()).chain(after.files.keys());
        let paths: BTreeSet<_> = paths.filter(|path| !path.is_debriefs()).collect();

        let (mut changes, mut from_git) = (Vec::new(), 0);
        let unknown = [before, after].map(|it| it.left_out().collect::<Vec<_>>());
        for path in paths {
            let is_from_git = !before.files.contains_key(path) && !after.files.contains_key(path);
            from_git += usize::from(is_from_git);
            let is_read = !is_from_git || from_git <= git_text_limit;
            let mut was = self.version_in(before, old, path, is_read)?;
            let is = self.version_in(after, new, path, is_read)?;
            let [was_left_out, is_left_out] =
                unknown.each_ref().map(|folders| folders.iter().any(|it| it.stands_for(path)));
            if was == is || (is.is_none() && is_left_out) {
                continue;
            }
            if was.is_none() && was_left_out {
                was = Some(FileVersion::omitted(Mode::Plain, Omission::PastBudget, "", None));
            }
            changes.push(FileChange {
                path: path.clone(),
                renamed_from: None,
                before: was,
                after: is,
            });
        }
        if from_git > git_text_limit {
            let message = format!(
                "Its commits change {from_git} files. All are listed, and the lines of the first {git_text_limit} are kept."
            );
            warnings.push(Warning::new(Code::FilesLeftOut, message));
        }
        Ok(Comparison { changes, warnings })
    }

    /// `None` if the checkpoint has no such file.
    pub fn version_at(&self, at: &Checkpoint, path: &FilePath) -> Result<Option<FileVersion>> {
        match at.files.get(path) {
            Some(version) => Ok(version.clone()),
            None => self.version_in(at, self.tree_of(at.head.as_deref())?, path, true),
        }
    }

    fn version_in(
        &self,
        checkpoint: &Checkpoint,
        tree: Option<ObjectId>,
        path: &FilePath,
        is_read: bool,
    ) -> Result<Option<FileVersion>> {
        if let Some(version) = checkpoint.files.get(path) {
            return Ok(version.clone());
        }
        let file = self.worktree()?.trees.file(tree, path);
        let version = |file: TreeFile| match is_read || file.mode == Mode::Repository {
            true => self.committed(path, file),
            false => Ok(FileVersion::omitted(file.mode, Omission::PastBudget, file.id, None)),
        };
        file.cannot("read a commit in", &self.git.location.work_tree)?.map(version).transpose()
    }
}
