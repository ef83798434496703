//! Gathering the evidence on a trace's unbound steps, and recording what the model decides from it.

mod adopt;
mod committed;
mod sources;
mod stored;

use std::sync::Arc;

use debrief_model::binding::{
    Awaited, Binding, ClaimedText, Decision, Decisions, Evidence, PinnedText, Present, SourceTimes,
};
use debrief_model::dating::{self, StepEvidence, WriteEvidence};
use debrief_model::digest::{ContentId, Key};
use debrief_model::manifest::{Change, Manifest, Record};
use debrief_model::repairs::Repairs;
use debrief_model::state::CommitClaim;
use debrief_model::text::{NewTexts, NoText, Text};
use debrief_model::trace::{Event, Reference, SideRole, Target};
use foldhash::{HashMap, HashMapExt};
use globset::GlobSet;

use crate::at_hand::TextsAtHand;
use crate::bundle::Bundles;
use crate::git::{Git, IndexState};
use crate::source;
use crate::view::TraceView;
pub use adopt::adopt;
use committed::Committed;
pub use sources::Sources;
pub use stored::StoredTrace;

/// How many other traces with the same step are compared with it.
const OTHER_TRACE_LIMIT: usize = 4;

/// One state of a trace, and what was observed along with it.
pub struct Gatherer<'a> {
    pub view: &'a TraceView,
    pub git: Option<&'a Git<'a>>,
    pub write: WriteEvidence,
    pub stored: &'a StoredTrace,
    pub index_state: IndexState,
    pub sources: &'a mut Sources,
    pub excluded: &'a GlobSet,
}

/// What is gathered once for all the steps.
struct SharedEvidence<'a> {
    claim: Option<CommitClaim>,
    committed: Committed,
    bundles: Bundles<'a>,
    repairs: Repairs<'a>,
    /// By anchor, the steps that have left the trace and have no successor yet.
    departed: HashMap<Key, Vec<Arc<Binding>>>,
    /// By key, the same steps in other traces.
    elsewhere: HashMap<Key, Vec<Arc<Binding>>>,
    last_step: usize,
    stored: TextsAtHand<ContentId>,
}

impl<'a> Gatherer<'a> {
    /// The records that bring the manifest up to date with the trace.
    pub fn bind(mut self) -> Change {
        let (view, mut change) = (self.view, Change::default());
        if view.file.is_blank() {
            return change;
        }
        let unbound = view.file.code_steps().filter(|event| view.binding(event).is_none());
        let retriable = self.git.iter().flat_map(|git| view.retriable(git));
        let steps: Vec<&Event> = unbound.chain(retriable).map(Arc::as_ref).collect();
        let timing = dating::date(&self.write);
        let bundles = self.bundles();
        let has_new_bundle = bundles.has_foreign() && !view.manifest.saw_bundle;
        if !steps.is_empty() {
            let shared = self.shared_evidence(&steps, bundles);
            for event in steps {
                change.records.extend(self.bind_step(event, &shared, &mut change.texts));
            }
        }
        change.records.extend(has_new_bundle.then_some(Record::SawBundle));
        change.records.extend(view.seen_records(timing));
        change
    }

