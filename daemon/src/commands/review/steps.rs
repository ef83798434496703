//! The trace that explains a change, and what its steps show.

use std::sync::Arc;

use debrief_model::checkpoint::FilePath;
use debrief_model::error::Result;
use debrief_model::path::RelPath;
use debrief_model::review::{Change, Explanation, ShownLines};
use debrief_model::warning::{Code, Warning};
use debrief_repo::resolve::Resolver;
use debrief_repo::view::TraceView;

use super::branch::commit;
use super::compared::{Compared, Reviewer};
use crate::capture::OpenedWorkspace;

/// Among how many of the newest traces one is looked for that explains a change.
const TRACE_SEARCH_LIMIT: usize = 10;

#[derive(Default)]
pub(super) struct Steps {
    pub(super) view: Option<Arc<TraceView>>,
    pub(super) explanation: Explanation,
    /// How many steps explain nothing, since their text is in doubt.
    pub(super) doubtful: usize,
}

/// The trace that was named, or else the newest that was written for this change.
pub(super) fn choose(
    reviewer: &Reviewer<'_>,
    opened: &OpenedWorkspace,
    compared: &Compared,
    named: Option<&str>,
) -> Result<Steps> {
    if let Some(name) = named.or(compared.shown.trace.as_deref()) {
        return Ok(Steps::of(opened.view(Some(name))?, &compared.change));
    }
    let git = reviewer.checkpoints.git();
    let is_candidate = |trace: &RelPath| match &compared.traces {
        Some(written) => written.iter().any(|it| it == trace.as_str()),
        // One that the base has, just as it is, was written for an earlier change.
        None => {
            let old = commit(compared.commit.as_deref()).and_then(|base| git.file(base, trace).ok());
            let present = || reviewer.context.working.text(&reviewer.context.root, trace).ok();
            !old.is_some_and(|old| present().is_some_and(|present| old.agrees(&present, None)))
        }
    };
    let traces = if compared.change.files.is_empty() { Vec::new() } else { opened.workspace.traces() };
    let mut fallback = None;
    for trace in traces.iter().take(100 * TRACE_SEARCH_LIMIT).filter(|it| is_candidate(it)).take(TRACE_SEARCH_LIMIT) {
        reviewer.check_caller()?;
        let Ok(view) = opened.workspace.view(trace) else { continue };
        let steps = Steps::of(view, &compared.change);
        if compared.change.explained_lines(&steps.explanation) > 0 {
            return Ok(steps);
        }
        let has_bearing = compared.traces.is_some() || steps.doubtful > 0;
        fallback = fallback.or(has_bearing.then_some(steps));
    }
    Ok(fallback.unwrap_or_default())
}

impl Steps {
    /// Only the steps on files of the change are read.
    pub(super) fn of(view: Arc<TraceView>, change: &Change) -> Self {
        let (explanation, doubtful) = explain(&view, &|path| change.file(path).is_some());
        Self { view: Some(view), explanation, doubtful }
    }
}

/// What a trace's steps show of some files, and how many of those steps are in doubt.
pub(super) fn explain(view: &TraceView, is_wanted: &dyn Fn(&FilePath) -> bool) -> (Explanation, usize) {
    let prefix = view.context.repository.as_ref().map_or("", |it| &it.location.prefix);
    let (resolver, mut explanation, mut doubtful) = (Resolver::new(view), Explanation::default(), 0);
    for event in view.file.code_steps() {
        let written = event.shows.iter().chain(&event.left).filter_map(|side| side.path.as_ref());
        let bound = view.binding(event).into_iter().flat_map(|it| it.sides()).filter_map(|it| it.path.as_ref());
        if !written.chain(bound).any(|path| is_wanted(&FilePath::new(format!("{prefix}{path}")))) {
            continue;
        }
        match resolver.show(event) {
            Some(step) if step.confidence().is_in_doubt() => doubtful += 1,
            Some(step) => {
                ShownLines::of_step(&step).into_iter().for_each(|it| explanation.add(event.index, prefix, it));
            }
            None => {}
        }
    }
    (explanation, doubtful)
}

/// Says what follows from steps that are in doubt, if there are any.
pub(in crate::commands) fn doubtful_steps(count: usize, consequence: &str) -> Option<Warning> {
    let message = format!(
        "Steps that are suspect or missing {consequence} ({count} in all). `debriefctl check` lists them."
    );
    (count > 0).then(|| Warning::new(Code::DoubtfulSteps, message))
}
