//! `debriefctl unwatch`.

use debrief_proto::daemon::Unwatch;

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context) -> Result<Outcome> {
    let reply = context.call(&Unwatch { workspace: context.workspace() })?;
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
