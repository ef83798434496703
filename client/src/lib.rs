//! A blocking client of `debriefd`.
//!
//! ```no_run
//! use debrief_client::{Client, Home, proto::trace::ListTraces};
//!
//! let mut client = Client::start(&Home::from_env()?)?;
//! let list = client.call(&ListTraces { workspace: "/code/app".into(), ..Default::default() })?;
//! assert!(list.traces.iter().all(|trace| trace.path.ends_with(".jsonl")));
//! # Ok::<(), debrief_client::proto::Error>(())
//! ```
//!
//! The default features `cli` and `mcp` add `main`, which is `debriefctl`. Set
//! `default-features = false` to leave out its terminal, syntax and MCP libraries.

#[cfg(feature = "cli")]
mod cli;
mod connection;
mod home;
mod launch;
mod platform;

#[cfg(feature = "cli")]
pub use cli::main;
pub use connection::Client;
pub use debrief_proto as proto;
pub use home::Home;

type Result<T> = std::result::Result<T, proto::Error>;
