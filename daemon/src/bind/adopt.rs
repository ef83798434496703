//! A trace that was renamed, copied or checked out in another worktree keeps its bindings.

use std::collections::HashMap;
use std::sync::Arc;

use crate::digest::Key;
use crate::store::{Change, Manifest, Record};
use crate::workspace::View;

/// How many manifests with one list of steps are tried.
const DONOR_LIMIT: usize = 8;

/// What a trace with no manifest takes from one whose steps equal, or begin, its own.
pub(crate) fn adopt(view: &View) -> Change {
    let mut change = Change::default();
    let Some((donor, shared)) = donor(view) else {
        return change;
    };
    let worded = view.file.events[..shared].iter().filter(|event| event.is_worded());
    change
        .records
        .extend(worded.filter_map(|event| donor.binding(event.key)).cloned().map(Record::Bind));
    if !change.records.is_empty() {
        change.records.extend(donor.commits_seen.iter().cloned().map(Record::SawCommit));
    }
    let was_renamed = donor.subject.as_ref().is_some_and(|old| {
        old.scope == view.ground.scope && !old.path.unchecked(&view.ground.root).exists()
    });
    if was_renamed {
        change.records.extend(donor.read.map(Record::Read).into_iter().chain(donor.note_records()));
    }
    change
}

/// The manifest that shares the most steps, and how many those are.
fn donor(view: &View) -> Option<(Arc<Manifest>, usize)> {
    let (store, events) = (&view.ground.store, &view.file.events);
    let holders = store.holders(events.iter().map(|event| event.chain), DONOR_LIMIT);
    let mut loaded: HashMap<Key, Option<Arc<Manifest>>> = HashMap::new();
    events.iter().zip(holders).rev().find_map(|(event, names)| {
        let manifests = names.into_iter().filter_map(|name| {
            loaded.entry(name).or_insert_with(|| store.manifest(name, None).ok()).clone()
        });
        let fitting = manifests.filter(|manifest| {
            manifest.version == Some(event.chain) && view.ground.shares_sources_with(manifest)
        });
        let same_path = |manifest: &Arc<Manifest>| {
            manifest.subject.as_ref().is_some_and(|subject| subject.path == view.path)
        };
        Some((fitting.max_by_key(same_path)?, event.index))
    })
}
