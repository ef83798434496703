//! One state of a trace, with what lies beside it and what the store has on it.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};
use serde_json::{Map, Value};

use crate::binding::{Binding, BoundSide};
use crate::dating::Timing;
use crate::digest::Key;
use crate::error::{Error, ErrorKind, Result};
use crate::fingerprint_file::{Entry, FingerprintFile};
use crate::identity::{self, Identities, Identity};
use crate::manifest::{Manifest, Note, Record};
use crate::path::RelPath;
use crate::pin_file::{PinFile, Pinned, PinnedStep};
use crate::repairs::{self, Repairs};
use crate::trace::{Event, SideRole, TraceFile, layout};

#[derive(Clone)]
pub struct TraceState {
    pub path: RelPath,
    pub file: Arc<TraceFile>,
    pub companions: Arc<Companions>,
    pub manifest: Arc<Manifest>,
    identities: OnceLock<Arc<Identities>>,
    /// By anchor, the fingerprints of steps that are no longer in the trace.
    departed_fingerprints: OnceLock<Arc<HashMap<Key, Vec<Key>>>>,
}

/// A trace's metadata, pin file and fingerprints, as they were at one moment.
#[derive(Debug, Default, PartialEq)]
pub struct Companions {
    /// `metadata.json`, with the header line's fields over it.
    pub metadata: Map<String, Value>,
    /// The `commitSha` in it.
    pub commit: Option<CommitClaim>,
    pub pin: Option<PinFile>,
    /// Whether there is a pin file, readable or not.
    pub has_pin_file: bool,
    pub fingerprints: Arc<FingerprintFile>,
    pub problems: Vec<FileProblem>,
}

/// A commit that a trace says it was written against.
#[derive(Debug, Clone, PartialEq)]
pub struct CommitClaim {
    pub commit: String,
    /// Whether it is said of several traces at once.
    pub shared: bool,
}

/// A line of a trace, or of a file beside it, that could not be read in full.
#[derive(Debug, Clone, PartialEq)]
pub struct FileProblem {
    pub file: RelPath,
    pub line: usize,
    pub message: String,
}

impl Companions {
    /// The bundle that the metadata names, if that is inside the trace's folder.
    pub fn bundle(&self, trace: &RelPath) -> Option<RelPath> {
        let inside = RelPath::parse(self.metadata.get("snapshotsDir")?.as_str()?)?;
        Some(trace.parent().map_or_else(|| inside.clone(), |folder| folder.join(&inside)))
    }

    pub fn has_unreadable_pin_file(&self) -> bool {
        self.has_pin_file && self.pin.is_none()
    }
}

impl TraceState {
    pub fn new(
        path: RelPath,
        file: Arc<TraceFile>,
        companions: Arc<Companions>,
        manifest: Arc<Manifest>,
    ) -> Self {
        let (identities, departed_fingerprints) = Default::default();
        Self { path, file, companions, manifest, identities, departed_fingerprints }
    }

    pub fn name(&self) -> String {
        layout::name(&self.path)
    }

