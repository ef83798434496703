//! Playing, exporting and importing traces.

mod export;
mod import;
mod outline;
pub(super) mod page;
mod player;
mod prose;
mod syntax;

use super::{Context, Outcome};
use crate::Result;
pub(super) use player::{Background, browse_replay, has_terminal, play_review};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Step through a walkthrough in the terminal
    Play(player::Arguments),
    /// Print a walkthrough as a web page, Markdown or a CodeTour file
    Export(export::Arguments),
    /// Make a trace of a CodeTour file, on the code that it was written for
    Import(import::Arguments),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Play(arguments) => player::run(context, arguments),
            Self::Export(arguments) => export::run(context, arguments),
            Self::Import(arguments) => import::run(context, arguments),
        }
    }
}
