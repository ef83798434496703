//! The files of commits by their names as bytes, and where trees and the index differ.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use debrief_model::checkpoint::{FilePath, Mode};
use gix::index::entry::Stage;
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};
use gix::objs::tree::EntryKind;

use super::ObjectId;

/// A tree can name itself many times over, so a small repository can have endless paths.
const ENTRY_LIMIT: usize = 5_000_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TreeFile {
    pub(crate) mode: Mode,
    pub(crate) id: ObjectId,
}

/// Files as one side has them. `None` for one that only the other side has.
pub(crate) type Differing = BTreeMap<FilePath, Option<TreeFile>>;

#[derive(Default)]
struct Listing {
    files: HashMap<Vec<u8>, TreeFile>,
    folders: HashMap<Vec<u8>, ObjectId>,
}

/// Reads each tree once. A root of `None` is the empty tree.
pub(crate) struct Trees {
    repo: gix::Repository,
    listings: HashMap<ObjectId, Rc<Listing>>,
}

impl TreeFile {
    pub(super) fn of(entry: &Entry) -> Option<Self> {
        Self::new(entry.mode.to_tree_entry_mode()?.kind(), entry.id)
    }

    fn new(kind: EntryKind, id: ObjectId) -> Option<Self> {
        let mode = match kind {
            EntryKind::Blob => Mode::Plain,
            EntryKind::BlobExecutable => Mode::Executable,
            EntryKind::Link => Mode::Symlink,
            EntryKind::Commit => Mode::Repository,
            EntryKind::Tree => return None,
        };
        Some(Self { mode, id })
    }
}

impl Trees {
    pub(super) fn new(repo: &gix::Repository) -> Self {
        Self { repo: repo.clone(), listings: HashMap::new() }
    }

    /// `None` if there is no such commit.
    pub(crate) fn root(&self, commit: ObjectId) -> Option<ObjectId> {
        let commit = Some(commit).filter(|it| it.kind() == self.repo.object_hash())?;
        Some(self.repo.find_commit(commit).ok()?.tree_id().ok()?.detach())
    }

    pub(crate) fn file(
        &mut self,
        root: Option<ObjectId>,
        path: &FilePath,
    ) -> gix::Result<Option<TreeFile>> {
        let mut names = path.bytes().split(|byte| *byte == b'/');
        let (name, mut tree) = (names.next_back().unwrap_or_default(), root);
        for folder in names {
            tree = self.listing(tree)?.folders.get(folder).copied();
        }
        Ok(self.listing(tree)?.files.get(name).copied())
    }

    /// The files that differ, as `after` has them.
    pub(crate) fn between(
        &mut self,
        before: Option<ObjectId>,
        after: Option<ObjectId>,
    ) -> gix::Result<Differing> {
        let mut found = Differing::new();
        self.add_between(Vec::new(), before, after, &mut found)?;
        Ok(found)
    }

    /// The files that differ, as the index has them. Unlike gix's own comparison, this trusts the
    /// index's tree cache and takes a sparse index.
    pub(super) fn staged(
        &mut self,
        root: Option<ObjectId>,
        index: &State,
    ) -> gix::Result<Differing> {
        let mut found = Differing::new();
        let mut folders = vec![(Vec::new(), index.entries(), root, index.tree())];
        while let Some((folder, mut entries, tree, cached)) = folders.pop() {
            if cached.is_some_and(|it: &CachedTree| it.num_entries.is_some() && Some(it.id) == tree)
            {
                continue;
            }
            let listing = self.listing(tree)?;
            let (mut files, mut subtrees) = (listing.files.clone(), listing.folders.clone());
            while let Some(entry) = entries.first() {
                let path = entry.path(index);
                let rest = &path[folder.len()..];
                let Some(length) = rest.iter().position(|byte| *byte == b'/') else {
                    let file = TreeFile::of(entry);
                    if matches!(entry.stage(), Stage::Unconflicted | Stage::Ours)
                        && files.remove(&**rest) != file
                    {
                        found.insert(FilePath::new(path), file);
                    }
                    entries = &entries[1..];
                    continue;
                };
                let (name, inner) = (&*rest[..length], path[..=folder.len() + length].to_vec());
                let count = entries.iter().take_while(|it| it.path(index).starts_with(&inner));
                let inside = entries.split_off(..count.count()).unwrap_or_default();
                let subtree = subtrees.remove(name);
                if entry.mode.is_sparse() {
                    self.add_between(inner, subtree, Some(entry.id), &mut found)?;
                } else {
                    let mut children = cached.iter().flat_map(|it| &it.children);
                    folders.push((inner, inside, subtree, children.find(|it| *it.name == *name)));
                }
            }
            found.extend(
                files.keys().map(|name| (FilePath::new([&folder[..], name].concat()), None)),
            );
            for (name, subtree) in subtrees {
                let inner = [&folder[..], &name, b"/"].concat();
                self.add_between(inner, Some(subtree), None, &mut found)?;
            }
        }
        Ok(found)
    }

    fn add_between(
        &mut self,
        folder: Vec<u8>,
        before: Option<ObjectId>,
        after: Option<ObjectId>,
        found: &mut Differing,
    ) -> gix::Result<()> {
        let (mut folders, mut visited) = (vec![(folder, before, after)], 0);
        while let Some((folder, before, after)) = folders.pop() {
            if before == after {
                continue;
            }
            let (old, new) = (self.listing(before)?, self.listing(after)?);
            visited +=
                [&old, &new].iter().map(|it| it.files.len() + it.folders.len()).sum::<usize>();
            if visited > ENTRY_LIMIT {
                let cause = format!("a commit has more than {ENTRY_LIMIT} files");
                return Err(gix::Error::from_error(std::io::Error::other(cause)));
            }
            for name in old.files.keys().chain(new.files.keys()) {
                if old.files.get(name) != new.files.get(name) {
                    let path = FilePath::new([&folder[..], name].concat());
                    found.insert(path, new.files.get(name).copied());
                }
            }
            let added = new.folders.keys().filter(|name| !old.folders.contains_key(*name));
            for name in old.folders.keys().chain(added) {
                let [before, after] = [&old, &new].map(|it| it.folders.get(name).copied());
                folders.push(([&folder[..], name, b"/"].concat(), before, after));
            }
        }
        Ok(())
    }

    fn listing(&mut self, tree: Option<ObjectId>) -> gix::Result<Rc<Listing>> {
        let Some(tree) = tree else {
            return Ok(Rc::default());
        };
        if let Some(listing) = self.listings.get(&tree) {
            return Ok(listing.clone());
        }
        let mut listing = Listing::default();
        for entry in self.repo.find_tree(tree)?.iter().flatten() {
            let name = entry.filename().to_vec();
            // Git checks out no such name.
            if matches!(&name[..], b"" | b"." | b"..") || name.contains(&b'/') {
                continue;
            }
            match TreeFile::new(entry.mode().kind(), entry.object_id()) {
                Some(file) => drop(listing.files.insert(name, file)),
                None => drop(listing.folders.insert(name, entry.object_id())),
            }
        }
        Ok(self.listings.entry(tree).or_insert(Rc::new(listing)).clone())
    }
}
