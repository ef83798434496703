//! `debriefctl unpin`.

use debrief_proto::share::Unpin;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path; by default the newest
    trace: Option<String>,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let unpinned =
        context.call(&Unpin { workspace: context.workspace(), trace: arguments.trace })?;
    context.emit(&unpinned, |out| {
        let name = paint(style::NAME, style::line(&unpinned.name));
        if unpinned.files.is_empty() {
            return writeln!(out, "{name} is not pinned");
        }
        writeln!(out, "Unpinned {name}, which changed:")?;
        unpinned.files.iter().try_for_each(|file| writeln!(out, "  {}", style::line(file)))
    })
}