    /// Each path that it has had, oldest first.
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        let notes = self.manifest.notes();
        let former =
            notes.filter_map(|note| if let Note::Renamed(path) = note { Some(path) } else { None });
        former.chain([&self.path])
    }

    /// The step with this id, position (`@N`) or identity.
    pub fn step(&self, name: &str) -> Result<&Arc<Event>> {
        let Ok(wanted) = name.parse::<Identity>() else {
            return self.file.step(name);
        };
        let position = self.identities().positions.get(&wanted).copied();
        position.map(|position| &self.file.events[position]).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "that step is no longer in the trace")
                .hint("Look at the trace again.")
        })
    }

    pub fn identity(&self, event: &Event) -> Identity {
        self.identities().in_order[event.index - 1]
    }

    pub fn binding(&self, event: &Event) -> Option<&Arc<Binding>> {
        self.manifest.binding(event.key)
    }

    pub fn pin_entry(&self, event: &Event) -> Option<&PinnedStep> {
        self.companions.pin.as_ref()?.steps.get(&event.key)
    }

    /// What the pin file says of one file of a step.
    pub fn pinned(&self, event: &Event, role: SideRole) -> Option<Pinned<'_>> {
        self.companions.pin.as_ref()?.find(event, role)
    }

    /// The fingerprints of the steps that this one may be a rewording of.
    pub(crate) fn fingerprints_at_anchor(&self, event: &Event) -> impl Iterator<Item = &Entry> {
        let file = &self.companions.fingerprints;
        let departed = self.departed_fingerprints.get_or_init(|| {
            let present: HashSet<_> = self.file.events.iter().flat_map(|it| it.keys()).collect();
            let mut departed = HashMap::<_, Vec<_>>::default();
            for entry in file.entries().filter(|entry| !present.contains(&entry.key)) {
                departed.entry(entry.anchor).or_default().push(entry.key);
            }
            Arc::new(departed)
        });
        departed.get(&event.anchor).into_iter().flatten().filter_map(|key| file.get(*key))
    }

    /// A source as the last step before the position `before` saw it.
    pub fn last_seen_before(&self, path: &RelPath, before: usize) -> Option<&BoundSide> {
        let earlier = self.file.code_steps().rev().filter(|event| event.index < before);
        let mut sides = earlier.filter_map(|event| Some(&self.binding(event)?.shown));
        sides.find(|side| side.path.as_ref() == Some(path) && side.text().is_ok())
    }

    /// The trace's `commitSha`, if the steps that are unbound now have arrived with it.
    pub fn unseen_claim(&self) -> Option<&CommitClaim> {
        let claim = self.companions.commit.as_ref().filter(|_| !self.file.events.is_empty());
        claim.filter(|claim| !self.manifest.commits_seen.contains(&claim.commit))
    }

    /// The lines of the trace, and then of the files beside it, that could not be read in full.
    pub fn problems(&self) -> impl Iterator<Item = FileProblem> {
        let lines = self.file.problems.iter().map(|problem| (problem.line, &problem.message));
        let steps = self.file.events.iter();
        let faults = steps.filter_map(|event| Some((event.line, event.fault.as_ref()?)));
        let mut own: Vec<_> = lines.chain(faults).collect();
        own.sort();
        let own = own.into_iter().map(|(line, message)| FileProblem {
            file: self.path.clone(),
            line,
            message: message.clone(),
        });
        own.chain(self.companions.problems.iter().cloned())
    }

    /// Whether the manifest has everything that the trace and its metadata say.
    pub fn is_recorded(&self) -> bool {
        let is_known = self.file.version() == self.manifest.version
            && self.manifest.gone.is_none()
            && self.unseen_claim().is_none();
        self.file.is_blank()
            || (!self.has_new_bad_lines()
                && (is_known || self.file.events.is_empty())
                && self.file.code_steps().all(|event| self.binding(event).is_some()))
    }

    /// The records that say that this state of the trace has been seen. They go after its
    /// bindings, so that a write cut short never says that steps were seen when they were not.
    pub fn seen_records(&self, timing: Timing) -> Vec<Record> {
        let claim = self.unseen_claim().map(|claim| Record::SawCommit(claim.commit.clone()));
        let bad_lines = self.has_new_bad_lines().then(|| {
            Record::BadLines(Repairs::find(&self.file, &self.manifest).dated_bad_lines(timing))
        });
        let is_new =
            |version: &Key| self.manifest.version != Some(*version) || self.manifest.gone.is_some();
        let version = self.file.version().filter(is_new);
        let steps = version.and_then(|_| identity::note(&self.file, &self.manifest));
        let records = [claim, bad_lines, steps.map(Record::from), version.map(Record::Version)];
        records.into_iter().flatten().collect()
    }

    /// By the anchor of each of `steps`, the steps that have left the trace with no successor yet.
    pub fn departed_by_anchor(&self, steps: &[&Event]) -> HashMap<Key, Vec<Arc<Binding>>> {
        let mut departed: HashMap<_, _> =
            steps.iter().map(|event| (event.anchor, Vec::new())).collect();
        let alike =
            self.manifest.unreplaced.iter().filter(|(_, anchor)| departed.contains_key(anchor));
        let mut alike: HashSet<_> = alike.map(|(key, _)| *key).collect();
        if !alike.is_empty() {
            self.file.events.iter().for_each(|staying| _ = alike.remove(&staying.key));
        }
        for binding in self.manifest.bindings_of(alike.into_iter()) {
            departed.entry(binding.anchor).or_default().push(binding.clone());
        }
        departed
    }

    fn identities(&self) -> &Identities {
        self.identities.get_or_init(|| Arc::new(Identities::of(&self.file, &self.manifest)))
    }

    fn has_new_bad_lines(&self) -> bool {
        repairs::have_bad_lines_changed(&self.file, &self.manifest)
    }
}
