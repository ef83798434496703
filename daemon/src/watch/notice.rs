//! What a file event means for a workspace's traces.

use std::path::Path;

use notify::EventKind;
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RemoveKind};

use crate::path::RelPath;
use crate::platform::{FileTime, Stamp};
use crate::trace::layout::{self, ASSETS, METADATA, SUMMARY};

#[derive(Debug)]
pub(crate) enum Notice {
    Trace(RelPath, Act),
    /// A folder came or went. Nothing in a new one has been watched.
    Folder {
        path: RelPath,
        made: bool,
        born: Option<FileTime>,
        moved: bool,
        is_gone: bool,
    },
    /// Something changed that bears on the traces beside it.
    Beside(RelPath),
    /// Anything may have happened.
    Lost,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Act {
    Created,
    Written,
    Closed,
    MovedIn,
    MovedOut,
    Removed,
    /// Its pin file changed.
    Touched,
}

impl Notice {
    pub(super) fn of(root: &Path, path: &Path, kind: EventKind) -> Option<Self> {
        let moved = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
        let came_or_went = moved || kind.is_create() || kind.is_remove();
        if path == root {
            return came_or_went.then_some(Self::Lost);
        }
        let below = RelPath::below(root, path)?;
        let name = below.file_name();
        let is_folder = matches!(
            kind,
            EventKind::Create(CreateKind::Folder)
                | EventKind::Remove(RemoveKind::Folder | RemoveKind::Other)
        );
        if [METADATA, SUMMARY, ASSETS].contains(&name) {
            return below
                .parent()
                .is_some_and(|folder| layout::is_managed(&folder))
                .then_some(Self::Beside(below));
        }
        if !layout::is_managed(&below) || name.starts_with(crate::disk::DRAFT_PREFIX) {
            return None;
        }
        if let Some(trace) = layout::pinned_by(&below) {
            return Some(Self::Trace(trace, Act::Touched));
        }
        if layout::is_trace_name(name) && !is_folder {
            let act = match kind {
                EventKind::Create(_) => Act::Created,
                EventKind::Remove(_) => Act::Removed,
                EventKind::Modify(ModifyKind::Name(notify::event::RenameMode::From)) => {
                    Act::MovedOut
                }
                EventKind::Modify(ModifyKind::Name(_)) => Act::MovedIn,
                EventKind::Access(AccessKind::Close(AccessMode::Write)) => Act::Closed,
                _ => Act::Written,
            };
            return Some(Self::Trace(below, act));
        }
        // A rename does not say what it moved, and a folder's permissions decide what can be seen.
        let found = std::fs::symlink_metadata(path).ok();
        let may_be_folder = is_folder || found.as_ref().map_or(moved, std::fs::Metadata::is_dir);
        let born =
            found.as_ref().filter(|_| kind.is_create()).and_then(|found| Stamp::of(found).born);
        may_be_folder.then_some(Self::Folder {
            path: below,
            made: kind.is_create(),
            born,
            moved,
            is_gone: kind.is_remove() || found.is_none(),
        })
    }
}
