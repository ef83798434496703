//! What is stored of a branch: where it started, which commits are its own, and its marks.

use std::collections::HashSet;
use std::time::Duration;

use debrief_model::checkpoint::Checkpoint;
use debrief_model::document::Document;
use debrief_model::error::Result;
use debrief_model::review::{Branch, DETACHED, MarkShard, Marks, Reflog, ReviewTexts};
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::git::{Git, ObjectId};
use debrief_repo::store::{Batch, Documents};
use debrief_system::platform::{self, Stamp};

use crate::commands::Daemon;

/// The most commits that are looked through to tell a worktree's own from upstream's.
pub(super) const COMMIT_LIMIT: usize = 20_000;
/// Through how many branches that no review has seen a new one is followed back.
const PARENT_LIMIT: usize = 4;
const BEFORE_START: usize = 32;
/// How long the marks of a deleted branch are kept since it was last seen to move.
const STALE_AFTER: Duration = Duration::from_secs(30 * 24 * 3600);

/// A branch, brought up to date in memory.
pub(super) struct BranchState<'a> {
    pub(super) branch: Branch,
    pub(super) git: &'a Git<'a>,
    /// The name of the default branch, if there is one.
    pub(super) default: Option<String>,
    /// The refs that hold upstream's commits, with their tips.
    upstream: Vec<(String, ObjectId)>,
    /// What the store has under its name, which may be of an earlier branch.
    stored: Option<Branch>,
    /// The branch under whose name its marks are, if it has any.
    marks_of: Option<String>,
    is_new: bool,
}

impl<'a> BranchState<'a> {
    /// The branch that a checkpoint is on. It writes nothing.
    pub(super) fn find(checkpoints: &'a Checkpoints<'a>, checkpoint: &Checkpoint) -> Result<Self> {
        let name = checkpoint.branch.clone().or_else(|| checkpoints.git().rebasing());
        let name = name.as_deref().unwrap_or(DETACHED);
        Self::named(checkpoints, name, commit(checkpoint.head.as_deref()), 0)
    }

    /// `head` stands in for the tip of a branch that is gone.
    fn named(checkpoints: &'a Checkpoints<'a>, name: &str, head: Option<ObjectId>, depth: usize) -> Result<Self> {
        let (git, reference) = (checkpoints.git(), format!("refs/heads/{name}"));
        let default = git.default_branch();
        let mut upstream = git.remote_branches(default.as_deref().unwrap_or(name));
        if let Some(local) = default.as_ref().filter(|it| *it != name).map(|it| format!("refs/heads/{it}")) {
            upstream.extend(git.revision(&local).map(|tip| (local, tip)));
        }
        let log = git.ref_log(&reference);
        let (created, source) = match name {
            DETACHED if git.branch().is_none() => (reflog(git).last_switch(), None),
            _ => Reflog::creation(&log).unzip(),
        };
        let stored: Option<Branch> = checkpoints.documents().read(name)?;
        let same = stored.clone().filter(|it| created.is_none() || it.created == created);
        let mut state = Self {
            is_new: same.is_none(),
            marks_of: same.as_ref().map(|_| name.to_owned()),
            branch: same.unwrap_or(Branch { name: name.to_owned(), created, ..Branch::default() }),
            git,
            default,
            upstream,
            stored,
        };
        let tip = git.revision(&reference).or(head);
        if state.is_new {
            state.begin(checkpoints, tip, Reflog::former_name(&log), source, depth)?;
        }
        tip.inspect(|tip| state.note_commits(*tip));
        Ok(state)
    }

    /// Where there is no default branch, each is treated as one.
    pub(super) fn is_default(&self) -> bool {
        self.default.as_ref().is_none_or(|default| *default == self.branch.name)
    }

    pub(super) fn upstream_tips(&self) -> Vec<ObjectId> {
        self.upstream.iter().map(|(_, tip)| *tip).collect()
    }

    pub(super) fn marks(&self, context: &WorkspaceContext) -> Result<Marks> {
        let names = self.marks_of.iter().flat_map(|name| Marks::shard_names(name));
        let shards = names.filter_map(|name| context.documents().read(&name).transpose());
        let marks = Marks::from_shards(shards.collect::<Result<Vec<_>>>()?);
        Ok(if self.is_new { marks.copied() } else { marks })
    }

