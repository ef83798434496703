//! `review.mark`.

use debrief_model::error::{Error, ErrorKind, Result};
use debrief_model::review::{Marked, Named, Reader, Selection, ShownReview};
use debrief_model::warning::{Code, Warning};
use debrief_proto::event::ReviewPart;
use debrief_proto::review::{MarkReviewed, ReviewProgress};
use debrief_repo::context::WorkspaceContext;

use super::branch::BranchState;
use super::compared::{Compared, Reviewer};
use super::names;
use super::steps::{self, Steps};
use crate::capture::OpenedWorkspace;
use crate::commands::Call;
use crate::wire::ToWire;

pub(crate) fn mark(call: &Call<'_>, request: MarkReviewed) -> Result<ReviewProgress> {
    let opened = call.open(&request.workspace)?;
    let context = opened.workspace.context();
    // A mark that was sent is made, whether or not its caller waits.
    let reviewer = Reviewer::new(call.daemon, &context, &|| false)?;
    if let Some(branch) = reviewer.checkpoints.git().rebasing() {
        return Err(Error::new(ErrorKind::Refused, format!("a rebase of {branch} is in progress"))
            .hint("Finish it with `git rebase --continue`, or abort it. What has been read is kept."));
    }
    let scope = &request.scope;
    let in_review = |shown: &ShownReview| {
        let compared = reviewer.compare_as(&opened, shown)?;
        let view = match (&scope.trace, &shown.trace) {
            (Some(named), _) => Some(opened.view(Some(named))?),
            (None, shown) => shown.as_ref().and_then(|trace| opened.view(Some(trace)).ok()),
        };
        let steps = view.map(|view| Steps::of(view, &compared.change)).unwrap_or_default();
        apply(&reviewer, &opened, &compared, &steps, &request)
    };
    let shown = shown_reviews(&context, &request)?;
    if let Some((last, earlier)) = shown.split_first() {
        // A hunk may be from another view of the same files.
        let earlier = earlier.iter().filter(|it| it.checkpoint == last.checkpoint && !request.hunks.is_empty());
        return in_review(last).or_else(|error| {
            let mut earlier = earlier.filter(|_| error.kind == ErrorKind::NotFound);
            earlier.find_map(|shown| in_review(shown).ok()).ok_or_else(|| error.clone())
        });
    }
    let compared = reviewer.compare(&opened, scope, None)?;
    let is_numbered_turn = compared.shown.turn.as_ref().is_some_and(|turn| turn.id == turn.asked);
    if scope.checkpoint.is_none() && !request.undo && !is_numbered_turn {
        return Err(Error::new(ErrorKind::Refused, "this terminal session has not been shown that review")
            .hint("A mark is for what you saw. Run `debriefctl review` here first, or give `--checkpoint ID` from `review --json`."));
    }
    let steps = steps::choose(&reviewer, &opened, &compared, scope.trace.as_deref())?;
    apply(&reviewer, &opened, &compared, &steps, &request)
}

/// The reviews that a request may mean, the likeliest first.
fn shown_reviews(context: &WorkspaceContext, request: &MarkReviewed) -> Result<Vec<ShownReview>> {
    let scope = &request.scope;
    let checkpoint = scope.checkpoint.as_deref().map(names::checkpoint_id).transpose()?;
    let is_open = request.as_shown && scope.since.is_none() && scope.turn.is_none() && !scope.as_traced;
    let is = |named: &Option<Named>, asked: &Option<String>| match (named, asked) {
        (Some(named), Some(asked)) => named.is(asked),
        _ => named.is_none() && asked.is_none(),
    };
    let meant = |reader: Reader| {
        reader.shown.into_iter().filter(|shown| {
            let has_scope = is(&shown.since, &scope.since) && is(&shown.turn, &scope.turn);
            checkpoint.is_none_or(|id| id == shown.checkpoint)
                && (is_open || (has_scope && shown.as_traced == scope.as_traced))
        })
    };
    let own = request.reader.as_deref().map(|name| super::reader(context, name)).transpose()?;
    let mut shown: Vec<_> = own.into_iter().flat_map(meant).collect();
    if shown.is_empty() && is_open && checkpoint.is_some() {
        // The checkpoint of a turn's review must not mark a branch's that nobody was shown.
        let others = context.documents().names::<Reader>()?;
        shown.extend(others.iter().filter_map(|name| super::reader(context, name).ok()).flat_map(meant));
        shown.sort_by_key(|it| it.since.is_some() || it.start.is_none());
    }
    Ok(shown)
}

fn apply(
    reviewer: &Reviewer<'_>,
    opened: &OpenedWorkspace,
    compared: &Compared,
    steps: &Steps,
    request: &MarkReviewed,
) -> Result<ReviewProgress> {
    let (daemon, context) = (reviewer.daemon, reviewer.context);
    let selection = selection(opened, compared, steps, request)?;
    let lock = daemon.reviews.writing.lock();
    let mut state = BranchState::find(&reviewer.checkpoints, &compared.end)?;
    let (mut progress, marked) = reviewer.read_on(&mut state, compared, |state, reading, texts| {
        let marked = if request.undo {
            reading.unmark(&selection, &steps.explanation)?
        } else {
            reading.mark(&selection, &steps.explanation)?
        };
        state.write(context, &reviewer.checkpoints, Some(&marked.marks), texts)?;
        Ok((reading.with(&marked.marks)?.progress(&steps.explanation).to_wire(), marked))
    })?;
    drop(lock);
    let Marked { marks, not_carried } = marked;
    let names: Vec<_> = marks.changed_paths().map(ToString::to_string).collect();
    if !names.is_empty() {
        daemon.announce(context, ReviewPart::Marks, names);
    }
    progress.warnings.extend(not_carried.iter().map(|path| {
        let message = format!(
            "In the branch's review some of this change to {path} may stay unread, since other changes touch the same lines."
        );
        Warning::new(Code::NotMarked, message).to_wire()
    }));
    Ok(progress)
}

fn selection(opened: &OpenedWorkspace, compared: &Compared, steps: &Steps, request: &MarkReviewed) -> Result<Selection> {
    let mut paths = Vec::new();
    for written in &request.paths {
        let path = names::select(opened, written, &compared.change)?;
        let file = compared.change.file(&path).filter(|_| request.scope.all || request.undo);
        paths.extend(file.iter().flat_map(|file| file.names()).cloned().chain([path]));
    }
    let position = |name: &String| {
        let view = steps.view.as_ref().ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("no trace explains this review, so it has no step `{name}`"))
                .hint("Name one with `--trace TRACE`.")
        })?;
        Ok(view.step(name)?.index)
    };
    let steps = request.steps.iter().map(position).collect::<Result<_>>()?;
    Ok(Selection { paths, hunks: request.hunks.clone(), steps })
}
