//! When steps left their trace, so that gc can let go of their texts in time.

use std::collections::HashSet;

use debrief_model::manifest::{Departures, Note, Record};
use debrief_repo::view::TraceView;
use jiff::Timestamp;

use crate::capture::Listener;

/// Notes the steps that have left a trace or come back to it, whenever the trace is copied.
/// gc trusts these notes only while the trace is as it was copied.
pub(in crate::commands) struct DepartureRecorder;

impl Listener for DepartureRecorder {
    fn copying(&self, view: &TraceView) -> Option<Record> {
        departures(view).map(|departures| Note::Departures(departures).into())
    }
}

fn departures(view: &TraceView) -> Option<Departures> {
    let known = view.manifest.departed();
    let bound = view.file.code_steps().filter_map(|event| view.binding(event));
    let present: HashSet<_> = bound.map(|binding| binding.key).collect();
    let keys = view.manifest.bindings().map(|binding| binding.key);
    let (back, mut left): (Vec<_>, Vec<_>) = keys
        .filter(|key| present.contains(key) == known.contains_key(key))
        .partition(|key| present.contains(key));
    // Another branch may still have them.
    if !left.is_empty() && view.context.git().is_some_and(|git| git.tracks(&view.path)) {
        left.clear();
    }
    (!left.is_empty() || !back.is_empty()).then(|| Departures {
        time: Timestamp::now(),
        left,
        back,
    })
}
