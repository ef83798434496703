//! Chat replay: what a model was sent, read from a file and shown without calling the model.
//!
//! A file is `read` into the `model`, kept as one of the `forks`, changed by `edit`, and shown
//! through `project`. No source file is ever written, and no prompt text is ever logged.
//!
//! This crate is a part of `debriefd`, and no interface: any release may change it.

#![allow(missing_docs, reason = "it is no interface")]

mod dialect;
mod discover;
mod edit;
mod forks;
mod loose;
mod model;
mod note;
mod parity;
mod project;
mod read;
mod replay;
mod section_kind;
mod source;
mod wire;

use debrief_model::error::Result;
pub use discover::Sessions;
pub use forks::{ForkHealth, Keep, serve_index as serve_fork_index};
pub use read::{Pick, Progress, locate, nothing};
pub use replay::{Opening, Replay, turns};

/// Reads bytes as a chat file, and builds all that a replay of each turn would. For fuzzing.
pub fn exercise(bytes: &[u8]) -> Result<()> {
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
