//! The default branch, and how other commits stand to it.

use std::fs;

use super::{Git, ObjectId};

/// The names that a default branch goes by where no remote says which it is.
const USUAL_NAMES: [&str; 2] = ["main", "master"];

impl Git<'_> {
    /// Its short name.
    pub fn default_branch(&self) -> Option<String> {
        let remotes = self.remote_folders();
        let named = remotes.iter().find_map(|folder| {
            let target = self.symbolic_target(&format!("{folder}HEAD"))?;
            self.revision(&target).and(target.strip_prefix(folder).map(str::to_owned))
        });
        named.or_else(|| {
            let folders = remotes.iter().map(String::as_str).chain(["refs/heads/"]);
            let mut places = folders.flat_map(|folder| USUAL_NAMES.map(|name| (folder, name)));
            let found = places.find(|(folder, name)| self.revision(&format!("{folder}{name}")).is_some());
            found.map(|(_, name)| name.to_owned())
        })
    }

    /// The refs by which remotes' branches of this name are tracked, each with its commit.
    pub fn remote_branches(&self, name: &str) -> Vec<(String, ObjectId)> {
        let names = self.remote_folders().into_iter().map(|folder| folder + name);
        names.filter_map(|name| self.revision(&name).map(|commit| (name, commit))).collect()
    }

    /// The newest commit that both `commit` and one of the others reach.
    pub fn merge_base(&self, commit: ObjectId, others: &[ObjectId]) -> Option<ObjectId> {
        if others.is_empty() || others.contains(&commit) {
            return others.first().and(Some(commit));
        }
        Some(self.repo.merge_bases_many(commit, others).ok()?.first()?.detach())
    }

    /// At most `limit` of the commits that `tip` reaches and `hidden` do not, with their parents.
    pub fn commits_after(&self, hidden: &[ObjectId], tip: ObjectId, limit: usize) -> Vec<(String, Vec<String>)> {
        if hidden.contains(&tip) {
            return Vec::new();
        }
        let hidden = hidden.iter().copied().filter(|commit| self.has(*commit));
        let commits = self.repo.rev_walk([tip]).with_hidden(hidden).all().into_iter().flatten();
        let commits = commits.map_while(Result::ok).take(limit);
        commits.map(|it| (it.id.to_string(), it.parent_ids.iter().map(ToString::to_string).collect())).collect()
    }

    /// The branch that is being rebased, while HEAD is detached for that.
    pub fn rebasing(&self) -> Option<String> {
        let read = |folder| fs::read_to_string(self.location.git_dir.join(folder).join("head-name"));
        let name = read("rebase-merge").or_else(|_| read("rebase-apply")).ok()?;
        Some(name.trim().strip_prefix("refs/heads/")?.to_owned())
    }

    /// Whether a merge waits to be committed.
    pub fn is_merging(&self) -> bool {
        self.location.git_dir.join("MERGE_HEAD").exists()
    }

    /// Where each remote's branches are among the refs, `origin` first.
    fn remote_folders(&self) -> Vec<String> {
        let config = self.repo.config_snapshot();
        let sections = config.plumbing().sections_by_name("remote").into_iter().flatten();
        let others = sections.filter_map(|it| Some(it.header().subsection_name()?.to_string()));
        let names = ["origin".to_owned()].into_iter().chain(others.filter(|name| name != "origin"));
        names.map(|name| format!("refs/remotes/{name}/")).collect()
    }

    fn symbolic_target(&self, name: &str) -> Option<String> {
        if self.location.has_reftable() {
            let answer = self.ask(&["symbolic-ref", "--quiet", name])?;
            return Some(String::from_utf8_lossy(answer.trim_ascii()).into_owned());
        }
        Some(self.repo.try_find_reference(name).ok()??.target().try_name()?.to_string())
    }
}
