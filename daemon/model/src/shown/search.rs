//! Finding a text with an entry's lines in a history that may have been rewritten or cut short.

use std::sync::Arc;

use super::entry::Entry;
use super::{Source, StepFile};
use crate::follow::Placement;
use crate::path::RelPath;
use crate::text::{NoText, Range, Text};

/// A text that has an entry's lines.
pub(super) struct Found {
    pub(super) text: Arc<Text>,
    pub(super) source: Source,
    pub(super) commit: Option<String>,
    /// Its path, where that may not be the step's.
    pub(super) path: Option<RelPath>,
    pub(super) placement: Placement,
    /// Whether the rest of it is also as the author saw it, for all that the entry says.
    pub(super) is_very_file: bool,
    pub(super) known: Option<Vec<Range>>,
}

impl Found {
    /// The text that the entry itself describes.
    pub(super) fn whole(entry: Entry<'_>, text: Arc<Text>, source: Source) -> Self {
        let side = entry.pinned.side;
        Self {
            is_very_file: side.fingerprint.as_ref().is_none_or(|it| it.is_of(&text)),
            placement: entry.pinned.placement(),
            path: side.path.clone(),
            commit: None,
            known: None,
            text,
            source,
        }
    }
}

impl StepFile<'_> {
    /// The very file if git has it; else the same lines.
    pub(super) fn in_git(self, entry: Entry<'_>) -> Option<Found> {
        let likely = self.bound_side().and_then(|side| side.commit.as_deref());
        let pinned = match self.pinned_blob(entry) {
            Some(found) if found.is_very_file => return Some(found),
            other => other,
        };
        self.authored_blob(entry, likely).or(pinned).or_else(|| self.in_commits(entry, likely))
    }

    /// Tries `likely`, HEAD, and then the file's recent versions, which is slow.
    pub(super) fn in_commits(self, entry: Entry<'_>, likely: Option<&str>) -> Option<Found> {
        let (texts, path) = (self.texts, entry.pinned.side.lines.and(self.path_of(entry))?);
        let in_commit = |commit: String| {
            let (text, path) = match texts.committed(&commit, path) {
                Err(NoText::NotInGit) => {
                    let renamed = texts.renamed(path, Some(&commit))?;
                    (texts.committed(&commit, &renamed).ok()?, renamed)
                }
                text => (text.ok()?, path.clone()),
            };
            let found = self.place(entry, text, Source::Git)?;
            Some(Found { commit: Some(commit), path: Some(path), ..found })
        };
        let named =
            likely.into_iter().chain(["HEAD"]).filter_map(|revision| texts.commit(revision));
        let recent = std::iter::once_with(|| texts.versions(path)).flatten();
        named.chain(recent.map(|(_, commit)| commit)).find_map(in_commit)
    }

    /// Where a text has the entry's lines. A side of a diff has to be the very file.
    pub(super) fn place(self, entry: Entry<'_>, text: Arc<Text>, source: Source) -> Option<Found> {
        let (pinned, written) = (entry.pinned, self.written_pointers());
        let found = match &pinned.side.fingerprint {
            Some(fingerprint) => Found {
                placement: fingerprint.place_in(&text, &written)?,
                path: fingerprint.path.clone(),
                ..Found::whole(entry, text, source)
            },
            None if !pinned.fits(&text) => return None,
            None => {
                let is_other =
                    |blob: &String| source == Source::Git && *blob != self.texts.blob_id(&text);
                match pinned.range.is_some()
                    && pinned.side.blob.as_ref().is_none_or(is_other)
                    && source != Source::Snapshot
                {
                    true => Found {
                        placement: pinned.placement().unchecked(&written),
                        is_very_file: false,
                        ..Found::whole(entry, text, source)
                    },
                    false => Found::whole(entry, text, source),
                }
            }
        };
        (found.is_very_file || self.event.left.is_none()).then_some(found)
    }

    fn pinned_blob(self, entry: Entry<'_>) -> Option<Found> {
        let (pinned, texts) = (entry.pinned, self.texts);
        let (blob, path) = (pinned.side.blob.as_ref()?, pinned.side.path.as_ref());
        let commit = pinned.commit.and_then(|commit| texts.commit(commit));
        let in_commit =
            commit.as_ref().filter(|_| pinned.side.lines.is_some()).and_then(|commit| {
                let text = texts.committed(commit, path.or(self.reference.path.as_ref())?).ok()?;
                pinned.fits(&text).then(|| (text, Some(commit.clone())))
            });
        let (text, commit) = in_commit.or_else(|| {
            // A commit that is here and lacks the blob must not be named as its source.
            let is_named = commit.is_none() || pinned.side.lines.is_none();
            let named = pinned.commit.filter(|_| is_named).map(str::to_owned);
            Some((texts.blob(blob).filter(|text| pinned.fits_blob(text))?, named))
        })?;
        Some(Found { commit, ..Found::whole(entry, text, Source::Git) })
    }

    fn authored_blob(self, entry: Entry<'_>, likely: Option<&str>) -> Option<Found> {
        let (fingerprint, path) = (entry.pinned.side.fingerprint.as_ref()?, self.path_of(entry)?);
        let blob = fingerprint.blob.as_ref()?;
        let text = self.texts.blob(blob).filter(|text| fingerprint.is_of(text))?;
        let holds =
            |commit: &&str| self.texts.committed(commit, path).is_ok_and(|it| it.id() == text.id());
        let commit = likely.filter(holds).map(str::to_owned).or_else(|| {
            self.texts
                .versions(path)
                .into_iter()
                .find(|(id, _)| id == blob)
                .map(|(_, commit)| commit)
        });
        Some(Found { commit, ..self.place(entry, text, Source::Git)? })
    }

    /// The path that the author's file had.
    fn path_of<'e>(&'e self, entry: Entry<'e>) -> Option<&'e RelPath> {
        let followed = entry.pinned.side.fingerprint.as_ref().and_then(|it| it.path.as_ref());
        self.reference.path.as_ref().map(|own| followed.unwrap_or(own))
    }
}
