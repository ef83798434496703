//! `review` and its kin: a worktree's change, what has been read of it, and what explains it.

mod answer;
mod base;
mod branch;
mod cache;
mod compared;
mod mark;
mod names;
mod steps;
mod traced;

use debrief_model::checkpoint::{Checkpoint, CheckpointId};
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::review::{Reader, ReviewTexts, ShownReview};
use debrief_model::warning::{Code, Warning};
use debrief_proto::event::ReviewPart;
use debrief_proto::review::{GetReview, GetReviewStatus, Review, ReviewStatus};
use debrief_repo::checkpoints::Checkpoints;
use debrief_repo::context::WorkspaceContext;
use debrief_repo::store::Batch;
use parking_lot::Mutex;

use super::{Call, Daemon};
use crate::wire::ToWire;
use branch::BranchState;
use compared::Reviewer;
pub(crate) use mark::mark;
pub(crate) use names::text;
pub(super) use names::{file_named, named_text};
pub(super) use steps::doubtful_steps;
pub(super) use traced::{explained, note_trace};

/// What the daemon holds of reviews. The store has all that must last.
#[derive(Default)]
pub(super) struct Reviews {
    /// Is held from the reading of a branch, its marks or a reader to their writing.
    writing: Mutex<()>,
    cache: cache::RecentChanges,
}

impl Reviews {
    /// Lets go of every text that it has in memory.
    pub(super) fn forget_cached(&self) {
        self.cache.clear();
    }
}

pub(crate) fn review(call: &Call<'_>, request: GetReview) -> Result<Review> {
    let opened = call.open(&request.workspace)?;
    let context = opened.workspace.context();
    let reviewer = Reviewer::new(call.daemon, &context, call.has_left)?;
    let known = request.reader.as_deref().map(|name| reader(&context, name)).transpose()?;
    let compared = reviewer.compare(&opened, &request.scope, known.as_ref())?;
    let steps = steps::choose(&reviewer, &opened, &compared, request.scope.trace.as_deref())?;
    let paths = request.paths.iter().map(|path| names::select(&opened, path, &compared.change));
    let paths = paths.collect::<Result<Vec<_>>>()?;

    let mut review = reviewer.read(&compared, |reading, texts| {
        let review = answer::describe(&reviewer, &compared, reading, &steps, &request, &paths)?;
        // A read text that a merge made is to be had by its name.
        let made = texts.made();
        let made = (!made.is_empty()).then(|| made.into_iter().fold(Batch::default(), Batch::text));
        Ok((review, made))
    })?;
    let shown = ShownReview { trace: review.0.trace.clone(), ..compared.shown.clone() };
    let remember = |made: Option<Batch>| -> Result<()> {
        made.map(|texts| context.documents().save(texts)).transpose()?;
        reviewer.keep(&compared)?;
        traced::note_if_current(&reviewer, &compared, &steps)?;
        let name = request.reader.as_deref().filter(|_| paths.is_empty());
        name.map_or(Ok(()), |name| note_shown(call.daemon, &context, name, shown))
    };
    // A full disk must not keep anyone from reading.
    if let Err(error) = remember(review.1) {
        let message = format!("This review cannot be marked or commented on: {error}.");
        review.0.warnings.push(Warning::new(Code::NotDurable, message).to_wire());
    }
    Ok(review.0)
}

pub(crate) fn status(call: &Call<'_>, request: GetReviewStatus) -> Result<ReviewStatus> {
    let (opened, mut scope) = (call.open(&request.workspace)?, request.scope);
    let context = opened.workspace.context();
    let reviewer = Reviewer::new(call.daemon, &context, call.has_left)?.only_looking();
    let held = scope.checkpoint.take().as_deref().map(names::checkpoint_id).transpose()?;
    let compared = reviewer.compare(&opened, &scope, None)?;
    let steps = steps::choose(&reviewer, &opened, &compared, scope.trace.as_deref())?;
    let progress = reviewer.read(&compared, |reading, _| Ok(reading.progress(&steps.explanation)))?;
    let newer = held.is_some_and(|held| reviewer.has_other_files(&compared, held));
    Ok(ReviewStatus { newer, progress: progress.to_wire() })
}

/// The files as a reader was last shown them.
pub(super) fn last_shown(context: &WorkspaceContext, name: &str) -> Result<Option<CheckpointId>> {
    Ok(reader(context, name)?.shown.first().map(|shown| shown.checkpoint))
}

/// Gives a branch its start if this is its first checkpoint, and each of these traces its change.
pub(super) fn note_checkpoint(
    daemon: &Daemon,
    context: &WorkspaceContext,
    checkpoints: &Checkpoints<'_>,
    checkpoint: &Checkpoint,
    traces_written: &[RelPath],
) -> Result<()> {
    BranchState::find(checkpoints, checkpoint)?.save(daemon, context, checkpoints)?;
    traces_written.iter().try_for_each(|trace| traced::note(daemon, context, checkpoints, checkpoint, trace))
}

/// Moves the base up to approved files: on the default branch to those very files, and on another
/// past the commits that the default branch has taken.
pub(super) fn approve(daemon: &Daemon, context: &WorkspaceContext, approved: &Checkpoint) -> Result<()> {
    let checkpoints = daemon.checkpoints(context)?;
    let lock = daemon.reviews.writing.lock();
    let mut state = BranchState::find(&checkpoints, approved)?;
    let mut marks = state.marks(context)?;
    state.approve(approved);
    if state.is_default() {
        // These keep the approved files read on a branch that is made from this one.
        let committed = Checkpoint::of_commit(approved.head.clone());
        let changes = checkpoints.compare(&committed, approved, 0)?.changes;
        marks.restart(changes.into_iter().map(|it| (it.path, it.before, it.after)));
    }
    state.write(context, &checkpoints, Some(&marks), &ReviewTexts::new(&|_| None))?;
    drop(lock);
    daemon.announce(context, ReviewPart::Marks, Vec::new());
    Ok(())
}

fn reader(context: &WorkspaceContext, name: &str) -> Result<Reader> {
    Ok(context.documents().read(name)?.unwrap_or_default())
}

fn note_shown(daemon: &Daemon, context: &WorkspaceContext, name: &str, shown: ShownReview) -> Result<()> {
    let _lock = daemon.reviews.writing.lock();
    let mut reader = reader(context, name)?;
    if reader.show(shown) {
        context.documents().save(Batch::default().put(name, &reader))?;
    }
    Ok(())
}
