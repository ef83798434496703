//! Fitting Debrief into a system.

mod completions;
mod man;
mod service;

pub(super) use completions::answer_completion;

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Have the daemon started at login
    #[command(subcommand)]
    Service(service::Command),
    /// Print a script that makes a shell complete commands, traces and steps
    Completions(completions::Arguments),
    /// Write the man pages into a folder
    Man(man::Arguments),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Service(command) => command.run(context),
            Self::Completions(arguments) => completions::run(context, &arguments),
            Self::Man(arguments) => man::run(context, &arguments),
        }
    }
}
