//! Chat replay: what a model was sent, read from a file and shown without calling the model.
//!
//! A file is `read` into the `model`, kept as one of the `forks`, changed by `edit`, and shown
//! through `project`. No source file is ever written, and no prompt text is ever logged.

mod dialect;
mod discover;
mod edit;
mod forks;
mod methods;
mod model;
mod parity;
mod project;
mod read;
mod source;
mod trace;

use std::path::Path;

use crate::error::Result;
pub(crate) use forks::ForkHealth;
pub use forks::serve_index as serve_fork_index;
pub(crate) use methods::register;

/// What replay keeps between requests. Until it is used, that is nothing.
pub(crate) struct Replay {
    forks: forks::Forks,
    staleness: source::Staleness,
}

impl Replay {
    pub(crate) fn new(state_dir: &Path) -> Self {
        Self { forks: forks::Forks::new(state_dir), staleness: source::Staleness::new() }
    }

    /// Checks the fork files and their index, and with `repair` rebuilds an index that is wrong.
    pub(crate) fn check_forks(&self, repair: bool) -> Result<ForkHealth> {
        self.forks.check(repair)
    }
}

/// Reads bytes as a chat file, and builds all that a replay of each turn would. For fuzzing.
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) fn exercise(bytes: &[u8]) -> Result<()> {
    let mut chat = read::Chat::of_bytes(bytes)?;
    for turn in chat.turns()?.turns.iter().rev().take(8) {
        let request = chat.request(read::Pick::Id(&turn.id))?;
        project::timeline(Default::default(), &request, None);
        request.payload();
        for section in &request.sections {
            let mut message = section.original.clone();
            request.dialect.set_text(&mut message, "{}").ok();
        }
    }
    Ok(())
}
