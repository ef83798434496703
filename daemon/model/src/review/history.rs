//! Which commits were made in a worktree, and what is left of a history without them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::DETACHED;
use crate::checkpoint::HeadMove;
use crate::digest::is_object_id;

/// A worktree's reflog, with the branch that it was on after each entry.
pub struct Reflog {
    entries: Vec<(HeadMove, String)>,
}

impl Reflog {
    /// `branch` is the one that it is on now.
    pub fn new(moves: Vec<HeadMove>, branch: &str) -> Self {
        let first = moves.iter().find_map(|it| switch(it).or_else(|| rename(it))).map(|it| it.0);
        let mut current = first.unwrap_or(branch).to_owned();
        let (mut entries, mut rebase_start) = (Vec::<(HeadMove, String)>::new(), None);
        for entry in moves {
            if let Some((_, to)) = switch(&entry) {
                current = if is_object_id(to) && entry.to.starts_with(to) { DETACHED } else { to }.to_owned();
            } else if let Some((old, new)) = rename(&entry) {
                let earlier = entries.iter_mut().map(|(_, on)| on).chain([&mut current]);
                earlier.filter(|on| *on == old).for_each(|on| new.clone_into(on));
            } else if action(&entry).ends_with("(start)") {
                rebase_start = Some(entries.len());
            } else if let Some((_, name)) = entry.message.split_once("): returning to refs/heads/") {
                // `git rebase UPSTREAM BRANCH` switches without saying so.
                name.clone_into(&mut current);
                let start = rebase_start.take().unwrap_or(entries.len());
                entries[start..].iter_mut().for_each(|(_, on)| name.clone_into(on));
            }
            entries.push((entry, current.clone()));
        }
        Self { entries }
    }

    /// The commits that were made here, each with its branch. An entry of an unknown kind counts.
    pub fn made(&self) -> impl Iterator<Item = (&str, &str)> {
        let made = self.entries.iter().filter(|(entry, _)| {
            let action = action(entry);
            let is_move = matches!(action, "" | "checkout" | "reset" | "clone" | "branch" | "Branch" | "initial pull" | "export from jj")
                || ["(start)", "(finish)", "(abort)", "(reset)"].iter().any(|it| action.ends_with(it))
                || (!action.starts_with("commit") && entry.message.to_lowercase().contains(": fast-forward"));
            !is_move
        });
        made.map(|(entry, on)| (&*entry.to, &**on))
    }

    pub fn has(&self, commit: &str) -> bool {
        self.entries.iter().any(|(it, _)| it.to == commit || it.from.as_deref() == Some(commit))
    }

    /// The branch that was left for a new one, if no file had to change for that.
    pub fn left_for(&self, branch: &str, (seconds, commit): &(i64, String)) -> Option<&str> {
        let position = self.entries.iter().position(|(entry, on)| {
            on == branch && entry.seconds >= *seconds && entry.to == *commit && switch(entry).is_some()
        })?;
        let entry = &self.entries[position].0;
        let left = switch(entry).filter(|_| entry.from.as_ref() == Some(commit))?.0;
        Some(if left == commit { DETACHED } else { left })
    }

    /// When and where HEAD last left a branch, or went from one commit to another.
    pub fn last_switch(&self) -> Option<(i64, String)> {
        let last = self.entries.iter().rev().find(|(entry, _)| switch(entry).is_some());
        last.map(|(entry, _)| (entry.seconds, entry.to.clone()))
    }

    /// The name that a branch had before it was last renamed, by its own reflog.
    pub fn former_name(log: &[HeadMove]) -> Option<&str> {
        log.iter().rev().find_map(rename).map(|(old, _)| old)
    }

    /// When and where a branch was made and what from, by its own reflog.
    pub fn creation(log: &[HeadMove]) -> Option<((i64, String), &str)> {
        let first = log.first()?;
        Some(((first.seconds, first.to.clone()), first.message.strip_prefix("branch: Created from ")?))
    }
}

fn action(entry: &HeadMove) -> &str {
    entry.message.split(": ").next().unwrap_or_default().trim()
}

fn switch(entry: &HeadMove) -> Option<(&str, &str)> {
    entry.message.strip_prefix("checkout: moving from ")?.split_once(" to ")
}

fn rename(entry: &HeadMove) -> Option<(&str, &str)> {
    entry.message.strip_prefix("Branch: renamed refs/heads/")?.split_once(" to refs/heads/")
}

/// The commits that one reaches and some older ones do not, each with its parents.
pub struct CommitGraph {
    parents: HashMap<String, Vec<String>>,
    /// No commit comes before one that descends from it.
    order: Vec<String>,
}

impl CommitGraph {
    pub fn new(tip: &str, commits: impl IntoIterator<Item = (String, Vec<String>)>) -> Self {
        let parents: HashMap<_, Vec<String>> = commits.into_iter().collect();
        let mut children = HashMap::<&str, usize>::new();
        parents.values().flatten().for_each(|parent| *children.entry(parent).or_default() += 1);
        let (mut ready, mut order) = (vec![tip], Vec::new());
        while let Some(commit) = ready.pop() {
            order.push(commit.to_owned());
            for parent in parents.get(commit).into_iter().flatten() {
                let waiting = children.entry(parent).and_modify(|count| *count -= 1).or_default();
                ready.extend((*waiting == 0).then_some(&**parent));
            }
        }
        // The commits at its edge are older than any in it that they could be chosen over.
        order.sort_by_key(|commit| !parents.contains_key(commit));
        Self { parents, order }
    }

    /// What the tip is without `own`: the newest commit that is upstream's, and the changes to
    /// undo in it, each from a commit back to an older one. `None` is the time before any commit.
    pub fn without(&self, own: &BTreeSet<String>) -> (Option<&str>, Vec<(&str, Option<&str>)>) {
        let is_own = |commit: &str| own.contains(commit) && self.parents.contains_key(commit);
        let newest = self.below(&self.order[0], &is_own);
        let mut undo = Vec::new();
        let mut waiting = self.reached(newest, &|_| true);
        for commit in self.order.iter().filter(|commit| is_own(commit)) {
            if waiting.contains(&**commit) {
                let older = self.below(commit, &is_own);
                let (undone, kept) = (self.reached(Some(commit), &|_| true), self.reached(older, &|_| true));
                waiting.retain(|it| !undone.contains(it) || kept.contains(it));
                undo.push((&**commit, older));
            }
        }
        (newest, undo)
    }

    /// The newest commit that is not one's own, and is reached only through those.
    fn below<'a>(&'a self, commit: &'a str, is_own: &dyn Fn(&str) -> bool) -> Option<&'a str> {
        let reached = self.reached(Some(commit), is_own);
        self.order.iter().map(String::as_str).find(|it| reached.contains(it) && !is_own(it))
    }

    fn reached<'a>(&'a self, from: Option<&'a str>, passes: &dyn Fn(&str) -> bool) -> HashSet<&'a str> {
        let (mut reached, mut next) = (HashSet::new(), Vec::from_iter(from));
        while let Some(commit) = next.pop() {
            if reached.insert(commit) && passes(commit) {
                next.extend(self.parents.get(commit).into_iter().flatten().map(String::as_str));
            }
        }
        reached
    }
}
