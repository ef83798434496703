//! Where a branch's review starts: at upstream's files, without any commit that was made here.

use debrief_model::checkpoint::Checkpoint;
use debrief_model::digest::Key;
use debrief_model::error::Result;
use debrief_model::review::{Base, CommitGraph, ReviewTexts};
use debrief_model::warning::{Code, Warning};
use debrief_model::words;
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::git::ObjectId;

use super::branch::{BranchState, COMMIT_LIMIT, commit};

/// The most runs of own commits that are taken out from between upstream's.
const UNDO_LIMIT: usize = 100;
const ADVICE: &str = "`--since REV` starts it elsewhere.";

struct Merger<'a> {
    checkpoints: &'a Checkpoints<'a>,
    texts: &'a ReviewTexts<'a>,
}

impl BranchState<'_> {
    /// The base of the review of files that are on `head`.
    pub(super) fn base(
        &mut self,
        checkpoints: &Checkpoints<'_>,
        texts: &ReviewTexts<'_>,
        head: Option<&str>,
    ) -> Result<Base> {
        let (branch, upstream) = (&self.branch, self.upstream_tips());
        let is_usable = |files: &Checkpoint| commit(files.head.as_deref()).is_none_or(|it| self.git.has(it));
        let fork = commit(head).and_then(|head| self.git.merge_base(head, &upstream));
        let facts = format!("{fork:?} {} {:?} {:?}", branch.start.id(), branch.own, self.default);
        let key = Key::of(facts.as_bytes());
        if let Some((_, base)) = branch.base.as_ref().filter(|it| it.0 == key && is_usable(&it.1.files)) {
            return Ok(base.clone());
        }
        let mut start = Base { files: branch.start.clone(), warnings: Vec::new() };
        if !is_usable(&start.files) {
            let older = branch.before_start.iter().find(|it| self.git.revision(it).is_some());
            let lost = start.files.head.take().unwrap_or_default();
            let message = format!(
                "Commit {lost:.7}, where this review started, is gone, so it starts further back. {ADVICE}"
            );
            let warnings = Vec::from_iter(self.is_default().then(|| Warning::new(Code::BaseUnknown, message)));
            start = Base { files: Checkpoint::of_commit(older.cloned()), warnings };
        }
        let base = match (fork, &self.default) {
            (Some(fork), _) => self.with_upstream(&Merger { checkpoints, texts }, start, fork)?,
            (None, Some(default)) if !self.is_default() => {
                let message = format!(
                    "This clone has no commit that {} shares with {default}, so the review starts where the branch was first seen. {ADVICE}",
                    branch.name
                );
                start.warnings.push(Warning::new(Code::BaseUnknown, message));
                start
            }
            (None, _) => start,
        };
        self.branch.base = Some((key, base.clone()));
        Ok(base)
    }

    /// `fork` is the newest commit that upstream has too.
    fn with_upstream(&self, merger: &Merger<'_>, start: Base, fork: ObjectId) -> Result<Base> {
        let (own, floor) = (&self.branch.own, commit(start.files.head.as_deref()));
        let limit = if own.is_empty() { 0 } else { COMMIT_LIMIT };
        let commits = self.git.commits_after(floor.as_slice(), fork, limit);
        let is_cut_short = commits.len() == COMMIT_LIMIT;
        let graph = CommitGraph::new(&fork.to_string(), commits);
        let (newest, undo) = graph.without(own);

        let mut files = Checkpoint::of_commit(newest.map(str::to_owned));
        let mut is_separate = !is_cut_short && undo.len() <= UNDO_LIMIT;
        for (from, to) in undo {
            is_separate = is_separate && merger.undo(&mut files, from, to)?;
        }
        let Base { files: started, mut warnings } = start;
        if !is_separate {
            let message = format!(
                "Upstream's changes cannot be told apart from commits that were made here, so they are shown too. Approving the review moves its base on, and {ADVICE}"
            );
            warnings.push(Warning::new(Code::BaseMoved, message));
            return Ok(Base { files: started, warnings });
        }
        if self.is_default() {
            let shared = floor.zip(commit(newest)).and_then(|(floor, it)| self.git.merge_base(floor, &[it]));
            if shared == commit(newest) && files.files.is_empty() {
                return Ok(Base { files: started, warnings });
            }
            let shared = Checkpoint::of_commit(shared.map(|it| it.to_string()));
            merger.add(&mut files, &shared, &started)?;
        } else if files != Checkpoint::of_commit(Some(fork.to_string())) {
            let message = format!(
                "It includes commits that were made in this worktree, and that {} has too. `--since {}` leaves those out, and so does approving the review.",
                self.default.as_deref().unwrap_or_default(),
                words::short(&fork.to_string())
            );
            warnings.push(Warning::new(Code::BaseMoved, message));
        }
        Ok(Base { files, warnings })
    }
}

impl Merger<'_> {
    /// Takes a change back out of some files. Where upstream has changed the same lines, they go
    /// back too, and so are shown. Gives false if upstream has moved or deleted one of its files.
    fn undo(&self, files: &mut Checkpoint, from: &str, to: Option<&str>) -> Result<bool> {
        let [from, to] = [Some(from), to].map(|it| Checkpoint::of_commit(it.map(str::to_owned)));
        for change in self.checkpoints.compare(&from, &to, usize::MAX)?.changes {
            let present = self.checkpoints.version_at(files, &change.path)?;
            if present.is_none() && change.before.is_some() {
                return Ok(false);
            }
            files.files.insert(change.path, self.texts.merge(&change.before, &present, &change.after).0);
        }
        Ok(true)
    }

    /// Adds what was approved since `shared`. Where upstream has changed the same lines, its stay.
    fn add(&self, files: &mut Checkpoint, shared: &Checkpoint, approved: &Checkpoint) -> Result<()> {
        for change in self.checkpoints.compare(shared, approved, usize::MAX)?.changes {
            let present = self.checkpoints.version_at(files, &change.path)?;
            let merged = self.texts.merge(&change.before, &change.after, &present).0;
            if merged != present {
                files.files.insert(change.path, merged);
            }
        }
        Ok(())
    }
}
