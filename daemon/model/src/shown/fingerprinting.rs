//! Which steps get a line in the fingerprint file.
//!
//! Only those that were authored or rebound here do, so that reading a clone or an old commit
//! writes nothing: a stray untracked file would make the next `git pull` or `git checkout` fail.

use foldhash::HashSet;

use super::{StepFile, Texts, each_side};
use crate::binding::{Basis, Binding, Local};
use crate::digest::Key;
use crate::fingerprint_file::{Entry, FingerprintFile};
use crate::manifest::Note;
use crate::path::RelPath;
use crate::state::TraceState;
use crate::text::NoText;
use crate::trace::Event;
use crate::warning::Code;

/// What decides whether a fingerprint may be written.
pub trait Publishing {
    /// Whether not even a hash of the file may be published.
    fn is_private(&self, path: &RelPath) -> bool;
    /// Whether the trace has this step in HEAD.
    fn is_committed(&self, key: Key) -> bool;
}

#[derive(Default)]
pub struct FingerprintUpdate {
    /// `None` if it is as it should be.
    pub file: Option<FingerprintFile>,
    /// What to record once the file has been written.
    pub note: Option<Note>,
}

pub fn update_fingerprints(
    trace: &TraceState,
    texts: &dyn Texts,
    publishing: &dyn Publishing,
) -> FingerprintUpdate {
    let old = &*trace.companions.fingerprints;
    let (mut added, mut removed, mut done) = (Vec::new(), Vec::new(), Vec::new());
    for event in trace.file.code_steps() {
        let Some(binding) = trace.binding(event).filter(|it| is_settled_here(it)) else { continue };
        let is_news = trace.manifest.unfingerprinted.contains(&binding.key);
        done.extend(is_news.then_some(binding.key));
        let earlier = old.get(event.key);
        if binding.sides().any(|side| side.text() == Err(NoText::Purged)) {
            removed.extend(earlier.iter().flat_map(|_| event.keys()));
            continue;
        }
        let is_disputed = binding.shown.basis() == Basis::LateBundle;
        let is_due = match earlier {
            Some(_) => is_news && (binding.local == Some(Local::Stated) || is_disputed),
            // An agent may have deleted the folder, and written the same trace again.
            None => is_news || !publishing.is_committed(event.key),
        };
        if !is_due || event.fault.is_some() {
            continue;
        }
        if binding.sides().any(|side| side.path.as_ref().is_none_or(|it| publishing.is_private(it)))
        {
            removed.extend(earlier.iter().flat_map(|_| event.keys()));
            continue;
        }
        let entries = entries_of(trace, event, texts);
        // A fingerprint of other lines has come with the bundle that disputes these.
        let is_theirs = |new: &Entry| {
            is_disputed && earlier.is_some_and(|it| it.step.shown.lines != new.step.shown.lines)
        };
        added.extend(
            entries.into_iter().filter(|new| !is_theirs(new) && old.get(new.key) != Some(new)),
        );
    }
    let file = (!added.is_empty() || !removed.is_empty()).then(|| {
        let mut file = old.clone();
        removed.into_iter().chain(abandoned(trace, publishing)).for_each(|key| file.remove(key));
        added.into_iter().for_each(|entry| file.insert(entry));
        file
    });
    FingerprintUpdate { file, note: (!done.is_empty()).then_some(Note::Fingerprinted(done)) }
}

/// One that awaits something from git will be made again.
fn is_settled_here(binding: &Binding) -> bool {
    binding.local.is_some() && binding.sides().all(|side| side.awaits.is_none())
}

fn entries_of(trace: &TraceState, event: &Event, texts: &dyn Texts) -> Vec<Entry> {
    let step = each_side(trace, event, texts, StepFile::by_binding);
    // A snapshot that is lost here may yet be repaired, and a clone may have the file anyway.
    let step =
        step.filter(|step| step.sides().all(|side| side.warning(Code::SnapshotDamaged).is_none()));
    let Some(step) = step.map(|step| step.to_hashes(event, texts)) else { return Vec::new() };
    event.keys().map(|key| Entry { key, anchor: event.anchor, step: step.clone() }).collect()
}

/// This machine's own entries for steps that are neither in the trace nor committed.
fn abandoned(trace: &TraceState, publishing: &dyn Publishing) -> Vec<Key> {
    let present: HashSet<_> = trace.file.events.iter().flat_map(|event| event.keys()).collect();
    let keys = trace.companions.fingerprints.entries().map(|entry| entry.key);
    let is_own = |key: &Key| trace.manifest.binding(*key).is_some_and(|it| it.local.is_some());
    keys.filter(|key| !present.contains(key) && is_own(key) && !publishing.is_committed(*key))
        .collect()
}
