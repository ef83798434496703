//! One state of a trace, with what lies beside it and what the store has on it.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;

use super::Ground;
use crate::bind::{Awaited, Binding, Hand, Side};
use crate::digest::Key;
use crate::error::{Error, ErrorKind, Result};
use crate::git::Git;
use crate::path::RelPath;
use crate::pin::Pinned;
use crate::platform::Stamp;
use crate::store::Manifest;
use crate::text::Text;
use crate::trace::companions::{self, Claim, Companions};
use crate::trace::{Event, TraceFile, layout};

/// How many bad lines of one trace are dated.
const BAD_LINE_LIMIT: usize = 1_000;

/// Any view that a [`super::Workspace`] gives out has a binding for each step that shows code.
#[derive(Clone)]
pub(crate) struct View {
    pub(crate) ground: Arc<Ground>,
    pub(crate) path: RelPath,
    pub(crate) stamp: Stamp,
    pub(crate) file: Arc<TraceFile>,
    pub(crate) companions: Arc<Companions>,
    pub(crate) manifest: Arc<Manifest>,
    manifest_name: Key,
    beside: [Option<Stamp>; 3],
    is_racy: bool,
    /// Whether the manifest has everything that the trace and its metadata say.
    is_recorded: bool,
    awaited: HashSet<Awaited>,
}

/// A trace's file as it was read.
#[derive(Clone)]
pub(super) struct Copy {
    pub(super) stamp: Stamp,
    pub(super) file: Arc<TraceFile>,
    is_racy: bool,
}

