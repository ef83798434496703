//! `debriefctl watch`.

use debrief_proto::daemon::{Watch, Watching};

use crate::Result;
use crate::cli::style::{self, paint};
use crate::cli::{Context, Outcome};

pub(super) fn run(context: &mut Context) -> Result<Outcome> {
    let status = context.call(&Watch { workspace: context.workspace() })?;
    context.emit(&status, |out| {
        let how = if status.watching == Watching::Polling { ", by polling" } else { "" };
        writeln!(out, "Watching {}{how}", paint(style::NAME, style::line(&status.root)))?;
        let next = "Traces under .debrief/ are now captured as they are written.";
        writeln!(out, "{}", paint(style::QUIET, next))?;
        style::warnings(out, &status.warnings)
    })
}
