//! A trace's state, and how to tell that the files which it was read from are as they were.

use std::collections::HashSet;
use std::io;
use std::ops::Deref;
use std::sync::Arc;

use debrief_model::binding::{Awaited, Binding};
use debrief_model::digest::Key;
use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::manifest::{Change, Manifest};
use debrief_model::path::RelPath;
use debrief_model::state::TraceState;
use debrief_model::trace::{Event, StepKeys, TRACE_LIMIT, TraceFile};
use debrief_system::platform::Stamp;

use crate::context::WorkspaceContext;
use crate::git::{Git, ObjectId};
use crate::store::StoredManifest;
use crate::trace_files::{self, companions};

/// It never changes. Any that a workspace gives out has a binding for each step that shows code.
#[derive(Clone)]
pub struct TraceView {
    pub context: Arc<WorkspaceContext>,
    pub stamp: Stamp,
    state: TraceState,
    stored: StoredManifest,
    manifest_name: Key,
    beside: [Option<Stamp>; 4],
    is_racy: bool,
    are_fingerprints_racy: bool,
    is_recorded: bool,
    awaited: HashSet<Awaited>,
}

impl Deref for TraceView {
    type Target = TraceState;

    fn deref(&self) -> &TraceState {
        &self.state
    }
}

/// A trace's file as it was read.
#[derive(Clone)]
pub struct TraceRead {
    pub stamp: Stamp,
    pub file: Arc<TraceFile>,
    is_racy: bool,
}

impl TraceRead {
    /// `None` if the trace is absent. Only what was appended to `earlier` is parsed.
    pub fn read(
        context: &WorkspaceContext,
        path: &RelPath,
        earlier: Option<&Arc<TraceFile>>,
    ) -> Result<Option<Self>> {
        let refuse = |kind, cause: &dyn std::fmt::Display| {
            Error::new(kind, format!("cannot read {path}: {cause}"))
        };
        let was_racy =
            Stamp::at(&path.unchecked(&context.root)).is_some_and(|stamp| stamp.is_racy());
        let read = trace_files::read_beside(&context.root, path).map_err(|cause| {
            refuse(
                if cause.kind() == io::ErrorKind::FileTooLarge {
                    ErrorKind::TooLarge
                } else {
                    ErrorKind::Io
                },
                &cause,
            )
        });
        let Some(contents) = read? else {
            return Ok(None);
        };
        let file = match earlier {
            Some(earlier) if earlier.bytes == contents.bytes => earlier.clone(),
            _ => Arc::new(
                TraceFile::parse(contents.bytes, context.path_root(), earlier.map(Arc::as_ref))
                    .map_err(|error| refuse(error.kind, &error))?,
            ),
        };
        // Of a file that was written during the read, only the earlier time is known to be too early.
        Ok(Some(Self {
            stamp: contents.before,
            file,
            is_racy: was_racy || contents.before.is_racy(),
        }))
    }
}

