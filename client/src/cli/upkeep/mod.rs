//! Looking after the store.

mod doctor;
mod gc;
mod purge;
mod restore;
mod self_test;

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Command {
    /// Bring back a deleted trace, or list those that can be
    Restore(restore::Arguments),
    /// Delete the stored texts that no trace needs
    Gc(gc::Arguments),
    /// Delete every stored copy of a file that was captured by mistake
    Purge(purge::Arguments),
    /// Check the set-up and all that is stored, and say how to fix what is wrong
    Doctor(doctor::Arguments),
}

impl Command {
    pub(super) fn run(self, context: &mut Context) -> Result<Outcome> {
        match self {
            Self::Restore(arguments) => restore::run(context, arguments),
            Self::Gc(arguments) => gc::run(context, &arguments),
            Self::Purge(arguments) => purge::run(context, arguments),
            Self::Doctor(arguments) => doctor::run(context, &arguments),
        }
    }
}
