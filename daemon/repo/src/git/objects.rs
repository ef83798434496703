//! Files as git holds them: in a commit, or in the index.

use debrief_model::binding::{Awaited, CommittedText};
use debrief_model::path::RelPath;
use debrief_model::text::{MaybeText, NoText, Range, SOURCE_LIMIT, Text};
use gix::objs::tree::EntryKind;

use super::{Git, GitLocation, ObjectId, Repository};

const SYMLINK_LIMIT: usize = 8;
const LFS_POINTER: &str = "version https://git-lfs.github.com/spec/";
const LFS_POINTER_LIMIT: usize = 1024;

impl Git<'_> {
    pub fn has(&self, id: ObjectId) -> bool {
        id.kind() == self.repo.object_hash() && self.repo.has_object(id)
    }

    pub fn file(&self, commit: ObjectId, path: &RelPath) -> MaybeText {
        self.blob(self.entry(commit, path)?)
    }

    /// A step's file in a commit. `path` is `None` outside the workspace.
    pub fn committed_text(
        &self,
        commit: ObjectId,
        path: Option<&RelPath>,
        range: Option<Range>,
    ) -> CommittedText {
        let text = path.ok_or(NoText::Outside).and_then(|path| self.checked_out(commit, path));
        CommittedText { commit: commit.to_string(), text, range }
    }

    /// The text that a checkout of the commit would give a file.
    fn checked_out(&self, commit: ObjectId, path: &RelPath) -> MaybeText {
        match self.file(commit, path) {
            Err(NoText::InSubmodule) => {
                self.in_submodule(commit, path).unwrap_or(Err(NoText::InSubmodule))
            }
            Err(NoText::UnknownRevision) if self.has(commit) => Err(NoText::NotInClone),
            text => self.unless_filtered(path, text),
        }
    }

    /// A file in the commit that is recorded for its submodule, if that has been fetched.
    fn in_submodule(&self, commit: ObjectId, path: &RelPath) -> Option<MaybeText> {
        let full = self.location.full(path);
        let (recorded, inside) = self.trail(commit, &full).pop()?;
        let folder = self.location.work_tree.join(full.strip_suffix(inside)?);
        let location = GitLocation::find(&folder).filter(|found| found.work_tree == folder)?;
        let repository = Repository::new(location);
        let git = repository.open().ok().filter(|git| git.has(recorded))?;
        Some(git.checked_out(recorded, &RelPath::parse(inside)?))
    }

    /// The tree or blob on the way to a file that a partial clone left out.
    pub(super) fn absent_object(&self, commit: ObjectId, path: &RelPath) -> Option<ObjectId> {
        let last = match self.entry(commit, path) {
            Err(NoText::UnknownRevision) => self.trail(commit, &self.location.full(path)).pop()?.0,
            found => found.ok()?,
        };
        (!self.has(last)).then_some(last)
    }

    /// The objects on a path for as far as they are trees, each with the rest of the path.
    fn trail<'p>(&self, commit: ObjectId, full: &'p str) -> Vec<(ObjectId, &'p str)> {
        let root = self.repo.find_commit(commit).ok().and_then(|commit| commit.tree_id().ok());
        let below = |(tree, rest): &(ObjectId, &'p str)| {
            let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
            Some((self.repo.find_tree(*tree).ok()?.find_entry(name)?.object_id(), rest))
        };
        std::iter::successors(root.map(|root| (root.detach(), full)), below).collect()
    }

    fn unless_filtered(&self, path: &RelPath, text: MaybeText) -> MaybeText {
        text.and_then(|text| if self.is_filtered(path) { Err(NoText::Filtered) } else { Ok(text) })
    }

    /// Whether the repository now has what a binding was made without.
    pub(crate) fn has_received(&self, awaited: &Awaited) -> bool {
        match awaited {
            Awaited::Claim(revision) | Awaited::Revision(revision) => {
                self.revision(revision).is_some()
            }
            Awaited::Object(id) => id.parse().is_ok_and(|id| self.has(id)),
        }
    }

    /// The blob at a path. Symlinks are followed for as long as they stay in the workspace.
    pub fn entry(&self, commit: ObjectId, path: &RelPath) -> Result<ObjectId, NoText> {
        let key = (commit, path.clone());
        self.caches.entries.get(&key).map_or_else(
            || {
                self.find_entry(commit, path)
                    .inspect(|blob| self.caches.entries.put(key, *blob, 192 + path.as_str().len()))
            },
            Ok,
        )
    }

    pub(super) fn find_entry(&self, commit: ObjectId, path: &RelPath) -> Result<ObjectId, NoText> {
        let root = self
            .repo
            .find_commit(commit)
            .ok()
            .and_then(|commit| commit.tree_id().ok())
            .ok_or(NoText::UnknownRevision)?
            .detach();
        let mut full = self.location.full(path);
        'link: for _ in 0..SYMLINK_LIMIT {
            let (mut tree, mut start) = (root, 0);
            for name in full.split('/') {
                let (before, after) = (&full[..start], &full[start + name.len()..]);
                let listing = self.repo.find_tree(tree).map_err(|_| NoText::UnknownRevision)?;
                let (kind, id) = listing
                    .find_entry(name)
                    .map(|entry| (entry.mode().kind(), entry.object_id()))
                    .ok_or(NoText::NotInGit)?;
                match kind {
                    EntryKind::Tree => (tree, start) = (id, start + name.len() + 1),
                    EntryKind::Commit => return Err(NoText::InSubmodule),
                    EntryKind::Link => {
                        let target = self.blob(id)?;
                        let moved = RelPath::parse(&format!("{before}{}{after}", target.content()));
                        let inside = |moved: &RelPath| {
                            !target.content().starts_with('/')
                                && moved.as_str().starts_with(&self.location.prefix)
                        };
                        full = moved.filter(inside).ok_or(NoText::Outside)?.to_string();
                        continue 'link;
                    }
                    EntryKind::Blob | EntryKind::BlobExecutable => {
                        return after.is_empty().then_some(id).ok_or(NoText::NotInGit);
                    }
                }
            }
            break;
        }
        Err(NoText::NotRegular)
    }

    pub fn blob(&self, id: ObjectId) -> MaybeText {
        self.blobs.get_or_read(id, || self.read_blob(id))
    }

    fn read_blob(&self, id: ObjectId) -> MaybeText {
        if let Some(text) = self.caches.blobs.get(&id).filter(|_| self.has(id)) {
            return Ok(text);
        }
        let text = Text::from_bytes(self.bytes(id, SOURCE_LIMIT)?)?;
        if text.content().len() < LFS_POINTER_LIMIT && text.content().starts_with(LFS_POINTER) {
            return Err(NoText::InLfs);
        }
        self.caches.blobs.put(id, text.clone(), text.content().len());
        Ok(text)
    }

    /// `None` if there is no such object.
    pub(crate) fn size(&self, id: ObjectId) -> Option<u64> {
        Some(self.has(id).then(|| self.repo.find_header(id).ok())??.size())
    }

    /// A blob, unless its header says that it is past the limit.
    pub fn bytes(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, NoText> {
        if self.size(id).ok_or(NoText::UnknownRevision)? > limit {
            return Err(NoText::TooLarge);
        }
        Ok(self.repo.find_blob(id).map_err(|_| NoText::Unreadable)?.take_data())
    }

    /// The blob that the index has at a path.
    pub(crate) fn staged(&self, path: &RelPath) -> Option<ObjectId> {
        let index = self.repo.try_index().ok()?.filter(|_| !self.location.is_jj_store)?;
        Some(index.entry_by_path(self.location.full(path).as_str().into())?.id)
    }

    pub(crate) fn staged_text(&self, path: &RelPath) -> MaybeText {
        self.unless_filtered(path, self.blob(self.staged(path).ok_or(NoText::NotInGit)?))
    }

    /// Whether the index has this file, or any below this folder. An unreadable index has all.
    pub fn tracks(&self, path: &RelPath) -> bool {
        let full = self.location.full(path);
        self.repo.index_or_empty().map_or(true, |index| {
            index.entry_index_by_path(full.as_str().into()).is_ok()
                || index.path_is_directory(full.as_str().into())
        })
    }
}
