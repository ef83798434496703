//! One file's difference between two checkpoints.

use serde::{Deserialize, Serialize};

use super::{Content, FilePath, FileVersion, Omission};
use crate::digest::ContentId;
use crate::warning::Warning;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    pub path: FilePath,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<FilePath>,
    pub before: Option<FileVersion>,
    pub after: Option<FileVersion>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Deleted,
    Renamed,
    Modified,
}

impl FileChange {
    pub fn old_path(&self) -> &FilePath {
        self.renamed_from.as_ref().unwrap_or(&self.path)
    }

    pub fn status(&self) -> FileStatus {
        match (&self.before, &self.after, &self.renamed_from) {
            (None, ..) => FileStatus::Added,
            (_, None, _) => FileStatus::Deleted,
            (.., Some(_)) => FileStatus::Renamed,
            _ => FileStatus::Modified,
        }
    }

    /// Whether only its name or its mode changed.
    pub fn keeps_content(&self) -> bool {
        self.before.as_ref().zip(self.after.as_ref()).is_some_and(|(before, after)| {
            before.content == after.content && before.text() != Err(Omission::Purged)
        })
    }

    /// Why a side has no text, if one has none.
    pub fn omission(&self) -> Option<Omission> {
        self.after.iter().chain(&self.before).find_map(|version| version.text().err())
    }

    /// Says that, with what is known instead.
    pub fn omission_note(&self) -> Option<Warning> {
        let reason = self.omission()?;
        let known = |version: &Option<FileVersion>| match &version.as_ref()?.content {
            Content::Omitted { reason: Omission::Repository, id, .. } => {
                let (commit, uncommitted) = id
                    .split_once('+')
                    .map_or((&**id, ""), |(commit, _)| (commit, " with uncommitted changes"));
                let commit =
                    if commit.is_empty() { "no commit" } else { &commit[..7.min(commit.len())] };
                Some(format!("{commit}{uncommitted}"))
            }
            Content::Omitted { size, .. } => Some(format!("{} bytes", (*size)?)),
            Content::Text(_) => None,
        };
        let detail = match (known(&self.before), known(&self.after)) {
            (Some(before), Some(after)) => format!(" (was {before}, now {after})"),
            (Some(only), None) | (None, Some(only)) => format!(" ({only})"),
            (None, None) => String::new(),
        };
        let advice = match reason {
            Omission::Repository => " Run `debriefctl review` inside it to see its files.",
            _ => "",
        };
        let message = format!("{} {}{detail}.{advice}", self.path, reason.predicate());
        Some(Warning::new(reason.code(), message))
    }

    /// The texts that it names, each with its file.
    pub fn texts(&self) -> impl Iterator<Item = (FilePath, ContentId)> {
        let sides = [(self.old_path(), &self.before), (&self.path, &self.after)];
        let sides = sides.into_iter();
        sides.filter_map(|(path, version)| Some((path.clone(), version.as_ref()?.text().ok()?)))
    }
}
