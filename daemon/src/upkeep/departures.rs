//! When steps left their trace, so that gc can let go of their texts in time.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest::Key;
use crate::store::{Manifest, Record};
use crate::workspace::View;

const TOPIC: &str = "departures";

#[derive(Serialize, Deserialize)]
struct Movement {
    time: Timestamp,
    left: Vec<Key>,
    back: Vec<Key>,
}

/// The note of the steps that have left the trace or come back to it, if any have.
pub(crate) fn departures(view: &View) -> Option<Record> {
    let known = recorded(&view.manifest);
    let bound = view.file.code_steps().filter_map(|event| view.binding(event));
    let present: HashSet<_> = bound.map(|binding| binding.key).collect();
    let keys = view.manifest.bindings().map(|binding| binding.key);
    let (back, mut left): (Vec<_>, Vec<_>) = keys
        .filter(|key| present.contains(key) == known.contains_key(key))
        .partition(|key| present.contains(key));
    // Another branch may still have them.
    if !left.is_empty() && view.ground.git().is_some_and(|git| git.tracks(&view.path)) {
        left.clear();
    }
    if left.is_empty() && back.is_empty() {
        return None;
    }
    let value = serde_json::to_value(Movement { time: Timestamp::now(), left, back }).ok()?;
    Some(Record::Note { topic: TOPIC.to_owned(), value })
}

/// The steps that were not in the trace when its writes last paused, and since when.
pub(super) fn recorded(manifest: &Manifest) -> HashMap<Key, Timestamp> {
    let mut departed = HashMap::new();
    for Movement { time, left, back } in manifest.notes(TOPIC) {
        departed.extend(left.into_iter().map(|key| (key, time)));
        for key in back {
            departed.remove(&key);
        }
    }
    departed
}
