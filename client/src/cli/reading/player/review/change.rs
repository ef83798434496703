//! A review that holds still: its files stay as they were first shown, while their marks change.

use std::collections::{HashMap, HashSet};

use debrief_proto::review::{
    GetReview, GetReviewStatus, MarkReviewed, Review, ReviewFile, ReviewHunk, ReviewStep,
};
use debrief_proto::trace::Step;

use crate::Result;
use crate::cli::reading::player::DaemonClient;

pub(in crate::cli::reading::player) struct Change {
    /// Asks for this very change again, whatever has happened to the files since.
    pub(super) request: GetReview,
    /// The request as the reader made it.
    pub(super) original: GetReview,
    /// Hunks that were read while it was open are still in it, though the daemon leaves them out.
    pub(super) review: Review,
    /// Whether the working files are no longer these.
    pub(super) has_newer: bool,
    /// The position of each hunk's file, and its own position there.
    hunks: HashMap<String, (usize, usize)>,
}

impl Change {
    pub(in crate::cli::reading::player) fn new(review: Review, original: GetReview) -> Self {
        let mut request = original.clone();
        request.scope.checkpoint = Some(review.checkpoint.clone());
        request.scope.turn = review.turn.clone().or(request.scope.turn);
        let mut change =
            Self { request, original, review, has_newer: false, hunks: HashMap::new() };
        change.take_stock();
        change
    }

    pub(super) fn load(daemon: &mut DaemonClient, request: GetReview) -> Result<Self> {
        Ok(Self::new(daemon.call(&request)?, request))
    }

    /// Reads the marks of these files again or, with no paths, the marks and steps of all.
    pub(super) fn refresh(&mut self, daemon: &mut DaemonClient, paths: Vec<String>) -> Result<()> {
        let request = GetReview { paths, ..self.request.clone() };
        let fresh = daemon.call(&request)?;
        let paths = request.paths;
        if !paths.is_empty() && !fresh.files.iter().all(|file| self.has_all_hunks_of(file)) {
            return self.refresh(daemon, Vec::new());
        }
        let mut files: HashMap<_, _> =
            fresh.files.iter().map(|file| (file.path.clone(), file.clone())).collect();
        files.retain(|_, file| {
            let is_held = self.has_all_hunks_of(file);
            if let Some(held) = self.position(&file.path).filter(|_| is_held) {
                copy_marks(Some(file), &mut self.review.files[held]);
            }
            !is_held
        });
        let present: HashSet<_> = fresh.files.iter().map(|file| &file.path).collect();
        for held in &mut self.review.files {
            if !present.contains(&held.path) && (paths.is_empty() || paths.contains(&held.path)) {
                copy_marks(None, held);
            }
        }
        self.review.progress = fresh.progress.clone();
        if paths.is_empty() {
            let mut held = std::mem::replace(&mut self.review, fresh).files;
            held.retain(|file| !files.contains_key(&file.path));
            held.extend(files.into_values());
            self.review.files = held;
            self.take_stock();
        }
        Ok(())
    }

    /// Indexes the hunks, and keeps to the trace that came with them.
    fn take_stock(&mut self) {
        self.review.files.sort_by(|a, b| a.path.cmp(&b.path));
        let files = self.review.files.iter().enumerate();
        let hunks = files.flat_map(|(place, file)| {
            file.hunks.iter().enumerate().map(move |(at, hunk)| (hunk.id.clone(), (place, at)))
        });
        self.hunks = hunks.collect();
        if self.request.scope.trace.is_none() {
            self.request.scope.trace = self.trace_address();
        }
    }

    /// The absolute path of the trace that explains it.
    pub(super) fn trace_address(&self) -> Option<String> {
        let Review { root, trace, .. } = &self.review;
        trace.as_ref().and_then(|path| crate::cli::reading::player::trace_at(root, path).trace)
    }

    fn has_all_hunks_of(&self, fresh: &ReviewFile) -> bool {
        self.position(&fresh.path).is_some()
            && fresh.hunks.iter().all(|hunk| self.hunks.contains_key(&hunk.id))
    }

    pub(super) fn position(&self, path: &str) -> Option<usize> {
        self.review.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()
    }

    pub(super) fn step(&self, step: &Step) -> Option<&ReviewStep> {
        let steps = &self.review.steps;
        steps.binary_search_by_key(&step.index, |step| step.index).ok().map(|place| &steps[place])
    }

    /// The hunks that a step explains, each with its file.
    pub(super) fn hunks_of(&self, step: &Step) -> Vec<(&ReviewFile, &ReviewHunk)> {
        let ids = self.step(step).into_iter().flat_map(|step| &step.hunks);
        let files = &self.review.files;
        let places = ids.filter_map(|id| self.hunks.get(id));
        places.map(|(file, hunk)| (&files[*file], &files[*file].hunks[*hunk])).collect()
    }

    /// `None` for a step that explains no changed line.
    pub(super) fn is_step_read(&self, step: &Step) -> Option<bool> {
        match self.hunks_of(step) {
            hunks if hunks.is_empty() => self.step(step)?.read.then_some(true),
            hunks => Some(hunks.iter().all(|(_, hunk)| hunk.read)),
        }
    }

    /// A request to mark, with nothing named in it yet.
    pub(super) fn marking(&self, undo: bool) -> MarkReviewed {
        let GetReview { workspace, scope, reader, .. } = self.request.clone();
        MarkReviewed { workspace, scope, reader, undo, ..MarkReviewed::default() }
    }

    /// How to ask whether there are newer changes. A turn or a trace's own change never has any.
    pub(super) fn status_request(&self) -> Option<GetReviewStatus> {
        let GetReview { workspace, scope, .. } = self.request.clone();
        (scope.turn.is_none() && !scope.as_traced).then_some(GetReviewStatus { workspace, scope })
    }
}

/// What `fresh` lacks has been read.
fn copy_marks(fresh: Option<&ReviewFile>, held: &mut ReviewFile) {
    held.read = fresh.is_none_or(|file| file.read);
    let hunks = fresh.into_iter().flat_map(|file| &file.hunks);
    let hunks: HashMap<_, _> = hunks.map(|hunk| (&hunk.id, hunk)).collect();
    for hunk in &mut held.hunks {
        match hunks.get(&hunk.id) {
            Some(fresh) => (hunk.read, hunk.steps) = (fresh.read, fresh.steps.clone()),
            None => hunk.read = true,
        }
    }
}
