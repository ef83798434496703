//! Reading the texts that the steps of one trace show.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use debrief_model::digest::ContentId;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::shown::{self, Omission, ShownStep, Texts};
use debrief_model::text::{MaybeText, NoText, Text};
use debrief_model::trace::Event;

use crate::at_hand::TextsAtHand;
use crate::context::WorkspaceContext;
use crate::git::{Git, Ignores, ObjectId};
use crate::view::TraceView;

/// Serves one request, and reads each working file once.
pub struct Resolver<'a> {
    context: &'a WorkspaceContext,
    view: Option<&'a TraceView>,
    git: OnceCell<Option<Git<'a>>>,
    ignores: RefCell<Ignores<'a>>,
    commits: RefCell<HashMap<String, Option<ObjectId>>>,
    stored: TextsAtHand<ContentId>,
    working: RefCell<HashMap<RelPath, MaybeText>>,
    blob_ids: RefCell<HashMap<ContentId, ObjectId>>,
    renames: RefCell<HashMap<RelPath, Option<RelPath>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(view: &'a TraceView) -> Self {
        Self { view: Some(view), ..Self::without_trace(&view.context) }
    }

    /// For texts that belong to no trace, such as a thread's. It shows no step.
    pub fn without_trace(context: &'a WorkspaceContext) -> Self {
        Self {
            context,
            view: None,
            git: OnceCell::new(),
            ignores: RefCell::new(Ignores::new(&context.root)),
            commits: RefCell::default(),
            stored: TextsAtHand::new(),
            working: RefCell::default(),
            blob_ids: RefCell::default(),
            renames: RefCell::default(),
        }
    }

    /// What a step shows. `None` if that is no code.
    pub fn show(&self, event: &Event) -> Option<ShownStep> {
        shown::show_step(self.view?, event, self)
    }

    pub fn git(&self) -> Option<&Git<'a>> {
        self.git.get_or_init(|| self.context.git()).as_ref()
    }

    fn commit_id(&self, revision: &str) -> Option<ObjectId> {
        let mut commits = self.commits.borrow_mut();
        *commits.entry(revision.to_owned()).or_insert_with(|| self.git()?.revision(revision))
    }
}

impl Texts for Resolver<'_> {
    fn stored(&self, id: ContentId) -> Result<Arc<Text>> {
        self.stored.get_or_read(id, || self.context.store.text(id))
    }

    fn working(&self, path: &RelPath) -> MaybeText {
        let (context, mut read) = (self.context, self.working.borrow_mut());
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

    fn blob(&self, id: &str) -> Option<Arc<Text>> {
        self.git()?.blob(id.parse().ok()?).ok()
    }

    fn blob_id(&self, text: &Text) -> String {
        let kind = self.git().map_or(gix::hash::Kind::Sha1, Git::hash_kind);
        let hash =
            || gix::objs::compute_hash(kind, gix::objs::Kind::Blob, text.content().as_bytes());
        let mut known = self.blob_ids.borrow_mut();
        known.entry(text.id()).or_insert_with(|| hash().unwrap_or(kind.null())).to_string()
    }

    fn versions(&self, path: &RelPath) -> Vec<(String, String)> {
        let versions =
            self.git().zip(self.commit_id("HEAD")).map(|(git, head)| git.versions(head, path));
        let versions = versions.iter().flat_map(|versions| versions.iter());
        versions.map(|(blob, commit)| (blob.to_string(), commit.to_string())).collect()
    }

    fn renamed(&self, path: &RelPath, commit: Option<&str>) -> Option<RelPath> {
        let git = self.git()?;
        match commit {
            Some(commit) => git.renamed(self.commit_id(commit)?, path),
            None => {
                let mut known = self.renames.borrow_mut();
                known.entry(path.clone()).or_insert_with(|| git.renamed_in_index(path)).clone()
            }
        }
    }

    fn omission(&self) -> Option<Omission> {
        let git = self.git()?;
        let shallow = git.is_shallow().then_some(Omission::Shallow);
        shallow.or_else(|| git.is_partial_clone().then_some(Omission::Partial))
    }
}
