//! `debriefctl review mark` and `unmark`.

use debrief_proto::review::{MarkReviewed, ReviewScope};

use super::{Scope, print, reader, typed_path};
use crate::Result;
use crate::cli::{Context, Outcome, style};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Files or folders
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// A hunk, by its id in `review --json`
    #[arg(long = "hunk", value_name = "ID")]
    hunks: Vec<String>,
    /// The lines that a step explains, by its id or @N
    #[arg(long = "step", value_name = "STEP")]
    steps: Vec<String>,
    /// The files as this checkpoint of `review --json` has them
    #[arg(long, value_name = "ID")]
    checkpoint: Option<String>,
    #[command(flatten)]
    scope: Scope,
}

pub(super) fn mark(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let request = request(context, arguments);
    send(context, &request)
}

pub(super) fn unmark(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let request = MarkReviewed { undo: true, ..request(context, arguments) };
    send(context, &request)
}

fn request(context: &Context, arguments: Arguments) -> MarkReviewed {
    let Arguments { paths, hunks, steps, checkpoint, scope } = arguments;
    MarkReviewed {
        workspace: context.workspace(),
        scope: ReviewScope { checkpoint, ..scope.into() },
        reader: Some(reader()),
        as_shown: true,
        paths: paths.iter().map(|path| typed_path(path)).collect(),
        hunks,
        steps,
        undo: false,
    }
}

fn send(context: &mut Context, request: &MarkReviewed) -> Result<Outcome> {
    let progress = context.call(request)?;
    context.emit(&progress, |out| {
        style::warnings(out, &progress.warnings)?;
        writeln!(out, "{}.", print::unread_in_words(&progress))
    })
}
