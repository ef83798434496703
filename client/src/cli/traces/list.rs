//! `debriefctl list`.

use std::collections::HashMap;
use std::io::{self, Write};

use debrief_proto::trace::{Explained, ListTraces, TraceInfo};
use jiff::Timestamp;

use super::badge;
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context) -> Result<Outcome> {
    let list = context.call(&ListTraces { workspace: context.workspace() })?;
    context.emit(&list, |out| {
        if !list.traces.is_empty() {
            return table(out, &list.traces);
        }
        writeln!(out, "No traces in {}", style::line(&list.workspace))?;
        let next =
            "`debriefctl init` teaches your agent to leave them; `debriefctl demo` shows one.";
        writeln!(out, "{}", paint(style::QUIET, next))
    })
}

/// One row for each trace, then the warnings of each.
pub(super) fn table(out: &mut dyn Write, traces: &[TraceInfo]) -> io::Result<()> {
    let mut uses = HashMap::new();
    traces.iter().for_each(|trace| *uses.entry(&trace.name).or_insert(0) += 1);
    // What is printed can be typed back, so a shared name gives way to the path.
    let name = |trace: &TraceInfo| {
        style::line(if uses[&trace.name] == 1 { &trace.name } else { &trace.path })
    };
    let header = ["TRACE", "AGE", "STEPS", "SOURCE", "NOTES", "TITLE"];
    let mut rows = vec![header.map(|word| paint(style::QUIET, word))];
    rows.extend(traces.iter().map(|trace| {
        [
            paint(if trace.unread { style::NAME.bold() } else { style::NAME }, name(trace)),
            age(&trace.modified),
            format!("{:5}", trace.steps),
            badge::state(trace),
            notes(trace).into_iter().chain(explained(trace)).collect::<Vec<_>>().join(", "),
            style::line(&trace.title),
        ]
    }));
    style::table(out, &rows)?;
    for trace in traces {
        for warning in &trace.warnings {
            style::warning(out, warning.level, &format!("{}: {}", name(trace), warning.message))?;
        }
    }
    Ok(())
}

/// What about a trace wants its reader's attention.
pub(in crate::cli) fn notes(trace: &TraceInfo) -> Vec<String> {
    let notes = [
        (trace.unread, style::HEADING, "unread".to_owned()),
        (trace.suspect > 0, style::BAD, format!("{} suspect", trace.suspect)),
        (trace.missing > 0, style::BAD, format!("{} missing", trace.missing)),
        (trace.problems > 0, style::DOUBT, style::count(trace.problems, "bad line")),
        (trace.comments > 0, style::COMMENT, style::count(trace.comments, "comment")),
        (trace.answered > 0, style::COMMENT, format!("{} answered", trace.answered)),
    ];
    let present = notes.into_iter().filter(|(applies, ..)| *applies);
    present.map(|(_, colour, text)| paint(colour, text)).collect()
}

/// What heads a trace: its own title, or else its name.
pub(in crate::cli) fn heading(trace: &TraceInfo) -> &str {
    if trace.has_own_title { &trace.title } else { &trace.name }
}

/// `explains 40% of 120 lines`. It says 100% only of a trace that explains every line.
pub(super) fn explained(trace: &TraceInfo) -> Option<String> {
    let Explained { lines, explained_lines } = trace.explained.clone()?;
    let share = (100 * explained_lines).checked_div(lines)?;
    let lines = style::count(lines.try_into().unwrap_or(usize::MAX), "line");
    Some(paint(style::QUIET, format!("explains {share}% of {lines}")))
}

/// `just now`, `5 minutes ago`, `2 years ago`.
pub(in crate::cli) fn age(time: &str) -> String {
    const DAY: usize = 24 * 3600;
    const UNITS: [(usize, &str); 5] =
        [(365 * DAY, "year"), (30 * DAY, "month"), (DAY, "day"), (3600, "hour"), (60, "minute")];
    let Ok(then) = time.parse::<Timestamp>() else {
        return style::line(time);
    };
    let seconds = usize::try_from(Timestamp::now().duration_since(then).as_secs()).unwrap_or(0);
    match UNITS.into_iter().find(|(length, _)| seconds >= *length) {
        Some((length, unit)) => format!("{} ago", style::count(seconds / length, unit)),
        None => "just now".to_owned(),
    }
}
