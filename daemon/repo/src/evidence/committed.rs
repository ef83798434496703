//! Which of a trace's new steps came out of git, and their texts there.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::Duration;

use debrief_model::binding::FromGit;
use debrief_model::dating::Timing;
use debrief_model::digest::Key;
use debrief_model::text::{NoText, Range};
use debrief_model::trace::{Reference, StepKeys, TRACE_LIMIT, Target, TraceFile};
use debrief_system::platform;

use crate::git::history::{self, Origin};
use crate::git::{Git, IndexState, ObjectId};
use crate::view::TraceView;

/// A checkout moves HEAD just after it has written the index. This is how long that is waited for.
const HEAD_TIMEOUT: Duration = Duration::from_millis(300);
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
        view: &TraceView,
        wanted: &[Key],
        timing: &Timing,
        index_state: IndexState,
    ) -> Self {
        let read = |bytes: Vec<u8>| -> Vec<StepKeys> {
            let file = TraceFile::parse(bytes, view.context.path_root(), None).unwrap_or_default();
            file.events
                .iter()
                .map(|event| StepKeys { key: event.key, anchor: event.anchor })
                .collect()
        };
        let keys = |blob: Option<ObjectId>| {
            blob.and_then(|blob| git.bytes(blob, TRACE_LIMIT).ok())
                .map(read)
                .into_iter()
                .flatten()
                .map(|step| step.key)
        };
        let mut found = Self::default();
        if timing.absent_until().is_some() {
            found.stashed.extend(
                git.stashes().into_iter().flat_map(|stash| keys(git.entry(stash, &view.path).ok())),
            );
            if git.location.stash_time() >= timing.absent_until() {
                found.stashed.extend(wanted);
            }
        }
        let by_its_author = timing.is_single_write()
            && !index_state.locked
            && index_state.index < Some(timing.written());
        if !by_its_author {
            found.staged.extend(keys(git.staged(&view.path)));
        } else if git.last_moved("HEAD") > Some(timing.written()) {
            // If HEAD has the steps, that is because they have been committed since they were seen.
            return found;
        }
        let mut tips = git.tips();
        let is_fresh = timing.absent_until().is_some()
            && index_state
                .index
                .is_none_or(|index| index_state.locked || platform::is_recent(index, HEAD_TIMEOUT));
        let in_head: HashSet<_> = keys(
            tips.first()
                .and_then(|head| git.entry(*head, &view.path).ok())
                .filter(|_| !found.staged.is_empty()),
        )
        .collect();
        if is_fresh && wanted.iter().any(|key| found.staged.contains(key) && !in_head.contains(key))
        {
            let mut polls = (0..HEAD_TIMEOUT.as_millis() / HEAD_POLL.as_millis()).map(|_| {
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

    /// Where git has a step, if it came from there.
    pub(super) fn evidence(
        &self,
        git: &Git<'_>,
        key: Key,
        reference: &Reference,
        range: Option<Range>,
    ) -> Option<FromGit> {
        let (origin, path) = (self.origins.get(&key), reference.path.as_ref());
        if origin.is_none() && !self.staged.contains(&key) {
            return None;
        }
        if let Target::Revision(revision) = &reference.target {
            git.last_moved(revision)?;
            // When the step was written, HEAD was at the latest the parent of the commit that added it.
            let then = origin.and_then(|it| from_head(revision, &format!("{}^", it.commit)));
            let then = then.and_then(|then| git.revision(&then));
            return Some(FromGit::Ref(then.map(|then| git.committed_text(then, path, range))));
        }
        Some(match origin {
            Some(origin) => FromGit::Committed(origin.history(git, path, range)),
            None => {
                let staged = |path| git.staged(path).ok_or(NoText::NotInGit);
                let blob = path.ok_or(NoText::Outside).and_then(staged);
                FromGit::Staged(blob.and_then(|blob| git.blob(blob)))
            }
        })
    }
}

/// A revision that counts from HEAD, counted from `base` instead.
pub(super) fn from_head(revision: &str, base: &str) -> Option<String> {
    let steps = revision.strip_prefix("HEAD").or(revision.strip_prefix('@'))?;
    (steps.is_empty() || steps.starts_with(['~', '^'])).then(|| format!("{base}{steps}"))
}
