//! Taking checkpoints of a worktree, comparing them, and keeping their texts.

mod compare;
mod take;
mod versions;

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;
use std::time::SystemTime;

use debrief_model::checkpoint::{Checkpoint, CheckpointId, FilePath};
use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::text::Text;
use debrief_system::failure::Failed;
use globset::GlobSet;

use crate::git::{Git, ObjectId, Worktree};
use crate::store::{Batch, Documents};
pub use compare::Comparison;
pub use take::Taken;

/// One request's work on a worktree. It knows every text that it has seen, stored or not.
pub struct Checkpoints<'a> {
    git: Git<'a>,
    documents: Documents<'a>,
    excluded: GlobSet,
    /// How many repositories this one is inside.
    depth: usize,
    worktree: RefCell<Option<Worktree>>,
    sources: RefCell<HashMap<ContentId, Source>>,
}

/// Where a text that may not be stored is to be had.
#[derive(Clone)]
enum Source {
    Held(Arc<Text>),
    Git(ObjectId),
    /// It was not read, since it was stored and its file had not changed.
    Working(FilePath),
}

impl<'a> Checkpoints<'a> {
    pub fn new(git: Git<'a>, documents: Documents<'a>, excluded: GlobSet) -> Self {
        let (worktree, sources) = Default::default();
        Self { git, documents, excluded, depth: 0, worktree, sources }
    }

    pub fn git(&self) -> &Git<'a> {
        &self.git
    }

    pub fn documents(&self) -> Documents<'a> {
        self.documents
    }

    /// Makes a checkpoint durable under its id. It expires some days after it was last kept.
    pub fn keep(&self, checkpoint: &Checkpoint) -> Result<CheckpointId> {
        let name = checkpoint.id().to_string();
        let path = self.documents.path::<Checkpoint>(&name);
        let is_whole =
            || self.kept(checkpoint.id()).is_ok_and(|it| it.as_ref() == Some(checkpoint));
        let renew = || File::open(&path)?.set_modified(SystemTime::now());
        if renew().is_err() || !is_whole() {
            self.save(Batch::default().put(&name, checkpoint))?;
        }
        Ok(checkpoint.id())
    }

    pub fn kept(&self, id: CheckpointId) -> Result<Option<Checkpoint>> {
        self.documents.read(&id.to_string())
    }

    pub fn text(&self, id: ContentId) -> Result<Arc<Text>> {
        let source = self.sources.borrow().get(&id).cloned();
        let stored = || self.documents.store.text(id);
        match source {
            Some(Source::Held(text)) => Ok(text),
            Some(Source::Git(blob)) => self.blob_text(blob).map_or_else(stored, Ok),
            Some(Source::Working(path)) => stored().or_else(|error| {
                self.working_text(&path).filter(|text| text.id() == id).ok_or(error)
            }),
            None => stored(),
        }
    }

    /// Saves a batch, with the texts that its documents name.
    pub fn save(&self, mut batch: Batch) -> Result<()> {
        // These also replace a copy that is damaged.
        for id in batch.named.clone() {
            if let Some(Source::Held(text)) = self.sources.borrow().get(&id) {
                batch = batch.text(text.clone());
            }
        }
        self.documents.save_with(batch, &|id| self.text(id).ok())
    }

    fn worktree(&self) -> Result<RefMut<'_, Worktree>> {
        let mut opened = self.worktree.borrow_mut();
        let worktree = opened.take().map_or_else(|| Worktree::open(self.git.location), Ok)?;
        Ok(RefMut::map(opened, |opened| opened.insert(worktree)))
    }

    /// The tree of a checkpoint's commit, which is `None` before the first.
    fn tree_of(&self, head: Option<&str>) -> Result<Option<ObjectId>> {
        let worktree = self.worktree()?;
        let tree = |head: &str| {
            let tree = head.parse().ok().and_then(|commit| worktree.trees.root(commit));
            tree.ok_or(format!("it has no commit {head}"))
                .cannot("read the repository at", &worktree.root)
        };
        head.map(tree).transpose()
    }
}
