//! What is unread of a change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::marks::Round;
use super::{Change, ChangedFile, Explanation, Marks, ReviewHunk, ReviewTexts, Version};
use crate::checkpoint::{FileChange, FilePath, pair_renames};
use crate::diff::{self, ChangedRun, merge};
use crate::error::Result;

/// How a change stands to the branch, whose marks it shares.
#[derive(Debug, Clone, PartialEq)]
pub enum Extent {
    /// It runs from the branch's base.
    Branch,
    /// A turn, or the change since a revision. It has read texts of its own besides.
    Part {
        name: String,
        /// Whether it starts at the branch's base or later.
        is_inside: bool,
    },
}

/// A change, with one state of the marks.
pub struct Reading<'a> {
    pub change: &'a Change,
    /// From each file's read text to its present one, in order of their paths.
    pub unread: Vec<Arc<ChangedFile>>,
    pub(super) extent: &'a Extent,
    pub(super) marks: &'a Marks,
    pub(super) texts: &'a ReviewTexts<'a>,
    /// Gives a file's version in the branch's base.
    pub(super) base: &'a dyn Fn(&FilePath) -> Result<Version>,
    /// The paths that have marks.
    marked: BTreeMap<FilePath, Sides>,
}

/// What one path holds.
#[derive(Clone, Default)]
pub(super) struct Sides {
    pub(super) left: Version,
    pub(super) read: Version,
    pub(super) right: Version,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Progress {
    pub files: usize,
    pub unread_files: usize,
    pub lines: u64,
    pub unread_lines: u64,
    pub explained_lines: u64,
}

impl Extent {
    pub(super) fn part(&self) -> Option<&str> {
        match self {
            Self::Branch => None,
            Self::Part { name, .. } => Some(name),
        }
    }
}

impl<'a> Reading<'a> {
    pub fn new(
        change: &'a Change,
        extent: &'a Extent,
        marks: &'a Marks,
        texts: &'a ReviewTexts<'a>,
        base: &'a dyn Fn(&FilePath) -> Result<Version>,
    ) -> Result<Self> {
        let (unread, marked) = Default::default();
        let mut reading = Self { change, unread, extent, marks, texts, base, marked };
        for path in marks.files.keys() {
            let sides = reading.find_sides(path)?;
            reading.marked.extend(sides.map(|sides| (path.clone(), sides)));
        }
        reading.unread = reading.find_unread();
        Ok(reading)
    }

    /// The same change with other marks.
    pub fn with(&self, marks: &'a Marks) -> Result<Self> {
        Self::new(self.change, self.extent, marks, self.texts, self.base)
    }

    pub fn progress(&self, explanation: &Explanation) -> Progress {
        Progress {
            files: self.change.files.len(),
            unread_files: self.unread.len(),
            lines: self.change.files.iter().map(|file| file.size()).sum(),
            unread_lines: self.unread.iter().map(|file| file.size()).sum(),
            explained_lines: self.change.explained_lines(explanation),
        }
    }

    /// Whether nothing is unread under any name of a file of the whole change.
    pub fn is_read(&self, file: &ChangedFile) -> bool {
        file.names().map(|name| self.sides(name)).all(|sides| sides.read == sides.right)
    }

    /// For each hunk of a file of the whole change, whether it has been read.
    pub fn are_read(&self, file: &ChangedFile, hunks: &[ReviewHunk]) -> Vec<bool> {
        let (read, [left, right]) = (self.pending(&file.change.path).before, file.contents());
        let text = || self.texts.of(&read).filter(|_| read != file.change.before);
        if read == file.change.after {
            return vec![true; hunks.len()];
        }
        let is_made = text().map(|text| merge::made_in(text.content(), left, right));
        hunks
            .iter()
            .map(|hunk| is_made.as_ref().is_some_and(|it| hunk.runs.iter().all(it)))
            .collect()
    }

    pub(super) fn sides(&self, path: &FilePath) -> Sides {
        self.marked.get(path).cloned().unwrap_or_else(|| {
            let [left, right] = self.change.sides(path).unwrap_or_default();
            Sides { read: left.clone(), left, right }
        })
    }

    /// A file's latest round of marks, if it was on the versions that this change has.
    pub(super) fn round(&self, path: &FilePath) -> Option<&Round> {
        let (own, sides) = (self.marks.get(path, self.extent.part())?, self.sides(path));
        own.round.as_ref().filter(|round| own.base == sides.left && round.to == sides.right)
    }

    pub(super) fn marked_paths(&self) -> impl Iterator<Item = &FilePath> {
        self.marked.keys()
    }

    pub(super) fn unread_file(&self, path: &FilePath) -> Option<&Arc<ChangedFile>> {
        let position = self.unread.binary_search_by(|file| file.change.path.cmp(path));
        position.ok().map(|position| &self.unread[position])
    }

    /// The change from what has been read of a file to what it is.
    pub(super) fn pending(&self, path: &FilePath) -> FileChange {
        self.unread_file(path).map_or_else(|| self.unpaired(path), |file| file.change.clone())
    }

