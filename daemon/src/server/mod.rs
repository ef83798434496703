//! Newline-delimited JSON-RPC 2.0 on a local socket, and the process that serves it.

mod connection;
mod dispatch;
mod methods;
mod peer;
mod platform;
mod service;
mod socket;
mod subscribers;

#[cfg(any(test, feature = "fuzzing"))]
pub(crate) use dispatch::Envelope;
pub use service::{Options, run};
