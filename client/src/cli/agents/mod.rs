//! Working with agents.

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _: &mut Context) -> Result<Outcome> {
        match self {}
    }
}

/// Answers `hook` before the command line is parsed.
pub(super) fn intercept_hook() -> Option<std::process::ExitCode> {
    None
}