    fn unpaired(&self, path: &FilePath) -> FileChange {
        let Sides { read, right, .. } = self.sides(path);
        FileChange { path: path.clone(), renamed_from: None, before: read, after: right }
    }

    /// `None` if a path's marks have no bearing on this change.
    fn find_sides(&self, path: &FilePath) -> Result<Option<Sides>> {
        let own = self.marks.get(path, self.extent.part());
        let [left, right] = match (self.change.sides(path), own) {
            (Some(sides), _) => sides,
            // A file that was read and then put back as it was.
            (None, Some(own)) if own.read != own.base => {
                let base = if self.extent.part().is_some() {
                    own.base.clone()
                } else {
                    (self.base)(path)?
                };
                [base.clone(), base]
            }
            (None, _) => return Ok(None),
        };
        let read = own.map_or_else(|| left.clone(), |own| own.on(&left, &right, self.texts));
        let read = match (self.extent, self.marks.get(path, None)) {
            (Extent::Part { is_inside, .. }, Some(in_branch)) if read != right => {
                let base = (self.base)(path)?;
                let in_branch = in_branch.on(&base, &right, self.texts);
                if in_branch == right && (*is_inside || base == read) {
                    in_branch
                } else {
                    self.with_marked_lines(&read, &right, [&base, &in_branch]).or(read)
                }
            }
            _ => read,
        };
        Ok(Some(Sides { left, read, right }))
    }

    /// `read`, with those of its changes to `right` that were marked in the branch's review.
    /// `None` if there are none.
    fn with_marked_lines(&self, read: &Version, right: &Version, branch: [&Version; 2]) -> Version {
        let mode = read.as_ref().or(right.as_ref())?.mode;
        let [old, new, base, in_branch] =
            [read, right, branch[0], branch[1]].map(|it| self.texts.of(it));
        let (old, new, base, in_branch) = (old?, new?, base?, in_branch?);
        let [old, new, base, in_branch] = [&old, &new, &base, &in_branch].map(|it| it.content());
        let compare = |left, right| diff::exact_changes(left, right).runs;
        let (marked, to_old, to_new) =
            (compare(base, in_branch), compare(base, old), compare(in_branch, new));
        let unmarked = diff::reversed(&marked);
        let adds = |line, _: &ChangedRun| {
            diff::origin(&to_new, line).is_some_and(|line| diff::origin(&marked, line).is_none())
        };
        let removes = |line, run: &ChangedRun| match diff::origin(&to_old, line) {
            Some(line) => diff::origin(&unmarked, line).is_none(),
            // The branch's review never had this line, only what took its place.
            None => !run.right.is_empty() && run.right.clone().all(|line| adds(line, run)),
        };
        let text = merge::apply_lines(old, new, removes, adds);
        (text != old).then(|| self.texts.make(mode, text))
    }

    fn find_unread(&self) -> Vec<Arc<ChangedFile>> {
        if self.marked.is_empty() {
            return self.change.files.clone();
        }
        let is_marked =
            |file: &&Arc<ChangedFile>| file.names().any(|it| self.marked.contains_key(it));
        let (touched, mut untouched): (Vec<_>, Vec<_>) =
            self.change.files.iter().partition(is_marked);
        let mut paths: BTreeSet<_> =
            touched.iter().flat_map(|file| file.names()).chain(self.marked.keys()).collect();
        // A file that was read may since have been renamed.
        if self.marked.values().any(|sides| sides.read.is_some() && sides.right.is_none()) {
            let added = untouched.extract_if(.., |file| file.change.before.is_none());
            paths.extend(added.map(|file| &file.change.path));
        }
        let changes = paths.into_iter().map(|path| self.unpaired(path));
        let changes = changes.filter(|change| change.before != change.after).collect();
        let compared = pair_renames(changes, &|id| self.texts.get(id)).into_iter().map(|change| {
            let same = self.change.file(&change.path).filter(|file| file.change == change);
            let own = self.marks.get(&change.path, self.extent.part());
            let round =
                self.round(&change.path).filter(|_| own.is_some_and(|it| it.read == change.before));
            let remaining = round.map_or(&[][..], |round| &round.remaining);
            same.cloned().unwrap_or_else(|| ChangedFile::with_runs(change, self.texts, remaining))
        });
        let mut unread: Vec<_> = untouched.into_iter().cloned().chain(compared).collect();
        unread.sort_by(|one, other| one.change.path.cmp(&other.change.path));
        unread
    }
}

impl Change {
    /// The files that some step points at.
    pub fn mentioned(&self, explanation: &Explanation) -> Vec<&Arc<ChangedFile>> {
        let mut files: Vec<_> = explanation.paths().filter_map(|path| self.file(path)).collect();
        files.sort_by_key(|file| &file.change.path);
        files.dedup_by_key(|file| &file.change.path);
        files
    }

    pub fn explained_lines(&self, explanation: &Explanation) -> u64 {
        let hunks =
            self.mentioned(explanation).into_iter().flat_map(|file| file.hunks(explanation));
        hunks.filter(|hunk| !hunk.steps.is_empty()).map(|hunk| hunk.size()).sum()
    }
}
