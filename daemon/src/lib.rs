//! `debriefd`. Its interface is the socket; `docs/architecture.md` is a tour of the modules.

mod chat;
mod config;
mod disk;
mod error;
mod methods;
mod platform;
mod rpc;
mod service;
mod workspace;

pub use service::{Options, run};
