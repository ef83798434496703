//! The files of a change, each compared once.

use std::collections::HashMap;
use std::sync::Arc;

use super::{ReviewTexts, Version};
use crate::checkpoint::{FileChange, FilePath};
use crate::diff::{self, ChangedRun, endings, merge};
use crate::digest::ContentId;
use crate::text::Text;
use crate::warning::{Code, Warning};

/// It does not depend on what has been read.
#[derive(Default)]
pub struct Change {
    /// In order of their paths.
    pub files: Vec<Arc<ChangedFile>>,
    /// By each of a file's names.
    positions: HashMap<FilePath, usize>,
    texts: HashMap<ContentId, Arc<Text>>,
}

pub struct ChangedFile {
    pub change: FileChange,
    /// The left and the right. `None` unless both sides are absent or have a text.
    pub texts: Option<[Arc<Text>; 2]>,
    pub(super) runs: Vec<ChangedRun>,
    is_coarse: bool,
}

impl Change {
    pub fn new(files: Vec<Arc<ChangedFile>>) -> Self {
        let mut change = Self::default();
        for (position, file) in files.iter().enumerate() {
            change.positions.extend(file.names().map(|name| (name.clone(), position)));
            let versions = [&file.change.before, &file.change.after];
            for (version, text) in versions.into_iter().zip(file.texts.iter().flatten()) {
                let id = version.as_ref().and_then(|version| version.text().ok());
                change.texts.extend(id.map(|id| (id, text.clone())));
            }
        }
        Self { files, ..change }
    }

    /// The file that has this name, or had it.
    pub fn file(&self, path: &FilePath) -> Option<&Arc<ChangedFile>> {
        self.positions.get(path).map(|position| &self.files[*position])
    }

    /// What a path holds on the left and on the right, if that differs.
    pub(super) fn sides(&self, path: &FilePath) -> Option<[Version; 2]> {
        let change = &self.file(path)?.change;
        let left = change.before.clone().filter(|_| change.old_path() == path);
        Some([left, change.after.clone().filter(|_| change.path == *path)])
    }

    pub fn text(&self, id: ContentId) -> Option<Arc<Text>> {
        self.texts.get(&id).cloned()
    }

    /// Roughly, the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        512 * self.files.len() + self.texts.values().map(|it| it.content().len()).sum::<usize>()
    }
}

impl ChangedFile {
    pub fn new(change: FileChange, texts: &ReviewTexts<'_>) -> Arc<Self> {
        let texts = texts.of(&change.before).zip(texts.of(&change.after)).map(<[_; 2]>::from);
        let compare =
            |[left, right]: &[Arc<Text>; 2]| diff::exact_changes(left.content(), right.content());
        let diff::Runs { runs, is_coarse } = texts.as_ref().map(compare).unwrap_or_default();
        Arc::new(Self { change, texts, runs, is_coarse })
    }

    /// The same, with these runs if they do turn its left text into its right.
    pub(super) fn with_runs(
        change: FileChange,
        texts: &ReviewTexts<'_>,
        runs: &[ChangedRun],
    ) -> Arc<Self> {
        let sides = texts.of(&change.before).zip(texts.of(&change.after)).map(<[_; 2]>::from);
        let are_whole = |[left, right]: &[Arc<Text>; 2]| {
            merge::apply(left.content(), right.content(), runs) == right.content()
        };
        match sides.filter(|sides| !runs.is_empty() && are_whole(sides)) {
            None => Self::new(change, texts),
            texts => Arc::new(Self { change, texts, runs: runs.to_vec(), is_coarse: false }),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &FilePath> {
        [&self.change.path].into_iter().chain(&self.change.renamed_from)
    }

    /// The lines that it adds, and those that it removes.
    pub fn counts(&self) -> (usize, usize) {
        let add = |(added, removed), run: &ChangedRun| {
            (added + run.right.len(), removed + run.left.len())
        };
        self.runs.iter().fold((0, 0), add)
    }

    /// How many lines it counts for. A change without any counts as one.
    pub fn size(&self) -> u64 {
        let (added, removed) = self.counts();
        (added + removed).max(1) as u64
    }

    /// Its two texts, which are empty where it has none.
    pub(super) fn contents(&self) -> [&str; 2] {
        self.texts.as_ref().map_or(["", ""], |texts| texts.each_ref().map(|text| text.content()))
    }

    /// Its part of a patch. A file that has no text can still be renamed, or change its mode.
    pub fn patch(&self) -> Option<String> {
        let [left, right] = self.contents();
        (self.texts.is_some() || self.change.keeps_content())
            .then(|| diff::patch::of_change(&self.change, left, right, &self.runs))
    }

    /// What its hunks cannot show.
    pub fn notes(&self) -> Vec<Warning> {
        let (change, [left, right]) = (&self.change, self.contents());
        let name = change.path.to_string();
        let lost = || {
            let message = format!(
                "A stored text of {name} is lost, so its lines cannot be shown. `debriefctl doctor --repair` looks for another copy."
            );
            self.texts.is_none().then(|| Warning::new(Code::SnapshotMissing, message))
        };
        let mut notes = Vec::from_iter(change.omission_note().or_else(lost));
        if let Some((was, is)) = change.before.as_ref().zip(change.after.as_ref())
            && was.mode != is.mode
        {
            let (was, is) = (was.mode.octal(), is.mode.octal());
            let message = format!("The mode of {name} changed from {was} to {is}.");
            notes.push(Warning::new(Code::ModeChanged, message));
        }
        notes.extend(endings::notes(&name, left, right));
        if self.is_coarse {
            let message = format!(
                "{name} would take too long to compare, so some lines that stayed are shown as removed and added."
            );
            notes.push(Warning::new(Code::CoarseDiff, message));
        }
        notes
    }
}
