//! The read texts of one branch, as they are stored.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{ReviewTexts, Version};
use crate::checkpoint::{Content, FilePath};
use crate::diff::ChangedRun;
use crate::digest::{ContentId, Digest};
use crate::document::Document;

/// A branch's files are spread over this many documents, so that a mark rewrites few others.
const SHARDS: u8 = 32;
/// For how many turns and revisions a file's own read texts are kept.
const PART_LIMIT: usize = 16;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Marks {
    pub(super) files: BTreeMap<FilePath, FileMarks>,
    changed: BTreeSet<FilePath>,
}

/// Some of a branch's files.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct MarkShard {
    files: BTreeMap<FilePath, FileMarks>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FileMarks {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) branch: Option<ReadText>,
    /// By the name of a turn or a revision, newest last.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    parts: Vec<(String, ReadText)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct ReadText {
    /// What it started as.
    pub(super) base: Version,
    pub(super) read: Version,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) round: Option<Round>,
}

/// The latest marks of a file, which were all made on one version of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Round {
    /// The read text before them. Its hunks keep their ids, so that each mark can be taken back.
    pub(super) from: Version,
    pub(super) to: Version,
    /// The runs that they left unread. A new diff could pair repeated lines in another way, and so
    /// change the hunks under a reader who is ticking them off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) remaining: Vec<ChangedRun>,
    /// The read text and `remaining` before the last of them, unless that was also the first. A step
    /// that was written since `from` may have cut the hunks in other places.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) previous: Option<(Version, Vec<ChangedRun>)>,
}

impl Marks {
    /// The names of a branch's documents.
    pub fn shard_names(branch: &str) -> impl Iterator<Item = String> {
        let branch = Digest::<8>::of(branch.as_bytes());
        (0..SHARDS).map(move |shard| format!("{branch}-{shard}"))
    }

    pub fn from_shards(shards: impl IntoIterator<Item = MarkShard>) -> Self {
        Self {
            files: shards.into_iter().flat_map(|shard| shard.files).collect(),
            ..Self::default()
        }
    }

    /// The documents that hold the files whose marks have changed, with their names.
    pub fn changed_shards(&self, branch: &str) -> Vec<(String, MarkShard)> {
        let shard_of = |path: &FilePath| {
            path.bytes()
                .iter()
                .fold(0_u32, |sum, byte| sum.wrapping_mul(37).wrapping_add((*byte).into()))
                % u32::from(SHARDS)
        };
        let mut shards: BTreeMap<_, _> =
            self.changed.iter().map(|path| (shard_of(path), MarkShard::default())).collect();
        for (path, marks) in &self.files {
            if let Some(shard) = shards.get_mut(&shard_of(path)) {
                shard.files.insert(path.clone(), marks.clone());
            }
        }
        let names = (0..).zip(Self::shard_names(branch));
        names.filter_map(|(number, name)| Some((name, shards.remove(&number)?))).collect()
    }

    pub fn changed_paths(&self) -> impl Iterator<Item = &FilePath> {
        self.changed.iter()
    }

    /// The texts that the marks of those files name.
    pub fn changed_texts(&self) -> impl Iterator<Item = ContentId> {
        self.changed.iter().filter_map(|path| self.files.get(path)).flat_map(FileMarks::texts)
    }

    /// The same marks, all to be saved for another branch.
    #[must_use]
    pub fn copied(self) -> Self {
        Self { changed: self.files.keys().cloned().collect(), ..self }
    }

    /// Starts again, with just these files read: each with its committed version and its own.
    pub fn restart(&mut self, read: impl IntoIterator<Item = (FilePath, Version, Version)>) {
        self.changed.extend(std::mem::take(&mut self.files).into_keys());
        for (path, base, read) in read {
            self.set(&path, None, Some(ReadText { base, read, round: None }));
        }
    }

    /// A file's read text for a part of the branch, or with none for all of it.
    pub(super) fn get(&self, path: &FilePath, part: Option<&str>) -> Option<&ReadText> {
        let marks = self.files.get(path)?;
        part.map_or(marks.branch.as_ref(), |part| {
            marks.parts.iter().find(|(name, _)| name == part).map(|(_, read)| read)
        })
    }

    pub(super) fn set(&mut self, path: &FilePath, part: Option<&str>, read: Option<ReadText>) {
        if self.get(path, part) == read.as_ref() {
            return;
        }
        let marks = self.files.entry(path.clone()).or_default();
        match part {
            None => marks.branch = read,
            Some(part) => {
                marks.parts.retain(|(name, _)| name != part);
                marks.parts.extend(read.map(|read| (part.to_owned(), read)));
                marks.parts.drain(..marks.parts.len().saturating_sub(PART_LIMIT));
            }
        }
        if *marks == FileMarks::default() {
            self.files.remove(path);
        }
        self.changed.insert(path.clone());
    }

    /// Drops what was marked of a file in turns and since revisions.
    pub(super) fn forget_parts(&mut self, path: &FilePath) {
        let parts = self.files.get(path).map(|marks| marks.parts.clone()).unwrap_or_default();
        parts.iter().for_each(|(part, _)| self.set(path, Some(part), None));
    }
}

impl FileMarks {
    fn texts(&self) -> impl Iterator<Item = ContentId> {
        let all = self.branch.iter().chain(self.parts.iter().map(|(_, read)| read));
        let versions = all.flat_map(|it| {
            let previous = it.round.iter().flat_map(|round| &round.previous).map(|(read, _)| read);
            let first = it.round.iter().map(|round| &round.from);
            [&it.base, &it.read].into_iter().chain(first).chain(previous)
        });
        versions.flatten().filter_map(|version| version.text().ok())
    }
}

impl ReadText {
    /// What has been read once the file's base is `base`. What conflicts with that is unread, and
    /// so is all of a text that was purged or lost.
    pub(super) fn on(&self, base: &Version, now: &Version, texts: &ReviewTexts<'_>) -> Version {
        let is_lost = |read: &Version| match read.as_ref().map(|version| &version.content) {
            Some(Content::Text(_)) => read != now && texts.of(read).is_none(),
            _ => false,
        };
        let read = texts.merge(&self.base, &self.read, base).0;
        if is_lost(&read) { base.clone() } else { read }
    }
}

impl Document for MarkShard {
    const KIND: &'static str = "marks";

    fn texts(&self) -> Vec<(FilePath, ContentId)> {
        let named = self.files.iter();
        named.flat_map(|(path, marks)| marks.texts().map(|id| (path.clone(), id))).collect()
    }
}
