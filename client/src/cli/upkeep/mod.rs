//! Looking after the store.

use super::{Context, Outcome};
use crate::Result;

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub(super) fn run(self, _: &mut Context) -> Result<Outcome> {
        match self {}
    }
}
