//! Fitting Debrief into a system.

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _: &mut Context) -> Result<Outcome> {
        match self {}
    }
}

/// Answers a shell that asks for completions, and exits.
pub(super) fn answer_completion(_: fn() -> clap::Command) {}
