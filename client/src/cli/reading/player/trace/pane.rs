//! The code of one step, fetched from the daemon.

use debrief_proto::Warning;
use debrief_proto::diff::{Diff, FileDiff};
use debrief_proto::resolve::{Confidence, Mode, Resolve, Resolved};
use debrief_proto::trace::{Step, Trace};

use crate::cli::reading::outline;
use crate::cli::reading::player::daemon::DaemonClient;
use crate::cli::reading::player::listing::Listing;
use crate::cli::traces::show::request;
use crate::cli::traces::{badge, code};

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
    /// Something to say that is no warning.
    pub(super) remark: Option<&'static str>,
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
            daemon.call(&resolve).map(|answer| Self::of_file(answer, step, mode))
        };
        let path = step.path.as_deref().unwrap_or_default();
        Some(loaded.unwrap_or_else(|error| Self {
            place: code::location(path, step.range),
            label: "Not shown".to_owned(),
            confidence: Confidence::Missing,
            warnings: vec![Warning::new("not-shown", error.cause)],
            remark: None,
            listing: Listing::new(path, [], Vec::new()),
        }))
    }

    fn of_file(answer: Resolved, step: &Step, mode: Mode) -> Self {
        let text = answer.content.trim_start_matches('\u{feff}');
        let lines = outline::source_lines(1, text.lines(), answer.range);
        let pointed = step.pointers.iter().map(|pointer| pointer.line).collect();
        let has_drifted = answer.lines_changed && mode == Mode::Authored;
        Self {
            place: code::location(&answer.path, answer.range),
            label: badge::source(answer.source, answer.commit.as_deref()),
            confidence: answer.confidence,
            remark: has_drifted.then_some("These lines have since changed: d shows the diff."),
            listing: Listing::new(&answer.path, lines, pointed),
            warnings: answer.warnings,
        }
    }

    fn of_diff(FileDiff { left, right, hunks, warnings, .. }: FileDiff) -> Self {
        let confidence = left.confidence.max(right.confidence);
        let is_same = hunks.is_empty() && confidence != Confidence::Missing;
        Self {
            place: code::location(&right.path, None),
            label: format!("{} → {}", left.label, right.label),
            confidence,
            warnings,
            remark: is_same.then_some("The two sides are the same."),
            listing: Listing::new(&right.path, outline::diff_lines(&hunks), Vec::new()),
        }
    }
}
