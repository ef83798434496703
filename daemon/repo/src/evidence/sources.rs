//! What steps' references meant just after their traces were read.

use std::collections::HashMap;
use std::path::Path;

use debrief_model::dating::FileTime;
use debrief_model::path::RelPath;
use debrief_model::trace::{Event, Target};

use crate::git::{Git, ObjectId, Repository};
use crate::source::{self, Reading};

/// The commit that a revision names, and when its refs last moved.
pub(super) type ResolvedRevision = (Option<ObjectId>, Option<FileTime>);

/// A reading proves something only of traces that were read before it.
#[derive(Debug, Default)]
pub struct Sources {
    files: HashMap<RelPath, Reading>,
    revisions: HashMap<String, ResolvedRevision>,
}

impl Sources {
    /// Reads the files first, since they change soonest.
    pub fn read<'a>(
        root: &Path,
        repository: Option<&Repository>,
        events: impl Iterator<Item = &'a Event>,
    ) -> Self {
        let (mut sources, mut revisions) = (Self::default(), Vec::new());
        for reference in events.flat_map(Event::references) {
            match (&reference.target, &reference.path) {
                (Target::Revision(revision), _) => revisions.push(revision),
                (_, Some(path)) => drop(sources.file(root, path)),
                (_, None) => {}
            }
        }
        let git = repository
            .filter(|_| !revisions.is_empty())
            .and_then(|repository| repository.open().ok());
        for revision in revisions {
            sources.revision(git.as_ref(), revision);
        }
        sources
    }

    /// A working file as it was read then; failing that, now.
    pub(super) fn file(&mut self, root: &Path, path: &RelPath) -> Reading {
        self.files.entry(path.clone()).or_insert_with(|| source::read(root, path)).clone()
    }

    pub(super) fn revision(&mut self, git: Option<&Git<'_>>, revision: &str) -> ResolvedRevision {
        let resolve =
            || git.map_or((None, None), |git| (git.revision(revision), git.last_moved(revision)));
        *self.revisions.entry(revision.to_owned()).or_insert_with(resolve)
    }
}
