//! `debriefctl checkpoint`.

use debrief_proto::turn::TakeCheckpoint;

use super::list;
use crate::Result;
use crate::cli::style;
use crate::cli::{Context, Outcome};

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// A turn starts here: what changed before is listed as between turns
    #[arg(long)]
    start: bool,
    /// Whose turn it is [default: manual]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// What the agent was asked; its first line is kept
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
}

pub(super) fn run(context: &mut Context, arguments: Arguments) -> Result<Outcome> {
    let Arguments { start, agent, prompt } = arguments;
    let mut taken =
        context.call(&TakeCheckpoint { workspace: context.workspace(), start, agent, prompt })?;
    if !context.json {
        let turns = &taken.turns;
        taken.warnings.retain(|warning| turns.iter().all(|turn| !turn.warnings.contains(warning)));
    }
    context.emit(&taken, |out| {
        let next = match (start, taken.turns.is_empty()) {
            (true, _) => ". A turn starts here.",
            (false, true) => ". What changes from now until the next one will be a turn.",
            (false, false) => "",
        };
        writeln!(out, "Took checkpoint {}{next}", style::line(&taken.checkpoint))?;
        taken.turns.iter().try_for_each(|turn| list::print_turn(out, turn, false))?;
        style::warnings(out, &taken.warnings)
    })
}
