//! Telling other readers of traces, through `metadata.json`, that there are snapshots.

use std::io;

use debrief_model::trace::edit;
use debrief_model::trace::layout::METADATA;
use debrief_system::disk;
use debrief_system::paths::OnDisk;
use debrief_system::platform::{self, Access, Stamp};
use serde_json::{Map, Value};

use crate::git::Git;
use crate::trace_files::{self, read_beside};
use crate::view::TraceView;

const FIELDS: [(&str, &str); 3] =
    [("profile", "personal"), ("sourceKind", "snapshot"), ("snapshotsDir", ".assets/snapshots")];

/// Adds the fields that are absent, unless the trace is pinned or that would dirty a repository.
pub(super) fn merge(view: &TraceView, git: Option<&Git<'_>>) -> io::Result<()> {
    let (root, path) = (&view.context.root, view.path.sibling(METADATA));
    let is_pinned = view.companions.commit.is_some() || view.companions.has_pin_file;
    if is_pinned || view.path.sibling("snapshots").unchecked(root).exists() {
        return Ok(());
    }
    // What cannot be read may be half written, and is reported with the trace.
    let Ok(existing) = read_beside(root, &path) else {
        return Ok(());
    };
    let old = existing.as_ref().map_or(&b"{\n}\n"[..], |existing| &existing.bytes);
    let Ok(fields) = serde_json::from_str::<Map<String, Value>>(&encoding_rs::UTF_8.decode(old).0)
    else {
        return Ok(());
    };
    let absent: Vec<_> = FIELDS
        .iter()
        .filter(|(name, _)| fields.get(*name).is_none_or(Value::is_null))
        .map(|(name, value)| (*name, Some(*value)))
        .collect();
    let is_tracked = |git: &Git<'_>| {
        git.tracks(&path) || trace_files::traces_beside(root, &path).any(|trace| git.tracks(&trace))
    };
    if absent.is_empty() || git.map_or(view.context.repository.is_some(), is_tracked) {
        return Ok(());
    }
    let place = path.on_disk(root)?;
    let draft = disk::Draft::new(
        &place,
        &edit::set_fields(old, None, &absent).map_err(io::Error::other)?,
        Access::Ordinary,
    )?;
    // If its author has written it meanwhile, that write is heard, and this is done again.
    match existing {
        None => draft
            .place_new(&place)
            .or_else(|refusal| if place.exists() { Ok(()) } else { Err(refusal) }),
        Some(existing) => {
            platform::sync(&draft.file)?;
            if Stamp::at(&place) == Some(existing.before) {
                draft.replace(&place)?;
            }
            Ok(())
        }
    }
}
