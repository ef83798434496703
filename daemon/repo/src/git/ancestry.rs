//! Where a commit stands among the others.

use std::collections::HashSet;
use std::sync::Arc;

use debrief_model::path::RelPath;
use debrief_system::platform::Stamp;
use gix::revision::walk::Sorting;

use super::{Git, ObjectId};

/// How many commits are searched for the versions of a file.
pub(super) const VERSION_LIMIT: usize = 500;
/// The names that a default branch goes by, surest first.
const DEFAULT_BRANCHES: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];

/// Each blob that a path has held, with the newest commit that has it there. Newest first.
pub(crate) type Versions = Arc<[(ObjectId, ObjectId)]>;

impl Git<'_> {
    /// The commits that the tips reach, newest first, for as far as this clone has them.
    pub fn log(&self, tips: impl IntoIterator<Item = ObjectId>) -> impl Iterator<Item = ObjectId> {
        let walk = self.repo.rev_walk(tips).sorting(Sorting::ByCommitTime(Default::default()));
        walk.all().into_iter().flatten().map_while(|commit| Some(commit.ok()?.id))
    }

    pub fn versions(&self, tip: ObjectId, path: &RelPath) -> Versions {
        let key = (tip, path.clone(), self.boundary().map(|stamp| stamp.changed));
        self.caches.versions.get(&key).unwrap_or_else(|| {
            let mut seen = HashSet::new();
            let held = self
                .log([tip])
                .take(VERSION_LIMIT)
                .filter_map(|commit| Some((self.find_entry(commit, path).ok()?, commit)));
            let versions: Versions = held.filter(|(blob, _)| seen.insert(*blob)).collect();
            self.caches.versions.put(key, versions.clone(), 256 + size_of_val(&*versions));
            versions
        })
    }

    /// Whether a remote-tracking branch holds the commit.
    pub fn is_pushed(&self, commit: ObjectId) -> bool {
        let tips = self.remote_tips().unwrap_or_default();
        let unpushed = || self.repo.rev_walk([commit]).with_hidden(tips.iter().copied()).all();
        tips.contains(&commit)
            || (!tips.is_empty() && unpushed().is_ok_and(|mut commits| commits.next().is_none()))
    }

    /// Where `head` left the default branch; itself, if there is no such branch.
    pub fn fork_point(&self, head: ObjectId) -> ObjectId {
        let default = DEFAULT_BRANCHES.iter().find_map(|name| self.revision(name));
        let bases = default.and_then(|default| self.repo.merge_bases_many(head, &[default]).ok());
        bases.and_then(|bases| Some(bases.first()?.detach())).unwrap_or(head)
    }

    pub(crate) fn is_shallow(&self) -> bool {
        self.boundary().is_some()
    }

    /// Git marks each pack whose server may have left objects out.
    pub(crate) fn is_partial_clone(&self) -> bool {
        let packs = std::fs::read_dir(self.location.common_dir.join("objects/pack"));
        let mut paths = packs.into_iter().flatten().flatten().map(|pack| pack.path());
        paths.any(|path| path.extension().is_some_and(|end| end == "promisor"))
    }

    fn boundary(&self) -> Option<Stamp> {
        Stamp::at(&self.location.common_dir.join("shallow"))
    }

    fn remote_tips(&self) -> Option<Vec<ObjectId>> {
        if self.location.has_reftable() {
            let listed = self.ask(&["for-each-ref", "--format=%(objectname)", "refs/remotes/"])?;
            return Some(
                listed
                    .split(|byte| *byte == b'\n')
                    .filter_map(|id| ObjectId::from_hex(id).ok())
                    .collect(),
            );
        }
        let references = self.repo.references().ok()?;
        let branches = references.remote_branches().ok()?.flatten();
        Some(
            branches
                .filter_map(|branch| Some(branch.try_id()?.detach()))
                .filter(|tip| self.has(*tip))
                .collect(),
        )
    }
}
