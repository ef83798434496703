//! `debriefctl unwatch`.

use debrief_proto::daemon::Unwatch;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Another workspace, which may have been deleted
    #[arg(value_name = "DIR")]
    folder: Option<std::path::PathBuf>,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let named = arguments.folder.map(|folder| context.dir.join(folder).display().to_string());
    let reply =
        context.call(&Unwatch { workspace: named.unwrap_or_else(|| context.workspace()) })?;
    context.emit(&reply, |out| {
        let root = paint(style::NAME, style::line(&reply.root));
        if !reply.was_watched {
            return writeln!(out, "{root} was not being watched.");
        }
        writeln!(out, "No longer watching {root}")?;
        let next = "Its snapshots are kept. A command that reads its traces watches it again.";
        writeln!(out, "{}", paint(style::QUIET, next))
    })
}
