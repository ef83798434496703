//! The code of one step, fetched from the daemon.

use debrief_proto::Warning;
use debrief_proto::diff::{Diff, FileDiff};
use debrief_proto::resolve::{Confidence, Mode, Resolve, Resolved};
use debrief_proto::trace::{Step, Trace};

use crate::cli::reading::outline::{self, CodeLine, Mark};
use crate::cli::reading::player::daemon::DaemonClient;
use crate::cli::reading::player::listing::Listing;
use crate::cli::traces::code;
use crate::cli::traces::show::request;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Showing {
    Authored,
    /// Authored against the workspace.
    Changes,
    Workspace,
}

pub(super) struct Pane {
    pub(super) place: String,
    /// Where the text is from.
    pub(super) label: String,
    pub(super) confidence: Confidence,
    pub(super) warnings: Vec<Warning>,
    /// What there is to say that is no warning.
    pub(super) remarks: Vec<String>,
    pub(super) listing: Listing,
}

impl Pane {
    /// Gives `None` for a step without code. A failure is a pane that says why.
    pub(super) fn load(
        daemon: &mut DaemonClient,
        trace: &Trace,
        step: &Step,
        showing: Showing,
    ) -> Option<Self> {
        step.state.as_ref()?;
        let mode = if showing == Showing::Workspace { Mode::Workspace } else { Mode::Authored };
        let resolve = request(trace, &step.identity, mode);
        // A diff step's `diff` is its frozen sides, and its `resolve` the right one of them.
        let is_diff = match showing {
            Showing::Authored => step.kind == "showDiff",
            Showing::Changes => step.kind != "showDiff",
            Showing::Workspace => false,
        };
        let loaded = if is_diff {
            let Resolve { workspace, trace, step, .. } = resolve;
            daemon.call(&Diff { workspace, trace, step }).map(Self::of_diff)
        } else {
            daemon.call(&resolve).map(|answer| Self::of_file(answer, step))
        };
        let path = step.path.as_deref().unwrap_or_default();
        Some(loaded.unwrap_or_else(|error| Self {
            place: code::location(path, step.range),
            label: "Not shown".to_owned(),
            confidence: Confidence::Missing,
            warnings: vec![Warning::new("not-shown", error.cause)],
            remarks: Vec::new(),
            listing: Listing::new(path, [], Vec::new()),
        }))
    }

    fn of_file(answer: Resolved, step: &Step) -> Self {
        let pointed = step.pointers.iter().map(|pointer| pointer.line).collect();
        Self {
            place: code::location(&answer.path, answer.range),
            label: answer.origin.clone(),
            confidence: answer.confidence,
            listing: Listing::new(&answer.path, known_lines(&answer), pointed),
            remarks: answer.since.into_iter().map(|since| since.message).collect(),
            warnings: answer.warnings,
        }
    }

    fn of_diff(diff: FileDiff) -> Self {
        let since = diff.steps.iter().filter_map(|step| Some(&*step.since.as_ref()?.message));
        let remarks =
            code::why_no_hunks(&diff).into_iter().chain(since).map(str::to_owned).collect();
        let warnings = code::diff_warnings(&diff);
        let FileDiff { left, right, hunks, .. } = diff;
        Self {
            place: code::location(&right.path, None),
            label: format!("{} → {}", left.label, right.label),
            confidence: left.confidence.max(right.confidence),
            warnings,
            remarks,
            listing: Listing::new(&right.path, outline::diff_lines(&hunks), Vec::new()),
        }
    }
}

/// An answer's lines, with a gap for each run of those that are not known.
fn known_lines(answer: &Resolved) -> Vec<CodeLine<'_>> {
    let gap = CodeLine { number: None, mark: Mark::Gap, text: "" };
    let (mut lines, mut next) = (Vec::new(), 1);
    for (number, text) in code::known_lines(answer) {
        lines.extend((number != next).then_some(gap));
        lines.extend(outline::source_lines(number, [text].into_iter(), answer.range));
        next = number + 1;
    }
    lines.extend(answer.partial.then_some(gap));
    lines
}