    pub(super) fn approve(&mut self, approved: &Checkpoint) {
        let fork = commit(approved.head.as_deref()).and_then(|it| self.git.merge_base(it, &self.upstream_tips()));
        match fork.filter(|_| !self.is_default()) {
            Some(fork) => self.start_at(Checkpoint::of_commit(Some(fork.to_string()))),
            None => self.start_at(Checkpoint { branch: None, ..approved.clone() }),
        }
        let start = Vec::from_iter(commit(self.branch.start.head.as_deref()));
        let later = commit(self.branch.seen.as_deref()).map(|seen| self.after(&start, seen));
        self.branch.own.retain(|own| later.as_ref().is_some_and(|later| later.contains(own)));
    }

    pub(super) fn save(&mut self, daemon: &Daemon, context: &WorkspaceContext, checkpoints: &Checkpoints<'_>) -> Result<()> {
        self.save_with(daemon, context, checkpoints, &ReviewTexts::new(&|_| None))
    }

    /// Stores what is new, unless another request has changed the branch since it was found.
    pub(super) fn save_with(
        &mut self,
        daemon: &Daemon,
        context: &WorkspaceContext,
        checkpoints: &Checkpoints<'_>,
        texts: &ReviewTexts<'_>,
    ) -> Result<()> {
        if self.stored.as_ref() == Some(&self.branch) {
            return Ok(());
        }
        let _lock = daemon.reviews.writing.lock();
        if context.documents().read(&self.branch.name)? != self.stored {
            return Ok(());
        }
        let marks = self.is_new.then(|| self.marks(context)).transpose()?;
        self.write(context, checkpoints, marks.as_ref(), texts)
    }

    /// Stores the marks that have changed, and then the branch. The caller holds the lock.
    pub(super) fn write(
        &mut self,
        context: &WorkspaceContext,
        checkpoints: &Checkpoints<'_>,
        marks: Option<&Marks>,
        texts: &ReviewTexts<'_>,
    ) -> Result<()> {
        let name = &self.branch.name;
        if self.is_new && self.marks_of.as_ref() != Some(name) {
            delete_marks(context.documents(), name)?;
        }
        let shards = marks.iter().flat_map(|marks| marks.changed_shards(name));
        let mut batch = shards.fold(Batch::default(), |batch, (name, shard)| batch.put(&name, &shard));
        let mut named: Vec<_> = marks.iter().flat_map(|marks| marks.changed_texts()).collect();
        if self.stored.as_ref() != Some(&self.branch) {
            batch = batch.put(name, &self.branch);
            named.extend(self.branch.texts().into_iter().map(|(_, id)| id));
        }
        let named = named.into_iter().filter(|id| !context.store.folder.blobs.has(*id));
        checkpoints.save(named.filter_map(|id| texts.get(id)).fold(batch, Batch::text))?;
        if self.is_new && let Err(error) = forget_stale(context) {
            tracing::error!(%error, root = ?context.root, "the marks of deleted branches remain");
        }
        (self.stored, self.marks_of, self.is_new) = (Some(self.branch.clone()), Some(name.clone()), false);
        Ok(())
    }

    /// Gives a branch that was not seen before its start, and what it has from the one before it.
    fn begin(
        &mut self,
        checkpoints: &'a Checkpoints<'a>,
        tip: Option<ObjectId>,
        former_name: Option<&str>,
        source: Option<&str>,
        depth: usize,
    ) -> Result<()> {
        let (name, created) = (self.branch.name.clone(), self.branch.created.clone());
        let former = former_name.map(|name| checkpoints.documents().read::<Branch>(name)).transpose()?;
        if let Some(former) = former.flatten().filter(|it| it.created == created) {
            self.marks_of = Some(former.name.clone());
            self.branch = Branch { name, ..former };
            return Ok(());
        }
        let origin = created.as_ref().and_then(|(_, at)| commit(Some(at))).filter(|it| self.git.has(*it));
        let from = origin.filter(|_| self.default.as_ref() != Some(&name)).or(tip);
        let start = from.map(|from| self.git.merge_base(from, &self.upstream_tips()).unwrap_or(from));
        self.start_at(Checkpoint::of_commit(start.map(|start| start.to_string())));

        let reflog = reflog(self.git);
        let left = created.as_ref().and_then(|created| reflog.left_for(&name, created));
        let source = source.map(|it| it.trim_start_matches("refs/heads/")).filter(|it| {
            self.git.revision(&format!("refs/heads/{it}")).is_some()
        });
        let Some(parent) = source.or(left).filter(|it| *it != name && depth < PARENT_LIMIT) else {
            return Ok(());
        };
        let parent = Self::named(checkpoints, parent, origin, depth + 1)?;
        self.marks_of.clone_from(&parent.marks_of);
        let mut own = parent.branch.own.clone();
        if parent.is_default() && !self.is_default() {
            // Making a branch must not take unapproved commits out of sight.
            let made: HashSet<_> = reflog.made().filter(|it| it.1 == parent.branch.name).map(|it| it.0).collect();
            let mut hidden = parent.upstream_tips();
            hidden.extend(commit(parent.branch.start.head.as_deref()));
            let unpushed = origin.into_iter().flat_map(|it| self.git.commits_after(&hidden, it, COMMIT_LIMIT));
            own = unpushed.filter(|(id, parents)| made.contains(&**id) && parents.len() < 2).map(|it| it.0).collect();
            if own.is_empty() {
                return Ok(());
            }
        }
        let Branch { start, before_start, .. } = parent.branch;
        self.branch = Branch { name, created, start, before_start, own, seen: None, base: None };
        Ok(())
    }

