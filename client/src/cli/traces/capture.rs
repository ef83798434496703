//! `debriefctl capture`.

use debrief_proto::trace::Capture;

use super::list;
use crate::Result;
use crate::cli::{Context, Outcome, style};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The trace's name or path [default: all]
    trace: Option<String>,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let reply =
        context.call(&Capture { workspace: context.workspace(), trace: arguments.trace })?;
    context.emit(&reply, |out| {
        if reply.traces.is_empty() {
            return writeln!(out, "No traces to capture.");
        }
        writeln!(out, "Captured {}.\n", style::count(reply.traces.len(), "trace"))?;
        list::table(out, &reply.traces)
    })
}
