//! What the player and the exports say of a step alike.

use debrief_proto::diff::Hunk;
use debrief_proto::resolve::Range;
use debrief_proto::trace::{Problem, Risk, Step};

use crate::cli::style;

/// How a line of code stands out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Context,
    Highlight,
    Added,
    Removed,
    /// Stands for the lines between two hunks.
    Gap,
}

/// A line of code, as it is in its file.
#[derive(Clone, Copy)]
pub(super) struct CodeLine<'a> {
    pub(super) number: Option<u32>,
    pub(super) mark: Mark,
    pub(super) text: &'a str,
}

pub(super) fn opens_section(step: &Step) -> bool {
    step.kind == "sectionStart"
}

/// A step's label, safe to print.
pub(super) fn label(step: &Step) -> String {
    style::line(&step.label)
}

/// `security: reads the token`.
pub(super) fn risk(risk: &Risk) -> String {
    let parts = [risk.category.as_str(), risk.label.as_str()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

pub(super) fn problem(problem: &Problem) -> String {
    format!("{}:{}: {}", problem.file, problem.line, problem.message)
}

/// Consecutive lines from `first` on, with those of `range` highlighted.
pub(super) fn source_lines<'a>(
    first: u32,
    lines: impl Iterator<Item = &'a str>,
    range: Option<Range>,
) -> impl Iterator<Item = CodeLine<'a>> {
    (first..).zip(lines).map(move |(number, text)| {
        let within = range.is_some_and(|at| (at.start_line..=at.end_line).contains(&number));
        let mark = if within { Mark::Highlight } else { Mark::Context };
        CodeLine { number: Some(number), mark, text }
    })
}

/// The lines of a diff. A removed line has its old number, and any other its new one.
pub(super) fn diff_lines(hunks: &[Hunk]) -> Vec<CodeLine<'_>> {
    let mut lines = Vec::new();
    for hunk in hunks {
        if !lines.is_empty() {
            lines.push(CodeLine { number: None, mark: Mark::Gap, text: "" });
        }
        let (mut old, mut new) = (hunk.left_start.., hunk.right_start..);
        lines.extend(hunk.lines.iter().map(|line| {
            let (sign, text) = line.split_at_checked(1).unwrap_or_default();
            let (mark, number) = match sign {
                "-" => (Mark::Removed, old.next()),
                "+" => (Mark::Added, new.next()),
                _ => (Mark::Context, old.next().and(new.next())),
            };
            CodeLine { number, mark, text }
        }));
    }
    lines
}
