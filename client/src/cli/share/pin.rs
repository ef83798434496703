//! `debriefctl pin`.

use debrief_proto::share::Pin;

use super::{seen_from, typed};
use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path; by default the newest
    trace: Option<String>,
    /// Pin to this revision, whatever the working files hold; by default HEAD, with a clean tree
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
    /// Pin the steps that match the commit, and leave the rest on their snapshots
    #[arg(long)]
    partial: bool,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { trace, commit, partial } = arguments;
    let pinned = context.call(&Pin {
        workspace: context.workspace(),
        trace,
        commit,
        partial,
        ..Pin::default()
    })?;
    context.emit(&pinned, |out| {
        let steps = match pinned.skipped.len() {
            0 => style::count(pinned.pinned, "step"),
            left => format!("{} of {}", pinned.pinned, style::count(pinned.pinned + left, "step")),
        };
        let name = paint(style::NAME, style::line(&pinned.name));
        writeln!(out, "Pinned {name} to {}: {steps}", style::short(&pinned.commit))?;
        if !pinned.skipped.is_empty() {
            writeln!(out, "Left out, and shown from snapshots on this machine only:")?;
        }
        for skipped in &pinned.skipped {
            writeln!(out, "  {}", style::line(&skipped.message))?;
        }
        style::warnings(out, &pinned.warnings)?;
        let files = pinned.files.iter();
        let files = files.map(|file| typed(&seen_from(&context.dir, &pinned.workspace, file)));
        writeln!(out, "To share it, commit these files:")?;
        let is_ignored = pinned.warnings.iter().any(|warning| warning.code == "trace-ignored");
        let force = if is_ignored { "-f " } else { "" };
        writeln!(out, "  git add {force}{}", files.collect::<Vec<_>>().join(" "))
    })
}
