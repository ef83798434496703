//! A manifest without what no longer counts.

use std::mem::discriminant;
use std::sync::Arc;

use foldhash::HashSet;
use jiff::Timestamp;

use super::{CommentNote, Manifest, Note, Record};
use crate::digest::Key;

/// Drops the records that later ones have replaced. Of a step that left its trace at a time that
/// `is_old`, and has had no comment, only the key is kept.
pub fn compact(records: Vec<Record>, is_old: impl Fn(Timestamp) -> bool) -> Vec<Record> {
    let manifest = Manifest::of(&records);
    let departed = manifest.departed().into_iter();
    let mut gone: HashSet<_> = departed.filter(|(_, time)| is_old(*time)).map(|it| it.0).collect();
    for note in manifest.notes() {
        if let Note::Comment(CommentNote::Open(comment)) = note {
            gone.remove(&comment.key);
        }
    }
    let bindings = manifest.bindings_of(gone.iter().copied()).into_iter();
    let forgotten: Vec<_> = bindings.flat_map(|it| [Some(it.key), it.alias]).flatten().collect();

    let (mut kinds, mut kept) = (HashSet::default(), Vec::new());
    for mut record in records.into_iter().rev() {
        let kind = discriminant(&record);
        let is_needed = match &mut record {
            Record::Bind(binding) | Record::Rebind(binding) => !gone.contains(&binding.key),
            Record::Version(_) | Record::Read(_) | Record::Files(_) => kinds.insert(kind),
            Record::Note(note) => take_out(Arc::make_mut(note), &gone),
            _ => true,
        };
        kept.extend(is_needed.then_some(record));
    }
    kept.reverse();
    kept.extend((!forgotten.is_empty()).then(|| Note::Forgotten(forgotten).into()));
    kept
}

/// Takes these steps out of a note. Gives whether it still says anything.
fn take_out(note: &mut Note, gone: &HashSet<Key>) -> bool {
    let has_others = |keys: &mut Vec<Key>| {
        keys.retain(|key| !gone.contains(key));
        !keys.is_empty()
    };
    match note {
        Note::Departures(steps) => has_others(&mut steps.left) | has_others(&mut steps.back),
        Note::Fingerprinted(keys) => has_others(keys),
        Note::Steps(steps) => {
            steps.retain(|step| !gone.contains(&step.key));
            !steps.is_empty()
        }
        _ => true,
    }
}
