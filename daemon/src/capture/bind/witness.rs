//! A hook tells of an agent's write only after the watcher has. If the repository had those very
//! bytes, the write has by then been taken for a tool's. If its folder is new and events are out of
//! order, it has been dated too early. Either way, its steps are bound again.

use std::collections::VecDeque;
use std::sync::Arc;

use debrief_model::dating::{self, WriteEvidence};
use debrief_model::manifest::{Change, Manifest, Record};
use debrief_model::path::RelPath;
use debrief_repo::evidence::{Gatherer, Sources, StoredTrace};
use debrief_repo::git::IndexState;
use debrief_repo::view::TraceView;
use debrief_system::platform::Stamp;

use super::Binder;

const DOUBTED_WRITE_LIMIT: usize = 8;

/// The latest writes that a witness would date better.
#[derive(Default)]
pub(super) struct DoubtedWrites(VecDeque<DoubtedWrite>);

struct DoubtedWrite {
    path: RelPath,
    stamp: Stamp,
    evidence: WriteEvidence,
    index_state: IndexState,
    /// As it was before the write was bound.
    manifest: Arc<Manifest>,
}

impl DoubtedWrites {
    /// Keeps a write that is about to be bound, if a witness would date it better.
    pub(super) fn note(
        &mut self,
        view: &TraceView,
        evidence: WriteEvidence,
        index_state: IndexState,
    ) {
        let witnessed = WriteEvidence { is_witnessed: true, ..evidence };
        if dating::date(&evidence) != dating::date(&witnessed) && !view.is_recorded() {
            let (path, manifest) = (view.path.clone(), view.manifest.clone());
            self.0.truncate(DOUBTED_WRITE_LIMIT - 1);
            self.0.push_front(DoubtedWrite {
                path,
                stamp: view.stamp,
                evidence,
                index_state,
                manifest,
            });
        }
    }

    fn take(&mut self, view: &TraceView) -> Option<DoubtedWrite> {
        let position = self.0.iter().position(|it| it.path == view.path && it.stamp == view.stamp);
        self.0.remove(position?)
    }
}

impl Binder {
    /// The bindings that the trace's last write gets as an agent's, if they differ.
    pub(in crate::capture) fn bind_as_witnessed(&self, view: &TraceView) -> Option<Change> {
        let write = self.state.lock().doubted_writes.take(view)?;
        let git = view.context.nearest_repository().and_then(|repository| repository.open().ok());
        let gatherer = Gatherer {
            view: &view.with_manifest(write.manifest),
            git: git.as_ref(),
            write: WriteEvidence { is_witnessed: true, object: None, ..write.evidence },
            stored: &StoredTrace::default(),
            index_state: write.index_state,
            sources: &mut Sources::default(),
            excluded: &self.config.excluded(),
        };
        let change = gatherer.bind();
        let records = change.records.into_iter().filter_map(|record| match record {
            Record::Bind(binding) => Some(Record::Rebind(binding)),
            _ => None,
        });
        Some(Change { records: records.collect(), ..change })
    }
}
