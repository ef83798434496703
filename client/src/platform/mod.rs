//! What differs between operating systems.

#[cfg(feature = "cli")]
#[cfg_attr(unix, path = "unix/commands.rs")]
#[cfg_attr(windows, path = "windows/commands.rs")]
mod commands;
#[cfg_attr(unix, path = "unix/daemon.rs")]
#[cfg_attr(windows, path = "windows/daemon.rs")]
mod daemon;

#[cfg(feature = "cli")]
pub(crate) use commands::*;
pub(crate) use daemon::*;
