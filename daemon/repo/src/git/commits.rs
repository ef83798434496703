//! Reading many commits and their trees, newest first, at the pace of `git log`.

use std::collections::HashMap;

use gix::objs::{FindExt, TreeRefIter};
use gix::odb::pack::cache::lru::MemoryCappedHashmap;

use super::{Git, ObjectId};

const DELTA_CACHE: usize = 16 << 20;
const READ_AHEAD_LIMIT: usize = 256;

/// A commit's tree and its parents.
type Commit = (ObjectId, Vec<ObjectId>);

pub(super) struct Commits {
    objects: gix::OdbHandle,
    buffer: Vec<u8>,
    ahead: HashMap<ObjectId, Commit>,
    /// How many commits are read next time. It starts small, as most walks are short.
    stride: usize,
}

impl Commits {
    pub(super) fn new(git: &Git<'_>) -> Self {
        let mut objects = git.repo.objects.clone();
        objects.set_pack_cache(|| Box::new(MemoryCappedHashmap::new(DELTA_CACHE)));
        Self { objects, buffer: Vec::new(), ahead: HashMap::new(), stride: 1 }
    }

    pub(super) fn read(&mut self, id: ObjectId) -> Option<Commit> {
        if !self.ahead.contains_key(&id) {
            self.read_ahead(id);
        }
        self.ahead.remove(&id)
    }

    pub(super) fn tree(&mut self, id: ObjectId) -> Option<TreeRefIter<'_>> {
        self.objects.find_tree_iter(&id, &mut self.buffer).ok()
    }

    /// Root trees are packed as long chains of deltas, which may run either way in time. gix
    /// caches only what it is asked for, so each base is asked for before its deltas.
    fn read_ahead(&mut self, first: ObjectId) {
        let (mut next, mut trees) = (Some(first), Vec::new());
        while let Some(id) =
            next.take().filter(|id| trees.len() < self.stride && !self.ahead.contains_key(id))
            && let Ok(mut fields) = self.objects.find_commit_iter(&id, &mut self.buffer)
            && let Ok(tree) = fields.tree_id()
        {
            let parents: Vec<_> = fields.parent_ids().collect();
            next = parents.first().copied();
            self.ahead.insert(id, (tree, parents));
            trees.push(tree);
        }
        let depth = |tree: ObjectId| {
            Some((gix::odb::Header::try_header(&self.objects, &tree).ok()??.num_deltas()?, tree))
        };
        let mut packed: Vec<_> = trees.into_iter().filter_map(depth).collect();
        packed.sort_unstable();
        for (_, tree) in packed {
            self.tree(tree);
        }
        self.stride = READ_AHEAD_LIMIT.min(2 * self.stride);
    }
}