impl TraceView {
    /// Takes the companions and the manifest from `earlier` where those have not changed.
    pub fn new(
        context: &Arc<WorkspaceContext>,
        path: &RelPath,
        read: TraceRead,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.context, context));
        let beside = companions::stamps(&context.root, path);
        let is_racy = read.is_racy || beside.iter().flatten().any(Stamp::is_racy);
        let are_fingerprints_racy = beside[3].is_some_and(|stamp| stamp.is_racy());
        let kept = earlier.filter(|earlier| {
            !earlier.is_racy && earlier.beside == beside && earlier.stamp == read.stamp
        });
        let companions = kept.map_or_else(
            || {
                let same = earlier.filter(|earlier| earlier.has_fingerprints_of(beside[3]));
                let fingerprints = same.map(|earlier| earlier.companions.fingerprints.clone());
                Arc::new(companions::read(&context.root, path, &read.file, fingerprints))
            },
            |kept| kept.companions.clone(),
        );
        let manifest_name = context.subject(path).name();
        let stored = match earlier.map(|earlier| &earlier.stored) {
            Some(known) if context.store.is_current(manifest_name, known) => known.clone(),
            _ => context.store.manifest(manifest_name)?,
        };
        let manifest = stored.manifest.clone();
        let view = Self {
            context: context.clone(),
            stamp: read.stamp,
            state: TraceState::new(path.clone(), read.file, companions, manifest),
            stored,
            manifest_name,
            beside,
            is_racy,
            are_fingerprints_racy,
            is_recorded: false,
            awaited: HashSet::new(),
        };
        Ok(view.assessed())
    }

    /// Records a change to its manifest, and gives the same state of the trace with that.
    pub fn commit(&self, change: Change) -> Result<Self> {
        let subject = self.context.subject(&self.path);
        let stored = self.context.store.commit(&subject, &self.stored, change)?;
        Ok(self.with(self.file.clone(), stored))
    }

    /// The view as it would be if the trace held `file`.
    pub fn with_file(&self, file: TraceFile) -> Self {
        self.with(Arc::new(file), self.stored.clone())
    }

    /// The view as it was when its manifest was `manifest`. It is only to be read.
    pub fn with_manifest(&self, manifest: Arc<Manifest>) -> Self {
        let (path, companions) = (self.path.clone(), self.companions.clone());
        let state = TraceState::new(path, self.file.clone(), companions, manifest);
        Self { state, ..self.clone() }.assessed()
    }

    /// Whether nothing that it was made from has changed.
    pub fn is_current(&self, context: &Arc<WorkspaceContext>) -> bool {
        !self.is_racy
            && Arc::ptr_eq(&self.context, context)
            && Stamp::at(&self.path.unchecked(&context.root)) == Some(self.stamp)
            && companions::stamps(&context.root, &self.path) == self.beside
            && context.store.is_current(self.manifest_name, &self.stored)
    }

    /// Whether there is nothing to bind, or to bind again.
    pub fn is_bound(&self) -> bool {
        let has_arrived = |git: Git<'_>| self.awaited.iter().any(|it| git.has_received(it));
        self.is_recorded
            && (self.awaited.is_empty() || !self.context.git().is_some_and(has_arrived))
    }

    /// The steps that were bound for want of something that the repository has now.
    pub(crate) fn retriable(&self, git: &Git<'_>) -> impl Iterator<Item = &Arc<Event>> + use<'_> {
        let arrived: HashSet<_> = self.awaited.iter().filter(|it| git.has_received(it)).collect();
        let is_due = move |binding: &Arc<Binding>| {
            binding.sides().any(|side| side.awaits.as_ref().is_some_and(|it| arrived.contains(it)))
        };
        self.file.code_steps().filter(move |event| {
            !self.awaited.is_empty() && self.binding(event).is_some_and(&is_due)
        })
    }

    /// The steps that another version of its file has.
    pub fn step_keys(&self, bytes: Vec<u8>) -> Vec<StepKeys> {
        let file = TraceFile::parse(bytes, self.context.path_root(), None).unwrap_or_default();
        file.events.iter().map(|event| StepKeys { key: event.key, anchor: event.anchor }).collect()
    }

    /// The keys of the steps in a blob of it. One that is absent or cannot be read has none.
    pub(crate) fn keys_in(&self, git: &Git<'_>, blob: Option<ObjectId>) -> HashSet<Key> {
        let bytes = blob.and_then(|blob| git.bytes(blob, TRACE_LIMIT).ok());
        bytes.into_iter().flat_map(|bytes| self.step_keys(bytes)).map(|step| step.key).collect()
    }

    /// The state of the fingerprint file before it was read.
    pub(crate) fn fingerprints_stamp(&self) -> Option<Stamp> {
        self.beside[3]
    }

    fn has_fingerprints_of(&self, now: Option<Stamp>) -> bool {
        !self.are_fingerprints_racy && self.fingerprints_stamp() == now
    }

    /// Roughly, the bytes that it keeps in memory.
    pub fn weight(&self) -> usize {
        let beside: u64 = self.beside[1..].iter().flatten().map(|stamp| stamp.size).sum();
        2 * (self.file.bytes.len() + beside as usize)
            + 512 * (2 + self.file.events.len() + self.manifest.history.len())
    }

    fn with(&self, file: Arc<TraceFile>, stored: StoredManifest) -> Self {
        let (path, companions) = (self.path.clone(), self.companions.clone());
        let state = TraceState::new(path, file, companions, stored.manifest.clone());
        Self { state, stored, ..self.clone() }.assessed()
    }

    /// Works out once what every query asks.
    fn assessed(mut self) -> Self {
        self.is_recorded = self.state.is_recorded();
        let steps = self.file.code_steps().take_while(|_| self.manifest.has_awaited);
        let sides = steps.filter_map(|event| self.binding(event)).flat_map(|it| it.sides());
        self.awaited = sides.filter_map(|side| side.awaits.clone()).collect();
        self
    }
}
