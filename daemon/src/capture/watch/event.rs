//! What a file event means for a workspace's traces.

use std::path::Path;

use debrief_model::dating::{FileChange, WatchEvent};
use debrief_model::path::RelPath;
use debrief_model::trace::layout::{self, ASSETS, METADATA, SUMMARY};
use debrief_system::disk;
use debrief_system::platform::Stamp;
use notify::EventKind;
use notify::event::{AccessKind, AccessMode, CreateKind, ModifyKind, RemoveKind};

pub(super) fn meaning(root: &Path, path: &Path, kind: EventKind) -> Option<WatchEvent> {
    let moved = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
    let came_or_went = moved || kind.is_create() || kind.is_remove();
    if path == root {
        return came_or_went.then_some(WatchEvent::Lost);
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
            .then_some(WatchEvent::Beside(below));
    }
    if !layout::is_managed(&below) || name.starts_with(disk::DRAFT_PREFIX) {
        return None;
    }
    if let Some(trace) = layout::described_by(&below) {
        return Some(WatchEvent::Trace(trace, FileChange::Touched));
    }
    if layout::is_trace_name(name) && !is_folder {
        let change = match kind {
            EventKind::Create(_) => FileChange::Created,
            EventKind::Remove(_) => FileChange::Removed,
            EventKind::Modify(ModifyKind::Name(notify::event::RenameMode::From)) => {
                FileChange::MovedOut
            }
            EventKind::Modify(ModifyKind::Name(_)) => FileChange::MovedIn,
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => FileChange::Closed,
            _ => FileChange::Written,
        };
        return Some(WatchEvent::Trace(below, change));
    }
    // A rename does not say what it moved, and a folder's permissions decide what can be seen.
    let found = std::fs::symlink_metadata(path).ok();
    let may_be_folder = is_folder || found.as_ref().map_or(moved, std::fs::Metadata::is_dir);
    let born =
        found.as_ref().filter(|_| kind.is_create()).and_then(|found| Stamp::of(path, found)?.born);
    may_be_folder.then_some(WatchEvent::Folder {
        path: below,
        made: kind.is_create(),
        born,
        moved,
        is_gone: kind.is_remove() || found.is_none(),
    })
}

/// The daemon itself writes in the repository, and its drafts anywhere.
pub(super) fn may_be_source(root: &Path, path: &Path) -> bool {
    RelPath::below(root, path).is_some_and(|below| {
        !below.file_name().starts_with(disk::DRAFT_PREFIX)
            && below.as_str().split('/').all(|name| name != layout::DEBRIEF)
    })
}
