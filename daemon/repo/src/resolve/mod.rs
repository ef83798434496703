//! Reading the texts that the steps of one trace show.

mod pinned;

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::pin_file::Pinned;
use debrief_model::shown::{self, Located, ShownStep, Texts};
use debrief_model::text::{MaybeText, NoText, Text};
use debrief_model::trace::Event;
use debrief_system::cache::Cache;

use crate::git::{Git, Ignores, ObjectId};
use crate::view::TraceView;
pub(crate) use pinned::locate;

/// One request keeps more snapshots at hand than its store does, since steps alternate between files.
const SNAPSHOT_CACHE: usize = 64 << 20;

/// Serves one request, and reads each working file once.
pub struct Resolver<'a> {
    view: &'a TraceView,
    git: OnceCell<Option<Git<'a>>>,
    ignores: RefCell<Ignores<'a>>,
    commits: RefCell<HashMap<String, Option<ObjectId>>>,
    stored: Cache<ContentId, Arc<Text>>,
    working: RefCell<HashMap<RelPath, MaybeText>>,
}

impl<'a> Resolver<'a> {
    pub fn new(view: &'a TraceView) -> Self {
        Self {
            view,
            git: OnceCell::new(),
            ignores: RefCell::new(Ignores::new(&view.context.root)),
            commits: RefCell::default(),
            stored: Cache::new(SNAPSHOT_CACHE),
            working: RefCell::default(),
        }
    }

    /// What a step shows. `None` if that is no code.
    pub fn show(&self, event: &Event) -> Option<ShownStep> {
        shown::show_step(self.view, event, self)
    }

    pub fn git(&self) -> Option<&Git<'a>> {
        self.git.get_or_init(|| self.view.context.git()).as_ref()
    }

    fn commit_id(&self, revision: &str) -> Option<ObjectId> {
        let mut commits = self.commits.borrow_mut();
        *commits.entry(revision.to_owned()).or_insert_with(|| self.git()?.revision(revision))
    }
}

impl Texts for Resolver<'_> {
    fn stored(&self, id: ContentId) -> Result<Arc<Text>> {
        if let Some(text) = self.stored.get(&id) {
            return Ok(text);
        }
        let text = self.view.context.store.text(id)?;
        self.stored.put(id, text.clone(), text.content().len());
        Ok(text)
    }

    fn working(&self, path: &RelPath) -> MaybeText {
        let (context, mut read) = (&self.view.context, self.working.borrow_mut());
        read.entry(path.clone())
            .or_insert_with(|| context.working.text(&context.root, path))
            .clone()
    }

    fn is_ignored(&self, path: &RelPath) -> bool {
        self.ignores.borrow_mut().covers(path)
    }

    fn commit(&self, revision: &str) -> Option<String> {
        self.commit_id(revision).map(|commit| commit.to_string())
    }

    fn committed(&self, commit: &str, path: &RelPath) -> MaybeText {
        let (git, commit) =
            self.git().zip(self.commit_id(commit)).ok_or(NoText::UnknownRevision)?;
        git.file(commit, path)
    }

    fn pinned(
        &self,
        pinned: Pinned<'_>,
        path: Option<&RelPath>,
        likely: Option<&str>,
    ) -> Option<Located> {
        let git = self.git()?;
        locate(git, pinned, path, likely).or_else(|| pinned::search(git, pinned, path?))
    }

    fn is_shallow_clone(&self) -> bool {
        self.git().is_some_and(Git::is_shallow)
    }
}
