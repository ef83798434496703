//! Chat replay.

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _: &mut Context) -> Result<Outcome> {
        match self {}
    }
}

/// Hides `replay` until the user has opted in.
pub(super) fn hide_unless_enabled(grammar: clap::Command) -> clap::Command {
    grammar
}
