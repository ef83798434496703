//! `debriefctl replay show`.

use debrief_proto::replay::ShowFork;

use super::timeline::View;
use crate::Result;
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// The fork's id, or the start of it; by default this workspace's newest
    fork: Option<String>,
    #[command(flatten)]
    view: View,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let fork = super::chosen(context, arguments.fork)?;
    let timeline = context.call(&ShowFork { fork, page: None })?;
    arguments.view.emit(context, timeline)
}
