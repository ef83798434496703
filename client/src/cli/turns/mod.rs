//! What changed in each of an agent's turns.

mod checkpoint;
mod list;

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// List what changed in each of the agents' turns, newest first
    Turns(list::Arguments),
    /// End a turn by hand, for an agent that has no hooks
    ///
    /// Run it before and after the agent works. What changed since the checkpoint before becomes a turn.
    Checkpoint(checkpoint::Arguments),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Turns(arguments) => list::run(context, &arguments),
            Self::Checkpoint(arguments) => checkpoint::run(context, arguments),
        }
    }
}
