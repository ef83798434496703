//! Which of a trace's new steps git has, and their texts there.

use std::collections::{HashMap, HashSet};
use std::thread;
use std::time::Duration;

use debrief_model::binding::FromGit;
use debrief_model::dating::Timing;
use debrief_model::digest::Key;
use debrief_model::text::{NoText, Range};
use debrief_model::trace::{Reference, Target};
use debrief_system::platform;

use super::StoredTrace;
use crate::git::history::{self, Origin};
use crate::git::{Git, IndexState};
use crate::view::TraceView;

/// A checkout moves HEAD just after it has written the index. This is how long that is waited for.
const HEAD_TIMEOUT: Duration = Duration::from_millis(300);
const HEAD_POLL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub(super) struct Committed {
    /// In the history of what is checked out.
    origins: HashMap<Key, Origin>,
    /// In the history of each other commit that holds the trace.
    other_origins: Vec<HashMap<Key, Origin>>,
    staged: HashSet<Key>,
    /// The steps that git got with the trace as it is now, and in no earlier state.
    added_as_is: HashSet<Key>,
}

impl Committed {
    pub(super) fn find(
        git: &Git<'_>,
        view: &TraceView,
        wanted: &[Key],
        timing: &Timing,
        index_state: IndexState,
        stored: &StoredTrace,
    ) -> Self {
        let read = |bytes| view.step_keys(bytes);
        let keys = |blob| view.keys_in(git, blob);
        let origins = |tip| history::origins(git, tip, &view.path, wanted, &read);
        let mut found = Self::default();
        let by_its_author = timing.is_single_write()
            && !timing.is_by_tool()
            && !index_state.locked
            && index_state.index < Some(timing.written());
        if !by_its_author {
            let staged = git.staged(&view.path);
            found.staged = keys(staged);
            if stored.is_whole_trace(staged) {
                found.added_as_is.clone_from(&found.staged);
            }
        } else if git.last_moved("HEAD") > Some(timing.written()) {
            // If HEAD has the steps, that is because they have been committed since they were seen.
            return found;
        }
        let mut tips = git.tips();
        let is_fresh = |index| index_state.locked || platform::is_recent(index, HEAD_TIMEOUT);
        if timing.is_by_tool() && index_state.index.is_none_or(is_fresh) {
            let in_head = keys(tips.first().and_then(|head| git.entry(*head, &view.path).ok()));
            if wanted.iter().any(|key| found.staged.contains(key) && !in_head.contains(key)) {
                let mut polls = (0..HEAD_TIMEOUT.as_millis() / HEAD_POLL.as_millis()).map(|_| {
                    thread::sleep(HEAD_POLL);
                    git.tips()
                });
                tips = polls.find(|now| *now != tips).unwrap_or(tips);
            }
        }
        for tip in tips.into_iter().rev() {
            found.origins.extend(origins(tip));
        }
        if let Some(blob) = stored.blob()
            && wanted.iter().any(|key| !found.origins.contains_key(key))
        {
            let holders = git.commits_holding(blob, &view.path);
            found.other_origins = holders.into_iter().map(origins).collect();
        }
        for key in wanted {
            let is_as_is = |origin: &Origin| {
                origin.reworded.is_empty()
                    && stored.is_whole_trace(git.entry(origin.commit, &view.path).ok())
            };
            match found.origins_of(*key).map(is_as_is).min() {
                Some(true) => found.added_as_is.insert(*key),
                Some(false) => found.added_as_is.remove(key),
                None => continue,
            };
        }
        found
    }

    pub(super) fn was_added_as_is(&self, key: Key) -> bool {
        self.added_as_is.contains(&key)
    }

    /// Where git has a step, if it does.
    pub(super) fn evidence(
        &self,
        git: &Git<'_>,
        key: Key,
        reference: &Reference,
        range: Option<Range>,
    ) -> Option<FromGit> {
        let (origin, path) = (self.origins_of(key).next(), reference.path.as_ref());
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
        let history = |origin: &Origin| origin.history(git, path, range);
        Some(match origin {
            Some(origin) if self.origins.contains_key(&key) => FromGit::Committed(history(origin)),
            Some(origin) => FromGit::OtherCommits {
                oldest: history(origin),
                later: self.origins_of(key).skip(1).map(history).collect(),
            },
            None => FromGit::Staged(path.ok_or(NoText::Outside).and_then(|it| git.staged_text(it))),
        })
    }

    fn origins_of(&self, key: Key) -> impl Iterator<Item = &Origin> {
        let own = self.origins.get(&key);
        let others = self.other_origins.iter().filter(move |_| own.is_none());
        own.into_iter().chain(others.filter_map(move |origins| origins.get(&key)))
    }
}

/// A revision that counts from HEAD, counted from `base` instead.
pub(super) fn from_head(revision: &str, base: &str) -> Option<String> {
    let steps = revision.strip_prefix("HEAD").or(revision.strip_prefix('@'))?;
    (steps.is_empty() || steps.starts_with(['~', '^'])).then(|| format!("{base}{steps}"))
}