    /// A bundle's age is compared with that of the write, whoever made it.
    fn bundles(&self) -> Bundles<'a> {
        let write = WriteEvidence { object: None, ..self.write };
        Bundles::find(self.view, Some(&dating::date(&write)))
    }

    fn shared_evidence(&self, steps: &[&Event], bundles: Bundles<'a>) -> SharedEvidence<'a> {
        let (view, timing) = (self.view, dating::date(&self.write));
        let unpinned: Vec<_> = steps
            .iter()
            .filter(|event| self.pinned(event, SideRole::Shown).is_none() || event.left.is_some())
            .map(|event| event.key)
            .collect();
        let git = self.git.filter(|_| !unpinned.is_empty());
        SharedEvidence {
            claim: view.unseen_claim().filter(|_| !view.companions.has_pin_file).cloned(),
            committed: git
                .map(|git| {
                    Committed::find(git, view, &unpinned, &timing, self.index_state, self.stored)
                })
                .unwrap_or_default(),
            departed: view.departed_by_anchor(steps),
            elsewhere: in_other_traces(view, steps),
            last_step: steps.iter().map(|event| event.index).max().unwrap_or_default(),
            stored: TextsAtHand::new(),
            bundles,
            repairs: Repairs::find(&view.file, &view.manifest),
        }
    }

    fn bind_step(
        &mut self,
        event: &Event,
        shared: &SharedEvidence<'_>,
        texts: &mut NewTexts,
    ) -> Option<Record> {
        let mut is_from_elsewhere = self.view.companions.fingerprints.has(event.key)
            || self.view.pin_entry(event).is_some();
        let mut decide = |role| {
            let evidence = self.evidence(event, role, shared)?;
            is_from_elsewhere |= evidence.is_from_elsewhere();
            Some(evidence.decide())
        };
        let mut decisions =
            Decisions { left: decide(SideRole::Left), shown: decide(SideRole::Shown)? };
        if event.left.as_ref().map(Reference::name) == event.shows.as_ref().map(Reference::name) {
            decisions = decisions.allowing_absence();
        }
        let binding = Binding::new(event, decisions, dating::date(&self.write).written(), texts);
        Some(match self.view.binding(event) {
            Some(earlier) => {
                let Binding { replaces, saved, local, .. } = **earlier;
                Record::Rebind(Arc::new(Binding { replaces, saved, local, ..binding }))
            }
            None if is_from_elsewhere => Record::Bind(Arc::new(binding)),
            None => {
                let reworded = binding.replaces.and_then(|key| self.view.manifest.binding(key));
                Record::Bind(Arc::new(binding.found_here(reworded.map(Arc::as_ref))))
            }
        })
    }

    fn evidence(
        &mut self,
        event: &Event,
        role: SideRole,
        shared: &SharedEvidence<'_>,
    ) -> Option<Evidence<'a>> {
        let (view, reference) = (self.view, event.side(role)?);
        let range = event.range.filter(|_| role == SideRole::Shown);
        let read = |id| view.context.store.text(id).map_err(|_| NoText::Unreadable);
        let load = |id| shared.stored.get_or_read(id, || read(id));
        let recall = |binding: &Arc<Binding>| Decision::recalled(binding, role, load);
        let earlier = view.binding(event).and_then(|binding| binding.side(role));
        let step = StepEvidence {
            repaired_line: shared.repairs.date_of(event),
            is_retried: earlier.is_some(),
        };
        let object = self.stored.object(event.index);
        let claim = match earlier.and_then(|side| side.awaits.as_ref()) {
            Some(Awaited::Claim(commit)) => {
                Some(CommitClaim { commit: commit.clone(), shared: false })
            }
            Some(_) => None,
            None => shared.claim.clone(),
        };
        let is_excluded = |path| source::is_excluded(&view.context.root, path, self.excluded);
        let elsewhere = shared.elsewhere.get(&event.key).into_iter().flatten();
        Some(Evidence {
            range,
            timing: dating::date(&WriteEvidence { step, object, ..self.write }),
            is_last_step: event.index == shared.last_step,
            is_excluded: reference.path.as_ref().is_some_and(is_excluded),
            earlier: view.binding(event).and_then(recall),
            pinned: self.pinned(event, role),
            claim: claim.and_then(|claim| self.claimed(claim, reference)),
            from_git: self
                .git
                .and_then(|git| shared.committed.evidence(git, event.key, reference, range)),
            was_added_as_is: shared.committed.was_added_as_is(event.key),
            bundled: shared.bundles.evidence(event, role),
            replaced: shared
                .departed
                .get(&event.anchor)
                .into_iter()
                .flatten()
                .filter_map(recall)
                .collect(),
            elsewhere: elsewhere
                .filter_map(|it| it.side(role)?.text().and_then(load).ok())
                .collect(),
            present: self.present(event, role, reference),
        })
    }

    fn present(&mut self, event: &Event, role: SideRole, reference: &Reference) -> Present<'a> {
        let (view, path) = (self.view, reference.path.as_ref());
        if view.manifest.has_forgotten(event.key) {
            let (text, times) = (Err(NoText::Collected), SourceTimes::default());
            return Present::File { text, times, earlier_step: None };
        }
        if let Target::Revision(revision) = &reference.target {
            let (commit, moved) = self.sources.revision(self.git, revision);
            let Some((git, commit)) = self.git.zip(commit) else {
                let awaits = moved.is_none().then(|| Awaited::Revision(revision.clone()));
                return Present::UnknownRevision(awaits);
            };
            let text = git.committed_text(commit, path, None).text;
            return Present::Revision { commit: commit.to_string(), text, moved };
        }
        let Some(path) = path else {
            return Present::Outside;
        };
        let reading = self.sources.file(&view.context.root, path);
        let names_snapshot = (role, &reference.target) == (SideRole::Left, &Target::Snapshot);
        let earlier_step =
            names_snapshot.then(|| view.last_seen_before(path, event.index)).flatten();
        let earlier_step = earlier_step
            .and_then(|side| Some((side, view.context.store.text(side.text().ok()?).ok()?)));
        Present::File { text: reading.text, times: reading.times, earlier_step }
    }

    fn pinned(&self, event: &Event, role: SideRole) -> Option<PinnedText<'a>> {
        let entry = self.view.pinned(event, role)?;
        if entry.side.absent {
            return Some(PinnedText { entry, text: Text::new(String::new()), commit: None });
        }
        let (git, path) = (self.git?, entry.side.path.as_ref().or(event.side(role)?.path.as_ref()));
        let blob = entry.side.blob.as_ref()?.parse().ok()?;
        let text = git.blob(blob).ok().filter(|text| entry.fits_blob(text))?;
        // A commit that is here and lacks the blob must not be named as its source.
        let lacks_blob = |commit| path.is_none_or(|path| git.entry(commit, path) != Ok(blob));
        let commit = entry.commit.filter(|commit| !git.revision(commit).is_some_and(lacks_blob));
        Some(PinnedText { entry, text, commit: commit.map(str::to_owned) })
    }

    fn claimed(&self, claim: CommitClaim, reference: &Reference) -> Option<ClaimedText> {
        let revision = match &reference.target {
            Target::Revision(revision) => committed::from_head(revision, &claim.commit)?,
            Target::Workspace | Target::Snapshot => claim.commit.clone(),
        };
        Some(match self.git.and_then(|git| Some((git, git.revision(&revision)?))) {
            Some((git, commit)) => ClaimedText {
                commit: commit.to_string(),
                shared: claim.shared,
                text: Some(git.committed_text(commit, reference.path.as_ref(), None).text),
            },
            None if self.git.is_some_and(|git| git.revision(&claim.commit).is_some()) => {
                return None;
            }
            None => ClaimedText { commit: claim.commit, shared: claim.shared, text: None },
        })
    }
}

fn in_other_traces(view: &TraceView, steps: &[&Event]) -> HashMap<Key, Vec<Arc<Binding>>> {
    let store = &view.context.store;
    let keys = steps.iter().filter(|event| event.is_worded()).map(|event| event.key);
    let mut loaded: HashMap<Key, Option<Arc<Manifest>>> = HashMap::new();
    let mut binding_in = |name: Key, key: Key| {
        let manifest = loaded.entry(name).or_insert_with(|| {
            let other = store.manifest(name).ok()?.manifest;
            let is_own = other.subject == Some(view.context.subject(&view.path));
            (!is_own && view.context.shares_sources_with(&other)).then_some(other)
        });
        manifest.as_ref()?.binding(key).cloned()
    };
    let holders = keys.clone().zip(store.holders(keys, OTHER_TRACE_LIMIT));
    holders
        .map(|(key, names)| {
            (key, names.into_iter().filter_map(|name| binding_in(name, key)).collect())
        })
        .collect()
}
