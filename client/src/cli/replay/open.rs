//! `debriefctl replay open`.

use debrief_proto::replay::OpenReplay;

use super::timeline::View;
use crate::Result;
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// A request or a transcript; by default this workspace's latest agent session
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: Option<String>,
    /// The turn's number or id; by default the last
    #[arg(long)]
    turn: Option<String>,
    /// Replay the turn that wrote this trace
    #[arg(long, conflicts_with_all = ["file", "turn"])]
    trace: Option<String>,
    /// Replay the prompt behind this turn of `debriefctl turns`: its id, or `last`
    #[arg(long, value_name = "ID", conflicts_with_all = ["file", "turn", "trace"])]
    agent_turn: Option<String>,
    /// Drop the edits of the fork that this one replaces
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    view: View,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let timeline = context.call(&OpenReplay {
        workspace: context.workspace(),
        file: arguments.file,
        turn: arguments.turn,
        trace: arguments.trace,
        agent_turn: arguments.agent_turn,
        fresh: Some(arguments.fresh),
        homes: super::homes(),
        page: None,
    })?;
    arguments.view.emit(context, timeline)
}
