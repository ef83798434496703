//! `debriefctl rm`.

use debrief_proto::trace::RemoveTrace;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path
    trace: String,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let request = RemoveTrace { workspace: context.workspace(), trace: arguments.trace };
    let removed = context.call(&request)?;
    context.emit(&removed, |out| {
        writeln!(out, "Removed {}", paint(style::NAME, style::line(&removed.name)))?;
        removed
            .files
            .iter()
            .try_for_each(|file| writeln!(out, "  {}", paint(style::QUIET, style::line(file))))
    })
}