    fn start_at(&mut self, start: Checkpoint) {
        let older = self.git.log(commit(start.head.as_deref())).skip(1).take(BEFORE_START);
        self.branch.before_start = older.map(|commit| commit.to_string()).collect();
        self.branch.start = start;
    }

    /// Adds to its own commits those that have come since it was last seen.
    fn note_commits(&mut self, tip: ObjectId) {
        let seen = self.branch.seen.replace(tip.to_string());
        if seen == self.branch.seen {
            return;
        }
        let start = commit(self.branch.start.head.as_deref());
        let known: Vec<_> = start.into_iter().chain(commit(seen.as_deref())).collect();
        let mut new = self.after(&known, tip);
        if new.is_empty() {
            return;
        }
        let (reflog, name, is_default) = (reflog(self.git), &self.branch.name, self.is_default());
        let ahead = self.after(&[known.clone(), self.upstream_tips()].concat(), tip);
        let is_in_doubt = !seen.as_deref().is_none_or(|seen| reflog.has(seen)) || !reflog.has(&tip.to_string());
        if !(is_in_doubt && (is_default || ahead.is_empty())) {
            let made = reflog.made().filter(|(_, on)| is_default || on == name);
            let mut ours: HashSet<_> = made.map(|(commit, _)| commit.to_owned()).chain(ahead).collect();
            // What this worktree pushed is its own, whichever tool made it.
            let logs = self.upstream.iter().filter(|_| is_default).flat_map(|it| self.git.ref_log(&it.0));
            for push in logs.filter(|it| it.message == "update by push" && new.contains(&it.to) && reflog.has(&it.to)) {
                let hidden: Vec<_> = known.iter().copied().chain(commit(push.from.as_deref())).collect();
                ours.extend(commit(Some(&push.to)).into_iter().flat_map(|to| self.after(&hidden, to)));
            }
            new.retain(|commit| ours.contains(commit));
        }
        self.branch.own.extend(new);
    }

    fn after(&self, hidden: &[ObjectId], tip: ObjectId) -> HashSet<String> {
        self.git.commits_after(hidden, tip, COMMIT_LIMIT).into_iter().map(|(id, _)| id).collect()
    }
}

/// Deletes what is stored of branches that are long gone, and of traces that are.
fn forget_stale(context: &WorkspaceContext) -> Result<()> {
    let documents = context.documents();
    for name in documents.names::<Branch>()?.iter().filter(|name| is_old::<Branch>(documents, name)) {
        let (Some(branch), Some(git)) = (documents.read::<Branch>(name)?, context.git()) else { continue };
        let is_current = git.branch().as_deref().unwrap_or(DETACHED) == branch.name;
        if !is_current && git.revision(&format!("refs/heads/{}", branch.name)).is_none() {
            delete_marks(documents, &branch.name)?;
            documents.delete::<Branch>(name)?;
        }
    }
    super::traced::forget_stale(context)
}

pub(super) fn is_old<D: Document>(documents: Documents<'_>, name: &str) -> bool {
    Stamp::at(&documents.path::<D>(name)).is_some_and(|it| it.modified < platform::recent(STALE_AFTER).start)
}

pub(super) fn commit(id: Option<&str>) -> Option<ObjectId> {
    id?.parse().ok()
}

fn delete_marks(documents: Documents<'_>, branch: &str) -> Result<()> {
    let mut names = Marks::shard_names(branch).filter(|name| documents.path::<MarkShard>(name).exists());
    names.try_for_each(|name| documents.delete::<MarkShard>(&name))
}

fn reflog(git: &Git<'_>) -> Reflog {
    Reflog::new(git.head_log(), &git.branch().or_else(|| git.rebasing()).unwrap_or(DETACHED.to_owned()))
}
