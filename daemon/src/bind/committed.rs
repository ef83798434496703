//! Which of a trace's new steps came out of git, and their texts there.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::Duration;

use super::{Awaited, Basis, Decision, Timing};
use crate::digest::Key;
use crate::git::history::{self, Mark, Origin};
use crate::git::{Git, ObjectId, Traffic};
use crate::text::{Fetched, Flaw};
use crate::trace::{Reference, TRACE_LIMIT, Target, TraceFile};
use crate::workspace::View;

/// A checkout moves HEAD just after it has written the index. This is how long that is waited for.
const HEAD_PATIENCE: Duration = Duration::from_millis(300);
const HEAD_POLL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Committed {
    origins: HashMap<Key, Origin>,
    staged: HashSet<Key>,
    stashed: HashSet<Key>,
}

impl Committed {
    pub(super) fn find(
        git: &Git<'_>,
        view: &View,
        wanted: &[Key],
        timing: &Timing,
        traffic: Traffic,
    ) -> Self {
        let read = |bytes: Vec<u8>| -> Vec<Mark> {
            let file = TraceFile::parse(bytes, &view.ground.root, None).unwrap_or_default();
            file.events.iter().map(|event| Mark { key: event.key, anchor: event.anchor }).collect()
        };
        let keys = |blob: Option<ObjectId>| {
            blob.and_then(|blob| git.bytes(blob, TRACE_LIMIT).ok())
                .map(read)
                .into_iter()
                .flatten()
                .map(|mark| mark.key)
        };
        let mut found = Self::default();
        if timing.absent_until.is_some() {
            found.stashed.extend(
                git.stashes().into_iter().flat_map(|stash| keys(git.entry(stash, &view.path).ok())),
            );
            if git.site.stash_time() >= timing.absent_until {
                found.stashed.extend(wanted);
            }
        }
        let by_its_author =
            timing.single && !traffic.locked && traffic.index < Some(timing.written);
        if !by_its_author {
            found.staged.extend(keys(git.staged(&view.path)));
        } else if git.last_moved("HEAD") > Some(timing.written) {
            // If HEAD has the steps, that is because they have been committed since they were seen.
            return found;
        }
        let mut tips = git.tips();
        let is_fresh = timing.absent_until.is_some()
            && traffic.index.is_none_or(|index| {
                traffic.locked || crate::platform::is_recent(index, HEAD_PATIENCE)
            });
        let in_head: HashSet<_> = keys(
            tips.first()
                .and_then(|head| git.entry(*head, &view.path).ok())
                .filter(|_| !found.staged.is_empty()),
        )
        .collect();
        if is_fresh && wanted.iter().any(|key| found.staged.contains(key) && !in_head.contains(key))
        {
            let mut polls = (0..HEAD_PATIENCE.as_millis() / HEAD_POLL.as_millis()).map(|_| {
                thread::sleep(HEAD_POLL);
                git.tips()
            });
            tips = polls.find(|now| *now != tips).unwrap_or(tips);
        }
        for tip in tips.into_iter().rev() {
            found.origins.extend(history::origins(git, tip, &view.path, wanted, &read));
        }
        found
    }

    /// Whether the step may have come from a stash. Its file's times are then those of a `git stash pop`.
    pub(super) fn is_stashed(&self, key: Key) -> bool {
        self.stashed.contains(&key)
    }

    /// For a step that came from git, its text there and in the commits that reworded it.
    pub(super) fn evidence(
        &self,
        git: &Git<'_>,
        key: Key,
        reference: &Reference,
        present: &Decision,
    ) -> Option<(Decision, Vec<Fetched>)> {
        let origin = self.origins.get(&key);
        if origin.is_none() && !self.staged.contains(&key) {
            return None;
        }
        if let Target::Revision(revision) = &reference.target {
            git.last_moved(revision)?;
            // When the step was written, HEAD was at the latest the parent of the commit that added it.
            let then = origin
                .and_then(|origin| from_head(revision, &format!("{}^", origin.commit)))
                .and_then(|then| git.revision(&then));
            let moved = Decision { basis: Basis::MovedRef, ..present.clone() }
                .no_surer_than(Basis::MovedRef.confidence());
            return Some((
                then.map_or(moved, |then| {
                    Decision::new(file(git, then, reference), Basis::MovedRef).at(then)
                }),
                Vec::new(),
            ));
        }
        let Some(Origin { commit, reworded, cut }) = origin else {
            let blob = reference
                .path
                .as_ref()
                .ok_or(Flaw::Outside)
                .and_then(|path| git.staged(path).ok_or(Flaw::NotInGit));
            return Some((
                Decision::new(blob.and_then(|blob| git.blob(blob)), Basis::Staged),
                Vec::new(),
            ));
        };
        let absent_blob = reference.path.as_ref().and_then(|path| git.entry(*commit, path).ok());
        let awaits = cut
            .iter()
            .chain(&absent_blob)
            .find(|id| !git.has(**id))
            .map(|id| Awaited::Object(id.to_string()));
        let introduced = Decision::new(
            file(git, *commit, reference),
            if cut.is_some() { Basis::Shallow } else { Basis::History },
        );
        Some((
            Decision { awaits, ..introduced.at(commit) },
            reworded.iter().map(|commit| file(git, *commit, reference)).collect(),
        ))
    }
}

/// The reference's file in a commit.
pub(super) fn file(git: &Git<'_>, commit: ObjectId, reference: &Reference) -> Fetched {
    git.file(commit, reference.path.as_ref().ok_or(Flaw::Outside)?)
}

/// A revision that counts from HEAD, counted from `base` instead.
pub(super) fn from_head(revision: &str, base: &str) -> Option<String> {
    let steps = revision.strip_prefix("HEAD").or(revision.strip_prefix('@'))?;
    (steps.is_empty() || steps.starts_with(['~', '^'])).then(|| format!("{base}{steps}"))
}
