//! The renderer that the HTML export and the served review share. All text passes through `maud`.

pub(in crate::cli) mod file;
pub(in crate::cli) mod listing;
pub(in crate::cli) mod rows;
pub(in crate::cli) mod thread;
pub(in crate::cli) mod walkthrough;
pub(in crate::cli) mod words;

use debrief_proto::trace::{Problem, TraceInfo};

use super::outline;
use crate::cli::style;

pub(in crate::cli) const STYLE: &str = include_str!("page.css");

/// What is wrong with a trace as a whole.
pub(in crate::cli) fn faults(info: &TraceInfo, problems: &[Problem]) -> Vec<String> {
    let doubts = [(info.suspect, "suspect"), (info.missing, "missing")];
    let doubts = doubts.into_iter().filter(|(steps, _)| *steps > 0);
    doubts
        .map(|(steps, word)| format!("The code of {} is {word}.", style::count(steps, "step")))
        .chain(problems.iter().map(outline::problem))
        .collect()
}
