//! `debriefd`. Its interface is the socket; `docs/architecture.md` is a map of its parts.

mod capture;
mod commands;
mod config;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod server;
mod wire;

#[doc(hidden)]
pub use debrief_chat::serve_fork_index;
pub use server::{Options, run};
