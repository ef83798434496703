//! `debriefctl coverage`.

use debrief_proto::share::Coverage;

use super::seen_from;
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path
    trace: String,
    /// Compare the working files with this revision; by default, with where HEAD left the default branch
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { trace, since } = arguments;
    let report = context.call(&Coverage { workspace: context.workspace(), trace, since })?;
    context.emit(&report, |out| {
        style::warnings(out, &report.warnings)?;
        let since = style::short(&report.since);
        if report.hunks == 0 {
            return writeln!(
                out,
                "Nothing has changed since {since}. `--since REV` looks further back."
            );
        }
        let mentioned = report.hunks - report.unmentioned.len();
        let hunks = style::count(report.hunks, "hunk");
        let more = if report.unmentioned.is_empty() { "" } else { " It leaves out:" };
        writeln!(out, "The trace mentions {mentioned} of {hunks} changed since {since}.{more}")?;
        let rows = report.unmentioned.iter().map(|hunk| {
            let file = style::line(&seen_from(&context.dir, &report.workspace, &hunk.path));
            let added = paint(style::GOOD, format!("+{}", hunk.added));
            let removed = paint(style::REMOVED, format!("-{}", hunk.removed));
            [
                format!("  {}", paint(style::NAME, format!("{file}:{}", hunk.line))),
                format!("{added} {removed}"),
                style::line(&hunk.preview),
            ]
        });
        style::table(out, &rows.collect::<Vec<_>>())
    })
}