impl Copy {
    /// `None` if the trace is absent. Only what was appended to `earlier` is parsed.
    pub(super) fn read(
        ground: &Ground,
        path: &RelPath,
        earlier: Option<&Arc<TraceFile>>,
    ) -> Result<Option<Self>> {
        let refuse = |kind, cause: &dyn std::fmt::Display| {
            Error::new(kind, format!("cannot read {path}: {cause}"))
        };
        let was_racy =
            Stamp::at(&path.unchecked(&ground.root)).is_some_and(|stamp| stamp.is_racy());
        let read = companions::read_beside(&ground.root, path).map_err(|cause| {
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
                TraceFile::parse(contents.bytes, &ground.root, earlier.map(Arc::as_ref))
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

impl View {
    /// Takes the companions and the manifest from `earlier` where those have not changed.
    pub(super) fn new(
        ground: &Arc<Ground>,
        path: &RelPath,
        copy: Copy,
        earlier: Option<&Self>,
    ) -> Result<Self> {
        let earlier = earlier.filter(|earlier| Arc::ptr_eq(&earlier.ground, ground));
        let beside = companions::stamps(&ground.root, path);
        let is_racy = copy.is_racy || beside.iter().flatten().any(Stamp::is_racy);
        let kept = earlier.filter(|earlier| {
            !earlier.is_racy && earlier.beside == beside && earlier.stamp == copy.stamp
        });
        let companions = kept.map_or_else(
            || Arc::new(Companions::read(&ground.root, path, &copy.file)),
            |kept| kept.companions.clone(),
        );
        let manifest_name = ground.subject(path).name();
        let manifest =
            ground.store.manifest(manifest_name, earlier.map(|earlier| &earlier.manifest))?;
        let Copy { stamp, file, .. } = copy;
        let view = Self {
            ground: ground.clone(),
            path: path.clone(),
            stamp,
            file,
            companions,
            manifest: manifest.clone(),
            manifest_name,
            beside,
            is_racy,
            is_recorded: false,
            awaited: HashSet::new(),
        };
        Ok(view.with(manifest))
    }

    /// The same state of the trace, with another state of its manifest.
    pub(super) fn with(&self, manifest: Arc<Manifest>) -> Self {
        let mut view = Self { manifest, awaited: HashSet::new(), ..self.clone() };
        let is_known = view.file.version() == view.manifest.version
            && view.manifest.gone.is_none()
            && view.unseen_claim().is_none();
        let bindings = || self.file.code_steps().map(|event| view.manifest.binding(event.key));
        view.is_recorded = view.file.is_blank()
            || (!view.has_new_bad_lines()
                && (is_known || view.file.events.is_empty())
                && bindings().all(|binding| binding.is_some()));
        if view.manifest.has_awaited {
            let sides = bindings().flatten().flat_map(|binding| binding.sides());
            view.awaited = sides.filter_map(|side| side.awaits.clone()).collect();
        }
        view
    }

    /// Whether nothing that it was made from has changed.
    pub(super) fn is_current(&self, ground: &Arc<Ground>) -> bool {
        !self.is_racy
            && Arc::ptr_eq(&self.ground, ground)
            && Stamp::at(&self.path.unchecked(&ground.root)) == Some(self.stamp)
            && companions::stamps(&ground.root, &self.path) == self.beside
            && ground.store.is_current(self.manifest_name, &self.manifest)
    }

    /// Whether there is nothing to bind, or to bind again.
    pub(super) fn is_bound(&self) -> bool {
        let has_arrived =
            |git: Git<'_>| self.awaited.iter().any(|awaited| awaited.has_arrived(&git));
        self.is_recorded && (self.awaited.is_empty() || !self.ground.git().is_some_and(has_arrived))
    }

    pub(crate) fn name(&self) -> String {
        layout::name(&self.path)
    }

    pub(crate) fn binding(&self, event: &Event) -> Option<&Arc<Binding>> {
        self.manifest.binding(event.key)
    }

    /// What the pin file says of one file of a step.
    pub(crate) fn pinned(&self, event: &Event, hand: Hand) -> Option<Pinned<'_>> {
        self.companions.pin.as_ref()?.find(event, hand)
    }

    /// A source as the last step before the position `before` saw it.
    pub(crate) fn snapshot(&self, path: &RelPath, before: usize) -> Option<(&Side, Arc<Text>)> {
        let mut sides = self
            .file
            .code_steps()
            .rev()
            .filter(|event| event.index < before)
            .filter_map(|event| Some(&self.binding(event)?.shown));
        let side = sides.find(|side| side.path.as_ref() == Some(path) && side.text().is_ok())?;
        Some((side, self.ground.store.text(side.text().ok()?).ok()?))
    }

    /// The trace's `commitSha`, if the steps that are unbound now have arrived with it.
    pub(crate) fn unseen_claim(&self) -> Option<&Claim> {
        let claim = self.companions.commit.as_ref().filter(|_| !self.file.events.is_empty());
        claim.filter(|claim| !self.manifest.commits_seen.contains(&claim.commit))
    }

    /// The numbers of the lines that cannot be read, in order.
    pub(crate) fn bad_lines(&self) -> impl Iterator<Item = usize> {
        let lines = self.file.problems.chunk_by(|a, b| a.line == b.line);
        lines.map(|problems| problems[0].line).take(BAD_LINE_LIMIT)
    }

    pub(crate) fn has_new_bad_lines(&self) -> bool {
        !self.bad_lines().eq(self.manifest.bad_lines.keys().copied())
    }

    /// The steps that were bound for want of something that the repository has now.
    pub(crate) fn retriable(&self, git: &Git<'_>) -> impl Iterator<Item = &Arc<Event>> + use<'_> {
        let arrived: HashSet<_> =
            self.awaited.iter().filter(|awaited| awaited.has_arrived(git)).collect();
        let is_due = move |binding: &Arc<Binding>| {
            binding
                .sides()
                .any(|side| side.awaits.as_ref().is_some_and(|awaited| arrived.contains(awaited)))
        };
        self.file.code_steps().filter(move |event| {
            !self.awaited.is_empty() && self.binding(event).is_some_and(&is_due)
        })
    }

    /// Roughly, the bytes that it keeps in memory.
    pub(super) fn weight(&self) -> usize {
        2 * self.file.bytes.len() + 512 * (2 + self.file.events.len() + self.manifest.history.len())
    }
}
