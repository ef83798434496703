//! `debriefd`. Its interface is the socket; `docs/architecture.md` is a tour of the modules.

mod agent;
mod bind;
mod bundle;
mod cache;
mod chat;
mod check;
mod config;
mod coverage;
mod describe;
mod diff;
mod digest;
mod disk;
mod error;
mod exchange;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod methods;
mod path;
mod pin;
mod platform;
mod rebind;
mod resolve;
mod rpc;
mod service;
mod source;
mod store;
mod text;
mod trace;
mod upkeep;
mod watch;
mod words;
mod worker;
mod workspace;

pub use chat::serve_fork_index;
pub use service::{Options, run};
