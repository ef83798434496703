//! The name by which the daemon remembers what this terminal session was shown.

use std::env;

use crate::cli::agents::shell_variable;
use crate::platform;

/// The `reader` parameter of a request. An agent's commands may run in its user's terminal session.
pub(in crate::cli) fn reader() -> String {
    env::var("DEBRIEF_READER").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| {
        format!("{} {}", shell_variable().unwrap_or("terminal"), platform::terminal_session())
    })
}
