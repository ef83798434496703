//! What git takes a file to have been renamed to.

use std::ops::ControlFlow;

use debrief_model::path::RelPath;
use gix::bstr::{BStr, ByteSlice};
use gix::diff::Rewrites;
use gix::object::tree::diff::ChangeDetached;
use gix::status::tree_index::TrackRenames;

use super::ancestry::VERSION_LIMIT;
use super::{Git, ObjectId};

/// How many times in a row a file may have been renamed.
const RENAME_LIMIT: usize = 8;

impl Git<'_> {
    /// The name in `tip` of a file that an earlier commit had at `path`.
    pub fn renamed(&self, tip: ObjectId, path: &RelPath) -> Option<RelPath> {
        let key = (tip, path.clone());
        self.caches.renames.get(&key).unwrap_or_else(|| {
            let names = std::iter::successors(Some(path.clone()), |name| self.next_name(tip, name));
            let found =
                names.take(1 + RENAME_LIMIT).find(|name| self.find_entry(tip, name).is_ok());
            let found = found.filter(|found| found != path);
            self.caches.renames.put(key, found.clone(), 256);
            found
        })
    }

    /// The same for the index, which may have renamed it again.
    pub fn renamed_in_index(&self, path: &RelPath) -> Option<RelPath> {
        let head = self.head()?;
        let committed = self.renamed(head, path).unwrap_or_else(|| path.clone());
        if self.tracks(&committed) {
            return Some(committed).filter(|committed| committed != path);
        }
        self.find_entry(head, &committed).ok()?;
        let (old, mut new) = (self.location.full(&committed), None);
        let tree = self.repo.find_commit(head).ok()?.tree_id().ok()?;
        let (index, renames) =
            (self.repo.index_or_empty().ok()?, TrackRenames::Given(Rewrites::default()));
        let status = self.repo.tree_index_status(&tree, &index, None, renames, |change, _, _| {
            if let gix::diff::index::ChangeRef::Rewrite { source_location, location, .. } = change
                && *source_location == *old
            {
                new = self.in_workspace(&location);
            }
            Ok(ControlFlow::Continue(()))
        });
        status.ok().and(new)
    }

    /// Where the last commit that took the path away put its file.
    fn next_name(&self, tip: ObjectId, path: &RelPath) -> Option<RelPath> {
        let (full, has) =
            (self.location.full(path), |commit| self.find_entry(commit, path).is_ok());
        let (parent, commit) =
            self.log([tip]).take(VERSION_LIMIT).filter(|id| !has(*id)).find_map(|id| {
                let commit = self.repo.find_commit(id).ok()?;
                // A merge only passes on the rename that one of its parents made.
                let parents: Vec<_> = commit.parent_ids().map(|parent| parent.detach()).collect();
                let parent =
                    *parents.first().filter(|_| parents.iter().all(|parent| has(*parent)))?;
                Some((self.repo.find_commit(parent).ok()?, commit))
            })?;
        let options = gix::diff::Options::default().with_rewrites(Some(Rewrites::default()));
        let (old, new) = (parent.tree().ok()?, commit.tree().ok()?);
        self.repo.diff_tree_to_tree(&old, &new, options).ok()?.into_iter().find_map(|change| {
            match change {
                ChangeDetached::Rewrite { source_location, location, .. }
                    if source_location == full =>
                {
                    self.in_workspace(location.as_bstr())
                }
                _ => None,
            }
        })
    }

    fn in_workspace(&self, full: &BStr) -> Option<RelPath> {
        RelPath::parse(full.to_str().ok()?.strip_prefix(&self.location.prefix)?)
    }
}
