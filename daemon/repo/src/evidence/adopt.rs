//! A trace that was renamed, copied or checked out in another worktree keeps its bindings.

use std::collections::HashMap;
use std::sync::Arc;

use debrief_model::dating::Timing;
use debrief_model::digest::Key;
use debrief_model::manifest::{Change, Manifest, Note, Record};

use crate::view::TraceView;

/// How many manifests with one list of steps are tried.
const ORIGINAL_LIMIT: usize = 8;

/// What a trace with no manifest takes from one whose steps equal, or begin, its own.
/// Another worktree has other sources, so its bindings hold only if a tool brought the trace.
pub fn adopt(view: &TraceView, timing: &Timing) -> Change {
    let mut change = Change::default();
    let Some((original, shared)) = original(view, timing) else {
        return change;
    };
    let worded = view.file.events[..shared].iter().filter(|event| event.is_worded());
    change
        .records
        .extend(worded.filter_map(|event| original.binding(event.key)).cloned().map(Record::Bind));
    if !change.records.is_empty() {
        // A checkout in another worktree must write nothing.
        let keys = view.file.events[..shared].iter().map(|event| event.key);
        change.records.push(Note::Fingerprinted(keys.collect()).into());
        change.records.extend(original.commits_seen.iter().cloned().map(Record::SawCommit));
    }
    let renamed = original.subject.as_ref().filter(|old| {
        old.scope == view.context.scope && !old.path.unchecked(&view.context.root).exists()
    });
    if let Some(old) = renamed {
        change
            .records
            .extend(original.read.map(Record::Read).into_iter().chain(original.note_records()));
        change.records.push(Note::Renamed(old.path.clone()).into());
    }
    change
}

/// The manifest that shares the most steps, and how many those are.
fn original(view: &TraceView, timing: &Timing) -> Option<(Arc<Manifest>, usize)> {
    let (store, events) = (&view.context.store, &view.file.events);
    let holders = store.holders(events.iter().map(|event| event.chain), ORIGINAL_LIMIT);
    let mut loaded: HashMap<Key, Option<Arc<Manifest>>> = HashMap::new();
    events.iter().zip(holders).rev().find_map(|(event, names)| {
        let manifests = names.into_iter().filter_map(|name| {
            loaded
                .entry(name)
                .or_insert_with(|| store.manifest(name).ok().map(|it| it.manifest))
                .clone()
        });
        let fitting = manifests.filter(|manifest| {
            let is_here =
                manifest.subject.as_ref().is_some_and(|it| it.scope == view.context.scope);
            manifest.version == Some(event.chain)
                && (is_here || (timing.is_by_tool() && view.context.shares_sources_with(manifest)))
        });
        let same_path = |manifest: &Arc<Manifest>| {
            manifest.subject.as_ref().is_some_and(|subject| subject.path == view.path)
        };
        Some((fitting.max_by_key(same_path)?, event.index))
    })
}
